//! glam's vectors. All convert to clkern's, and those without padding are sent to a device unchanged.

use crate::types::vector::{Vector2, Vector3, Vector4};
use crate::types::{ClType, Type};

macro_rules! conversions {
    ($($foreign:ident = $native:ty),*) => {$(
        impl From<glam::$foreign> for $native {
            #[inline]
            fn from(vector: glam::$foreign) -> Self {
                Self::from_array(vector.to_array())
            }
        }

        impl From<$native> for glam::$foreign {
            #[inline]
            fn from(vector: $native) -> Self {
                Self::from_array(vector.to_array())
            }
        }
    )*};
}

macro_rules! elements {
    ($($foreign:ident = $layout:ty),*) => {$(
        // SAFETY: it holds its lanes in order and, being no larger than they are, nothing else.
        #[diagnostic::do_not_recommend]
        unsafe impl ClType for glam::$foreign {
            const TYPE: Type<'static> = <$layout>::TYPE;
        }
        const _: () = assert!(size_of::<glam::$foreign>() == size_of::<$layout>());
    )*};
}

// Three lanes are an array to OpenCL C, whose own three-lane vectors have the size of four.
macro_rules! families {
    ($($lane:ty: $two:ident $three:ident $($four:ident)+;)*) => {$(
        conversions!($two = Vector2<$lane>, $three = Vector3<$lane> $(, $four = Vector4<$lane>)+);
        elements!($two = Vector2<$lane>, $three = [$lane; 3] $(, $four = Vector4<$lane>)+);
    )*};
}

families! {
    i8: I8Vec2 I8Vec3 I8Vec4;
    u8: U8Vec2 U8Vec3 U8Vec4;
    i16: I16Vec2 I16Vec3 I16Vec4;
    u16: U16Vec2 U16Vec3 U16Vec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
    i64: I64Vec2 I64Vec3 I64Vec4;
    u64: U64Vec2 U64Vec3 U64Vec4;
    f32: Vec2 Vec3 Vec4 Quat;
    f64: DVec2 DVec3 DVec4 DQuat;
}

conversions!(Vec3A = Vector3<f32>);
