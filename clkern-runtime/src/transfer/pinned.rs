//! Host arrays that the device accesses at full speed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::driver::Mapping;
use crate::{ClType, Context, Error, Queue, Result};

/// An array in pinned host memory, from [`Queue::pinned`]. It is used like any slice.
///
/// [`Queue::write`] and [`Queue::read`] recognize it, and any part of it, and move it at the speed
/// of the bus with no copy on the host. Pinning is slow and pinned memory cannot be swapped out, so
/// make few of these and keep them.
///
/// ```
/// # use clkern_runtime as clkern;
/// let queue = clkern::Queue::new()?;
/// let mut frame = queue.pinned::<f32>(1024)?;
/// frame.fill(0.5);
/// let buffer = queue.upload(&frame)?;
/// queue.read(&buffer, &mut frame)?;
/// assert_eq!(frame[1023], 0.5);
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Pinned<T> {
    mapping: Mapping,
    len: usize,
    context: Context,
    element: PhantomData<T>,
}

impl Queue {
    /// A zeroed array of `len` elements in pinned host memory, for any queue of this context.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if that much cannot be pinned.
    pub fn pinned<T: ClType>(&self, len: usize) -> Result<Pinned<T>> {
        let largest = self.device().limits().largest_buffer;
        let fits = |&size: &usize| size as u64 <= largest;
        let size = len
            .checked_mul(size_of::<T>())
            .filter(fits)
            .ok_or_else(|| Error::OutOfMemory {
                reason: format!(
                    "{len} elements exceed the {largest} bytes that the driver pins at once"
                ),
            })?;
        if size_of::<T>() == 0 {
            return Err(Error::Invalid(
                "cannot pin elements that have no size".to_owned(),
            ));
        }
        let context = self.context().clone();
        let mapping = self.retry_after_trim(|| context.pinning().allocate(size.max(1)))?;
        mapping.check_alignment::<T>()?;
        context.pinning().register(mapping.addresses());
        Ok(Pinned {
            mapping,
            len,
            context,
            element: PhantomData,
        })
    }
}

impl<T: ClType> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.mapping.values()[..self.len]
    }
}

impl<T: ClType> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.mapping.values_mut()[..self.len]
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        self.context.pinning().unregister(&self.mapping.addresses());
    }
}

impl<T: ClType + fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
