//! Programs whose source arrives at run time.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use clkern_frontend::validate_racy_object;

use super::tuple::{ArgList, Arguments};
use crate::program::{Instance, Parsed, Safety, Source};
use crate::{Context, Error, Grid, IntoGrid, Queue, Result};

/// OpenCL C that is loaded at run time. Its kernels get the same checks as those of `#[kernel]`.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Buffer, Program, Queue, Source};
///
/// let queue = Queue::new()?;
/// let source = Source::new(
///     "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by + BIAS; }",
/// );
/// let program = Program::new(queue.context(), &source.define("BIAS", 1))?;
/// let scale = program.kernel::<(&mut Buffer<f32>, f32)>("scale")?;
///
/// let mut x = queue.upload(&[1.0, 2.0])?;
/// scale.launch(&queue, 2, (&mut x, 2.0))?;
/// assert_eq!(queue.download(&x)?, [3.0, 6.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone)]
pub struct Program {
    /// One for each device of the context, in order.
    parsed: Arc<[Parsed]>,
    context: Context,
}

impl Program {
    /// Reads `source` and its headers for each device of `context`. The driver compiles a kernel
    /// at its first launch.
    ///
    /// # Errors
    ///
    /// [`Error::Source`] shows the line that is not OpenCL C, or a name in [`Source::allow_races`] that no kernel has.
    pub fn new(context: &Context, source: &Source) -> Result<Self> {
        let text = source.resolve()?;
        let parsed = context
            .devices()
            .iter()
            .map(|device| context.programs().parse(&context.compiler(device), &text));
        let parsed: Arc<[Parsed]> = parsed.collect::<Result<_>>()?;
        if !text.racy_objects.is_empty() {
            let known = parsed
                .iter()
                .flat_map(Parsed::get_shared_object_names)
                .collect();
            text.racy_objects
                .iter()
                .try_for_each(|name| validate_racy_object(name, &known))?;
        }
        Ok(Self {
            parsed,
            context: context.clone(),
        })
    }

    /// The names of the kernels, as the context's first device reads the source.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.parsed[0]
            .kernels()
            .iter()
            .map(|kernel| kernel.name.as_str())
    }

    /// A kernel that takes the arguments `A`, a tuple of the types that `#[kernel]` would declare.
    ///
    /// # Errors
    ///
    /// [`Error::Signature`] if there is no such kernel or the types differ, and [`Error::Source`]
    /// if its body is invalid or cannot be made safe.
    pub fn kernel<A: Arguments>(&self, name: &str) -> Result<Kernel<A>> {
        self.find(name, Safety::Checked)
    }

    /// Like [`Program::kernel`], for a body that cannot be made safe. Only the signature is checked.
    ///
    /// # Errors
    ///
    /// [`Error::Signature`] if there is no such kernel or the types differ.
    pub fn unsafe_kernel<A: Arguments>(&self, name: &str) -> Result<UnsafeKernel<A>> {
        self.find(name, Safety::Unchecked).map(UnsafeKernel)
    }

    fn find<A: Arguments>(&self, name: &str, safety: Safety) -> Result<Kernel<A>> {
        let mut declared = Vec::new();
        A::declare(&mut declared);
        let instances = self.parsed.iter().map(|parsed| {
            let instance = parsed.instance(name, safety)?;
            instance.check_arguments(&declared).map(|()| instance)
        });
        Ok(Kernel {
            instances: instances.collect::<Result<_>>()?,
            context: self.context.clone(),
            arguments: PhantomData,
        })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program")
            .field(&self.kernel_names().collect::<Vec<_>>())
            .finish()
    }
}

/// A kernel of a [`Program`], whose arguments are `A`. Any number of threads may launch it at once.
///
/// The lifetimes in `A` are ignored, so a struct can hold a `Kernel<(&'static mut Buffer<f32>, f32)>`
/// and launch it on any buffer or view.
pub struct Kernel<A> {
    instances: Arc<[Arc<Instance>]>,
    context: Context,
    arguments: PhantomData<fn() -> A>,
}

impl<A: Arguments> Kernel<A> {
    /// Enqueues the kernel over `grid`, as a launch function does.
    ///
    /// # Errors
    ///
    /// [`Error::Launch`] if the launch cannot run, [`Error::Build`] if the driver rejects the
    /// kernel, or [`Error::WrongContext`]. A fault comes from the next [`Queue::finish`].
    pub fn launch(
        &self,
        queue: &Queue,
        grid: impl IntoGrid,
        arguments: A::Passed<'_>,
    ) -> Result<()> {
        // SAFETY: an unchecked kernel is reachable only through `UnsafeKernel`.
        unsafe { self.enqueue(queue, &grid.into(), arguments) }
    }

    /// # Safety
    ///
    /// As for [`UnsafeKernel::launch`], unless the kernel is checked.
    unsafe fn enqueue(
        &self,
        queue: &Queue,
        grid: &Grid,
        mut arguments: A::Passed<'_>,
    ) -> Result<()> {
        if *queue.context() != self.context {
            return Err(Error::WrongContext);
        }
        let mut args = ArgList::new();
        A::pass(&mut arguments, &mut args);
        let launcher = queue
            .launchers()
            .get_loaded(queue.device(), &self.instances, &args)?;
        // SAFETY: the launcher was selected for `args`.
        unsafe { launcher.launch(queue, grid, &args) }
    }
}

impl<A> Clone for Kernel<A> {
    fn clone(&self) -> Self {
        Self {
            instances: self.instances.clone(),
            context: self.context.clone(),
            arguments: PhantomData,
        }
    }
}

impl<A> fmt::Debug for Kernel<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel")
            .field(&self.instances[0].signature.name)
            .finish()
    }
}

/// A kernel whose body is unchecked, from [`Program::unsafe_kernel`].
pub struct UnsafeKernel<A>(Kernel<A>);

impl<A: Arguments> UnsafeKernel<A> {
    /// Enqueues the kernel over `grid`.
    ///
    /// # Safety
    ///
    /// With these arguments the kernel has no undefined behavior: it stays inside each buffer and
    /// view, writes nothing that it got by `&`, and reaches each barrier with its whole group.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::launch`].
    pub unsafe fn launch(
        &self,
        queue: &Queue,
        grid: impl IntoGrid,
        arguments: A::Passed<'_>,
    ) -> Result<()> {
        // SAFETY: the caller guarantees that the kernel is well defined.
        unsafe { self.0.enqueue(queue, &grid.into(), arguments) }
    }
}

impl<A> Clone for UnsafeKernel<A> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A> fmt::Debug for UnsafeKernel<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Unsafe").field(&self.0).finish()
    }
}
