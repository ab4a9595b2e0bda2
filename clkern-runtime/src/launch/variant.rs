//! A compiled variant's kernel object, and enqueuing it.

use std::sync::Arc;

use clkern_frontend::{ImplicitArgument, Variant};

use super::group::Shape;
use super::{Arg, Value};
use crate::faults::FaultDecoder;
use crate::grid_guard::GridGrowthGuard;
use crate::hazards::Command;
use crate::memory::Span;
use crate::program::Compiled;
use crate::{Queue, Result, driver};

/// A compiled variant with its own kernel object.
pub(super) struct BoundVariant {
    pub needed: Variant,
    /// Set if the driver needs the workaround.
    pub grid_guard: Option<GridGrowthGuard>,
    pub kernel_object: KernelObject,
}

/// A kernel object with its own argument state.
pub(super) struct KernelObject {
    compiled: Arc<Compiled>,
    kernel: driver::Kernel,
    /// The buffer for the values of the implicit arguments.
    implicit_values: Vec<u64>,
}

impl BoundVariant {
    pub fn new(queue: &Queue, needed: Variant, compiled: Arc<Compiled>) -> Result<Self> {
        let grid_guard = || GridGrowthGuard::new(&compiled.text);
        Ok(Self {
            needed,
            grid_guard: queue.device().quirks().needs_grid_guard.then(grid_guard),
            kernel_object: KernelObject {
                kernel: compiled.kernel()?,
                implicit_values: vec![0; compiled.implicit_arguments.len()],
                compiled,
            },
        })
    }

    pub fn compiled(&self) -> &Compiled {
        &self.kernel_object.compiled
    }
}

impl KernelObject {
    #[inline]
    pub fn set_arguments(&mut self, args: &[Arg<'_>]) -> Result<()> {
        let kernel = &mut self.kernel;
        for (index, arg) in args.iter().enumerate() {
            match arg.value {
                Value::Bytes(bytes) => kernel.set_bytes(index, bytes),
                Value::Buffer(span) => kernel.set_mem(index, span.map(Span::mem)),
                Value::Local(size) => kernel.set_local(index, size),
                Value::Image(image) => kernel.set_mem(index, Some(image.memory.mem())),
                Value::Sampler(sampler, _) => kernel.set_sampler(index, sampler),
            }?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `args` have been [set](Self::set_arguments), and `command` records their accesses. The variant
    /// makes every check that they and `shape` need, or the user has guaranteed that none is needed.
    #[inline]
    pub unsafe fn enqueue(
        &mut self,
        command: &mut Command<'_>,
        decoder: &Arc<dyn FaultDecoder>,
        shape: &Shape,
        args: &[Arg<'_>],
    ) -> Result<()> {
        if !self.compiled.implicit_arguments.is_empty() {
            self.set_implicit_arguments(command, decoder, shape, args)?;
        }
        let dimensions = shape.grid.dimensions;
        // SAFETY: the implicit arguments are set too, and the caller guarantees the rest.
        unsafe { (self.kernel).enqueue(command.queue(), dimensions, shape.launched, shape.group) }
    }

    fn set_implicit_arguments(
        &mut self,
        command: &mut Command<'_>,
        decoder: &Arc<dyn FaultDecoder>,
        shape: &Shape,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let (implicit_arguments, kernel) = (&self.compiled.implicit_arguments, &mut self.kernel);
        for (number, implicit_argument) in self.implicit_values.iter_mut().zip(implicit_arguments) {
            *number = match *implicit_argument {
                ImplicitArgument::Offset(param) => get_offset_and_size(&args[param]).0,
                ImplicitArgument::Size(param) => get_offset_and_size(&args[param]).1,
                ImplicitArgument::GlobalSize(axis) => shape.grid.size[axis],
                ImplicitArgument::FaultSlot => {
                    let (buffer, slot) = command.allocate_fault_slot(decoder)?;
                    kernel.set_mem(args.len() + 1, Some(buffer))?;
                    slot
                }
            };
        }
        kernel.set_bytes(args.len(), bytemuck::cast_slice(&self.implicit_values))
    }
}

/// The offset and size of a pointer argument, in bytes.
#[inline]
fn get_offset_and_size(arg: &Arg<'_>) -> (u64, u64) {
    match arg.value {
        Value::Buffer(Some(span)) => (span.offset as u64, span.size as u64),
        Value::Local(size) => (0, size as u64),
        _ => (0, 0),
    }
}
