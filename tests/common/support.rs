//! What several test suites share.

#![allow(dead_code, reason = "each suite uses a part")]

use std::env;
use std::process::{Command, Output};

use clkern::{Context, Device, Queue, Result};

/// A queue in a context that no other test uses.
pub fn create_private_queue() -> Result<Queue> {
    let device = Device::best()?;
    Context::new(std::slice::from_ref(&device))?.queue(&device)
}

/// The message of an error that must be there.
#[track_caller]
pub fn get_error_message<T>(result: Result<T>) -> String {
    result.map(drop).expect_err("this should fail").to_string()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from: {text}");
    }
}

/// Runs one test of this binary in a process of its own, for what a process reads only once.
pub fn make_child_command(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", test, "--nocapture"])
        .env("CLKERN_TEST_CHILD", "1");
    command
}

pub fn is_child() -> bool {
    env::var_os("CLKERN_TEST_CHILD").is_some()
}

/// All that a child printed, once its test has passed.
#[track_caller]
pub fn expect_test_passed(output: std::io::Result<Output>) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = output.unwrap();
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert!(
        status.success() && text.contains("1 passed"),
        "{status}: {text}"
    );
    text
}

struct Print;

impl log::Log for Print {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        println!("[{}] {}", record.target(), record.args());
    }

    fn flush(&self) {}
}

/// Shows a child's log to its parent.
pub fn print_log(level: log::LevelFilter) {
    if is_child() {
        log::set_logger(&Print).unwrap();
        log::set_max_level(level);
    }
}
