//! Memory objects.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl3::memory::{
    CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR,
};

use super::{Context, HostAllocation};
use crate::{ClType, Result};

handle!(Handle, clReleaseMemObject);

/// A `cl_mem`.
pub(crate) struct Mem {
    handle: Handle,
    serial: u64,
    pub(super) host_allocation: Option<HostAllocation>,
}

/// Returns a unique serial number. Drivers reuse the handles of released objects.
pub(super) fn allocate_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Mem {
    /// A buffer whose contents are undefined. `access` is one of the three `CL_MEM_…` modes.
    pub fn buffer(context: &Context, access: u64, size: usize) -> Result<Self> {
        // SAFETY: there is no host pointer; a flag that requires one is an error.
        unsafe {
            create!(clCreateBuffer(context.raw(), access, size, ptr::null_mut()))
                .map(|raw| Self::own(raw))
        }
    }

    /// A buffer in host memory that the device can access without a copy.
    pub fn pinned(context: &Context, size: usize) -> Result<Self> {
        Self::buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size)
    }

    /// A buffer that starts as a copy of `bytes`.
    pub fn copy_of(context: &Context, access: u64, bytes: &[u8]) -> Result<Self> {
        let (flags, data) = (access | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut());
        // SAFETY: the driver only reads `bytes`, and only during the call.
        unsafe {
            create!(clCreateBuffer(
                context.raw(),
                flags,
                bytes.len(),
                data.cast()
            ))
            .map(|raw| Self::own(raw))
        }
    }

    /// A buffer whose storage is `data`, which is not empty. The driver drops it with the buffer.
    pub fn over<T: ClType>(context: &Context, access: u64, mut data: Vec<T>) -> Result<Self> {
        let (start, size) = (data.as_mut_ptr().cast(), size_of_val(&data[..]));
        // SAFETY: the elements do not move with the vector.
        unsafe { Self::on(context, access, start, size, data) }
    }

    /// A buffer whose storage belongs to `owner`. The driver drops that with the buffer.
    ///
    /// # Safety
    ///
    /// `start` points to `size` bytes, which stay where they are for as long as `owner` lives.
    pub(super) unsafe fn on<O: Send>(
        context: &Context,
        access: u64,
        start: *mut c_void,
        size: usize,
        owner: O,
    ) -> Result<Self> {
        unsafe extern "system" fn free<O>(_: *mut c_void, owner: *mut c_void) {
            // SAFETY: `on` made this pointer for this one call, when no command uses the memory.
            drop(unsafe { Box::from_raw(owner.cast::<O>()) });
        }

        let flags = access | CL_MEM_USE_HOST_PTR;
        // SAFETY: the bytes last until `free`.
        let mem = unsafe { Self::own(create!(clCreateBuffer(context.raw(), flags, size, start))?) };
        let owner = Box::into_raw(Box::new(owner));
        // SAFETY: the buffer is live, and `O` is `Send`. If the call fails, the owner leaks.
        unsafe {
            call!(clSetMemObjectDestructorCallback(
                mem.raw(),
                Some(free::<O>),
                owner.cast()
            ))
        }?;
        Ok(mem)
    }

    /// # Safety
    ///
    /// `raw` is a live memory object, and this takes over one reference to it.
    pub(super) unsafe fn own(raw: *mut c_void) -> Self {
        Self {
            handle: Handle(raw),
            serial: allocate_serial(),
            host_allocation: None,
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle.0
    }

    /// Its host memory, if it is [resident](Self::resident).
    pub fn host_allocation(&self) -> Option<&HostAllocation> {
        self.host_allocation.as_ref()
    }

    pub(super) fn serial(&self) -> u64 {
        self.serial
    }
}
