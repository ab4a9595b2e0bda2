//! Borrowed parts of a buffer.

use std::marker::PhantomData;

use super::Span;
use super::slice::{Stored, deref_to_slice};

/// A shared borrow of part of a buffer, from [`Slice::slice`](crate::Slice::slice).
///
/// A reference to it can be passed wherever a `&Buffer` can.
pub struct View<'a, T> {
    slice: Stored<T>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of part of a buffer, from [`Slice::slice_mut`](crate::Slice::slice_mut).
///
/// A mutable reference to it can be passed wherever a `&mut Buffer` can.
pub struct ViewMut<'a, T> {
    slice: Stored<T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> View<'_, T> {
    pub(crate) fn new(span: Span) -> Self {
        Self {
            slice: Stored::new(span),
            borrow: PhantomData,
        }
    }
}

impl<T> ViewMut<'_, T> {
    pub(crate) fn new(span: Span) -> Self {
        Self {
            slice: Stored::new(span),
            borrow: PhantomData,
        }
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.span().clone())
    }
}

deref_to_slice!(View<'_, T>);
deref_to_slice!(mut ViewMut<'_, T>);
