use clkern::{Buffer, Queue, kernel};

#[kernel(file = "files/three.cl", name = "saxpy")]
fn too_few(y: &mut Buffer<f32>, a: f32);

#[kernel(file = "files/three.cl", name = "saxpy")]
fn too_many(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32, len: u32);

#[kernel(file = "files/three.cl", name = "nothing")]
fn with_queue(queue: &Queue);

#[kernel(file = "files/three.cl", name = "copyRect")]
fn swapped(dst_pitch: u32, src_pitch: u32);

#[kernel(file = "files/three.cl")]
fn copy_rect(src_pitch: u32, dst_pitch: u32);

#[kernel(file = "files/three.cl", name = "daxpy")]
fn unknown();

#[kernel(source = "void plain() {}")]
fn plain();

// A caller of a mistaken declaration adds no error of its own.
fn caller(queue: &Queue, y: &mut Buffer<f32>) -> clkern::Result<()> {
    too_few(queue, 1, &mut y.slice_mut(1..)?, 2.0)
}

fn main() {}
