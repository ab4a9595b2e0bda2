//! Buffers, transfers, programs and launches, on a real driver.

mod allocations;
mod buffers;
mod cache;
mod checks;
mod declared;
mod errors;
mod faults;
mod grids;
mod order;
mod pool;
mod programs;
mod rejections;
mod repeats;
#[cfg(feature = "tracing")]
mod spans;
#[path = "../common/support.rs"]
mod support;
mod transfers;
mod tuning;

use clkern::{Arguments, Buffer, Kernel, Program, Queue, Result, Source};
use support::{
    assert_mentions, create_private_queue, expect_test_passed, get_error_message, is_child,
    make_child_command,
};

/// The kernel `k` of `source`, for the context of `queue`.
fn kernel<A: Arguments>(queue: &Queue, source: &str) -> Result<Kernel<A>> {
    Program::new(queue.context(), &Source::new(source).name("test.cl"))?.kernel("k")
}

type Ints = Buffer<i32>;
type Unary = Kernel<(&'static mut Ints, &'static Ints)>;

/// `out[i] = in[i] + 1`
fn successor(queue: &Queue) -> Result<Unary> {
    kernel(
        queue,
        "kernel void k(global int *out, global const int *in) {
        out[get_global_id(0)] = in[get_global_id(0)] + 1;
    }",
    )
}

/// `out[at[i]] = 1`, on line 2. It always needs a check.
fn scatter(queue: &Queue) -> Result<Unary> {
    kernel(
        queue,
        "kernel void k(global int *out, global const int *at) {
        out[at[get_global_id(0)]] = 1;
    }",
    )
}
