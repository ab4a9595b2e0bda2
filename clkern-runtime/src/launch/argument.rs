//! The values that a launch passes.

use std::slice;

use clkern_frontend::Pixels;

use crate::memory::{Memory, Span};
use crate::types::{Declared, zero_padding};
use crate::{Buffer, ClType, Context, Local, Slice, driver};

/// A type that a launch function can pass to a kernel.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "expected a `ClType`, a `Local`, or a reference to a buffer, image or sampler"
)]
pub trait KernelArg {
    /// How it is matched against the kernel's parameter.
    const DECLARED: Declared<'static>;

    /// What a launch takes where this type is declared, for any lifetime.
    type Passed<'a>: KernelArg;

    /// The argument. It takes `&mut` to zero a value's padding.
    fn as_arg(&mut self) -> Arg<'_>;
}

/// One argument without its Rust type. Only a [`KernelArg`] of this crate can make one.
///
/// It cannot be copied, because two pointers to one `&mut` buffer would alias:
///
/// ```compile_fail,E0382
/// use clkern_runtime::__private::{Arg, KernelArg};
///
/// fn alias<'a>(buffer: &'a mut &mut clkern_runtime::Buffer<i32>) -> [Arg<'a>; 2] {
///     let arg = buffer.as_arg();
///     [arg, arg]
/// }
/// ```
///
/// ```compile_fail,E0277
/// fn clone(arg: &clkern_runtime::__private::Arg<'_>) {
///     let _ = Clone::clone(arg);
/// }
/// ```
pub struct Arg<'a> {
    pub(crate) declared: &'static Declared<'static>,
    pub(crate) value: Value<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Bytes(&'a [u8]),
    /// `None` is a null pointer.
    Buffer(Option<&'a Span>),
    /// A size in bytes.
    Local(usize),
    Image(&'a ImageArg),
    Sampler(&'a driver::Sampler, &'a Context),
}

/// The properties of an image that a launch needs.
pub(crate) struct ImageArg {
    pub memory: Memory,
    /// Its size along each coordinate, layers included; unused ones are 1.
    pub extent: [u64; 3],
    pub pixels: Pixels,
    /// The name of its format, if one kernel cannot both read and write that.
    pub format_without_read_write: Option<String>,
}

impl<'a> Arg<'a> {
    /// `value` is of the kind that `A` declares.
    #[inline]
    pub(crate) fn new<A: KernelArg>(value: Value<'a>) -> Self {
        Self {
            declared: const { &A::DECLARED },
            value,
        }
    }

    /// The buffer or image.
    #[inline]
    pub(super) fn memory(&self) -> Option<&'a Memory> {
        match self.value {
            Value::Buffer(Some(span)) => Some(&span.memory),
            Value::Image(image) => Some(&image.memory),
            _ => None,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: ClType> KernelArg for T {
    const DECLARED: Declared<'static> = Declared::Value(T::TYPE);
    type Passed<'a> = T;

    #[inline]
    fn as_arg(&mut self) -> Arg<'_> {
        Arg::new::<Self>(Value::Bytes(zero_padding(slice::from_mut(self))))
    }
}

impl<T: ClType> KernelArg for Local<T> {
    const DECLARED: Declared<'static> = Declared::Local(T::TYPE);
    type Passed<'a> = Self;

    #[inline]
    fn as_arg(&mut self) -> Arg<'_> {
        Arg::new::<Self>(Value::Local(self.len().saturating_mul(size_of::<T>())))
    }
}

macro_rules! buffer_args {
    ($container:ident, $mutable:literal $(, $mut:tt)?) => {
        impl<T: ClType> KernelArg for &$($mut)? $container<T> {
            const DECLARED: Declared<'static> = Declared::Buffer { element: T::TYPE, mutable: $mutable };
            type Passed<'a> = &'a $($mut)? Slice<T>;

            #[inline]
            fn as_arg(&mut self) -> Arg<'_> {
                Arg::new::<Self>(Value::Buffer(Some(self.span())))
            }
        }

        impl<T: ClType> KernelArg for Option<&$($mut)? $container<T>> {
            const DECLARED: Declared<'static> = Declared::Buffer { element: T::TYPE, mutable: $mutable };
            type Passed<'a> = Option<&'a $($mut)? Slice<T>>;

            #[inline]
            fn as_arg(&mut self) -> Arg<'_> {
                Arg::new::<Self>(Value::Buffer(self.as_ref().map(|buffer| buffer.span())))
            }
        }
    };
}

buffer_args!(Slice, false);
buffer_args!(Slice, true, mut);
buffer_args!(Buffer, false);
buffer_args!(Buffer, true, mut);
