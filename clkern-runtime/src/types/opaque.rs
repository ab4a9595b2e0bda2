//! A value that a kernel copies without interpreting it.

use std::mem::MaybeUninit;

use clkern_frontend::Scalar;

use super::{ClType, Field, Record, Type};

/// A `T` that a generic kernel sees as a struct of plain words.
///
/// A kernel that only copies its elements works through this forevery `ClType`: also for arrays,
/// which OpenCL C cannot assign, and for `f64` or `f16` on a device that lacks them. Get a buffer of
/// it from [`Slice::cast`](crate::Slice::cast).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Opaque<T>(pub T);

impl<T> Opaque<T> {
    const WORD: Type<'static> = match align_of::<T>() {
        1 => Type::Scalar(Scalar::UChar),
        2 => Type::Scalar(Scalar::UShort),
        4 => Type::Scalar(Scalar::UInt),
        8 => Type::Vector(Scalar::UInt, 2),
        _ => Type::Vector(Scalar::UInt, 4),
    };

    const WORDS: Record<'static> = Record {
        name: "Opaque",
        is_union: false,
        size: size_of::<T>() as u64,
        align: align_of::<T>() as u64,
        fields: &[Field {
            name: "words",
            offset: 0,
            ty: Type::Array(&Self::WORD, size_of::<T>() as u64 / Self::WORD.size()),
        }],
    };
}

// SAFETY: it is a `T`, and has that type's padding.
#[diagnostic::do_not_recommend]
unsafe impl<T: ClType> ClType for Opaque<T> {
    const TYPE: Type<'static> = Type::Opaque(&T::TYPE, &Type::Record(&Self::WORDS));

    #[inline]
    fn zero_padding(bytes: &mut [MaybeUninit<u8>]) {
        T::zero_padding(bytes);
    }
}
