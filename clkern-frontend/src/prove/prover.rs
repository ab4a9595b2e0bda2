//! The driver of one symbolic execution of a kernel, and its proof results.

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Atoms;
use super::integer::Operation;
use super::parameter::{Launch, LaunchParameter};
use super::poly::{Atom, Poly, less_than};
use super::precondition::ProofPrecondition;
use super::private::{self, Arrays};
use super::race::AccessLog;
use super::solver::Solver;
use super::state::{Int, Pointer, State, Value, get_tracked_parts};
use super::stmt::Exits;
use super::{Outcome, UnprovedReason, unsequenced};
use crate::analyse::{Analysis, ProofObligation};
use crate::tree::{ExprId, FunctionId, Query, Tree, Ty, TypeKind, VarId};

/// After this many visited nodes, calls are analyzed without context and loops without invariants.
const MAX_VISITS: u32 = 60_000;

/// One axis of the grid.
#[derive(Default)]
pub(super) struct Axis {
    pub global_id: Poly,
    pub global_size: Poly,
    pub local_id: Poly,
    pub local_size: Poly,
    pub group_id: Poly,
    pub group_count: Poly,
}

impl Axis {
    pub fn query(&self, query: Query) -> Option<&Poly> {
        match query {
            Query::GlobalId => Some(&self.global_id),
            Query::GlobalSize => Some(&self.global_size),
            Query::LocalId => Some(&self.local_id),
            Query::LocalSize => Some(&self.local_size),
            Query::GroupId => Some(&self.group_id),
            Query::GroupCount => Some(&self.group_count),
            Query::SubGroup | Query::SubGroupLane => None,
        }
    }
}

pub(super) struct Prover<'a> {
    pub tree: &'a Tree,
    pub analysis: &'a Analysis,
    pub solver: Solver<'a>,
    pub axes: [Axis; 3],
    /// The size of a work-group, if the kernel depends on it.
    pub group: Option<[u64; 3]>,
    pub state: State,
    pub exits: Exits,
    unsequenced: FxHashSet<VarId>,
    pub arrays: Arrays,
    /// The latest index at each access to one of `arrays`.
    pub indexes: FxHashMap<ExprId, Int>,
    /// Whether this run assumes that no check fails, so that no loop exits on a fault.
    pub assumes_no_fault: bool,
    /// Value numbering: equal operations on equal operands yield the same atom.
    pub results: FxHashMap<(Operation, Poly, Poly), Atom>,
    /// The functions that have been analyzed with unknown arguments.
    pub analyzed_without_context: FxHashSet<FunctionId>,
    /// The old value of the enclosing compound assignment's place.
    pub current: Value,
    /// Set during an invariant inference pass; holds the differences that are compared with zero.
    pub inference_pass: Option<Vec<Poly>>,
    /// The product of the unroll factors of the enclosing loops.
    pub unrolled: u64,
    pub visits: u32,
    /// Preconditions that are needed only if the kernel can fault.
    fault_preconditions: Vec<Poly>,
    pub proof_results: FxHashMap<ProofObligation, bool>,
    pub unproved_reasons: FxHashMap<ExprId, UnprovedReason>,
    /// Set if this run logs accesses for the race proof, and proves no bounds.
    pub race_log: Option<AccessLog>,
}

pub(super) fn prove(
    tree: &Tree,
    analysis: &Analysis,
    launch: Launch<'_>,
) -> (Outcome, ProofPrecondition) {
    let conservative = run_prover(tree, analysis, launch, false);
    // Proving that a loop fills an array requires that no fault exits it. The optimistic run must confirm that
    // assumption.
    let may_improve = analysis.reachability.has_loops
        && conservative.needs_zeroing()
        && !conservative.can_fault();
    let optimistic = may_improve.then(|| run_prover(tree, analysis, launch, true));
    optimistic
        .filter(|optimistic| !optimistic.can_fault())
        .unwrap_or(conservative)
        .finish()
}

fn run_prover<'a>(
    tree: &'a Tree,
    analysis: &'a Analysis,
    launch: Launch<'a>,
    assumes_no_fault: bool,
) -> Prover<'a> {
    let mut prover = Prover::new(tree, analysis, launch, assumes_no_fault);
    let args = prover.visit_kernel();
    if prover.group.is_none() {
        prover.prove_padding_has_no_effect(&args);
    }
    prover
}

impl<'a> Prover<'a> {
    pub(super) fn new(
        tree: &'a Tree,
        analysis: &'a Analysis,
        launch: Launch<'a>,
        assumes_no_fault: bool,
    ) -> Self {
        let unsequenced =
            unsequenced::find_unsequenced_variables(tree, &analysis.reachability.functions);
        let arrays = private::find_uninitialized_arrays(tree, analysis, &unsequenced);
        let zeroed = analysis.local_memory(tree).chain(arrays.keys().copied());
        let group = analysis
            .usage
            .depends_on_work_group
            .then_some(launch.geometry.local);
        let mut prover = Self {
            tree,
            analysis,
            solver: Solver::new(Atoms::new(launch)),
            axes: Default::default(),
            group,
            state: State::default(),
            exits: Exits::default(),
            proof_results: zeroed
                .map(|var| (ProofObligation::WrittenBeforeRead(var), true))
                .collect(),
            unsequenced,
            arrays,
            indexes: FxHashMap::default(),
            assumes_no_fault,
            results: FxHashMap::default(),
            analyzed_without_context: FxHashSet::default(),
            current: Value::Unknown,
            inference_pass: None,
            unrolled: 1,
            visits: 0,
            fault_preconditions: Vec::new(),
            unproved_reasons: FxHashMap::default(),
            race_log: None,
        };
        prover.axes =
            [0, 1, 2].map(|axis| prover.create_axis(axis, group.map_or(1, |group| group[axis])));
        prover
    }

    /// Executes the kernel's body, and returns its arguments.
    pub(super) fn visit_kernel(&mut self) -> Vec<Value> {
        let (tree, analysis) = (self.tree, self.analysis);
        let args: Vec<_> = tree[analysis.kernel]
            .params
            .iter()
            .enumerate()
            .map(|(index, &param)| self.create_argument(index, param))
            .collect();
        self.visit_function(analysis.kernel, args.clone());
        args
    }

    fn create_axis(&mut self, axis: usize, unit: u64) -> Axis {
        let atoms = &mut self.solver.atoms;
        let (local_size, last) = (Poly::from(unit), i128::from(u64::MAX / unit) - 1);
        let group_count = atoms
            .intern_parameter(LaunchParameter::Grid { axis, unit })
            .expect("every launch has a grid");
        let group_id = Poly::from(atoms.add_bounded((0, last)));
        let local_id = if unit == 1 {
            Poly::ZERO
        } else {
            atoms.add_bounded((0, i128::from(unit) - 1)).into()
        };
        self.assume_nonnegative(less_than(&group_id, &group_count));
        Axis {
            global_id: &(&group_id * &local_size) + &local_id,
            global_size: &group_count * &local_size,
            local_id,
            local_size,
            group_id,
            group_count,
        }
    }

    fn get_length(&mut self, param: usize, var: VarId) -> Option<(Poly, u64)> {
        let unit = self
            .tree
            .types
            .size(self.tree.types.pointer(self.tree[var].ty)?.0)
            .max(1);
        Some((
            self.solver
                .atoms
                .intern_parameter(LaunchParameter::Length { param, unit })?,
            unit,
        ))
    }

    fn create_argument(&mut self, param: usize, var: VarId) -> Value {
        match self.tree.types[self.tree[var].ty] {
            TypeKind::Image(..) => Value::Image(param),
            TypeKind::Pointer(..) => match self.get_length(param, var).zip(
                self.solver
                    .atoms
                    .intern_parameter(LaunchParameter::Alignment { param }),
            ) {
                Some(((length, unit), align)) => Pointer {
                    object: Some(var),
                    offset: Poly::ZERO,
                    start: Poly::ZERO,
                    end: &length * &unit.into(),
                    align,
                }
                .into(),
                None => Value::Unknown,
            },
            _ => self.create_scalar_argument(param, 0, self.tree[var].ty),
        }
    }

    fn create_scalar_argument(&mut self, param: usize, offset: u64, ty: Ty) -> Value {
        if let Some(parts) = get_tracked_parts(self.tree, ty) {
            return Value::Parts(
                parts
                    .into_iter()
                    .map(|(part, at)| self.create_scalar_argument(param, offset + at, part))
                    .collect(),
            );
        }
        let number = |scalar| {
            Some(Int {
                poly: self
                    .solver
                    .atoms
                    .intern_parameter(LaunchParameter::Number {
                        param,
                        offset: offset as usize,
                        scalar,
                    })?,
                scalar,
                is_exact: true,
            })
        };
        self.tree
            .types
            .integer(ty)
            .and_then(number)
            .map_or(Value::Unknown, Value::Int)
    }

    /// Whether `var` changes only by assignments that the prover visits, in the order in which it visits them.
    pub(super) fn tracks(&self, var: VarId) -> bool {
        self.tree[var].is_register()
            && !self.tree[var].may_skip_init
            && !self.unsequenced.contains(&var)
    }

    pub(super) fn is_budget_exhausted(&self) -> bool {
        self.visits > MAX_VISITS
    }

    /// Whether `poly` is at least zero for every work-item on the current path.
    pub(super) fn prove_nonnegative(&mut self, poly: Poly) -> bool {
        self.state.is_dead || self.solver.prove(&mut self.state.facts, poly)
    }

    /// Like [`Self::prove_nonnegative`], but a failure does not cause a new proof in a later launch.
    pub(super) fn try_prove_nonnegative(&mut self, poly: Poly) -> bool {
        let failed_conditions = self.solver.failed_conditions.len();
        let holds = self.prove_nonnegative(poly);
        self.solver.failed_conditions.truncate(failed_conditions);
        holds
    }

    pub(super) fn is_unreachable(&mut self) -> bool {
        self.state.is_dead || self.solver.refute(&mut self.state.facts)
    }

    /// An obligation is proved only if it is proved at every visit.
    pub(super) fn record_proof_result(&mut self, obligation: ProofObligation, is_proved: bool) {
        if self.inference_pass.is_none() {
            *self.proof_results.entry(obligation).or_insert(true) &= is_proved;
        }
    }

    /// Proves an obligation that matters only to code with run-time checks.
    pub(super) fn prove_if_faulting(
        &mut self,
        obligation: ProofObligation,
        goals: impl IntoIterator<Item = Poly>,
    ) {
        let required = self.solver.required.len();
        let is_proved = goals.into_iter().all(|goal| self.prove_nonnegative(goal));
        self.fault_preconditions.extend(
            self.solver
                .required
                .drain(required..)
                .filter(|_| is_proved && self.inference_pass.is_none()),
        );
        self.record_proof_result(obligation, is_proved);
    }

    fn has_unproved(&self, kind: fn(&ProofObligation) -> bool) -> bool {
        self.proof_results
            .iter()
            .any(|(obligation, is_proved)| !is_proved && kind(obligation))
    }

    fn needs_zeroing(&self) -> bool {
        self.has_unproved(|obligation| matches!(obligation, ProofObligation::WrittenBeforeRead(_)))
    }

    fn can_fault(&self) -> bool {
        self.has_unproved(|obligation| {
            matches!(
                obligation,
                ProofObligation::Bounds(_)
                    | ProofObligation::Aligned(_)
                    | ProofObligation::UniformCondition(_)
                    | ProofObligation::JumpNotTaken(_)
            )
        })
    }

    fn finish(mut self) -> (Outcome, ProofPrecondition) {
        let tree = self.tree;
        let indexed: FxHashSet<_> = (self.unproved_reasons.keys())
            .filter_map(|&access| self.analysis.pointers.get_unique_object(access))
            .collect();
        self.state = State::default();
        for (index, &param) in tree[self.analysis.kernel]
            .params
            .iter()
            .enumerate()
            .filter(|(_, param)| indexed.contains(param))
        {
            if let Some((length, _)) = self.get_length(index, param) {
                self.prove_if_faulting(
                    ProofObligation::NarrowLength(param),
                    [&length - 1, less_than(&length, &Poly::from(1u64 << 31))],
                );
            }
        }
        let (can_fault, needs_zeroing) = (self.can_fault(), self.needs_zeroing());
        let mut solver = self.solver;
        if can_fault {
            solver.required.append(&mut self.fault_preconditions);
        } else if !needs_zeroing {
            // Unproved arithmetic alone does not justify a new proof.
            solver.failed_conditions.clear();
        }
        let proved = self
            .proof_results
            .into_iter()
            .filter(|&(obligation, is_proved)| {
                is_proved && (can_fault || !matches!(obligation, ProofObligation::BoundedLoop(_)))
            })
            .map(|(obligation, _)| obligation);
        (
            Outcome {
                proved: proved.collect(),
                unproved_reasons: self.unproved_reasons,
            },
            ProofPrecondition::new(
                &solver.atoms,
                self.group,
                solver.required,
                solver.failed_conditions,
            ),
        )
    }
}
