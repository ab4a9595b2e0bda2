//! The size of a `local` parameter.

use std::fmt;
use std::marker::PhantomData;

/// The argument for a `local T *` parameter: scratch memory that one work-group shares.
///
/// ```
/// # use clkern_runtime as clkern;
/// let tile = clkern::Local::<f32>::new(256);
/// assert_eq!(tile.len(), 256);
/// ```
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T> Local<T> {
    /// An array of `len` elements in each work-group.
    pub const fn new(len: usize) -> Self {
        Self {
            len,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Local").field(&self.len).finish()
    }
}
