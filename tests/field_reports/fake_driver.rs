//! Runs a test with `fake_driver.c` and `failing_commands.c` in front of the real OpenCL loader.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;
use std::{env, fs, mem, thread};

use clkern::Result;

use crate::support::{
    assert_mentions, expect_test_passed, is_child, make_child_command, print_log,
};

/// Runs the current test again in a process whose driver has `quirk`, and returns its output.
pub fn rerun_with_quirk(directory: &Path, quirk: &str) -> String {
    let (source, library) = (directory.join("driver.c"), directory.join("driver.so"));
    let text = [
        include_str!("fake_driver.c"),
        include_str!("failing_commands.c"),
    ];
    fs::write(&source, text.concat()).unwrap();
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-o"])
        .args([&library, &source]);
    // It must depend on the loader, which supplies every function that it lacks.
    gcc.args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]);
    assert!(gcc.status().unwrap().success());

    let mut command = make_child_command(thread::current().name().unwrap());
    command
        .env("OPENCL_DYLIB_PATH", library)
        .env("QUIRK", quirk);
    expect_test_passed(
        command
            .env("CLKERN_CACHE", directory.join("cache"))
            .output(),
    )
}

/// Runs `test` on a driver with `quirk`. Its output, with the log, must contain each of `expected_output`.
pub fn run_with_quirk(
    quirk: &str,
    expected_output: &[&str],
    test: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if !is_child() {
        let output = rerun_with_quirk(tempfile::tempdir().unwrap().path(), quirk);
        assert_mentions(&output, expected_output);
        return Ok(());
    }
    print_log(log::LevelFilter::Warn);
    test()
}

/// When an injected failure shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Enqueue,
    Device,
}

/// Makes the OpenCL function `call` fail once with `status`, after `skip_count` successful calls.
pub fn inject_failure(call: &CStr, skip_count: i32, status: i32, stage: Stage) {
    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    type Inject = unsafe extern "C" fn(*const c_char, c_int, c_int, c_int);
    const RTLD_LAZY: c_int = 1;

    let path = CString::new(env::var("OPENCL_DYLIB_PATH").unwrap()).unwrap();
    // SAFETY: the library is the fake driver, whose function has this signature.
    unsafe {
        let address = dlsym(dlopen(path.as_ptr(), RTLD_LAZY), c"inject_failure".as_ptr());
        let inject = mem::transmute::<*mut c_void, Option<Inject>>(address).unwrap();
        inject(
            call.as_ptr(),
            skip_count,
            status,
            (stage == Stage::Device).into(),
        );
    }
}
