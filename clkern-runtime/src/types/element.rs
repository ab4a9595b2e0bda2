//! The `ClType` trait, and its implementations for numbers and arrays.

use std::mem::MaybeUninit;

use clkern_frontend::Scalar;

use super::Type;

/// A type that a buffer can hold and a kernel can take by value.
///
/// Numbers, vectors and arrays of `ClType`s have it. A `#[repr(C)]` struct or union gets it from
/// `#[derive(ClType)]`.
///
/// # Safety
///
/// Use the derive, which proves what the runtime relies on: every bit pattern is a valid value, and the
/// hidden items of this trait correctly describe which bytes are padding.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no counterpart in OpenCL C",
    label = "not a `ClType`",
    note = "use a number of fixed width, a vector such as `Float4`, an array, \
            or a `#[repr(C)]` struct with `#[derive(ClType)]`",
    note = "for `bool` use `u8` (`uchar` in OpenCL C), and for `usize` use `u64` (`ulong`)"
)]
pub unsafe trait ClType: Copy + Send + Sync + 'static {
    /// The layout.
    #[doc(hidden)]
    const TYPE: Type<'static>;

    /// Whether a value may hold bytes that were never initialized.
    #[doc(hidden)]
    const HAS_PADDING: bool = Self::TYPE.has_padding();

    /// Zeroes the padding among the bytes of one value, and writes nothing else.
    #[doc(hidden)]
    #[inline]
    fn zero_padding(_bytes: &mut [MaybeUninit<u8>]) {}
}

macro_rules! numbers {
    ($($rust:ty => $scalar:ident),*) => {$(
        // SAFETY: a number has no padding and no invalid bit pattern.
        #[diagnostic::do_not_recommend]
        unsafe impl ClType for $rust {
            const TYPE: Type<'static> = Type::Scalar(Scalar::$scalar);
        }
    )*};
}

numbers!(i8 => Char, u8 => UChar, i16 => Short, u16 => UShort, i32 => Int, u32 => UInt);
numbers!(i64 => Long, u64 => ULong, f32 => Float, f64 => Double);
#[cfg(feature = "half")]
numbers!(half::f16 => Half);

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: ClType, const N: usize> ClType for [T; N] {
    const TYPE: Type<'static> = Type::Array(&T::TYPE, N as u64);

    #[inline]
    fn zero_padding(bytes: &mut [MaybeUninit<u8>]) {
        super::bytes::zero_each::<T>(bytes);
    }
}
