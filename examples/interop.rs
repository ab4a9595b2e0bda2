//! A program written with `opencl3` that runs one clkern kernel and one fill on its own queue.

use std::error::Error;
use std::ptr;

use clkern::kernels::fill;
use clkern::{Buffer, Queue, Raw, kernel};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{self, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

// One `&mut` parameter is both input and output, so the kernel works in place.
#[kernel(
    source = "kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"
)]
fn square(x: &mut Buffer<f32>);

fn main() -> Result<(), Box<dyn Error>> {
    // What the program already has.
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let context = Context::from_device(&Device::new(*devices.first().ok_or("no device")?))?;
    let cl_queue = CommandQueue::create_default(&context, 0)?;
    let mut data = [1.0_f32, 2.0, 3.0, 4.0, 5.0];
    // SAFETY: there is no host pointer.
    let mut cl_buffer = unsafe {
        memory::Buffer::create(&context, CL_MEM_READ_WRITE, data.len(), ptr::null_mut())
    }?;
    // SAFETY: the call blocks.
    unsafe { cl_queue.enqueue_write_buffer(&mut cl_buffer, CL_BLOCKING, 0, &data, &[]) }?;

    // SAFETY: the queue is live.
    let queue = Queue::from_raw(unsafe { Raw::borrow(cl_queue.get()) })?;
    // SAFETY: the buffer is live and written, and all commands on it go through that one queue.
    let mut x = Buffer::from_raw(unsafe { Raw::borrow(cl_buffer.get()) })?;
    square(&queue, x.len(), &mut x)?;
    fill(&queue, &mut x.slice_mut(3..)?, -1.0)?;
    // opencl3 does not track faults, so check for them before it reads.
    queue.finish()?;

    // SAFETY: the call blocks.
    unsafe { cl_queue.enqueue_read_buffer(&cl_buffer, CL_BLOCKING, 0, &mut data, &[]) }?;
    assert_eq!(data, [1.0, 4.0, 9.0, -1.0, -1.0]);
    println!("{data:?} on {}", queue.device());
    Ok(())
}
