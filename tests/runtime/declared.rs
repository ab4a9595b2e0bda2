//! What the runtime does for `#[kernel]` functions.

use clkern::{Buffer, Error, Queue, Result, kernel};

use crate::support::print_log;
use crate::{assert_mentions, create_private_queue, expect_test_passed, make_child_command};

#[kernel(file = "declared.cl")]
fn double_it(x: &mut Buffer<i32>);

#[kernel(file = "declared.cl")]
fn add_one(x: &mut Buffer<i32>);

#[kernel(file = "declared.cl", name = "add_one")]
fn add_one_again(x: &mut Buffer<i32>);

#[kernel(file = "declared.cl")]
fn retyped(x: &mut Buffer<i32>);

#[kernel(file = "declared.cl")]
fn rewritten(x: &Buffer<i32>);

#[test]
fn two_queues_and_another_context() -> Result<()> {
    print_log(log::LevelFilter::Debug);
    for queue in [Queue::new()?, Queue::new()?, create_private_queue()?] {
        let mut x = queue.upload(&[3])?;
        double_it(&queue, 1, &mut x)?;
        add_one(&queue, 1, &mut x)?;
        add_one_again(&queue, 1, &mut x)?;
        assert_eq!(queue.download(&x)?, [8]);
    }
    Ok(())
}

#[test]
fn each_context_parses_a_file_once_and_builds_each_kernel_once() {
    let mut command = make_child_command("declared::two_queues_and_another_context");
    let log = expect_test_passed(command.env("CLKERN_CACHE", "off").output());
    let counts = ["parsing", "compiled `double_it`", "compiled `add_one`"]
        .map(|line| log.matches(line).count());
    assert_eq!(counts, [2; 3], "{log}");
}

#[test]
fn a_device_that_changes_the_signature_is_an_error() -> Result<()> {
    let queue = Queue::new()?;
    let mut x = queue.zeros(2)?;
    for (result, part) in [
        (retyped(&queue, 1, &mut x), "long"),
        (rewritten(&queue, 1, &x), "may write"),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::Signature { .. }), "{error}");
        assert_mentions(&error.to_string(), &["`x`", part, queue.device().name()]);
    }
    assert_eq!(queue.download(&x)?, [0, 0]);
    Ok(())
}
