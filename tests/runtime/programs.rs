//! Programs from source at run time.

use std::fs;

use clkern::{Buffer, Error, Float2, Local, Program, Queue, Result, Source};

use crate::{Ints, assert_mentions, create_private_queue, get_error_message, kernel, successor};

/// What `k` of `source` stores in its one `int`.
fn run_and_read(source: &Source) -> Result<i32> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(1)?;
    Program::new(queue.context(), source)?
        .kernel::<&mut Ints>("k")?
        .launch(&queue, 1, &mut out)?;
    Ok(queue.download(&out)?[0])
}

#[test]
fn files_headers_defines_types_and_options_all_apply() -> Result<()> {
    let root = tempfile::tempdir().unwrap();
    let (directory, listed) = (root.path().join("my kernels"), root.path().join("é"));
    let main = r#"
        #include "beside.h"
        #include "hidden.h"
        #include <listed.h>
        #include <held.h>
        kernel void k(global int *out) { *out = BESIDE + HIDDEN + LISTED + HELD + DEFINED + OPTION + sizeof(T); }"#;
    for (directory, name, text) in [
        (&directory, "main.cl", main),
        (&directory, "beside.h", "#define BESIDE 10"),
        (
            &directory,
            "hidden.h",
            "#error the header in memory comes first",
        ),
        (&listed, "listed.h", "#define LISTED 3000"),
    ] {
        fs::create_dir_all(directory).unwrap();
        fs::write(directory.join(name), text).unwrap();
    }
    let source = Source::file(directory.join("main.cl"))?
        .header("hidden.h", "#define HIDDEN 200")
        .header("held.h", "#define HELD 40000")
        .include_dir(listed)
        .define("DEFINED", "600000 -100000")
        .options("-D OPTION=6000000")
        .typedef::<Float2>("T");
    assert_eq!(run_and_read(&source)?, 6_543_218);
    Ok(())
}

#[test]
fn a_source_in_memory_reads_no_file() {
    let header = tempfile::NamedTempFile::new().unwrap();
    let source = Source::new(format!("#include \"{}\"", header.path().display()));
    assert!(matches!(run_and_read(&source), Err(Error::Source(_))));
}

#[test]
fn bad_input_is_named() {
    let good = || Source::new("kernel void k(global int *out) {}");
    assert_mentions(
        &get_error_message(Source::file("no/such.cl")),
        &["no/such.cl"],
    );
    assert_mentions(
        &get_error_message(run_and_read(&good().options("-include x.h"))),
        &["-include"],
    );
    assert_mentions(
        &get_error_message(run_and_read(&good().options("-g\0"))),
        &["-g\\0"],
    );
    assert_mentions(
        &get_error_message(run_and_read(&good().typedef::<i32>("T; int x"))),
        &["T; int x"],
    );
    assert_mentions(
        &get_error_message(run_and_read(&Source::new(""))),
        &["no such kernel", "none"],
    );
    let broken = Source::new("\nkernel void k(global int *out) { *out = ; }").name("broken.cl");
    assert_mentions(
        &get_error_message(run_and_read(&broken)),
        &["broken.cl:2", "^"],
    );
}

#[test]
fn argument_types_are_checked_when_the_kernel_is_requested() -> Result<()> {
    let source = Source::new(
        "kernel void scale(global float *x, ulong n) { x[n] = 0; } kernel void other() {}",
    );
    let program = Program::new(Queue::new()?.context(), &source)?;
    assert_eq!(
        program.kernel_names().collect::<Vec<_>>(),
        ["scale", "other"]
    );
    type Floats = Buffer<f32>;
    program.kernel::<(&mut Floats, u64)>("scale")?;
    program.kernel::<()>("other")?;
    assert_mentions(
        &get_error_message(program.kernel::<(&mut Floats, u32)>("scale")),
        &["`n`", "ulong", "u32"],
    );
    assert_mentions(
        &get_error_message(program.kernel::<(&Floats, u64)>("scale")),
        &["`x`", "may write"],
    );
    assert_mentions(
        &get_error_message(program.kernel::<(Local<f32>, u64)>("scale")),
        &["`x`", "Local<f32>"],
    );
    assert_mentions(
        &get_error_message(program.kernel::<&mut Floats>("scale")),
        &["ulong n"],
    );
    assert_mentions(
        &get_error_message(program.kernel::<()>("Scale")),
        &["`scale`, `other`"],
    );
    Ok(())
}

#[test]
fn a_body_that_cannot_be_made_safe_needs_an_unsafe_launch() -> Result<()> {
    let queue = Queue::new()?;
    let source =
        Source::new("kernel void k(global int *out) { *(global int *)((size_t)out + 4) = 7; }");
    let program = Program::new(queue.context(), &source)?;
    assert!(matches!(
        program.kernel::<&mut Ints>("k"),
        Err(Error::Source(_))
    ));
    let (kernel, mut out) = (program.unsafe_kernel::<&mut Ints>("k")?, queue.zeros(3)?);
    // SAFETY: the kernel writes the second element of a view that has two.
    unsafe { kernel.launch(&queue, 1, &mut out.slice_mut(1..)?) }?;
    assert_eq!(queue.download(&out)?, [0, 0, 7]);
    Ok(())
}

#[test]
fn the_drivers_log_names_the_users_file_and_line() -> Result<()> {
    let queue = Queue::new()?;
    let source = Source::new("kernel void k(global int *out) {\n\n    *out = no_such_thing;\n}")
        .name("mine.cl");
    let kernel = Program::new(queue.context(), &source)?.unsafe_kernel::<&mut Ints>("k")?;
    // SAFETY: the kernel does not build.
    let error = unsafe { kernel.launch(&queue, 1, &mut queue.zeros(1)?) }.unwrap_err();
    assert!(matches!(error, Error::Build { .. }), "{error}");
    assert_mentions(&error.to_string(), &["mine.cl:3", "no_such_thing"]);
    Ok(())
}

#[test]
fn conditions_see_the_drivers_own_macros() -> Result<()> {
    let source = Source::new(
        "kernel void k(global int *out) {
         #if defined __NO_DRIVER_HAS_THIS__
             *out = -1;
         #elif defined __clang__ || defined __NV_CL_C_VERSION
             *out = 1;
         #endif
         }",
    );
    assert_eq!(run_and_read(&source)?, 1);
    Ok(())
}

#[test]
fn tuples_nest_for_long_lists() -> Result<()> {
    let queue = Queue::new()?;
    let digits = kernel::<(&mut Ints, (i8, (u16, f32)), i64)>(
        &queue,
        "kernel void k(global int *out, char a, ushort b, float c, long d) { *out = ((a * 10 + b) * 10 + c) * 10 + d; }",
    )?;
    let mut out = queue.zeros(1)?;
    digits.launch(&queue, 1, (&mut out, (1, (2, 3.0)), 4))?;
    assert_eq!(queue.download(&out)?, [1234]);
    Ok(())
}

#[test]
fn a_kernel_stays_in_its_context() -> Result<()> {
    let (next, other_queue) = (successor(&Queue::new()?)?, create_private_queue()?);
    let result = next.launch(
        &other_queue,
        1,
        (&mut other_queue.zeros(1)?, &other_queue.zeros(1)?),
    );
    assert!(matches!(result, Err(Error::WrongContext)));
    Ok(())
}
