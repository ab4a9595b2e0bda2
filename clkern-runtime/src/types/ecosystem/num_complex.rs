//! Complex numbers, which OpenCL C writes as vectors of two lanes.

use num_complex::Complex;

use crate::types::vector::{Lane, Vector2};
use crate::types::{ClType, Type};

// SAFETY: `Complex` is a `repr(C)` struct of two `T`s, so it has no padding or invalid value.
#[diagnostic::do_not_recommend]
unsafe impl<T: Lane> ClType for Complex<T> {
    const TYPE: Type<'static> = Vector2::<T>::TYPE;
}

impl<T: Lane> From<Complex<T>> for Vector2<T> {
    #[inline]
    fn from(number: Complex<T>) -> Self {
        Self::new(number.re, number.im)
    }
}

impl<T: Lane> From<Vector2<T>> for Complex<T> {
    #[inline]
    fn from(vector: Vector2<T>) -> Self {
        Self::new(vector.x, vector.y)
    }
}
