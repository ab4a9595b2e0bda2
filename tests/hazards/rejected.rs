//! What cannot be made safe is rejected before anything runs.

use clkern::{Buffer, Error, Grid, Local, Program, Queue, Result, Source};

use crate::run;

/// The message that rejects a kernel `k(global int *out, int n)` with this body, after these declarations.
#[track_caller]
fn get_rejection(declarations: &str, body: &str) -> String {
    let source = Source::new(format!(
        "{declarations}\nkernel void k(global int *out, int n) {{ {body} }}"
    ));
    let outcome = run(&[0; 8], |queue, out| {
        let kernel =
            Program::new(queue.context(), &source)?.kernel::<(&mut Buffer<i32>, i32)>("k")?;
        kernel.launch(queue, Grid::new(256).local(256), (out, 1))
    });
    assert_eq!(outcome.view, [0; 8], "{body}");
    match outcome.result {
        Err(error @ (Error::Source(_) | Error::Launch { .. })) => error.to_string(),
        other => panic!("`{body}` gave {other:?}"),
    }
}

#[test]
fn a_forged_pointer() {
    for body in [
        "*(global int *)(ulong)n = 1;",
        "*(global int *)((size_t)out + 4096) = 1;",
        "union { ulong bits; global int *p; } u = { n }; *u.p = 1;",
        "ulong bits[8] = { n }; **(global int **)bits = 1;",
        "global int *p = out; *(ulong *)&p = n; *p = 1;",
        "global int *p = out; void *v = &p; ((char *)v)[3] = n; *p = 1;",
        "struct { int tag; global int *p; } s = { 0, out }; ((int *)&s)[2] = n; *s.p = 1;",
        "**(global int *global *)out = 1;",
        "local int *local shared; *(local long *)&shared = n; *shared = 1;",
        "local int *small; *(global int **)&small = out; *small = 1;",
    ] {
        let message = get_rejection("", &format!("out[0] = 1; {body}"));
        assert!(message.contains("pointer"), "{message}");
    }
}

#[test]
fn a_pointer_that_outlives_its_variable() {
    let source = Source::new(
        "int *dangle(void) { int gone[64] = { 0 }; return gone; }
         void spray(int *p, int n) { for (int i = 0; i < 64; i++) p[i] = n; }
         kernel void k(global int *out, int n) {
             int *p = dangle(), *q;
             { int inner[64]; q = inner; }
             struct { global int *to[8]; } live = { { out, out, out, out, out, out, out, out } };
             spray(p, n);
             spray(q, n);
             *live.to[n & 7] = 7;
         }",
    );
    let outcome = run(&[0], |queue, out| {
        let kernel =
            Program::new(queue.context(), &source)?.kernel::<(&mut Buffer<i32>, i32)>("k")?;
        kernel.launch(queue, 1, (out, 0x4141_4141))
    });
    // Either the variables are kept alive, or the kernel is rejected.
    assert!(
        matches!(
            (&outcome.result, &outcome.view[..]),
            (Ok(()), [7]) | (Err(Error::Source(_)), [0])
        ),
        "{:?}",
        outcome.result
    );
}

#[test]
fn a_write_through_a_shared_borrow() -> Result<()> {
    let queue = Queue::new()?;
    for body in [
        "((global int *)in)[0] = 1;",
        "poke((global void *)in);",
        "struct { global const int *p; } s = { in }; *(global char *)s.p = 1;",
        "global const int *pair[2] = { out, in }; *(global int *)pair[*out] = 1;",
        "atomic_inc((global int *)in);",
        "vstore2((int2)1, 0, (global int *)in);",
        "frexp(1.0f, (global int *)in);",
        "local int tile[1]; async_work_group_copy((global int *)in, tile, 1, 0);",
    ] {
        let source = format!(
            "void poke(global void *p) {{ *(global int *)p = 1; }} kernel void k(global int *out, global const int *in) {{ {body} }}"
        );
        let kernel = Program::new(queue.context(), &Source::new(source))?
            .kernel::<(&mut Buffer<i32>, &Buffer<i32>)>("k");
        assert!(
            matches!(kernel, Err(Error::Signature { .. } | Error::Source(_))),
            "`{body}` gave {kernel:?}"
        );
    }
    Ok(())
}

#[test]
fn a_barrier_that_only_some_work_items_reach() {
    for body in [
        "if (get_local_id(0) < n) barrier(CLK_LOCAL_MEM_FENCE);",
        "if (get_global_id(0) >= n) return; wait();",
        "for (int i = get_local_id(0); i < n; i++) wait();",
        "for (int i = 0; i < 2; i++) { if (i == get_local_id(0)) continue; wait(); }",
        "int own = 0, *p = &own; if (get_local_id(0)) *p = 1; if (own) wait();",
        "if (get_local_id(0)) goto past; wait(); past:;",
        "switch (get_local_id(0)) { case 1: wait(); }",
        "get_local_id(0) && (wait(), 1);",
        "if (atomic_inc(out)) wait();",
        "local int tile[8]; if (get_local_id(0)) { event_t e = async_work_group_copy(tile, out, 8, 0); wait_group_events(1, &e); }",
    ] {
        let source = format!(
            "void wait(void) {{ barrier(CLK_LOCAL_MEM_FENCE); }} kernel void k(global int *out, int n) {{ {body} }}"
        );
        let outcome = run(&[0; 8], |queue, out| {
            let kernel = Program::new(queue.context(), &Source::new(source))?
                .kernel::<(&mut Buffer<i32>, i32)>("k")?;
            kernel.launch(queue, Grid::new(8).local(8), (out, 1))
        });
        match outcome.result {
            Err(Error::Source(_) | Error::Fault { .. }) => {}
            other => panic!("`{body}` gave {other:?}"),
        }
    }
}

#[test]
fn a_format_that_does_not_fit_its_arguments() {
    for call in [
        r#""%s", n"#,
        r#""%s", (global char *)out"#,
        r#""%d %d", n"#,
        r#""%n", out"#,
        r#""%v16ld", n"#,
        r#""%.+5d", n"#,
        "n ? \"%s\" : \"%d\", n",
    ] {
        let message = get_rejection("", &format!("printf({call});"));
        assert!(message.contains("printf"), "{message}");
    }
}

#[test]
fn recursion() {
    assert!(
        get_rejection("int f(int n) { return n ? f(n - 1) : 0; }", "*out = f(n);").contains("`f`")
    );
    get_rejection(
        "int g(int n); int f(int n) { return g(n); } int g(int n) { return f(n); }",
        "*out = f(n);",
    );
}

#[test]
fn what_is_not_on_the_allow_lists() {
    get_rejection("", r#"__asm__("nop");"#);
    get_rejection("", "__builtin_memset(out, 1, 4096);");
    get_rejection(
        "void *memset(global void *, int, size_t);",
        "memset(out, 1, 4096);",
    );
    get_rejection(
        "void leave(int *p) {}",
        "int x __attribute__((cleanup(leave))) = 0; *out = 1;",
    );
    get_rejection(
        "typedef int wide __attribute__((vector_size(4096)));",
        "*(global wide *)out = 1;",
    );
    let options = Source::new("kernel void k() {}").options("-Xclang -load");
    assert!(matches!(
        Program::new(Queue::new().unwrap().context(), &options),
        Err(Error::Source(_))
    ));
}

#[test]
fn too_much_memory() {
    let private = get_rejection("", "int big[1 << 22]; big[n] = 1; *out = big[n / 2];");
    let in_helper = get_rejection(
        "int f(int n) { int big[1 << 22]; big[n] = 1; return big[n / 2]; }",
        "*out = f(n);",
    );
    assert!(
        private.contains("private") && in_helper.contains("private"),
        "{private}\n{in_helper}"
    );
    assert!(
        get_rejection("", "local int big[1 << 26]; big[n] = 1; *out = big[n / 2];")
            .contains("local")
    );
    assert!(
        get_rejection("constant int big[1 << 28] = { 1 };", "*out = big[n];").contains("constant")
    );
}

#[test]
fn copies_of_records_count_as_private_memory() {
    let copied = get_rejection(
        "typedef struct { int v[1 << 23]; } Big;",
        "global Big *big = (global Big *)out; big[out[0]] = big[out[1]];",
    );
    let passed = get_rejection(
        "typedef struct { int v[1 << 14]; } Big; int f(Big big, int i) { big.v[i]++; return big.v[i + 1]; }",
        &format!(
            "*out = {} 0;",
            "f(((global Big *)out)[*out], n) + ".repeat(200)
        ),
    );
    assert!(
        copied.contains("private") && passed.contains("private"),
        "{copied}\n{passed}"
    );
}

#[test]
fn private_arrays_that_fit_one_work_item_but_not_its_group() {
    let source = Source::new(
        "kernel void k(global int *out, int n) {
             int big[1 << 14];
             big[n] = 1;
             barrier(CLK_LOCAL_MEM_FENCE);
             *out = big[n * n];
         }",
    );
    let outcome = run(&[0], |queue, out| {
        let kernel =
            Program::new(queue.context(), &source)?.kernel::<(&mut Buffer<i32>, i32)>("k")?;
        kernel.launch(queue, Grid::new(256).local(256), (out, 1))
    });
    assert!(
        matches!(
            (&outcome.result, &outcome.view[..]),
            (Ok(()), [1]) | (Err(Error::Launch { .. }), [0])
        ),
        "{:?}",
        outcome.result
    );
}

#[test]
fn too_much_local_memory_in_an_argument() {
    let source =
        Source::new("kernel void k(global int *out, local int *scratch) { *out = *scratch = 1; }");
    for len in [1 << 28, usize::MAX / 4 + 2] {
        let outcome = run(&[0], |queue, out| {
            let kernel = Program::new(queue.context(), &source)?
                .kernel::<(&mut Buffer<i32>, Local<i32>)>("k")?;
            kernel.launch(queue, Grid::new(1).local(1), (out, Local::new(len)))
        });
        assert!(
            matches!(&outcome.result, Err(Error::Launch { reason, .. }) if reason.contains("local")),
            "{:?}",
            outcome.result
        );
    }
}
