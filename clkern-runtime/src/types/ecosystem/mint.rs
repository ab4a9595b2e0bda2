//! Conversions to and from mint's vectors and points.

use crate::types::vector::{Lane, Vector2, Vector3, Vector4};

macro_rules! conversions {
    ($($native:ident: $($foreign:ident)*;)*) => {$(
        impl<T: Lane> mint::IntoMint for $native<T> {
            type MintType = mint::$native<T>;
        }
        $(
            impl<T: Lane> From<mint::$foreign<T>> for $native<T> {
                #[inline]
                fn from(vector: mint::$foreign<T>) -> Self {
                    Self::from_array(vector.into())
                }
            }

            impl<T: Lane> From<$native<T>> for mint::$foreign<T> {
                #[inline]
                fn from(vector: $native<T>) -> Self {
                    vector.to_array().into()
                }
            }
        )*
    )*};
}

conversions! {
    Vector2: Vector2 Point2;
    Vector3: Vector3 Point3;
    Vector4: Vector4;
}
