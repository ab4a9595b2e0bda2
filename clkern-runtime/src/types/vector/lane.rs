//! The numbers that vectors are made of, and the name of each vector type.

use std::ops::Mul;

use super::{Vector2, Vector3, Vector4, Vector8, Vector16};
use crate::types::ClType;

/// A number that can be a lane of a vector.
pub trait Lane: ClType + bytemuck::Pod + PartialEq + std::fmt::Debug + sealed::Number {}

mod sealed {
    pub trait Number {
        const SCALAR: clkern_frontend::Scalar;
        const ZERO: Self;
        /// Aligned as a vector of so many lanes is.
        type Align2: Copy + Send + Sync;
        type Align4: Copy + Send + Sync;
        type Align8: Copy + Send + Sync;
        type Align16: Copy + Send + Sync;
    }

    macro_rules! alignments {
        ($($name:ident $bytes:literal),*) => {$(
            #[derive(Clone, Copy)]
            #[repr(C, align($bytes))]
            pub struct $name(u8);
        )*};
    }
    alignments!(A2 2, A4 4, A8 8, A16 16, A32 32, A64 64, A128 128);
}

macro_rules! lanes {
    ($($rust:ty = $zero:expr, $scalar:ident, [$a2:ident $a4:ident $a8:ident $a16:ident]:
        $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident;)*) => {$(
        impl Lane for $rust {}

        impl sealed::Number for $rust {
            const SCALAR: clkern_frontend::Scalar = clkern_frontend::Scalar::$scalar;
            const ZERO: Self = $zero;
            type Align2 = sealed::$a2;
            type Align4 = sealed::$a4;
            type Align8 = sealed::$a8;
            type Align16 = sealed::$a16;
        }

        lanes!(@aliases $rust: $v2 Vector2 2, $v3 Vector3 3, $v4 Vector4 4, $v8 Vector8 8, $v16 Vector16 16);
    )*};
    (@aliases $rust:ty: $($alias:ident $vector:ident $n:literal),*) => {$(
        #[doc = concat!("A vector of ", $n, " `", stringify!($rust), "` lanes.")]
        pub type $alias = $vector<$rust>;

        impl Mul<$alias> for $rust {
            type Output = $alias;

            #[inline]
            fn mul(self, vector: $alias) -> $alias {
                vector * self
            }
        }
    )*};
}

lanes! {
    i8 = 0, Char, [A2 A4 A8 A16]: Char2 Char3 Char4 Char8 Char16;
    u8 = 0, UChar, [A2 A4 A8 A16]: UChar2 UChar3 UChar4 UChar8 UChar16;
    i16 = 0, Short, [A4 A8 A16 A32]: Short2 Short3 Short4 Short8 Short16;
    u16 = 0, UShort, [A4 A8 A16 A32]: UShort2 UShort3 UShort4 UShort8 UShort16;
    i32 = 0, Int, [A8 A16 A32 A64]: Int2 Int3 Int4 Int8 Int16;
    u32 = 0, UInt, [A8 A16 A32 A64]: UInt2 UInt3 UInt4 UInt8 UInt16;
    i64 = 0, Long, [A16 A32 A64 A128]: Long2 Long3 Long4 Long8 Long16;
    u64 = 0, ULong, [A16 A32 A64 A128]: ULong2 ULong3 ULong4 ULong8 ULong16;
    f32 = 0.0, Float, [A8 A16 A32 A64]: Float2 Float3 Float4 Float8 Float16;
    f64 = 0.0, Double, [A16 A32 A64 A128]: Double2 Double3 Double4 Double8 Double16;
}

#[cfg(feature = "half")]
lanes! {
    half::f16 = half::f16::ZERO, Half, [A4 A8 A16 A32]: Half2 Half3 Half4 Half8 Half16;
}
