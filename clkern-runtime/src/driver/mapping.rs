//! Buffers mapped into host memory.

use std::borrow::Borrow;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::slice;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
use opencl3::types::CL_BLOCKING;

use super::{Context, Event, Mem, Queue, Recorder};
use crate::{ClType, Error, Result};

/// What the host will do with a mapping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapMode {
    Read,
    ReadWrite,
    /// Write every byte, without reading the old contents.
    Overwrite,
}

/// A mapped range of a buffer.
pub(crate) struct Mapping<Q: Borrow<Queue> = Queue, M: Borrow<Mem> = Mem> {
    queue: Q,
    mem: M,
    /// Null once unmapped.
    start: *mut c_void,
    size: usize,
    mode: MapMode,
}

/// A mapping that borrows its handles. Releasing a queue's handle flushes it, which takes time.
pub(crate) type BorrowedMapping<'a> = Mapping<&'a Queue, &'a Mem>;

// SAFETY: the mapped bytes are reached only through `&self` and `&mut self`, like a box's.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Zeroed host memory that the device accesses at full speed. `queue` should be idle.
    pub fn pinned(context: &Context, queue: &Queue, size: usize) -> Result<Self> {
        let mem = Mem::pinned(context, size)?;
        // SAFETY: the mapping owns the only reference to the buffer, and zeroes it before any read.
        let mapping = unsafe { Self::new(queue.retain()?, mem, 0, size, MapMode::ReadWrite) }?;
        // SAFETY: the range is mapped for writing.
        unsafe { mapping.start.cast::<u8>().write_bytes(0, size) };
        Ok(mapping)
    }
}

impl<Q: Borrow<Queue>, M: Borrow<Mem>> Mapping<Q, M> {
    /// Waits for the queue, and maps a range that is not empty.
    ///
    /// # Safety
    ///
    /// While the mapping lasts, no command or other mapping writes the range, nor reads it unless
    /// `mode` is [`MapMode::Read`]. The range is initialized by the time that its values are read.
    pub unsafe fn new(queue: Q, mem: M, offset: usize, size: usize, mode: MapMode) -> Result<Self> {
        let flags = match mode {
            MapMode::Read => CL_MAP_READ,
            MapMode::ReadWrite => CL_MAP_READ | CL_MAP_WRITE,
            MapMode::Overwrite => CL_MAP_WRITE_INVALIDATE_REGION,
        };
        let mut start = null_mut();
        // SAFETY: the handles are live, and the driver checks the range.
        let event = Event::of(|event| unsafe {
            create!(clEnqueueMapBuffer(
                queue.borrow().raw(),
                mem.borrow().raw(),
                CL_BLOCKING,
                flags,
                offset,
                size,
                0,
                null(),
                event
            ))
            .map(|address| start = address)
        })?;
        let mapping = Self {
            queue,
            mem,
            start,
            size,
            mode,
        };
        event.wait().map(|()| mapping)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.size
    }

    /// Fails unless the mapping may be seen as values of `T`.
    pub fn check_alignment<T>(&self) -> Result<()> {
        if self.start.cast::<T>().is_aligned() {
            return Ok(());
        }
        Err(Error::Cast {
            reason: format!(
                "the driver mapped memory that is not aligned to the {} bytes that `{}` needs",
                align_of::<T>(),
                std::any::type_name::<T>(),
            ),
        })
    }

    /// The number of whole, aligned values of `T` that are mapped.
    fn get_value_count<T>(&self) -> usize {
        if self.start.cast::<T>().is_aligned() && !self.start.is_null() {
            self.size.checked_div(size_of::<T>()).unwrap_or(0)
        } else {
            0
        }
    }

    /// The contents. Panics for [`MapMode::Overwrite`].
    pub fn values<T: ClType>(&self) -> &[T] {
        assert!(self.mode != MapMode::Overwrite);
        match self.get_value_count::<T>() {
            0 => &[],
            // SAFETY: the range is mapped and aligned, no command writes it, and any bytes are a `T`.
            len => unsafe { slice::from_raw_parts(self.start.cast(), len) },
        }
    }

    /// The contents. Panics except for [`MapMode::ReadWrite`].
    pub fn values_mut<T: ClType>(&mut self) -> &mut [T] {
        assert!(self.mode == MapMode::ReadWrite);
        match self.get_value_count::<T>() {
            0 => &mut [],
            // SAFETY: as in `values`, and no command reads the range either.
            len => unsafe { slice::from_raw_parts_mut(self.start.cast(), len) },
        }
    }

    /// The bytes, to be written. Panics except for [`MapMode::Overwrite`].
    pub fn uninit_bytes(&mut self) -> &mut [MaybeUninit<u8>] {
        assert!(self.mode == MapMode::Overwrite);
        match self.get_value_count::<u8>() {
            0 => &mut [],
            // SAFETY: the range is mapped, and no command uses it.
            len => unsafe { slice::from_raw_parts_mut(self.start.cast(), len) },
        }
    }

    /// Enqueues the unmap.
    pub fn unmap(&mut self, recorder: &mut Recorder<'_>) -> Result<()> {
        if !self.start.is_null() {
            let mem = self.mem.borrow().raw();
            // SAFETY: the pointer came from mapping this buffer, and `&mut self` ends its borrows.
            recorder.record(|queue, event| unsafe {
                call!(clEnqueueUnmapMemObject(
                    queue,
                    mem,
                    self.start,
                    0,
                    null(),
                    event
                ))
            })?;
            self.start = null_mut();
        }
        Ok(())
    }
}

impl<Q: Borrow<Queue>, M: Borrow<Mem>> Drop for Mapping<Q, M> {
    fn drop(&mut self) {
        if self.start.is_null() {
            return;
        }
        // This unmap is not ordered against other queues, so it has to end here.
        let unmapped = self.queue.borrow().retain().and_then(|queue| {
            self.unmap(&mut Recorder::new(&queue, false))?;
            queue.finish()
        });
        if let Err(error) = unmapped {
            log::warn!("{error}");
        }
    }
}
