use clkern::kernel;

#[kernel]
//~ error: give the OpenCL C as `source = "..."` or `file = "..."`
fn no_source();

#[kernel(source = "kernel void racy(global int *x) {}", allow_races(y))]
//~ error: `allow_races` names `y`, which is not a `global` or `local` parameter or variable
fn racy(x: &mut clkern::Buffer<i32>);

fn main() {}
