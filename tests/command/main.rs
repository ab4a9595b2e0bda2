//! The `clkern` command, run as a user runs it.

mod check;
mod devices;
mod expand;
mod limits;
// What `check` prints for layouts.cl, so the build proves that it compiles.
#[rustfmt::skip]
#[expect(missing_docs, reason = "the command cannot know what they mean")]
pub mod layouts;


use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

const SAXPY: &str = "kernel void saxpy(global float *y, global float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
";

const FORGED: &str = "kernel void poke(global int *out, ulong address) {
    *(global int *)address = out[0];
}
";

fn create_directory(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    directory
}

fn run_clkern(directory: impl AsRef<Path>, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_clkern"))
        .current_dir(&directory)
        .args(args)
        .output()
        .unwrap()
}

#[track_caller]
fn expect_success(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn expect_failure(output: Output) -> String {
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(1), &[][..])
    );
    String::from_utf8(output.stderr).unwrap()
}
