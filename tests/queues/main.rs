//! Devices, events, other code's objects, and many threads at once.

mod devices;
mod events;
mod grid_widths;
mod interop;
mod mappings;
mod stress;
#[path = "../common/support.rs"]
mod support;

use clkern::{Buffer, kernel};

#[kernel(source = "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }")]
fn add(x: &mut Buffer<i32>, amount: i32);

#[kernel(
    source = "kernel void spin(global uint *x, int iteration_count) {
    uint state = *x;
    for (int i = 0; i < iteration_count; i++) state = state * state * 2 + 3;
    *x = state;
}",
    allow_races(x)
)]
fn spin(x: &mut Buffer<u32>, iteration_count: i32);

/// The result of a test that also calls `opencl3`.
type TestResult = Result<(), Box<dyn std::error::Error>>;
