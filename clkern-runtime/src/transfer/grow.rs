//! Buffers that grow and keep their contents.

use crate::memory::Span;
use crate::{Buffer, ClType, Error, Queue, Result, Slice};

impl Queue {
    /// Reserves capacity for `additional` more elements. If the buffer has to move, it at least doubles
    /// its capacity where memory allows, so growing by steps takes linear time.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] or [`Error::WrongContext`]. The buffer is then as it was.
    pub fn reserve<T: ClType>(&self, buffer: &mut Buffer<T>, additional: usize) -> Result<()> {
        if buffer.context() != self.context() {
            return Err(Error::WrongContext);
        }
        let needed = buffer.len().saturating_add(additional);
        if needed <= buffer.capacity() {
            return Ok(());
        }
        let old = buffer.span();
        let reallocate = |capacity| {
            // Only the elements are written, and the bytes after them are inaccessible.
            self.new_buffer::<T>(capacity, buffer.access(), |new| {
                self.copy_span(&new.with_size(old.size), old)
            })
        };
        let doubled = needed.max(buffer.capacity().saturating_mul(2));
        let larger = match reallocate(doubled) {
            Err(error) if error.is_out_of_memory() && doubled > needed => reallocate(needed),
            larger => larger,
        }?;
        *buffer = Buffer::new(larger.span().with_size(old.size));
        Ok(())
    }

    /// Sets the length. The elements that stay keep their values, and new ones are zero.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut buffer = queue.upload(&[1, 2])?;
    /// queue.resize(&mut buffer, 3)?;
    /// queue.extend(&mut buffer, &[4, 5])?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 0, 4, 5]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::reserve`].
    pub fn resize<T: ClType>(&self, buffer: &mut Buffer<T>, len: usize) -> Result<()> {
        let additional = len.saturating_sub(buffer.len());
        self.grow(buffer, additional, |tail| self.zero(tail))?;
        buffer.truncate(len);
        Ok(())
    }

    /// Adds a copy of `data` at the end.
    ///
    /// # Errors
    ///
    /// As for [`Queue::reserve`].
    pub fn extend<T: ClType>(&self, buffer: &mut Buffer<T>, data: &[T]) -> Result<()> {
        self.grow(buffer, data.len(), |tail| self.write_span(tail, data))
    }

    /// Adds a copy of `source` at the end, on the device. A fault on `source` passes to `buffer`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let (mut all, batch) = (queue.zeros(0)?, queue.upload(&[1, 2, 3])?);
    /// queue.append(&mut all, &batch)?;
    /// queue.append(&mut all, &batch.slice(..1)?)?;
    /// assert_eq!(queue.download(&all)?, [1, 2, 3, 1]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::reserve`].
    pub fn append<T: ClType>(&self, buffer: &mut Buffer<T>, source: &Slice<T>) -> Result<()> {
        self.grow(buffer, source.len(), |tail| {
            self.copy_span(tail, source.span())
        })
    }

    /// The new elements become visible only once `initialize` has written them all.
    fn grow<T: ClType>(
        &self,
        buffer: &mut Buffer<T>,
        additional: usize,
        initialize: impl FnOnce(&Span) -> Result<()>,
    ) -> Result<()> {
        self.reserve(buffer, additional)?;
        let (size, added) = (buffer.span().size, additional * size_of::<T>());
        let longer = buffer.span().with_size(size + added);
        let (memory, earlier) = (&longer.memory, longer.memory.tracker().copy_taints());
        memory
            .initialize(|| initialize(&longer.part(size, added)))
            .inspect_err(|_| {
                // The new elements stay invisible, so their failure does not poison the buffer.
                memory.tracker().take_taints();
                memory.tracker().add_taints(&earlier);
            })?;
        *buffer = Buffer::new(longer);
        Ok(())
    }
}
