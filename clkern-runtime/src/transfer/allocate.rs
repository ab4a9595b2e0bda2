//! Making buffers.

use crate::memory::{Memory, Span};
use crate::trace::span;
use crate::types::as_bytes;
use crate::{Access, Buffer, ClType, Error, Queue, Result, Slice};

/// Where the device shares the host's memory, an upload of up to this many bytes is quickest as one
/// `memcpy` by the calling thread.
const MAX_INLINE_COPY_SIZE: usize = 8 << 20;

impl Queue {
    /// A new buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit.
    pub fn zeros<T: ClType>(&self, len: usize) -> Result<Buffer<T>> {
        self.zeros_with(len, Access::ReadWrite)
    }

    /// Like [`Queue::zeros`], with a limit on what kernels may do with the buffer.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit.
    pub fn zeros_with<T: ClType>(&self, len: usize, access: Access) -> Result<Buffer<T>> {
        span!(DEBUG, "zeros", len);
        self.new_buffer(len, access, |span| self.zero(span))
    }

    /// A new buffer that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit.
    pub fn upload<T: ClType>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.upload_with(data, Access::ReadWrite)
    }

    /// Like [`Queue::upload`], with a limit on what kernels may do with the buffer.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Access, Queue};
    ///
    /// let weights = Queue::new()?.upload_with(&[0.25_f32, 0.5, 0.25], Access::ReadOnly)?;
    /// assert_eq!(weights.access(), Access::ReadOnly);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit.
    pub fn upload_with<T: ClType>(&self, data: &[T], access: Access) -> Result<Buffer<T>> {
        if self.device().shares_host_memory()
            && let Some(bytes) =
                as_bytes(data).filter(|bytes| (1..=MAX_INLINE_COPY_SIZE).contains(&bytes.len()))
        {
            span!(DEBUG, "write", bytes = bytes.len());
            let span = Span::whole(
                self.retry_after_trim(|| Memory::copy_of(self.context(), bytes, access))?,
            );
            return span.check_element_type::<T>().map(|()| Buffer::new(span));
        }
        self.new_buffer(data.len(), access, |span| self.write_span(span, data))
    }

    /// A new buffer that holds a copy of `source`, made on the device.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let tail = queue.duplicate(&queue.upload(&[1, 2, 3])?.slice(1..)?)?;
    /// assert_eq!(queue.download(&tail)?, [2, 3]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] or [`Error::WrongContext`].
    pub fn duplicate<T: ClType>(&self, source: &Slice<T>) -> Result<Buffer<T>> {
        self.duplicate_span(source.span()).map(Buffer::new)
    }

    /// A buffer of `len` elements, all of which `initialize` writes.
    pub(crate) fn new_buffer<T: ClType>(
        &self,
        len: usize,
        access: Access,
        initialize: impl Fn(&Span) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let size = len
            .checked_mul(size_of::<T>())
            .ok_or_else(|| Error::OutOfMemory {
                reason: format!(
                    "the size of {len} elements of {} bytes overflows",
                    size_of::<T>()
                ),
            })?;
        let span = self.new_span(size, access, initialize)?;
        span.check_element_type::<T>()?;
        Ok(Buffer::new(span))
    }

    pub(crate) fn duplicate_span(&self, source: &Span) -> Result<Span> {
        self.new_span(source.size, Access::ReadWrite, |span| {
            self.copy_span(span, source)
        })
    }

    /// Most drivers allocate at first use, so it is `initialize` that runs out of memory.
    fn new_span(
        &self,
        size: usize,
        access: Access,
        initialize: impl Fn(&Span) -> Result<()>,
    ) -> Result<Span> {
        self.retry_after_trim(|| {
            let span = Span::whole(Memory::allocate(
                self.context(),
                self.timeline(),
                size,
                access,
            )?);
            (span.memory.initialize(|| initialize(&span))).inspect_err(|_| span.memory.expose())?;
            Ok(span)
        })
    }
}
