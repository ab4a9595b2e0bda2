//! Buffers backed by host memory that clkern allocates, which the host can access without a command.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use opencl3::memory::CL_MEM_READ_WRITE;

use super::{Context, DeviceId, HostTarget, Mem, Queue, Recorder};
use crate::types::copy_bytes;
use crate::{ClType, Error, Result};

/// The alignment of the largest OpenCL type.
const ALIGN: usize = 128;

/// The host memory of a resident buffer. It lives as long as the [`Mem`] that holds this.
pub(crate) struct HostAllocation {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: it is only an address, and the methods that access the memory are `unsafe`.
unsafe impl Send for HostAllocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostAllocation {}

impl HostAllocation {
    /// Fills `target` from the byte `offset` on.
    ///
    /// # Safety
    ///
    /// Those bytes are initialized, and no command or thread writes them during the call.
    pub unsafe fn load(&self, offset: usize, target: &mut HostTarget<'_>) {
        let start = self.get_pointer(offset, target.len());
        // SAFETY: the range is in the allocation, initialized, and unchanged during the copy.
        target.copy_from(unsafe { slice::from_raw_parts(start, target.len()) });
    }

    /// Copies `values` to the byte `offset`, with zeros for padding.
    ///
    /// # Safety
    ///
    /// No command or other thread accesses those bytes during the call.
    pub unsafe fn store<T: ClType>(&self, offset: usize, values: &[T]) {
        let size = size_of_val(values);
        let start = self.get_pointer(offset, size).cast::<MaybeUninit<u8>>();
        // SAFETY: the range is in the allocation, and the caller guarantees exclusive access.
        copy_bytes(values, unsafe { slice::from_raw_parts_mut(start, size) });
    }

    fn get_pointer(&self, offset: usize, size: usize) -> *mut u8 {
        assert!(offset <= self.size && size <= self.size - offset);
        self.start.as_ptr().wrapping_add(offset)
    }
}

/// Frees the memory when the driver destroys the buffer.
struct HostAllocationOwner(HostAllocation, Layout);

impl Drop for HostAllocationOwner {
    fn drop(&mut self) {
        // SAFETY: `Mem::resident` allocated it with this layout.
        unsafe { alloc::dealloc(self.0.start.as_ptr(), self.1) };
    }
}

impl Mem {
    /// A buffer with undefined contents and a [`HostAllocation`]. Every device of the context
    /// [works in place](DeviceId::works_in_place).
    pub fn resident(context: &Context, access: u64, size: usize) -> Result<Self> {
        let out_of_host_memory = || Error::OutOfMemory {
            reason: format!("the host cannot allocate {size} bytes"),
        };
        let layout =
            Layout::from_size_align(size.max(1), ALIGN).map_err(|_| out_of_host_memory())?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(out_of_host_memory)?;
        let (owner, storage) = (
            HostAllocationOwner(HostAllocation { start, size }, layout),
            start.as_ptr(),
        );
        // SAFETY: `owner` keeps that many bytes at that address.
        let mut mem = unsafe { Self::on(context, access, storage.cast(), layout.size(), owner) }?;
        mem.host_allocation = Some(HostAllocation { start, size });
        Ok(mem)
    }

    /// A [resident](Self::resident) buffer that starts as a copy of `bytes`.
    pub fn resident_copy_of(context: &Context, access: u64, bytes: &[u8]) -> Result<Self> {
        let mem = Self::resident(context, access, bytes.len())?;
        if let Some(host_allocation) = mem.host_allocation() {
            // SAFETY: the buffer is new.
            unsafe { host_allocation.store(0, bytes) };
        }
        Ok(mem)
    }
}

impl DeviceId {
    /// Whether it uses a resident buffer's host memory directly. OpenCL would let it keep a copy.
    pub fn works_in_place(self) -> Result<bool> {
        // A separate context, because PoCL's threads would briefly keep references to the user's.
        let context = Context::new(self.platform()?, &[self])?;
        let queue = Queue::new(&context, self, 0)?;
        let mem = Mem::resident(&context, CL_MEM_READ_WRITE, 2)?;
        let is_copy_visible = |value: u8| {
            let (host_allocation, mut copied_value) = (mem.host_allocation()?, [0_u8]);
            // SAFETY: the probe stops at the first failure, so no earlier command is running.
            unsafe { host_allocation.store(0, &[value, 0]) };
            let copied = Recorder::new(&queue, false).copy((&mem, 0), (&mem, 1), 1);
            copied.and(queue.finish()).ok()?;
            // SAFETY: both bytes were stored, and the copy has ended.
            unsafe { host_allocation.load(1, &mut HostTarget::new(&mut copied_value)) };
            (copied_value == [value]).then_some(())
        };
        Ok(is_copy_visible(1)
            .and_then(|()| is_copy_visible(2))
            .is_some())
    }
}
