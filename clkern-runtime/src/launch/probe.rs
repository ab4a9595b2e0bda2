//! Lets generated code query a declared type that may not be a kernel argument.
//!
//! A missing trait would give several errors that name no parameter. Instead `Probe<T>` has the
//! same items twice: inherent ones for an argument, and those of [`Unsupported`] for any other
//! type, which then fails the signature check with one message.

use std::marker::PhantomData;

use super::{Arg, KernelArg};
use crate::types::Declared;

/// Represents the declared type `T`.
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: KernelArg> Probe<T> {
    /// How `T` is passed.
    pub const DECLARED: Declared<'static> = T::DECLARED;

    /// Borrows the argument for a launch, which checks its actual type.
    #[inline]
    pub fn pass<Passed: KernelArg>(argument: &mut Passed) -> Arg<'_> {
        argument.as_arg()
    }
}

/// What a [`Probe`] falls back on.
pub trait Unsupported {
    /// Fits no parameter.
    const DECLARED: Declared<'static> = Declared::Unsupported("");

    /// Only has to type-check.
    fn pass<Passed>(_: &mut Passed) -> Arg<'_> {
        unreachable!("the signature check rejects this type")
    }
}

impl<T: ?Sized> Unsupported for Probe<T> {}

/// The type that a launch function takes for a declared type.
pub trait Passing<const IS_SUPPORTED: bool> {
    /// That type.
    type Passed<'a>;
}

impl<T: KernelArg> Passing<true> for Probe<T> {
    type Passed<'a> = T::Passed<'a>;
}

impl<T> Passing<false> for Probe<T> {
    type Passed<'a> = T;
}
