//! The check plan: the results of the analyses and proofs that lowering and the passes act on.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analyse::{Analysis, DeferredJump, ProofObligation, ProvedObligations};
use crate::fault::Object;
use crate::ir::{ByteSize, KnownObject};
use crate::tree::{ExprId, ExprKind, FunctionId, Qualifiers, Scope, StmtId, StmtKind, Tree, VarId};
use crate::{Space, Usage};

/// A length below this is narrow: an index that is in range fits in 31 bits.
pub(crate) const NARROW_LIMIT: u64 = 1 << 31;

/// What one variant of a kernel must do at run time to be safe.
#[derive(Debug)]
pub(crate) struct CheckPlan {
    /// Callees first, so the kernel is last.
    pub functions: Vec<FunctionId>,
    /// The program-scope variables, each after those that its initializer references.
    pub constants: Vec<VarId>,
    pub usage: Usage,

    /// The accesses that need no bounds check.
    pub in_bounds: FxHashSet<ExprId>,
    /// The only object of each checked dereference that has one.
    pub known_objects: FxHashMap<ExprId, KnownObject>,
    /// The guaranteed alignment of each dereference whose type requires more.
    pub underaligned: FxHashMap<ExprId, u64>,
    /// The dereferences of memory that nothing writes during the launch.
    pub read_only: FxHashSet<ExprId>,
    /// The operations that neither overflow nor divide by zero, and the comparisons of pointers that are in bounds.
    pub defined_arithmetic: FxHashSet<ExprId>,
    pub params: Vec<ParamPlan>,
    pub loops: FxHashMap<StmtId, LoopPlan>,

    /// The statements whose condition gets a uniformity check, each with whether that only propagates faults.
    pub checked_conditions: FxHashMap<StmtId, bool>,
    /// The statements whose jumps wait for a uniformity check.
    pub deferred_jumps: FxHashMap<StmtId, Vec<DeferredJump>>,
    /// The broadcasts whose source id may differ between work-items.
    pub checked_broadcasts: FxHashSet<ExprId>,
    /// The work-items that take part in a uniformity check.
    pub uniformity_scope: Option<Scope>,

    /// The `local` variables and parameters that may be read before they are written.
    pub zeroed_local_memory: Vec<VarId>,
    /// The private arrays that are written before they are read.
    pub initialized_arrays: FxHashSet<VarId>,
    /// The variables that need more alignment than their type has.
    pub overaligned: FxHashMap<VarId, u64>,
    /// For each axis, whether work-items past the grid need a guard because they could have an effect.
    pub needs_grid_guard: [bool; 3],
    pub has_type_punning: bool,
    pub has_collectives: bool,
    /// The address spaces in which the padding lane of a three-lane vector can be observed.
    pub spaces_with_visible_padding: Vec<Space>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ParamPlan {
    /// Whether it has at least one element, and fewer than [`NARROW_LIMIT`].
    pub is_narrow: bool,
    /// Whether a pointer parameter can be `restrict`.
    pub is_exclusive: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LoopPlan {
    /// Whether a work-item must leave it after a fault.
    pub may_spin: bool,
    pub trip_count: Option<u64>,
    /// Whether `trip_count` can replace its condition, which the driver cannot evaluate.
    pub has_constant_span: bool,
}

impl CheckPlan {
    pub fn new(tree: &Tree, analysis: &Analysis, proved: &ProvedObligations) -> Self {
        use ProofObligation::*;
        let Analysis {
            reachability,
            pointers,
            convergence,
            ..
        } = analysis;
        let is_proved = |obligation| proved.contains(&obligation);
        let (mut in_bounds, mut defined_arithmetic, mut initialized_arrays) = Default::default();
        for &obligation in proved {
            match obligation {
                Bounds(access) => FxHashSet::insert(&mut in_bounds, access),
                Arithmetic(operation) => FxHashSet::insert(&mut defined_arithmetic, operation),
                WrittenBeforeRead(variable) => FxHashSet::insert(&mut initialized_arrays, variable),
                _ => continue,
            };
        }
        let checked_conditions: FxHashMap<_, _> = (convergence.checked_conditions.iter())
            .filter(|&&stmt| !is_proved(UniformCondition(stmt)))
            .map(|&stmt| (stmt, convergence.fault_exit_loops.contains(&stmt)))
            .collect();
        let may_diverge =
            |jump: &DeferredJump| jump.may_diverge && !is_proved(JumpNotTaken(jump.stmt));
        let plan_loop = |stmt| {
            let constant_span = (analysis.constant_span_loops.get(&stmt))
                .filter(|span| span.sums.iter().all(|&sum| is_proved(Arithmetic(sum))))
                .map(|span| span.trip_count);
            LoopPlan {
                may_spin: !checked_conditions.contains_key(&stmt)
                    && analysis.may_exit_on_fault(stmt)
                    && !is_proved(BoundedLoop(stmt)),
                trip_count: constant_span.or(analysis.constant_trip_counts.get(&stmt).copied()),
                has_constant_span: constant_span.is_some(),
            }
        };
        let plan_param = |(&param, usage): (&VarId, &crate::ParamUsage)| ParamPlan {
            is_narrow: is_proved(NarrowLength(param)),
            // Compilers move the accesses through a `restrict` pointer across barriers and atomics.
            is_exclusive: !(usage.written && reachability.orders_memory)
                && (tree.types.pointer(tree[param].ty))
                    .is_some_and(|(_, quals)| quals.space != Space::Local && !quals.is_volatile),
        };
        let spaces = [Space::Private, Space::Global, Space::Local, Space::Generic];
        Self {
            functions: reachability.functions.clone(),
            constants: reachability.constants.clone(),
            usage: analysis.usage.clone(),
            known_objects: (pointers.objects.keys())
                .filter(|&&access| !is_proved(Bounds(access)))
                .filter_map(|&access| {
                    Some((access, find_known_object(tree, analysis, proved, access)?))
                })
                .collect(),
            in_bounds,
            underaligned: (pointers.underaligned.iter())
                .filter(|&(&access, _)| !is_proved(Aligned(access)))
                .map(|(&access, &align)| (access, align))
                .collect(),
            read_only: pointers.read_only.clone(),
            defined_arithmetic,
            params: (tree[analysis.kernel].params.iter())
                .zip(&analysis.usage.params)
                .map(plan_param)
                .collect(),
            loops: (reachability.functions.iter())
                .flat_map(|&function| tree.stmts_in(tree.body(function)))
                .filter(|(_, kind)| matches!(kind, StmtKind::Loop(_)))
                .map(|(stmt, _)| (stmt, plan_loop(stmt)))
                .collect(),
            checked_conditions,
            deferred_jumps: (convergence.deferred_jumps.iter())
                .filter(|(_, jumps)| jumps.iter().any(may_diverge))
                .map(|(&stmt, jumps)| (stmt, jumps.clone()))
                .collect(),
            checked_broadcasts: convergence.checked_broadcasts.clone(),
            uniformity_scope: convergence.check_scope,
            zeroed_local_memory: (analysis.local_memory(tree))
                .filter(|&variable| !is_proved(WrittenBeforeRead(variable)))
                .collect(),
            initialized_arrays,
            overaligned: (reachability.variables.iter().chain(&reachability.constants))
                .map(|&variable| (variable, analysis.alignment(tree, variable)))
                .filter(|&(variable, align)| align > tree.types.align(tree[variable].ty))
                .collect(),
            needs_grid_guard: [0, 1, 2].map(|axis| !is_proved(NoEffectPastGrid(axis))),
            has_type_punning: reachability.has_type_punning,
            has_collectives: reachability.has_collectives,
            spaces_with_visible_padding: (spaces.into_iter())
                .filter(|&space| reachability.is_vec3_padding_observable(Qualifiers::of(space)))
                .collect(),
        }
    }
}

fn find_known_object(
    tree: &Tree,
    analysis: &Analysis,
    proved: &ProvedObligations,
    access: ExprId,
) -> Option<KnownObject> {
    let (types, pointers) = (&tree.types, &analysis.pointers);
    let object = pointers.get_unique_object(access)?;
    let object_type = tree[object].ty;
    let (size, narrow_element) = match types.pointer(object_type) {
        // The analysis cannot tell a pointer into a parameter's buffer from a pointer to the parameter itself.
        Some(_) if tree[object].address_taken => return None,
        Some((element, _)) => {
            let params = &tree[analysis.kernel].params;
            let index = params.iter().position(|&param| param == object)?;
            let is_narrow = proved.contains(&ProofObligation::NarrowLength(object));
            (ByteSize::Argument(index), is_narrow.then_some(element))
        }
        None if types.holds_pointers(object_type) => return None,
        None => {
            let array =
                (types.array(object_type)).filter(|(_, length)| (1..NARROW_LIMIT).contains(length));
            (
                ByteSize::Fixed(types.size(object_type)),
                array.map(|(element, _)| element),
            )
        }
    };
    let ExprKind::Deref { stride, count, .. } = tree[access].kind else {
        return None;
    };
    Some(KnownObject {
        code: Object::Var(object).code(),
        size,
        is_narrow_array: narrow_element == Some(tree[access].ty)
            && (stride, count) == (1, 1)
            && types.shape(tree[access].ty).is_some()
            && !pointers.underaligned.contains_key(&access),
        is_zero_offset: pointers.zero_offset.contains(&access),
    })
}
