//! Owned device memory.

use super::Span;
use super::slice::{Stored, deref_to_slice};
use crate::{ClType, Result};

/// An array of `T` in device memory. Most of its methods are those of [`Slice`](crate::Slice).
///
/// It may be used on any queue of its context and from any thread; commands run in the order of
/// the borrows. Dropping it while a queue still uses it is fine. It grows like a `Vec`, through
/// [`Queue::resize`](crate::Queue::resize) and [`Queue::extend`](crate::Queue::extend).
///
/// ```
/// # use clkern_runtime as clkern;
/// let queue = clkern::Queue::new()?;
/// let buffer: clkern::Buffer<f32> = queue.upload(&[1.0, 2.0])?;
/// assert_eq!(buffer.len(), 2);
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Buffer<T> {
    slice: Stored<T>,
}

impl<T> Buffer<T> {
    /// `span` is not borrowed from anything, and has passed [`Span::check_element_type`].
    pub(crate) fn new(span: Span) -> Self {
        Self {
            slice: Stored::new(span),
        }
    }

    /// How many elements it can hold before [growing](crate::Queue::reserve) has to move it.
    pub fn capacity(&self) -> usize {
        self.span().memory.size() / size_of::<T>()
    }

    /// Drops the elements after the first `len`, and keeps the capacity. Dropping all clears the fault.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let mut buffer = clkern::Queue::new()?.upload(&[1, 2, 3])?;
    /// buffer.truncate(1);
    /// assert_eq!((buffer.len(), buffer.capacity()), (1, 3));
    /// # Ok::<(), clkern::Error>(())
    /// ```
    pub fn truncate(&mut self, len: usize) {
        *self = Self::new(self.span().with_size(len.min(self.len()) * size_of::<T>()));
        if len == 0 {
            self.span().memory.tracker().take_taints();
        }
    }

    /// Makes the contents readable, although a command that wrote them faulted or failed, or still may. They are then
    /// unspecified.
    ///
    /// Until this is called or the buffer is wholly overwritten, reading it fails with the fault.
    /// A failed command that left memory uninitialized, such as the fill of
    /// [`Queue::zeros`](crate::Queue::zeros), is cleared only by overwriting.
    pub fn clear_fault(&mut self) {
        self.span().memory.tracker().take_clearable_taints();
    }

    /// The same memory as a buffer of another element type.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let points = queue.zeros::<f32>(6)?.into_cast::<clkern::Float2>()?;
    /// assert_eq!(points.len(), 3);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not a whole number of `U`.
    pub fn into_cast<U: ClType>(self) -> Result<Buffer<U>> {
        self.span().check_element_type::<U>()?;
        Ok(Buffer::new(self.span().clone()))
    }
}

deref_to_slice!(mut Buffer<T>);
