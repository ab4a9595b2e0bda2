//! Kernels and their arguments.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use smallvec::SmallVec;

use super::program::to_c_string;
use super::{DeviceId, Mem, Program, Recorder};
use crate::Result;

handle!(Handle, clReleaseKernel);

/// A `cl_kernel` that caches its argument values, and sets only those that change.
pub(crate) struct Kernel {
    handle: Handle,
    values: Vec<Option<ArgumentValue>>,
}

enum ArgumentValue {
    /// A value of 4 or 8 bytes, the common case, which is compared without calling `memcmp`.
    Word(u64),
    Bytes(SmallVec<u8, 16>),
    /// An object's serial number, or 0 for a null pointer.
    Object(u64),
    Local(usize),
}

impl Kernel {
    pub fn new(program: &Program, name: &str, arguments: usize) -> Result<Self> {
        let name = to_c_string(name)?;
        // SAFETY: the program is live, and the name ends in NUL.
        let handle = Handle(unsafe { create!(clCreateKernel(program.raw(), name.as_ptr())) }?);
        Ok(Self {
            handle,
            values: (0..arguments).map(|_| None).collect(),
        })
    }

    /// Queries one of the device-dependent `CL_KERNEL_…` values.
    pub fn limit(&self, device: DeviceId, name: u32) -> Result<u64> {
        // SAFETY: both handles are live.
        let info = unsafe { query!(clGetKernelWorkGroupInfo(self.handle.0, device.raw(), name)) };
        Ok(info?.number())
    }

    /// The parameter is a value, not a pointer or another object.
    #[inline]
    pub fn set_bytes(&mut self, index: usize, bytes: &[u8]) -> Result<()> {
        let word = match bytes.len() {
            4 => Some(bytemuck::pod_read_unaligned::<u32>(bytes).into()),
            8 => Some(bytemuck::pod_read_unaligned(bytes)),
            _ => None,
        };
        let new_value = match (word, &mut self.values[index]) {
            (Some(word), Some(ArgumentValue::Word(known))) if *known == word => return Ok(()),
            (Some(word), _) => ArgumentValue::Word(word),
            (None, Some(ArgumentValue::Bytes(known))) if known[..] == *bytes => return Ok(()),
            (None, Some(ArgumentValue::Bytes(known))) => {
                known.clear();
                known.extend(bytes);
                ArgumentValue::Bytes(std::mem::take(known))
            }
            (None, _) => ArgumentValue::Bytes(SmallVec::from(bytes)),
        };
        // SAFETY: the size is that of `bytes`.
        unsafe { self.set(index, bytes.len(), bytes.as_ptr().cast(), new_value) }
    }

    /// The parameter is a `global` or `constant` pointer, or an image.
    #[inline]
    pub fn set_mem(&mut self, index: usize, mem: Option<&Mem>) -> Result<()> {
        let (raw, serial) = mem.map_or((null_mut(), 0), |mem| (mem.raw(), mem.serial()));
        // SAFETY: `mem` is live.
        unsafe { self.set_object(index, raw, serial) }
    }

    /// `serial` is the serial number of `raw`.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live OpenCL object.
    #[inline]
    pub(super) unsafe fn set_object(
        &mut self,
        index: usize,
        raw: *mut c_void,
        serial: u64,
    ) -> Result<()> {
        if matches!(self.values[index], Some(ArgumentValue::Object(known)) if known == serial) {
            return Ok(());
        }
        // SAFETY: the value is one handle.
        unsafe {
            self.set(
                index,
                size_of_val(&raw),
                (&raw const raw).cast(),
                ArgumentValue::Object(serial),
            )
        }
    }

    /// The parameter is a `local` pointer.
    #[inline]
    pub fn set_local(&mut self, index: usize, size: usize) -> Result<()> {
        if matches!(self.values[index], Some(ArgumentValue::Local(known)) if known == size) {
            return Ok(());
        }
        // SAFETY: local memory has a size and no value. OpenCL rejects a size of 0.
        unsafe { self.set(index, size.max(1), null(), ArgumentValue::Local(size)) }
    }

    /// # Safety
    ///
    /// `value` is null or points to `size` bytes.
    unsafe fn set(
        &mut self,
        index: usize,
        size: usize,
        value: *const c_void,
        new_value: ArgumentValue,
    ) -> Result<()> {
        self.values[index] = None;
        // SAFETY: the driver copies the value during the call, and `&mut self` excludes other threads.
        unsafe { call!(clSetKernelArg(self.handle.0, index as u32, size, value)) }?;
        self.values[index] = Some(new_value);
        Ok(())
    }

    /// Enqueues the kernel.
    ///
    /// # Safety
    ///
    /// Each argument has been set to a value of its parameter's kind, and each object among them is
    /// live. With those arguments and this grid the kernel has no undefined behavior, and the launch
    /// is ordered with every other use of its memory.
    #[inline]
    pub unsafe fn enqueue(
        &self,
        recorder: &mut Recorder<'_>,
        dimensions: usize,
        global: [u64; 3],
        group: [u64; 3],
    ) -> Result<()> {
        let narrow = |[x, y, z]: [u64; 3]| [x as usize, y as usize, z as usize];
        let (global, group) = (narrow(global), narrow(group));
        // SAFETY: each list has three entries, which is the most that the driver reads.
        recorder.record(|queue, event| unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                self.handle.0,
                dimensions.min(3) as u32,
                null(),
                global.as_ptr(),
                group.as_ptr(),
                0,
                null(),
                event
            ))
        })
    }
}
