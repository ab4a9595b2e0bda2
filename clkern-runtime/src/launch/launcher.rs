//! One kernel on one queue.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard};

use clkern_frontend::{
    ArgFact, CheckSet, Checked, FaultRecord, Geometry, Padding, RaceCheckSet, Variant,
};
use opencl3::error_codes::CL_INVALID_WORK_GROUP_SIZE;
use smallvec::SmallVec;

use super::copies::Copies;
use super::explain::build_report;
use super::group::{Shape, WorkGroupConstraints};
use super::last_launch::LastLaunchCache;
use super::resources::Resources;
use super::variant::BoundVariant;
use super::{Arg, INLINE_ARGS};
use crate::faults::FaultDecoder;
use crate::grid::Group;

use crate::program::Instance;
use crate::sync::lock;
use crate::trace::span;
use crate::types::Declared;
use crate::{DeviceKind, Error, Grid, Queue, Result};

/// The maximum number of variants that a launcher keeps a kernel object for.
const MAX_BOUND_VARIANTS: usize = 16;
/// Up to this argument count, a stack array is faster than a `SmallVec`.
const STACK_ARG_COUNT: usize = 12;

pub(crate) struct Launcher {
    pub(super) instance: Arc<Instance>,
    pub(super) resources: Resources,
    declared: Vec<&'static Declared<'static>>,
    decoder: Arc<dyn FaultDecoder>,
    kernel_name: Arc<str>,
    /// Held from the first argument to the enqueue, so that each launch gets its own arguments.
    state: Mutex<State>,
}

struct State {
    constraints: WorkGroupConstraints,
    /// The plan of the last launch, since programs repeat their grids.
    last_plan: Option<Plan>,
    /// It is valid for the grid of `last_plan`.
    last_launch: LastLaunchCache,
    variants: Vec<BoundVariant>,
}

/// Everything that is derived from a grid.
struct Plan {
    grid: Grid,
    shape: Shape,
    padding: Padding,
    geometry: Geometry,
}

/// A separate allocation, so that launches on different queues share no reference count.
struct Decoder(Arc<Instance>);

impl FaultDecoder for Decoder {
    fn decode(&self, record: &FaultRecord) -> Error {
        let name = &self.0.signature.name;
        match self.0.checked() {
            Some(checked) => Error::from_fault(name, checked.fault(record)),
            None => Error::Invalid(format!(
                "the unsafe kernel `{name}` wrote outside its buffers"
            )),
        }
    }
}

impl Launcher {
    /// A launcher for arguments of the types that `args` have, if those match the kernel's signature.
    pub(super) fn new(instance: Arc<Instance>, args: &[Arg<'_>]) -> Result<Self> {
        let declared: Vec<_> = args.iter().map(|arg| arg.declared).collect();
        instance.check_arguments(&declared)?;
        let resources =
            Resources::new(&instance, &declared).map_err(|reason| reject(&instance, reason))?;
        let constraints = WorkGroupConstraints {
            limits: instance.device().limits().clone(),
            is_cpu: instance.device().kind() == DeviceKind::Cpu,
            depends_on_work_group: instance
                .checked()
                .is_none_or(|checked| checked.usage().depends_on_work_group),
            is_lightweight: resources.is_lightweight,
            is_short_running: (instance.checked())
                .is_some_and(|checked| checked.usage().is_short_running),
            private_bytes: resources.private_bytes,
            required: instance.signature.required_group,
            max_group_items: resources.group_items,
        };
        Ok(Self {
            decoder: Arc::new(Decoder(instance.clone())),
            kernel_name: instance.signature.name.as_str().into(),
            state: Mutex::new(State {
                constraints,
                last_plan: None,
                last_launch: LastLaunchCache::default(),
                variants: Vec::new(),
            }),
            instance,
            declared,
            resources,
        })
    }

    /// Compares addresses of constants. A false negative only creates one more launcher.
    #[inline]
    pub(super) fn accepts(&self, args: &[Arg<'_>]) -> bool {
        self.declared.len() == args.len()
            && (self.declared.iter().zip(args)).all(|(&known, arg)| ptr::eq(known, arg.declared))
    }

    /// # Safety
    ///
    /// The launcher [takes](Self::accepts) `args`. If its kernel is unchecked, the contract of
    /// [`UnsafeKernel::launch`](crate::UnsafeKernel::launch) holds.
    #[inline]
    pub unsafe fn launch(&self, queue: &Queue, grid: &Grid, args: &[Arg<'_>]) -> Result<()> {
        span!(TRACE, "launch", kernel = self.instance.signature.name, grid = %grid.global);
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        // The driver evicts this code from the processor's caches, so the fast path is kept short.
        match (state.last_launch.find_variant(args), &state.last_plan) {
            (Some(index), Some(plan))
                if plan.grid == *grid && queue.launch_options().is_default() =>
            {
                // SAFETY: the grid and arguments match the last launch in all that selected this variant.
                unsafe { self.enqueue(queue, &mut state.variants[index], &plan.shape, args) }
            }
            // SAFETY: the contract is the same.
            _ => unsafe { self.launch_uncached(guard, queue, grid, args) },
        }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`].
    #[inline(never)]
    unsafe fn launch_uncached(
        &self,
        mut state: MutexGuard<'_, State>,
        queue: &Queue,
        grid: &Grid,
        args: &[Arg<'_>],
    ) -> Result<()> {
        state.last_launch.clear();
        let (mut stack_facts, mut spilled_facts) = (
            [ArgFact::Sampler; STACK_ARG_COUNT],
            SmallVec::<_, INLINE_ARGS>::new(),
        );
        let facts = stack_facts.get_mut(..args.len()).unwrap_or_else(|| {
            spilled_facts.resize(args.len(), ArgFact::Sampler);
            &mut spilled_facts
        });
        let summary = self
            .resources
            .validate_arguments(queue.context(), args, facts);
        let summary = summary.map_err(|reason| self.reject(reason))?;
        if summary.is_foreign {
            return Err(Error::WrongContext);
        }
        if grid.global.size.contains(&0) {
            return Ok(());
        }
        if summary.exceeds_constant_limit {
            drop(state);
            // The driver sees the whole buffer behind a `constant` view, so the view is copied to its own.
            let exceeds_limit =
                |index, arg: &Arg<'_>| self.resources.exceeds_constant_limit(index, arg);
            let copies = Copies::of(queue, args, exceeds_limit)?;
            // SAFETY: the copies have the types and contents of the views.
            return unsafe { self.launch(queue, grid, &copies.substitute_into(args)) };
        }

        let State {
            constraints,
            last_plan,
            last_launch,
            variants,
        } = &mut *state;
        loop {
            let plan = match last_plan {
                Some(plan) if plan.grid == *grid => plan,
                _ => last_plan.insert(self.create_plan(queue, constraints, *grid, args)?),
            };
            let shape = &plan.shape;
            let races = self.check_races(plan, facts)?;
            let needed = Variant {
                checks: self.get_needed_checks(queue, &plan.geometry, facts),
                padding: plan.padding,
                has_offsets: summary.has_offsets,
            };
            let index = match variants.iter().position(|variant| variant.needed == needed) {
                Some(index) => index,
                None => self.bind_variant(queue, variants, needed)?,
            };
            let variant = &mut variants[index];
            let local =
                (self.resources).check_local(variant.compiled().local_bytes, summary.local_bytes);
            local.map_err(|reason| self.reject(reason))?;
            // SAFETY: the arguments are valid, and the variant makes the checks that they need.
            let enqueued = unsafe { self.enqueue(queue, variant, shape, args) };
            let Err(error) = enqueued else {
                let report = || {
                    build_report(
                        &self.instance,
                        shape,
                        variant.compiled().variant.checks,
                        races,
                    )
                };
                queue.launch_options().report(report);
                if queue.launch_options().is_default() {
                    let relevant_params = self.instance.checked().map(Checked::relevant_params);
                    last_launch.set(index, args, relevant_params.unwrap_or_default());
                }
                return Ok(());
            };
            let is_fixed = matches!(grid.group, Group::Given(_)) || constraints.required.is_some();
            constraints.max_group_items =
                self.reduce_group_size(error, variant, shape, is_fixed)?;
            *last_plan = None;
        }
    }

    /// Returns a group size that may avoid `error`. NVIDIA runs larger groups than
    /// `CL_KERNEL_WORK_GROUP_SIZE`, so that limit applies only after it rejects one.
    #[cold]
    fn reduce_group_size(
        &self,
        error: Error,
        variant: &BoundVariant,
        shape: &Shape,
        is_fixed: bool,
    ) -> Result<u64> {
        let (items, guaranteed_items) = (shape.group_items(), variant.compiled().group_items);
        let is_invalid_group = matches!(
            error,
            Error::Driver {
                code: CL_INVALID_WORK_GROUP_SIZE,
                ..
            }
        );
        if items <= guaranteed_items || !(is_invalid_group || error.is_out_of_memory()) {
            return Err(error);
        }
        if is_fixed {
            return Err(self.reject(format!(
                "the device can run it in work-groups of {guaranteed_items} work-items, not {items}"
            )));
        }
        Ok(guaranteed_items)
    }

    #[inline(never)]
    fn create_plan(
        &self,
        queue: &Queue,
        constraints: &WorkGroupConstraints,
        grid: Grid,
        args: &[Arg<'_>],
    ) -> Result<Plan> {
        let given = match grid.group {
            Group::Given(group) => Some(group),
            Group::Automatic | Group::Tuned => None,
        };
        let mut shape = constraints
            .shape(grid.global, given)
            .map_err(|reason| self.reject(reason))?;
        if grid.is_coarse && shape.coarse_axis.is_none() {
            shape = constraints.coarse(shape).unwrap_or(shape);
        }
        if grid.group == Group::Tuned {
            shape = self.tune_shape(queue, constraints, shape, args);
        }
        let (items, maximum) = (shape.group_items(), self.resources.group_items);
        if items > maximum {
            return Err(self.reject(format!(
                "each work-item has {} bytes of `private` memory, so this device can run {maximum} \
                 in a work-group, not {items}; use a smaller group or smaller arrays",
                self.resources.private_bytes,
            )));
        }
        Ok(Plan {
            grid,
            shape,
            padding: shape.padding(),
            geometry: Geometry {
                global: shape.grid.size,
                local: shape.tile(),
            },
        })
    }

    #[inline]
    fn get_needed_checks(
        &self,
        queue: &Queue,
        geometry: &Geometry,
        facts: &[ArgFact<'_>],
    ) -> CheckSet {
        match self.instance.checked() {
            Some(checked) if !queue.launch_options().checks_all => {
                checked.needed_checks(geometry, facts)
            }
            _ => CheckSet::ALL,
        }
    }

    /// The accesses that are not proved race-free. A definite race is an error.
    #[inline]
    fn check_races(&self, plan: &Plan, facts: &[ArgFact<'_>]) -> Result<RaceCheckSet> {
        let Some(checked) = self.instance.checked() else {
            return Ok(RaceCheckSet::NONE);
        };
        let (kernel, dimensions) = (&self.instance.signature.name, plan.shape.grid.dimensions);
        (checked.check_races(&plan.geometry, facts))
            .map_err(|race| Error::from_race(kernel, *race, dimensions))
    }

    #[cold]
    fn bind_variant(
        &self,
        queue: &Queue,
        variants: &mut Vec<BoundVariant>,
        needed: Variant,
    ) -> Result<usize> {
        let compiled = self.instance.compiled(needed, queue.deferred_saves())?;
        (self.resources.check_argument_size(compiled.implicit_bytes))
            .map_err(|reason| self.reject(reason))?;
        let variant = BoundVariant::new(queue, needed, compiled)?;
        if variants.len() == MAX_BOUND_VARIANTS {
            variants.remove(0);
        }
        variants.push(variant);
        Ok(variants.len() - 1)
    }

    /// # Safety
    ///
    /// `args` have been validated, and `variant` makes every check that they and `shape` need.
    #[inline]
    unsafe fn enqueue(
        &self,
        queue: &Queue,
        variant: &mut BoundVariant,
        shape: &Shape,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let BoundVariant {
            kernel_object,
            grid_guard,
            ..
        } = variant;
        kernel_object.set_arguments(args)?;
        let mut accesses = SmallVec::<_, INLINE_ARGS>::new();
        for &(index, writes) in &self.resources.memories {
            if let Some(memory) = args[index].memory() {
                accesses.push(memory.get_access(writes));
            }
        }
        if let Some(grid_guard) = grid_guard {
            accesses.push(grid_guard.get_access(
                queue.context().context_tracker(),
                shape.group,
                shape.launched,
            ));
        }
        queue.retry_after_trim(|| {
            queue.submit(&accesses[..], |command| {
                command.set_kernel_name(&self.kernel_name);
                // SAFETY: the arguments are set, and `accesses` holds their memory.
                unsafe { kernel_object.enqueue(command, &self.decoder, shape, args) }
            })
        })
    }

    #[cold]
    fn reject(&self, reason: String) -> Error {
        reject(&self.instance, reason)
    }
}

fn reject(instance: &Instance, reason: String) -> Error {
    Error::Launch {
        kernel: instance.signature.name.clone(),
        reason,
    }
}
