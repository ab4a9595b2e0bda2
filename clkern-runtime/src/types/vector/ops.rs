//! Operators that work lane by lane, with a vector or one number on the right.

use std::iter::Sum;
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use super::{Lane, Vector2, Vector3, Vector4, Vector8, Vector16};

macro_rules! binary {
    ($vector:ident: $($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<T: Lane + $op<Output = T>> $op for $vector<T> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.zip(other, T::$method)
            }
        }

        impl<T: Lane + $op<Output = T>> $op<T> for $vector<T> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<T: Lane, Other> $assign<Other> for $vector<T>
        where
            Self: $op<Other, Output = Self>,
        {
            #[inline]
            fn $assign_method(&mut self, other: Other) {
                *self = self.$method(other);
            }
        }
    )*};
}

macro_rules! unary {
    ($vector:ident: $($op:ident $method:ident),*) => {$(
        impl<T: Lane + $op<Output = T>> $op for $vector<T> {
            type Output = Self;

            #[inline]
            fn $method(self) -> Self {
                self.map(T::$method)
            }
        }
    )*};
}

macro_rules! operators {
    ($($vector:ident)*) => {$(
        unary!($vector: Neg neg, Not not);
        binary!($vector:
            Add add AddAssign add_assign,
            Sub sub SubAssign sub_assign,
            Mul mul MulAssign mul_assign,
            Div div DivAssign div_assign,
            Rem rem RemAssign rem_assign,
            BitAnd bitand BitAndAssign bitand_assign,
            BitOr bitor BitOrAssign bitor_assign,
            BitXor bitxor BitXorAssign bitxor_assign,
            Shl shl ShlAssign shl_assign,
            Shr shr ShrAssign shr_assign
        );

        impl<T: Lane + Add<Output = T>> Sum for $vector<T> {
            fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
                vectors.fold(Self::default(), Add::add)
            }
        }
    )*};
}

operators!(Vector2 Vector3 Vector4 Vector8 Vector16);
