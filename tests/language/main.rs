//! The less common parts of OpenCL C compute what the specification says, proved and with every check.

mod classic;
mod declarations;
mod extensions;
mod modern;
#[path = "../common/oclgrind.rs"]
#[expect(dead_code, reason = "this suite uses a part")]
mod oclgrind;

use clkern::{Buffer, Error, Grid, Program, Queue, Result, Source};

const ITEMS: i32 = 32;

/// Runs `body` in one group, over `a` = 0, 1, 2, …, where `i` is the work-item and `n` is as given.
fn launch(queue: &Queue, options: &str, (helpers, body): (&str, &str), n: i32) -> Result<Vec<i32>> {
    let text = format!(
        "{helpers}\nkernel void k(global int *a, int n) {{\nint i = get_global_id(0);\n{body}\n}}"
    );
    let program = Program::new(queue.context(), &Source::new(text).options(options))?;
    let mut a = queue.upload(&Vec::from_iter(0..ITEMS))?;
    let grid = Grid::new(ITEMS as usize).local(ITEMS as usize);
    program
        .kernel::<(&mut Buffer<i32>, i32)>("k")?
        .launch(queue, grid, (&mut a, n))?;
    queue.finish()?;
    queue.download(&a)
}

/// With `n` = 0, the kernel must leave `expected(i)` in `a[i]`.
#[track_caller]
fn assert_computes(options: &str, kernel: (&str, &str), expected: impl Fn(i32) -> i32) {
    let queue = Queue::new().unwrap();
    let expected: Vec<_> = (0..ITEMS).map(expected).collect();
    for queue in [&queue, &queue.checking_all()] {
        assert_eq!(
            launch(queue, options, kernel, 0).unwrap_or_else(|error| panic!("{error}")),
            expected
        );
    }
}

/// With `n` = 1000, the kernel must leave the bounds of `object`.
#[track_caller]
fn assert_out_of_bounds(options: &str, kernel: (&str, &str), object: &str) {
    match launch(&Queue::new().unwrap(), options, kernel, 1000) {
        Err(Error::OutOfBounds { object: found, .. }) => assert_eq!(found, object),
        other => panic!("expected `{object}` to be overrun, got {other:?}"),
    }
}
