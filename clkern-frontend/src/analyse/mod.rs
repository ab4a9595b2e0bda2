//! Launch-independent analyses of one kernel.

mod barrier_intervals;
mod convergence;
mod cost;
mod footprint;
mod induction;
mod obligation;
mod pointers;
mod points_to;
mod reachability;
mod shared_accesses;
mod trip_count;
mod uniformity;

pub(crate) use convergence::{Convergence, DeferredJump};
pub(crate) use induction::InductionVariable;
pub(crate) use obligation::{ProofObligation, ProvedObligations};
pub(crate) use pointers::{Access, Pointers};
pub(crate) use reachability::Reachability;
pub(crate) use shared_accesses::{SharedAccess, get_object_space};

use rustc_hash::FxHashMap;

use crate::source::Names;
use crate::target::CodegenFlags;
use crate::tree::{FunctionId, Result, StmtId, Tree, VarId};
use crate::{Space, Usage};

/// The alignment of a variable that may be accessed through a pointer cast; enough for the common vector types.
const CAST_ALIGN: u64 = 16;
/// The maximum number of expression nodes that a short-running work-item evaluates.
const MAX_SHORT_RUNNING_EVALUATIONS: u64 = 1000;
/// The bytes of `local` memory that run-time uniformity checks use.
const UNIFORMITY_CHECK_BYTES: u64 = 16;

#[derive(Debug)]
pub(crate) struct Analysis {
    pub kernel: FunctionId,
    pub reachability: Reachability,
    pub pointers: Pointers,
    pub convergence: Convergence,
    /// The maximum trip count of each loop with constant bounds.
    pub constant_trip_counts: FxHashMap<StmtId, u64>,
    pub constant_span_loops: FxHashMap<StmtId, trip_count::ConstantSpanLoop>,
    pub shared_accesses: Vec<SharedAccess>,
    pub usage: Usage,
}

impl Analysis {
    pub fn new(
        tree: &Tree,
        names: &Names,
        kernel: FunctionId,
        flags: CodegenFlags,
    ) -> Result<Self> {
        let reachability = Reachability::new(tree, names, kernel)?;
        let pointers = Pointers::new(tree, names, kernel, &reachability)?;
        let convergence = Convergence::new(tree, kernel, &reachability, &pointers, flags)?;
        let (constant_trip_counts, constant_span_loops) =
            trip_count::find_trip_counts(tree, &reachability.functions);
        let get_trip_count = |id| {
            let span_loop = constant_span_loops
                .get(&id)
                .map(|span_loop| span_loop.trip_count);
            constant_trip_counts.get(&id).copied().or(span_loop)
        };
        let evaluation_count =
            cost::count_evaluations(tree, &reachability.functions, get_trip_count);
        let usage = Usage {
            is_short_running: evaluation_count
                .is_some_and(|evaluation_count| evaluation_count <= MAX_SHORT_RUNNING_EVALUATIONS)
                && !reachability.orders_memory
                && !reachability.has_printf,
            params: pointers.params.clone(),
            depends_on_work_group: reachability.depends_on_work_group,
            prints: reachability.has_printf,
            loops: reachability.has_loops,
            accesses: pointers.accesses.len(),
            private_bytes: footprint::count_private_bytes(tree, &reachability),
            local_bytes: footprint::count_variable_bytes(tree, &reachability, Space::Local)
                + if convergence.functions_with_checks.is_empty() {
                    0
                } else {
                    UNIFORMITY_CHECK_BYTES
                },
            constant_bytes: footprint::count_variable_bytes(tree, &reachability, Space::Constant),
        };
        Ok(Self {
            kernel,
            shared_accesses: shared_accesses::find_shared_accesses(tree, &reachability, &pointers),
            constant_trip_counts,
            constant_span_loops,
            reachability,
            pointers,
            convergence,
            usage,
        })
    }

    /// Whether a work-item exits the loop `loop_id` early after a fault.
    pub fn may_exit_on_fault(&self, loop_id: StmtId) -> bool {
        !self.convergence.lockstep_loops.contains(&loop_id)
            && !self.constant_trip_counts.contains_key(&loop_id)
    }

    /// Whether a work-item that exits a loop on a fault also exits the kernel. It cannot if other work-items wait for
    /// it at a collective operation, or if the loop is in a helper, whose result proofs depend on.
    pub fn exits_kernel_on_fault(&self, is_helper: bool) -> bool {
        !is_helper && !self.reachability.has_collectives
    }

    /// The kernel's `local` variables and parameters.
    pub fn local_memory<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = VarId> + 'a {
        let params = tree[self.kernel].params.iter().filter(|&&param| {
            tree.types
                .pointer(tree[param].ty)
                .is_some_and(|(_, quals)| quals.space == Space::Local)
        });
        params
            .chain(
                self.reachability
                    .variables
                    .iter()
                    .filter(|&&var| tree[var].quals.space == Space::Local),
            )
            .copied()
    }

    /// The alignment that the emitted code gives a variable.
    pub fn alignment(&self, tree: &Tree, var: VarId) -> u64 {
        let var_is_cast =
            self.reachability.has_type_punning && tree[var].address_taken && !tree.is_param(var);
        let requested = tree[var].align.max(var_is_cast.then_some(CAST_ALIGN));
        requested.unwrap_or(1).max(tree.types.align(tree[var].ty))
    }
}
