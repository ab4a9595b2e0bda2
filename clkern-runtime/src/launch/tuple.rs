//! Argument lists as tuples, for kernels that are loaded at run time.

use smallvec::SmallVec;

use super::{Arg, INLINE_ARGS, KernelArg};
use crate::types::Declared;

pub(crate) type ArgList<'a> = SmallVec<Arg<'a>, INLINE_ARGS>;

/// The argument types of a [`Kernel`](crate::Kernel): one type that `#[kernel]` could declare, or
/// a tuple of up to 12. Tuples may nest, for kernels that take more.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of kernel arguments",
    note = "use a tuple of `ClType` values, `&Buffer<T>`, `&mut Buffer<T>`, `Local<T>`, images and samplers"
)]
pub trait Arguments {
    /// What a launch takes: the same list, with a `Slice` for each `Buffer`.
    type Passed<'a>;

    #[doc(hidden)]
    fn declare(list: &mut Vec<&'static Declared<'static>>);

    #[doc(hidden)]
    fn pass<'a>(passed: &'a mut Self::Passed<'_>, list: &mut ArgList<'a>);
}

#[diagnostic::do_not_recommend]
impl<A: KernelArg> Arguments for A {
    type Passed<'a> = A::Passed<'a>;

    fn declare(list: &mut Vec<&'static Declared<'static>>) {
        list.push(const { &A::DECLARED });
    }

    #[inline]
    fn pass<'a>(passed: &'a mut Self::Passed<'_>, list: &mut ArgList<'a>) {
        list.push(passed.as_arg());
    }
}

macro_rules! tuples {
    () => {
        impl Arguments for () {
            type Passed<'a> = ();

            fn declare(_: &mut Vec<&'static Declared<'static>>) {}

            fn pass<'a>((): &'a mut (), _: &mut ArgList<'a>) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuples!(@impl $first $($rest)*);
        tuples!($($rest)*);
    };
    (@impl $($name:ident)*) => {
        impl<$($name: Arguments),*> Arguments for ($($name,)*) {
            type Passed<'a> = ($($name::Passed<'a>,)*);

            fn declare(list: &mut Vec<&'static Declared<'static>>) {
                $($name::declare(list);)*
            }

            #[inline]
            #[expect(non_snake_case, reason = "each value is named after its type")]
            fn pass<'a>(($($name,)*): &'a mut Self::Passed<'_>, list: &mut ArgList<'a>) {
                $($name::pass($name, list);)*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
