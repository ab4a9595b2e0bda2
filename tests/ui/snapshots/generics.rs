use clkern::{Buffer, ClType, kernel};

#[kernel(source = "kernel void forged(ulong address, T x) { *(global T *)address = x; }")]
fn forged<T: ClType>(address: u64, x: T);

#[kernel(source = "kernel void typo(global T *x) { *x = valeu; }")]
fn typo<T: ClType>(x: &mut Buffer<T>);

fn main() {}
