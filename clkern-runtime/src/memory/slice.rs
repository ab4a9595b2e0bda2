//! A contiguous sequence of elements in device memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use super::{Span, View, ViewMut};
use crate::{Access, ClType, Context, Error, Result};

/// A contiguous sequence of elements in device memory: to a [`Buffer`](crate::Buffer) what `[T]` is to
/// a `Vec`.
///
/// Buffers and views dereference to it, and launches and transfers take it by reference. Lengths
/// and offsets count elements. The second type parameter only makes the type unsized, so that no
/// one can move out of a `&mut Slice<T>`; never name it.
///
/// ```
/// # use clkern_runtime as clkern;
/// let queue = clkern::Queue::new()?;
/// let mut buffer = queue.upload(&[0, 1, 2, 3, 4])?;
/// queue.write(&mut buffer.slice_mut(1..3)?, &[10, 20])?;
/// assert_eq!(queue.download(&buffer.slice(..4)?)?, [0, 10, 20, 3]);
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Slice<T, Tail: ?Sized = [()]> {
    span: Span,
    element: PhantomData<T>,
    _tail: Tail,
}

/// The sized form in which a buffer or view stores its slice.
pub(super) type Stored<T> = Slice<T, [(); 0]>;

impl<T> Stored<T> {
    pub(super) fn new(span: Span) -> Self {
        Self {
            span,
            element: PhantomData,
            _tail: [],
        }
    }
}

impl<T> Slice<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.size.checked_div(size_of::<T>()).unwrap_or(0)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.size == 0
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.span.memory.context()
    }

    /// What kernels may do with the memory.
    pub fn access(&self) -> Access {
        self.span.memory.access()
    }

    /// A power of two, in bytes, that divides the device address of the first element.
    pub fn alignment(&self) -> usize {
        self.span.align() as usize
    }

    /// The bytes of the buffer that lie before the first element.
    pub fn byte_offset(&self) -> usize {
        self.span.offset
    }

    /// A view of some elements, starting at any offset.
    ///
    /// # Errors
    ///
    /// [`Error::Range`] if the range does not lie inside `self`.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.part(range).map(View::new)
    }

    /// A view through which some elements can be written.
    ///
    /// # Errors
    ///
    /// [`Error::Range`] if the range does not lie inside `self`.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.part(range).map(ViewMut::new)
    }

    /// The elements before `mid`, and the rest.
    ///
    /// # Errors
    ///
    /// [`Error::Range`] if `mid` is past the end.
    pub fn split_at(&self, mid: usize) -> Result<(View<'_, T>, View<'_, T>)> {
        Ok((self.slice(..mid)?, self.slice(mid..)?))
    }

    /// The elements before `mid`, and the rest, both writable at once.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut buffer = queue.upload(&[1, 2, 0, 0])?;
    /// let (front, mut back) = buffer.split_at_mut(2)?;
    /// queue.copy(&mut back, &front)?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 1, 2]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Range`] if `mid` is past the end.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        Ok((
            ViewMut::new(self.part(..mid)?),
            ViewMut::new(self.part(mid..)?),
        ))
    }

    /// Views of `len` elements each; the last may be shorter.
    ///
    /// # Errors
    ///
    /// If `len` is 0.
    pub fn chunks(&self, len: usize) -> Result<impl ExactSizeIterator<Item = View<'_, T>>> {
        Ok(self.parts(len)?.map(View::new))
    }

    /// Writable views of `len` elements each; the last may be shorter.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let mut rows = queue.zeros::<u8>(4)?;
    /// for (mut row, value) in rows.chunks_mut(2)?.zip(1..) {
    ///     queue.write(&mut row, &[value; 2])?;
    /// }
    /// assert_eq!(queue.download(&rows)?, [1, 1, 2, 2]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `len` is 0.
    pub fn chunks_mut(
        &mut self,
        len: usize,
    ) -> Result<impl ExactSizeIterator<Item = ViewMut<'_, T>>> {
        Ok(self.parts(len)?.map(ViewMut::new))
    }

    /// The same bytes as elements of another type.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let floats = queue.upload(&[1.0_f32])?;
    /// assert_eq!(queue.download(&floats.cast::<u32>()?)?, [0x3f80_0000]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not a whole number of `U`, or do not start at a multiple of its alignment.
    pub fn cast<U: ClType>(&self) -> Result<View<'_, U>> {
        self.span.check_element_type::<U>()?;
        Ok(View::new(self.span.clone()))
    }

    /// The same bytes as writable elements of another type.
    ///
    /// # Errors
    ///
    /// As for [`Slice::cast`].
    pub fn cast_mut<U: ClType>(&mut self) -> Result<ViewMut<'_, U>> {
        self.span.check_element_type::<U>()?;
        Ok(ViewMut::new(self.span.clone()))
    }

    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Span> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::Range { start, end, len });
        }
        Ok(self.elements(start, end - start))
    }

    fn parts(&self, len: usize) -> Result<impl ExactSizeIterator<Item = Span>> {
        if len == 0 {
            return Err(Error::Invalid(
                "a chunk needs at least one element".to_owned(),
            ));
        }
        let starts = (0..self.len()).step_by(len);
        Ok(starts.map(move |start| self.elements(start, len.min(self.len() - start))))
    }

    fn elements(&self, start: usize, len: usize) -> Span {
        self.span.part(start * size_of::<T>(), len * size_of::<T>())
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on the device", type_name::<T>(), self.len())
    }
}

/// Lets a type with a `slice: Stored<T>` field be used as a [`Slice`].
macro_rules! deref_to_slice {
    (mut $type:ty) => {
        deref_to_slice!($type);

        impl<T> std::ops::DerefMut for $type {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.slice
            }
        }
    };
    ($type:ty) => {
        impl<T> std::ops::Deref for $type {
            type Target = $crate::Slice<T>;

            fn deref(&self) -> &Self::Target {
                &self.slice
            }
        }

        impl<T> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }
    };
}

pub(super) use deref_to_slice;
