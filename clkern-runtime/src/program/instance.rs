//! One kernel on one device, and the variants that it has been compiled in.

use std::sync::{Arc, Mutex};

use clkern_frontend::{
    CheckSet, Checked, Emitted, ImplicitArgument, ParamKind, Signature, Unit, Variant,
};
use opencl3::kernel::{CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE};

use super::{Compiler, DeferredSaves};
use crate::sync::{Memo, lock};
use crate::types::{Declared, check_argument};
use crate::{Device, Error, Result, driver};

/// How many check sets get their own variant. Later ones share a variant that makes all their checks.
const MAX_EXACT_SETS: usize = 4;

/// Whether a kernel's body is checked, or is the caller's responsibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Safety {
    Checked,
    Unchecked,
}

pub(crate) struct Instance {
    pub signature: Signature,
    compiler: Compiler,
    /// The group that tuning found for each class of grid, and then 1 if the grid is to be coarse.
    pub tuned: Memo<[u32; 4], [u64; 4]>,
    /// Whether it may write through each parameter, where that is known.
    written: Vec<Option<bool>>,
    body: Body,
    options: String,
    variants: Mutex<Variants>,
}

enum Body {
    Checked(Box<Checked>),
    /// Without offsets, and with.
    Unchecked([Emitted; 2]),
}

#[derive(Default)]
struct Variants {
    sets: CheckSets,
    compiled: Vec<Arc<Compiled>>,
}

/// One variant as the driver compiled it.
pub(crate) struct Compiled {
    pub variant: Variant,
    pub implicit_arguments: Vec<ImplicitArgument>,
    /// Their size, with the pointer to the fault records.
    pub implicit_bytes: u64,
    /// The group size that the driver guarantees to run.
    pub group_items: u64,
    /// The `local` variables, in bytes.
    pub local_bytes: u64,
    program: Arc<driver::Program>,
    pub text: String,
    entry: String,
    arguments: usize,
}

impl Compiled {
    /// Creates a kernel object with its own argument state.
    pub fn kernel(&self) -> Result<driver::Kernel> {
        driver::Kernel::new(&self.program, &self.entry, self.arguments)
    }
}

impl Instance {
    pub(super) fn new(
        unit: &Unit,
        index: usize,
        safety: Safety,
        compiler: &Compiler,
        options: &str,
        racy_objects: &[String],
    ) -> Result<Self> {
        let (signature, checked) = (unit.kernels()[index].clone(), unit.check(index));
        let written = match &checked {
            Ok(checked) => checked
                .usage()
                .params
                .iter()
                .map(|param| Some(param.written))
                .collect(),
            // If the analysis fails, only `const` shows that a pointer is not written.
            Err(_) => (signature.params.iter())
                .map(|param| matches!(param.kind, ParamKind::Pointer { is_const: true, .. }))
                .map(|is_const| (!is_const).then_some(true))
                .collect(),
        };
        let body = match safety {
            Safety::Checked => {
                let mut checked = Box::new(checked?);
                racy_objects
                    .iter()
                    .for_each(|name| checked.allow_races(name));
                Body::Checked(checked)
            }
            Safety::Unchecked => Body::Unchecked(
                [false, true].map(|has_offsets| unit.emit_unchecked(index, has_offsets)),
            ),
        };
        Ok(Self {
            signature,
            written,
            compiler: compiler.clone(),
            tuned: Memo::default(),
            body,
            options: options.to_owned(),
            variants: Mutex::default(),
        })
    }

    /// The checked kernel, unless it is `unsafe`.
    #[inline]
    pub fn checked(&self) -> Option<&Checked> {
        match &self.body {
            Body::Checked(checked) => Some(checked),
            Body::Unchecked(_) => None,
        }
    }

    pub fn device(&self) -> &Device {
        &self.compiler.device
    }

    pub fn options(&self) -> &str {
        &self.options
    }

    /// Fails unless arguments of these types match the kernel's signature.
    pub fn check_arguments(&self, declared: &[&Declared<'_>]) -> Result<()> {
        let params = &self.signature.params;
        let mismatch = |reason: String| Error::Signature {
            kernel: self.signature.name.clone(),
            reason: format!("{reason} (as the source reads on {})", self.device()),
        };
        if declared.len() != params.len() {
            let list: Vec<_> = params
                .iter()
                .map(|param| format!("{} {}", param.spelling, param.name))
                .collect();
            let (list, count) = (list.join(", "), declared.len());
            return Err(mismatch(format!(
                "it takes `({list})`, but Rust passes {count} arguments"
            )));
        }
        for ((declared, param), &written) in declared.iter().zip(params).zip(&self.written) {
            check_argument(**declared, param, written).map_err(mismatch)?;
        }
        Ok(())
    }

    /// Returns a variant that makes at least the checks of `needed`, and compiles it if necessary.
    pub fn compiled(
        &self,
        needed: Variant,
        deferred_saves: &DeferredSaves,
    ) -> Result<Arc<Compiled>> {
        let Variants { sets, compiled } = &mut *lock(&self.variants);
        let variant = Variant {
            checks: sets.select(needed.checks),
            ..needed
        };
        // An offset costs a launch nanoseconds, which are not worth compiling again for.
        let with_offsets = Variant {
            has_offsets: true,
            ..variant
        };
        let find = |variant| compiled.iter().find(|compiled| compiled.variant == variant);
        if let Some(known) = find(variant).or_else(|| find(with_offsets)) {
            return Ok(known.clone());
        }
        let new = Arc::new(self.compile(variant, compiled, deferred_saves)?);
        compiled.retain(|compiled| sets.contains(compiled.variant.checks));
        compiled.push(new.clone());
        Ok(new)
    }

    fn compile(
        &self,
        variant: Variant,
        earlier: &[Arc<Compiled>],
        deferred_saves: &DeferredSaves,
    ) -> Result<Compiled> {
        let Emitted {
            text,
            entry,
            implicit_arguments,
        } = match &self.body {
            Body::Checked(checked) => checked.emit(variant),
            Body::Unchecked(emitted) => emitted[usize::from(variant.has_offsets)].clone(),
        };
        // A larger merged set often emits the same text.
        let program = match earlier.iter().find(|compiled| compiled.text == text) {
            Some(same) => same.program.clone(),
            None => self.compiler.compile(
                &self.signature.name,
                &entry,
                &text,
                &self.options,
                deferred_saves,
            )?,
        };
        // Without arguments, a kernel's local memory is that of its variables.
        let probe_kernel = driver::Kernel::new(&program, &entry, 0)?;
        let has_fault_buffer = implicit_arguments.contains(&ImplicitArgument::FaultSlot);
        let pointer_size = u64::from(self.device().limits().address_bits / 8);
        Ok(Compiled {
            variant,
            implicit_bytes: 8 * implicit_arguments.len() as u64
                + pointer_size * u64::from(has_fault_buffer),
            group_items: probe_kernel
                .limit(self.device().id(), CL_KERNEL_WORK_GROUP_SIZE)?
                .max(1),
            local_bytes: probe_kernel.limit(self.device().id(), CL_KERNEL_LOCAL_MEM_SIZE)?,
            arguments: self.signature.params.len()
                + usize::from(!implicit_arguments.is_empty())
                + usize::from(has_fault_buffer),
            implicit_arguments,
            program,
            text,
            entry,
        })
    }
}

/// The sets of checks that a kernel is compiled with.
#[derive(Default)]
struct CheckSets {
    exact: Vec<CheckSet>,
    /// It only grows, so it is compiled at most once for each check.
    merged: Option<CheckSet>,
}

impl CheckSets {
    /// Returns the set for launches that need `needed`.
    fn select(&mut self, needed: CheckSet) -> CheckSet {
        if self.contains(needed) {
            return needed;
        }
        if self.exact.len() < MAX_EXACT_SETS {
            self.exact.push(needed);
            return needed;
        }
        let covering = self
            .exact
            .iter()
            .chain(&self.merged)
            .filter(|set| set.covers(needed));
        let smallest = covering.reduce(|best, set| if best.covers(*set) { set } else { best });
        match smallest {
            Some(&set) => set,
            None => *self
                .merged
                .insert(self.merged.map_or(needed, |merged| merged.union(needed))),
        }
    }

    /// [`CheckSet::ALL`] does not count towards the limit, and never slows other launches.
    fn contains(&self, set: CheckSet) -> bool {
        set == CheckSet::ALL || self.exact.contains(&set) || self.merged == Some(set)
    }
}
