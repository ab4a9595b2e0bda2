//! OpenCL's vector types, such as [`Float4`] and [`UChar16`].
//!
//! Each has the size and alignment that it has on a device, so three lanes have the size of four. The
//! first four lanes are the fields `x`, `y`, `z` and `w`, and the rest are `s4` to `sf`. Operators work
//! lane by lane, and overflow as the lane's Rust type does.
//!
//! ```
//! # use clkern_runtime::vector::{Float3, Float4};
//! let mut v = Float3::new(1.0, 2.0, 3.0) * 2.0 + Float3::from([0.5; 3]);
//! v.x = v[2];
//! assert_eq!(v.extend(1.0), Float4::new(6.5, 4.5, 6.5, 1.0));
//! ```

mod lane;
mod ops;

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::slice::SliceIndex;
use std::{array, fmt, ptr};

use bytemuck::{Pod, Zeroable};

use super::{ClType, Type};
pub use lane::*;

macro_rules! vectors {
    ($($name:ident, $n:literal, $align:ident: $($field:ident)* $(+ $spare:ident)?;)*) => {$(
        #[doc = concat!("A vector of ", $n, " lanes. Name it by an alias, such as [`Float", $n, "`].")]
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name<T: Lane> {
            $(
                #[doc = concat!("The lane that OpenCL C calls `.", stringify!($field), "`.")]
                pub $field: T,
            )*
            $($spare: T,)?
            align: [T::$align; 0],
        }

        impl<T: Lane> $name<T> {
            /// The vector with these lanes.
            #[allow(clippy::too_many_arguments)]
            #[inline]
            pub const fn new($($field: T),*) -> Self {
                Self { $($field,)* $($spare: T::ZERO,)? align: [] }
            }

            /// The vector with `value` in every lane.
            #[inline]
            pub const fn splat(value: T) -> Self {
                Self::from_array([value; $n])
            }

            /// The vector with these lanes.
            #[inline]
            pub const fn from_array([$($field),*]: [T; $n]) -> Self {
                Self::new($($field),*)
            }

            /// Copies the lanes.
            #[inline]
            pub const fn to_array(self) -> [T; $n] {
                *self.as_array()
            }

            /// Borrows the lanes.
            #[inline]
            pub const fn as_array(&self) -> &[T; $n] {
                // SAFETY: the lanes are the first fields of a `repr(C)` struct.
                unsafe { &*ptr::from_ref(self).cast() }
            }

            /// Borrows the lanes to change them.
            #[inline]
            pub const fn as_mut_array(&mut self) -> &mut [T; $n] {
                // SAFETY: the lanes are the first fields of a `repr(C)` struct.
                unsafe { &mut *ptr::from_mut(self).cast() }
            }

            /// Applies `f` to each lane.
            #[inline]
            pub fn map<U: Lane>(self, f: impl FnMut(T) -> U) -> $name<U> {
                self.to_array().map(f).into()
            }

            #[inline]
            fn zip(self, other: Self, f: impl Fn(T, T) -> T) -> Self {
                array::from_fn(|lane| f(self[lane], other[lane])).into()
            }
        }

        // SAFETY: every field is a number.
        unsafe impl<T: Lane> Zeroable for $name<T> {}
        // SAFETY: the fields are numbers, and together as large as the alignment.
        unsafe impl<T: Lane> Pod for $name<T> {}
        // SAFETY: it is `Pod`.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Lane> ClType for $name<T> {
            const TYPE: Type<'static> = Type::Vector(T::SCALAR, $n);
        }

        impl<T: Lane> Vector for $name<T> {
            type Lane = T;
            const LANES: usize = $n;
        }

        impl<T: Lane> Default for $name<T> {
            fn default() -> Self {
                Self::splat(T::ZERO)
            }
        }

        impl<T: Lane> PartialEq for $name<T> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.as_array() == other.as_array()
            }
        }

        impl<T: Lane + Eq> Eq for $name<T> {}

        impl<T: Lane + Hash> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.as_array().hash(state);
            }
        }

        impl<T: Lane> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(T::SCALAR.rust_vector_stem())?;
                f.debug_tuple(stringify!($n))$(.field(&self.$field))*.finish()
            }
        }

        impl<T: Lane> From<[T; $n]> for $name<T> {
            #[inline]
            fn from(lanes: [T; $n]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl<T: Lane> From<$name<T>> for [T; $n] {
            #[inline]
            fn from(vector: $name<T>) -> Self {
                vector.to_array()
            }
        }

        impl<T: Lane> AsRef<[T]> for $name<T> {
            #[inline]
            fn as_ref(&self) -> &[T] {
                self.as_array()
            }
        }

        impl<T: Lane> AsMut<[T]> for $name<T> {
            #[inline]
            fn as_mut(&mut self) -> &mut [T] {
                self.as_mut_array()
            }
        }

        impl<T: Lane, I: SliceIndex<[T]>> Index<I> for $name<T> {
            type Output = I::Output;

            #[inline]
            #[track_caller]
            fn index(&self, lane: I) -> &I::Output {
                &self.as_array()[lane]
            }
        }

        impl<T: Lane, I: SliceIndex<[T]>> IndexMut<I> for $name<T> {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, lane: I) -> &mut I::Output {
                &mut self.as_mut_array()[lane]
            }
        }
    )*};
}

vectors! {
    Vector2, 2, Align2: x y;
    Vector3, 3, Align4: x y z + spare;
    Vector4, 4, Align4: x y z w;
    Vector8, 8, Align8: x y z w s4 s5 s6 s7;
    Vector16, 16, Align16: x y z w s4 s5 s6 s7 s8 s9 sa sb sc sd se sf;
}

/// Any of the vector types.
pub trait Vector: ClType + Pod + AsRef<[Self::Lane]> + AsMut<[Self::Lane]> {
    /// The number in each lane.
    type Lane: Lane;
    /// How many lanes there are.
    const LANES: usize;
}

impl<T: Lane> Vector2<T> {
    /// Adds a third lane.
    pub const fn extend(self, z: T) -> Vector3<T> {
        Vector3::new(self.x, self.y, z)
    }
}

impl<T: Lane> Vector3<T> {
    /// Adds a fourth lane.
    pub const fn extend(self, w: T) -> Vector4<T> {
        Vector4::new(self.x, self.y, self.z, w)
    }

    /// Drops the third lane.
    pub const fn truncate(self) -> Vector2<T> {
        Vector2::new(self.x, self.y)
    }
}

impl<T: Lane> Vector4<T> {
    /// Drops the fourth lane.
    pub const fn truncate(self) -> Vector3<T> {
        Vector3::new(self.x, self.y, self.z)
    }
}
