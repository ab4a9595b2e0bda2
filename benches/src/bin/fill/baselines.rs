//! The fills that people use without clkern.

use std::ptr;

use clkern_benches::{Plain, Result};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};

/// The scheme of Bullet's fill: one element for each work-item, in groups of 64.
const ONE_PER_ITEM: &str = "
    kernel void fill(global int *target, int value, int len, int offset) {
        int i = get_global_id(0);
        if (i < len) target[offset + i] = value;
    }
";

pub struct Baselines {
    pub plain: Plain,
    buffer: Buffer<u8>,
    size: usize,
    fill_one_per_item: Kernel,
}

impl Baselines {
    pub fn new(device: &clkern::Device, size: usize) -> Result<Self> {
        let plain = Plain::on(device)?;
        // SAFETY: no host memory is given.
        let buffer =
            unsafe { Buffer::create(&plain.context, CL_MEM_READ_WRITE, size, ptr::null_mut()) }?;
        let fill_one_per_item = plain.kernel(ONE_PER_ITEM, "fill", "")?;
        Ok(Self {
            plain,
            buffer,
            size,
            fill_one_per_item,
        })
    }

    /// `clEnqueueFillBuffer` over the first `size` bytes.
    pub fn driver_fill(&self, pattern: &[u8], size: usize) -> Result {
        let (queue, buffer) = (self.plain.queue.get(), self.buffer.get());
        // SAFETY: the driver checks the range, and copies the pattern before it returns.
        let event = unsafe {
            cl3::command_queue::enqueue_fill_buffer(
                queue,
                buffer,
                pattern.as_ptr().cast(),
                pattern.len(),
                0,
                size,
                0,
                ptr::null(),
            )
        };
        drop(opencl3::event::Event::new(
            event.map_err(opencl3::error_codes::ClError)?,
        ));
        Ok(())
    }

    /// Fills the whole buffer with one `int` for each work-item.
    pub fn fill_one_per_item(&self, value: i32) -> Result {
        let (kernel, len) = (&self.fill_one_per_item, self.size / 4);
        // SAFETY: these are the kernel's parameters, and it writes `len` ints.
        unsafe {
            kernel.set_arg(0, &self.buffer.get())?;
            kernel.set_arg(1, &value)?;
            kernel.set_arg(2, &i32::try_from(len)?)?;
            kernel.set_arg(3, &0)?;
            self.plain.queue.enqueue_nd_range_kernel(
                kernel.get(),
                1,
                ptr::null(),
                &len.next_multiple_of(64),
                &64,
                &[],
            )?;
        }
        Ok(())
    }
}
