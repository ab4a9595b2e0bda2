//! What `#[kernel]` embeds in a program.

use std::ptr;
use std::sync::Arc;

use clkern_frontend::{Input, Options};

use super::Arg;
use crate::program::{Instance, Safety, Text};
use crate::types::{Type, typedefs};
use crate::{ClType, Grid, Queue, Result};

/// A kernel with its source, as the attribute found them.
pub struct Declaration {
    /// The kernel's name in OpenCL C.
    pub name: &'static str,
    /// The file that holds the source.
    pub path: &'static str,
    /// The source.
    pub text: &'static [u8],
    /// The line of the file at which it starts.
    pub first_line: u32,
    /// The path and contents of every header that it may include.
    pub headers: &'static [(&'static str, &'static [u8])],
    /// Macros, each a name and a value.
    pub defines: &'static [(&'static str, &'static str)],
    /// The directories that are searched for headers.
    pub include_dirs: &'static [&'static str],
    /// The build options.
    pub options: &'static str,
    /// The objects on which work-items may race.
    pub racy_objects: &'static [&'static str],
}

impl Declaration {
    /// Enqueues the instance of the kernel that has these generic arguments.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be built or launched.
    #[inline]
    pub fn launch(
        &'static self,
        queue: &Queue,
        grid: Grid,
        generics: &[Generic],
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the kernel is checked.
        unsafe { self.enqueue(Safety::Checked, queue, &grid, generics, args) }
    }

    /// Like [`Self::launch`], without checking the kernel's body.
    ///
    /// # Safety
    ///
    /// As for [`UnsafeKernel::launch`](crate::UnsafeKernel::launch).
    ///
    /// # Errors
    ///
    /// If the kernel cannot be built or launched.
    #[inline]
    pub unsafe fn launch_unchecked(
        &'static self,
        queue: &Queue,
        grid: Grid,
        generics: &[Generic],
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller guarantees that the kernel is well defined.
        unsafe { self.enqueue(Safety::Unchecked, queue, &grid, generics, args) }
    }

    /// # Safety
    ///
    /// As for [`Self::launch_unchecked`], unless `safety` is [`Safety::Checked`].
    unsafe fn enqueue(
        &'static self,
        safety: Safety,
        queue: &Queue,
        grid: &Grid,
        generics: &[Generic],
        args: &[Arg<'_>],
    ) -> Result<()> {
        let launchers = queue.launchers();
        let launcher = launchers.get_declared(queue, self, generics, safety, args)?;
        // SAFETY: the launcher was selected for `args` and `safety`.
        unsafe { launcher.launch(queue, grid, args) }
    }

    pub(super) fn instance(
        &self,
        queue: &Queue,
        generics: &[Generic],
        safety: Safety,
    ) -> Result<Arc<Instance>> {
        let mut defines: Vec<_> = self
            .defines
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        let mut types = Vec::new();
        for &Generic { name, value } in generics {
            match value {
                GenericValue::Type(ty) => types.push((name, *ty)),
                GenericValue::Constant(number) => {
                    defines.push((name.into(), format_literal(number)))
                }
            }
        }
        let input = Input {
            path: self.path.into(),
            text: self.text.into(),
            first_line: self.first_line,
            prelude: typedefs(&types),
            defines,
            include_dirs: self.include_dirs.iter().map(Into::into).collect(),
            options: Options::parse(self.options)?,
        };
        let text = Text {
            input,
            headers: self.headers.iter().copied().collect(),
            reads_disk: false,
            racy_objects: self.racy_objects.iter().map(|&name| name.into()).collect(),
        };
        let context = queue.context();
        context
            .programs()
            .embedded(&context.compiler(queue.device()), &text, self.name, safety)
    }
}

/// A number as OpenCL C, in the first of `int`, `long` and `ulong` that holds it.
fn format_literal(number: i128) -> String {
    match number {
        // The magnitude of a type's minimum value would not fit that type.
        ..0 => format!("({} - 1)", number + 1),
        0..=0x7fff_ffff_ffff_ffff => number.to_string(),
        _ => format!("{number}UL"),
    }
}

/// One generic argument of a launch function.
#[derive(Clone, Copy)]
pub struct Generic {
    name: &'static str,
    value: GenericValue,
}

#[derive(Clone, Copy)]
enum GenericValue {
    Type(&'static Type<'static>),
    Constant(i128),
}

impl Generic {
    /// A type parameter, which becomes a typedef.
    #[inline]
    pub fn ty<T: ClType>(name: &'static str) -> Self {
        Self {
            name,
            value: GenericValue::Type(const { &T::TYPE }),
        }
    }

    /// A const parameter, which becomes a macro.
    #[inline]
    pub fn constant(name: &'static str, value: i128) -> Self {
        Self {
            name,
            value: GenericValue::Constant(value),
        }
    }

    /// A fast equality test. It can return false for two copies of one type's description.
    #[inline]
    pub(super) fn is_same(&self, other: &Self) -> bool {
        ptr::eq(self.name, other.name)
            && match (self.value, other.value) {
                (GenericValue::Type(a), GenericValue::Type(b)) => ptr::eq(a, b),
                (GenericValue::Constant(a), GenericValue::Constant(b)) => a == b,
                _ => false,
            }
    }
}
