//! The numbers that sequences, masks and indexes are made of.

use clkern_runtime::ClType;

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Number: ClType + sealed::Steps {}

/// An integer of 8 to 64 bits.
pub trait Integer: Number + Into<i128> {}

/// `f32` or `f64`.
pub trait Float: Number + sealed::Real {}

pub(crate) mod sealed {
    use std::ops::{Div, Neg, Sub};

    pub trait Steps: Sized {
        const IS_FLOAT: bool;

        /// `self + index * step`, to the bit as the device computes it.
        fn advance(self, index: usize, step: Self) -> Self;
    }

    pub trait Real: Copy + Sub<Output = Self> + Div<Output = Self> + Neg<Output = Self> {
        fn from_index(index: usize) -> Self;
        fn is_finite(self) -> bool;
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Number for $ty {}
        impl Integer for $ty {}

        impl sealed::Steps for $ty {
            const IS_FLOAT: bool = false;

            fn advance(self, index: usize, step: Self) -> Self {
                self.wrapping_add(step.wrapping_mul(index as Self))
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Number for $ty {}
        impl Float for $ty {}

        impl sealed::Steps for $ty {
            const IS_FLOAT: bool = true;

            fn advance(self, index: usize, step: Self) -> Self {
                (index as Self).mul_add(step, self)
            }
        }

        impl sealed::Real for $ty {
            fn from_index(index: usize) -> Self {
                index as Self
            }

            fn is_finite(self) -> bool {
                self.is_finite()
            }
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64);
floats!(f32 f64);
