//! The transformations from IR to IR, in the order in which they run.

mod bounds_checks;
mod check_forms;
mod coarsening;
mod dead_code;
mod fault_exits;
mod fault_record;
mod fault_state;
mod grid_padding;
mod implicit_arguments;
mod inline_expressions;
mod integer_semantics;
mod local_zeroing;
mod loop_exits;
mod loop_versioning;
mod nesting_limit;
mod pointer_bounds;
mod simplify;
mod uniformity_checks;
mod work_item_state;
mod workarounds;

use crate::Padding;
use crate::ir::{Module, Op};
use crate::plan::CheckPlan;
use crate::target::CodegenFlags;

/// What a pass may know besides the module.
pub(crate) struct Context<'a> {
    pub plan: &'a CheckPlan,
    pub flags: CodegenFlags,
    pub padding: Padding,
    /// Whether the kernel has a check that can fail.
    pub may_fault: bool,
}

pub(crate) struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Module, &Context<'_>),
}

macro_rules! list_passes {
    ($($module:ident $(::$inner:ident)?,)*) => {
        &[$(Pass {
            name: concat!(stringify!($module) $(, "::", stringify!($inner))?),
            run: $module $(::$inner)?::run,
        },)*]
    };
}

/// Each pass decides for itself whether it applies to the target and the kernel.
pub(crate) const PASSES: &[Pass] = list_passes![
    // On the user's code, with abstract checks.
    grid_padding,
    workarounds::carry_test,
    workarounds::short_minimum,
    workarounds::image_coordinates,
    workarounds::divergent_counter,
    loop_versioning,
    fault_exits,
    check_forms,
    workarounds::early_loads,
    workarounds::warp_reconvergence,
    // Expansion of the checks.
    local_zeroing,
    uniformity_checks,
    bounds_checks,
    fault_record,
    simplify,
    pointer_bounds,
    integer_semantics,
    workarounds::lane_stores,
    // The kernel's shape.
    coarsening,
    workarounds::divergent_guard,
    workarounds::unconditional_barriers,
    workarounds::wide_grid,
    workarounds::hoisted_queries,
    workarounds::variable_qualifiers,
    simplify,
    loop_exits,
    nesting_limit,
    dead_code,
    // The calling convention, and preparation for printing.
    implicit_arguments,
    work_item_state,
    inline_expressions,
];

impl<'a> Context<'a> {
    pub fn new(
        module: &Module,
        plan: &'a CheckPlan,
        flags: CodegenFlags,
        padding: Padding,
    ) -> Self {
        let may_fault = module.walk_all().any(|(_, op)| match op {
            Op::Check(_) | Op::DeferJumps(_) | Op::CheckUniformId { .. } => true,
            Op::CheckUniform(check) => !check.is_only_for_faults,
            _ => false,
        });
        Self {
            plan,
            flags,
            padding,
            may_fault,
        }
    }

    /// Whether the driver adds barriers of its own to the kernel's loops.
    fn driver_splits_loops(&self) -> bool {
        self.flags.splits_all_loops
            || (self.flags.miscompiles_conditional_barriers && self.plan.has_collectives)
    }
}
