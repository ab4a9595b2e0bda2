//! Keeps recursion from overflowing the stack, whatever the input.
//!
//! Every entry point of the front end goes through [`run`], which moves deep input to a thread with a large stack.
//! Starting a thread for each stage would double the time to load a cached kernel, so shallow input stays on the
//! caller's stack.
//!
//! Code that recurses along the tree, its calls or its types needs nothing more, since `Tree::measure_depth` bounds
//! that. Any other recursion must ask [`has_room`] at each level.

use std::cell::Cell;
use std::{panic, thread};

/// The estimated stack use of one level of nesting. Without optimization, a stage takes up to 3 KiB.
const BYTES_PER_LEVEL: usize = 2 << 10;
/// The budget on the caller's stack, of which docs/command.md requires four times as much.
const CALLER_BUDGET: usize = 128 << 10;
/// The budget on a new thread. Its stack is four times as large, and takes memory only where it is touched.
const THREAD_BUDGET: usize = 64 << 20;

#[derive(Clone, Copy)]
struct Budget {
    start_address: usize,
    bytes: usize,
    is_exceeded: bool,
}

thread_local!(static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) });

/// Runs `task`, which recurses through `depth` levels besides those for which it asks [`has_room`].
///
/// If it exceeds the budget on the caller's stack, its result is discarded and it runs again on a new thread.
pub(crate) fn run<T: Send>(depth: u32, mut task: impl FnMut() -> T + Send) -> T {
    if depth as usize * BYTES_PER_LEVEL <= CALLER_BUDGET
        && let (result, false) = run_with_budget(CALLER_BUDGET, &mut task)
    {
        return result;
    }
    thread::scope(|scope| {
        thread::Builder::new()
            .name("clkern-compiler".to_owned())
            .stack_size(4 * THREAD_BUDGET)
            .spawn_scoped(scope, || run_with_budget(THREAD_BUDGET, task).0)
            .expect("cannot start a thread with a large stack for deeply nested OpenCL C")
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Returns the result of `task`, and whether it exceeded the budget.
fn run_with_budget<T>(bytes: usize, task: impl FnOnce() -> T) -> (T, bool) {
    let outer = BUDGET.replace(Some(Budget {
        start_address: get_stack_address(),
        bytes,
        is_exceeded: false,
    }));
    let result = task();
    (
        result,
        BUDGET
            .replace(outer)
            .is_some_and(|budget| budget.is_exceeded),
    )
}

/// Whether `levels` more levels of recursion fit the budget.
///
/// If not, the caller must stop recursing, and fail or return a conservative result.
pub(crate) fn has_room(levels: u32) -> bool {
    let Some(mut budget) = BUDGET.get() else {
        return true;
    };
    let used_bytes = budget.start_address.abs_diff(get_stack_address());
    let fits = used_bytes + levels as usize * BYTES_PER_LEVEL <= budget.bytes;
    if !fits {
        budget.is_exceeded = true;
        BUDGET.set(Some(budget));
    }
    fits
}

fn get_stack_address() -> usize {
    let marker = 0_u8;
    (&raw const marker).addr()
}
