//! Mapped buffers, and buffers over host memory.

use std::mem::MaybeUninit;
use std::ops::RangeBounds;
use std::panic::{self, AssertUnwindSafe};

use super::mapped::with_mapping;
use crate::driver::{BorrowedMapping, MapMode, Mem};
use crate::hazards::PendingFaultCheck;
use crate::memory::{Memory, Span};
use crate::types::{copy_bytes, zero_padding};
use crate::{Access, Buffer, ClType, Queue, Result};

/// Across a bus, up to this many bytes are written faster than they are mapped for writing.
const MAX_UNMAPPED_SIZE: usize = 512 << 10;

// OpenCL lets no command write any part of a mapped buffer. So these take a `Buffer`, which has no
// sibling view, and a closure, which cannot be forgotten before it unmaps.
impl Queue {
    /// Waits for the work that writes `buffer`, and calls `read` with the elements in `range`. Where
    /// the device shares the host's memory, nothing is copied.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let buffer = queue.upload(&[1, 2, 3, 4])?;
    /// assert_eq!(queue.map(&buffer, 1.., |values| values.iter().sum::<i32>())?, 9);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// The elements cannot outlive the call:
    ///
    /// ```compile_fail
    /// # use clkern_runtime as clkern;
    /// # let queue = clkern::Queue::new()?;
    /// # let buffer = queue.upload(&[1, 2, 3, 4])?;
    /// let kept = queue.map(&buffer, .., |values| values)?;
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The fault of a launch that the contents came from, [`Error::Range`](crate::Error::Range) or [`Error::WrongContext`](crate::Error::WrongContext).
    pub fn map<T: ClType, R>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        read: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        self.visit_mapping::<T, R>(buffer.slice(range)?.span(), MapMode::Read, |mapping| {
            read(mapping.map_or(&[], |mapping| mapping.values()))
        })
    }

    /// Like [`Queue::map`], for reading and writing.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut buffer = queue.upload(&[3, 1, 2])?;
    /// queue.map_mut(&mut buffer, .., |values| values.sort())?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::map`].
    pub fn map_mut<T: ClType, R>(
        &self,
        buffer: &mut Buffer<T>,
        range: impl RangeBounds<usize>,
        change: impl FnOnce(&mut [T]) -> R,
    ) -> Result<R> {
        self.visit_mapping::<T, R>(buffer.slice(range)?.span(), MapMode::ReadWrite, |mapping| {
            change(mapping.map_or(&mut [], BorrowedMapping::values_mut))
        })
    }

    /// Maps some elements for writing only, and sets each to `value(i)`, where `i` counts from the
    /// start of the range. The old contents are never fetched, and writing all clears the fault.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut squares = queue.zeros::<u32>(4)?;
    /// queue.map_write(&mut squares, .., |i| (i * i) as u32)?;
    /// assert_eq!(queue.download(&squares)?, [0, 1, 4, 9]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Range`](crate::Error::Range) or [`Error::WrongContext`](crate::Error::WrongContext).
    pub fn map_write<T: ClType>(
        &self,
        buffer: &mut Buffer<T>,
        range: impl RangeBounds<usize>,
        mut value: impl FnMut(usize) -> T,
    ) -> Result<()> {
        let view = buffer.slice(range)?;
        view.span().overwrite(|| {
            if !self.device().shares_host_memory() && view.span().size <= MAX_UNMAPPED_SIZE {
                let values = AssertUnwindSafe(|| (0..view.len()).map(&mut value).collect());
                let values: Vec<T> = panic::catch_unwind(values).unwrap_or_else(|payload| {
                    _ = self.zero(view.span());
                    panic::resume_unwind(payload)
                });
                return self.write_span(view.span(), &values);
            }
            self.visit_mapping::<T, ()>(view.span(), MapMode::Overwrite, |mapping| {
                let bytes = mapping.map_or(&mut [][..], BorrowedMapping::uninit_bytes);
                for (index, element) in bytes.chunks_exact_mut(size_of::<T>()).enumerate() {
                    copy_bytes(&[value(index)], element);
                }
            })
        })
    }

    /// A buffer that takes over `data` as its storage, and frees it after its last command. A device
    /// that shares the host's memory uses it directly. Access it again with [`Queue::map`].
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let buffer = queue.host_buffer(vec![1.0_f32; 1000], clkern::Access::ReadWrite)?;
    /// assert_eq!(queue.map(&buffer, .., |values| values[999])?, 1.0);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if it is too large for the device, or
    /// [`Error::Cast`](crate::Error::Cast) if the vector is less aligned than OpenCL requires for `T`.
    pub fn host_buffer<T: ClType>(&self, mut data: Vec<T>, access: Access) -> Result<Buffer<T>> {
        let (context, size) = (self.context(), size_of_val(&data[..]));
        if size == 0 {
            return self.zeros_with(0, access);
        }
        self.device().limits().check_allocation("a buffer", size)?;
        zero_padding(&mut data);
        let address = data.as_ptr().addr() as u64;
        context.pool().prepare_allocation(0)?;
        let mem = Mem::over(context.raw(), access.flags(), data)?;
        let span = Span::whole(Memory::wrap(context, mem, size, access, address));
        span.check_element_type::<T>().map(|()| Buffer::new(span))
    }

    /// Runs `visit` on a mapping of `span`, or on `None` if that is empty.
    #[expect(unsafe_code, reason = "mapping a buffer")]
    fn visit_mapping<T: ClType, R>(
        &self,
        span: &Span,
        mode: MapMode,
        visit: impl FnOnce(Option<&mut BorrowedMapping<'_>>) -> R,
    ) -> Result<R> {
        let mut fault_check =
            (mode != MapMode::Overwrite).then(|| span.memory.tracker().start_fault_check());

        let mut check = || fault_check.take().map_or(Ok(()), PendingFaultCheck::wait);
        if span.size == 0 {
            self.submit(&[span.memory.read_access()], |_| Ok(()))?;
            return check().map(|()| visit(None));
        }
        // SAFETY: the callers borrow the whole `Buffer`, mutably unless they read, and `check` precedes any read.
        let outcome = unsafe {
            with_mapping(self, span, mode, |mapping| {
                if mode != MapMode::Overwrite {
                    mapping.check_alignment::<T>().and_then(|()| check())?;
                }
                // Even after a panic, the device must get no byte that was never written.
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| visit(Some(mapping))));
                match mode {
                    MapMode::ReadWrite => _ = zero_padding(mapping.values_mut::<T>()),
                    MapMode::Overwrite if outcome.is_err() => {
                        mapping.uninit_bytes().fill(MaybeUninit::new(0))
                    }
                    _ => {}
                }
                Ok(outcome)
            })
        };
        let outcome = match fault_check {
            Some(fault_check) => fault_check.conclude(outcome),
            None => outcome,
        }?;
        Ok(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}
