//! Sources that have been parsed for a device.

use std::sync::Arc;

use clkern_frontend::{Signature, Unit};

use super::target::target;
use super::{Compiler, Entry, Instance, Safety, Text};
use crate::driver::DeviceId;
use crate::sync::Memo;
use crate::trace::span;
use crate::{Error, Result};

/// A context's parsed sources and macro probes.
#[derive(Default)]
pub(crate) struct Programs {
    /// The sources of `#[kernel]` functions. Those loaded at run time live in their `Program`.
    embedded: Memo<(DeviceId, Text), Arc<Parsed>>,
    /// The results of the driver's macro probes.
    probes: Memo<Entry, Vec<u8>>,
}

impl Programs {
    pub fn parse(&self, compiler: &Compiler, text: &Text) -> Result<Parsed> {
        span!(INFO, "parse", path = %text.input.path.display());
        let target = target(compiler, &self.probes, text)?;
        log::debug!(target: "clkern::build", "parsing {} for {}", text.input.path.display(), compiler.device);
        Ok(Parsed {
            unit: Unit::parse(&text.input, &target, &mut text.files())?,
            compiler: compiler.clone(),
            checked_options: text.input.options.driver_flags(&target, true),
            unchecked_options: text.input.options.driver_flags(&target, false),
            racy_objects: text.racy_objects.clone(),
            instances: Memo::default(),
        })
    }

    /// A kernel of an embedded source, which is parsed once however many kernels it has.
    pub fn embedded(
        &self,
        compiler: &Compiler,
        text: &Text,
        name: &str,
        safety: Safety,
    ) -> Result<Arc<Instance>> {
        let parse = || self.parse(compiler, text).map(Arc::new);
        let parsed = (self.embedded).get_or_try((compiler.device.id(), text.clone()), parse)?;
        parsed.instance(name, safety)
    }
}

/// One source, as one device reads it.
pub(crate) struct Parsed {
    unit: Unit,
    compiler: Compiler,
    checked_options: String,
    unchecked_options: String,
    racy_objects: Vec<String>,
    instances: Memo<(usize, Safety), Arc<Instance>>,
}

impl Parsed {
    pub fn kernels(&self) -> &[Signature] {
        self.unit.kernels()
    }

    pub fn instance(&self, name: &str, safety: Safety) -> Result<Arc<Instance>> {
        let index = self.kernels().iter().position(|kernel| kernel.name == name);
        let index = index.ok_or_else(|| self.unknown_kernel_error(name))?;
        self.instances.get_or_try((index, safety), || {
            let options = match safety {
                Safety::Checked => &self.checked_options,
                Safety::Unchecked => &self.unchecked_options,
            };
            Instance::new(
                &self.unit,
                index,
                safety,
                &self.compiler,
                options,
                &self.racy_objects,
            )
            .map(Arc::new)
        })
    }

    /// The `global` and `local` parameters and variables of the kernels that can be made safe.
    pub fn get_shared_object_names(&self) -> impl Iterator<Item = String> {
        (0..self.kernels().len())
            .filter_map(|index| self.unit.check(index).ok())
            .flat_map(|checked| checked.get_shared_object_names())
    }

    fn unknown_kernel_error(&self, name: &str) -> Error {
        let names: Vec<_> = self
            .kernels()
            .iter()
            .map(|kernel| format!("`{}`", kernel.name))
            .collect();
        let names = if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        };
        Error::Signature {
            kernel: name.to_owned(),
            reason: format!(
                "the source has no such kernel for {}; it has {names}",
                self.compiler.device
            ),
        }
    }
}
