//! Mapped, growing and host-backed buffers, rectangles, background transfers and loaders.

mod background;
mod growing;
mod in_place;
mod loaders;
mod rectangles;
#[path = "../common/support.rs"]
mod support;

use clkern::{Buffer, ClType, Error, Queue, Result, kernel};

#[kernel(source = "kernel void double_each(global int *x) { x[get_global_id(0)] *= 2; }")]
fn double_each(x: &mut Buffer<i32>);

/// Seven bytes of padding follow the tag.
#[derive(Clone, Copy, Debug, PartialEq, ClType)]
#[repr(C)]
struct Padded {
    tag: u8,
    value: u64,
}

/// Values whose padding is not zero.
fn create_dirty_padding(queue: &Queue, len: usize) -> Result<Vec<Padded>> {
    queue.download(&queue.upload(&vec![[u64::MAX; 2]; len])?.cast()?)
}

/// What [`create_dirty_padding`] values are on the device.
const CLEAN: [u64; 2] = [0xff, u64::MAX];

/// `[1, 2, 3, 4]`, with a fault that has not been read back.
fn poisoned(queue: &Queue) -> Result<Buffer<i32>> {
    let mut buffer = queue.upload(&[1, 2, 3, 4])?;
    clkern::kernels::fill_at(queue, &mut buffer, &queue.upload(&[9_u32])?, 0)?;
    Ok(buffer)
}

fn is_fault<T>(result: Result<T>) -> bool {
    matches!(result, Err(Error::OutOfBounds { index: 9, .. }))
}
