//! Fills and copies that run on the device.

use super::check_equal_lengths;
use crate::memory::Span;
use crate::trace::span;
use crate::{ClType, Queue, Result, Slice};

/// Some NVIDIA drivers get a fill of 2 GiB or more wrong.
const MAX_FILL_SIZE: usize = 1 << 30;

impl Queue {
    /// Copies `source` over `target` on the device. A fault on `source` passes to `target`.
    ///
    /// # Errors
    ///
    /// [`Error::Length`](crate::Error::Length) if the lengths differ, or [`Error::WrongContext`](crate::Error::WrongContext).
    pub fn copy<T: ClType>(&self, target: &mut Slice<T>, source: &Slice<T>) -> Result<()> {
        check_equal_lengths(source.len(), target.len())?;
        target
            .span()
            .overwrite(|| self.copy_span(target.span(), source.span()))
    }

    /// The driver's own fill, for the fill library. The pattern's length is a power of two up to 128
    /// that divides the target's offset and length, or the driver rejects it.
    #[doc(hidden)]
    pub fn driver_fill(&self, target: &mut Slice<u8>, pattern: &[u8]) -> Result<()> {
        let span = target.span();
        self.submit(&[span.memory.write_access()], |command| {
            command
                .queue()
                .fill(span.mem(), span.offset, span.size, pattern)
        })
    }

    pub(crate) fn zero(&self, span: &Span) -> Result<()> {
        self.submit(&[span.memory.write_access()], |command| {
            // Wide patterns are the fast ones, and a pattern must divide both offset and size.
            let width = if self.device().shares_host_memory() {
                128
            } else {
                8
            };
            let (mut offset, end) = (span.offset, span.offset + span.size);
            while offset < end {
                let rest = (end - offset).min(MAX_FILL_SIZE);
                let wide = rest / width * width;
                let (size, pattern) = if offset % width == 0 && rest >= 1 << 20 {
                    (wide, width)
                } else {
                    (rest, 1 << (offset | rest | width).trailing_zeros())
                };
                command
                    .queue()
                    .fill(span.mem(), offset, size, &[0; 128][..pattern])?;
                offset += size;
            }
            Ok(())
        })
    }

    /// The spans have the same size and do not overlap.
    pub(crate) fn copy_span(&self, target: &Span, source: &Span) -> Result<()> {
        span!(DEBUG, "copy", bytes = source.size);
        self.submit(
            &[source.memory.read_access(), target.memory.write_access()],
            |command| {
                let (from, to) = ((source.mem(), source.offset), (target.mem(), target.offset));
                if source.size == 0 {
                    Ok(())
                } else {
                    command.queue().copy(from, to, source.size)
                }
            },
        )
    }
}

impl<T> Slice<T> {
    /// Runs `write`, which must replace every element without reading any.
    ///
    /// If `self` is a whole buffer and `write` succeeds, earlier faults are cleared. Faults of `write`
    /// itself, and of its inputs, remain. A fill uses this around its launch.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut buffer = queue.zeros::<u8>(2)?;
    /// buffer.overwrite(|all| {
    ///     queue.write(&mut all.slice_mut(..1)?, &[1])?;
    ///     queue.write(&mut all.slice_mut(1..)?, &[2])
    /// })?;
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever `write` returns.
    pub fn overwrite<R>(&mut self, write: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let span = self.span().clone();
        if !span.is_whole() {
            return write(self);
        }
        // Nothing forces `write` to replace every element, so it cannot count as an initialization.
        let tracker = span.memory.tracker();
        let earlier = tracker.take_clearable_taints();
        let reinitialize = || {
            let context = span.memory.context();
            let queue = context.queue(&context.devices()[0])?;
            span.overwrite(|| queue.zero(&span))
        };
        let initialized = if earlier.has_failed_initialization() {
            reinitialize()
        } else {
            Ok(())
        };
        initialized
            .and_then(|()| write(self))
            .inspect_err(|_| tracker.add_taints(&earlier))
    }
}
