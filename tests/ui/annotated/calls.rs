use clkern::{Buffer, Queue, kernel};

#[kernel(source = "kernel void copy(global int *to, global const int *from) { *to = *from; }")]
fn copy(to: &mut Buffer<i32>, from: &Buffer<i32>);

#[kernel(source = "kernel void forged(ulong address) { *(global int *)address = 1; }")]
unsafe fn forged(address: u64);

fn aliased(queue: &Queue, mut x: Buffer<i32>) -> clkern::Result<()> {
    copy(queue, 1, &mut x, &x)
    //~ E0502
}

fn without_unsafe(queue: &Queue) -> clkern::Result<()> {
    forged(queue, 1, 0)
    //~ E0133
}

fn narrow_grid(queue: &Queue, mut x: Buffer<i32>, y: Buffer<i32>) -> clkern::Result<()> {
    copy(queue, 1_u32, &mut x, &y)
    //          ^^^^^ E0277: `u32` is not a grid
    //| expected `usize`, `[usize; 2]`, `[usize; 3]` or `Grid`
    //| a launch takes the queue, then the number of work-items, then the kernel's arguments
}

fn main() {}
