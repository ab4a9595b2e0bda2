//! Making buffers, and moving data into, out of and between them.
//!
//! To a device with its own memory, data goes through pinned chunks, which several threads copy if
//! it is large. Where memory is shared, a transfer is one driver call, or if it is large, a copy by
//! several threads straight into a mapping. A resident buffer that no command holds needs no call.

mod allocate;
mod background;
mod grow;
mod in_place;
mod mapped;
#[cfg(feature = "ndarray")]
mod ndarray;
mod on_device;
mod pinned;
mod rect;
mod staged;
mod workers;

pub use background::Transfer;
pub use pinned::Pinned;

use crate::driver::{self, HostAllocation, HostTarget};
use crate::memory::Span;
use crate::queue::StagingRing;
use crate::trace::span;

use crate::{ClType, Error, Queue, Result, Slice};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Direct,
    Staged,
    Mapped,
}

impl Queue {
    /// Replaces the contents of `buffer` with `data`, which may be reused when this returns.
    ///
    /// Writing a whole buffer clears its fault.
    ///
    /// # Errors
    ///
    /// [`Error::Length`] if the lengths differ, or [`Error::WrongContext`].
    pub fn write<T: ClType>(&self, buffer: &mut Slice<T>, data: &[T]) -> Result<()> {
        check_equal_lengths(data.len(), buffer.len())?;
        buffer
            .span()
            .overwrite(|| self.write_span(buffer.span(), data))
    }

    /// Waits for the work that writes `buffer`, and copies its contents into `data`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut data = [0; 3];
    /// queue.read(&queue.upload(&[1, 2, 3])?, &mut data)?;
    /// assert_eq!(data, [1, 2, 3]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The fault, such as [`Error::OutOfBounds`], of a launch that the contents came from; `data`
    /// is then zeroed. Also [`Error::Length`] and [`Error::WrongContext`].
    pub fn read<T: ClType>(&self, buffer: &Slice<T>, data: &mut [T]) -> Result<()> {
        check_equal_lengths(buffer.len(), data.len())?;
        HostTarget::new(data).fill_or_zero(|target| self.read_span(buffer.span(), target))
    }

    /// Waits for the work that writes `buffer`, and returns its contents.
    ///
    /// # Errors
    ///
    /// The fault, such as [`Error::OutOfBounds`], of a launch that the contents came from. Also
    /// [`Error::WrongContext`].
    #[expect(unsafe_code, reason = "the vector is not zeroed first")]
    pub fn download<T: ClType>(&self, buffer: &Slice<T>) -> Result<Vec<T>> {
        // SAFETY: `read_span` fills its target or fails.
        unsafe {
            driver::allocate_filled_vec(buffer.len(), |mut target| {
                self.read_span(buffer.span(), &mut target)
            })
        }
    }

    /// `data` has the size of `span`, which stands for an exclusive borrow of its bytes.
    #[expect(unsafe_code, reason = "writing without a command")]
    pub(crate) fn write_span<T: ClType>(&self, span: &Span, data: &[T]) -> Result<()> {
        span!(DEBUG, "write", bytes = span.size);
        if let Some(host_allocation) = self.get_idle_host_allocation(span, true) {
            // SAFETY: no command uses the buffer, and the span's borrow excludes other users of its bytes.
            unsafe { host_allocation.store(span.offset, data) };
            return Ok(());
        }
        match self.select_route(span, data.as_ptr().addr()) {
            _ if data.is_empty() => self.submit(&[span.memory.write_access()], |_| Ok(())),
            _ if span.size <= StagingRing::MAX_WRITE_SIZE => {
                self.staging_ring().submit(data, |copy| {
                    self.submit(&[span.memory.write_access()], |command| {
                        copy.send(command.queue(), span.mem(), span.offset, span.size)
                    })
                })
            }
            // SAFETY: the span of this route is the whole buffer.
            Route::Mapped => unsafe { mapped::write(self, span, data) },
            Route::Staged
                if staged::write(self, span, data)
                    .inspect_err(|error| span.memory.write_access().poison_if_written(error))? =>
            {
                Ok(())
            }
            _ => self.write_direct(span, data),
        }
    }

    fn write_direct<T: ClType>(&self, span: &Span, data: &[T]) -> Result<()> {
        let bytes = driver::try_to_bytes(data)?;
        self.submit_transfer(
            span.memory.write_access(),
            span.is_whole(),
            span.size,
            |queue, mode| queue.write(span.mem(), span.offset, &bytes, mode),
        )
    }

    /// Fills all of `target`, which has the size of `span`, or fails.
    #[expect(unsafe_code, reason = "reading without a command")]
    fn read_span(&self, span: &Span, target: &mut HostTarget<'_>) -> Result<()> {
        span!(DEBUG, "read", bytes = span.size);
        let tracker = span.memory.tracker();
        if let Some(host_allocation) = self.get_idle_host_allocation(span, false) {
            tracker.start_fault_check().wait()?;
            // SAFETY: the commands that wrote the bytes succeeded, and the span's borrow excludes new ones.
            unsafe { host_allocation.load(span.offset, target) };
            return Ok(());
        }
        if span.size == 0 {
            self.submit(&[span.memory.read_access()], |_| Ok(()))?;
            return tracker.start_fault_check().wait();
        }
        tracker.check_faults_after(self.timeline(), || {
            match self.select_route(span, target.address()) {
                // SAFETY: the span of this route is the whole buffer.
                Route::Mapped => unsafe { mapped::read(self, span, target) },
                Route::Staged if staged::read(self, span, target)? => Ok(()),
                _ => self.submit_transfer(
                    span.memory.read_access(),
                    span.is_whole(),
                    span.size,
                    |queue, mode| queue.read(span.mem(), span.offset, target, mode),
                ),
            }
        })
    }

    fn get_idle_host_allocation<'a>(
        &self,
        span: &'a Span,
        writes: bool,
    ) -> Option<&'a HostAllocation> {
        let is_ours = span.memory.context() == self.context();
        span.memory
            .get_idle_host_allocation(writes)
            .filter(|_| is_ours)
    }

    fn select_route(&self, span: &Span, host_address: usize) -> Route {
        if self.device().shares_host_memory() {
            // No command may use a mapped buffer, and only the borrower of all of it can guarantee
            // that.
            if mapped::is_profitable(span.size) && span.is_whole() {
                return Route::Mapped;
            }
        } else if !self.context().pinning().is_pinned(host_address) {
            return Route::Staged;
        }
        Route::Direct
    }
}

fn check_equal_lengths(from: usize, to: usize) -> Result<()> {
    if from == to {
        Ok(())
    } else {
        Err(Error::Length { from, to })
    }
}
