//! Machines without a loader, a driver or the requested device.

use std::fs;

use clkern::Queue;

use crate::support::{
    assert_mentions, expect_test_passed, get_error_message, is_child, make_child_command,
};

/// As a child, prints why there is no queue.
#[test]
fn open() {
    if is_child() {
        println!("{}", get_error_message(Queue::new()));
    } else {
        Queue::new().unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_loader() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("libOpenCL.so.1"), "").unwrap();
    let output = make_child_command("installation::open")
        .env("LD_LIBRARY_PATH", directory.path())
        .env_remove("OPENCL_DYLIB_PATH")
        .output();
    assert_mentions(
        &expect_test_passed(output),
        &["no OpenCL loader", "ocl-icd-libopencl1"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn no_driver() {
    let directory = tempfile::tempdir().unwrap();
    let output = make_child_command("installation::open")
        .env("OCL_ICD_VENDORS", directory.path())
        .env_remove("OCL_ICD_FILENAMES")
        .output();
    assert_mentions(
        &expect_test_passed(output),
        &["found no driver", "pocl-opencl-icd"],
    );
}

#[test]
fn no_matching_device() {
    let output = expect_test_passed(
        make_child_command("installation::open")
            .env("CLKERN_DEVICE", "abacus")
            .output(),
    );
    assert_mentions(
        &output,
        &["CLKERN_DEVICE=abacus", "the devices are:\n  0: "],
    );
}
