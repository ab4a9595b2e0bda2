//! The prover's hooks that log each shared access of a symbolic execution.

use rustc_hash::FxHashMap;

use super::intervals::{
    CurrentIntervals, IntervalTable, LoopHeader, has_unsequenced_barrier, is_group_barrier,
};
use super::slice::{Slice, is_float};
use super::{RaceQuery, is_allowed};
use crate::prove::integer::Operation;
use crate::prove::invariants::{CandidateInvariants, Recurrence};
use crate::prove::poly::{Atom, Poly};
use crate::prove::prover::Prover;
use crate::prove::solver::Facts;
use crate::prove::state::{Pointer, Value};
use crate::tree::{Builtin, ExprId, ExprKind, Role, StmtId, TypeKind, VarId};

/// Offsets of at most this magnitude are distinct addresses; larger ones may wrap.
const MAX_OFFSET: i128 = 1 << 62;

/// One run of bytes that one visit of a shared access reads or writes.
pub(super) struct AccessInstance {
    /// An index into the kernel's shared accesses.
    pub access: usize,
    /// The object, if the path determines it.
    pub object: Option<VarId>,
    pub offset: Option<Poly>,
    pub size: u64,
    /// An integer with the low bits that a plain store writes.
    pub value: Option<Poly>,
    pub facts: Facts,
    pub intervals: CurrentIntervals,
}

pub(in crate::prove) struct AccessLog {
    /// The index of each shared access that is not allowed to race, by its place.
    access_indexes: FxHashMap<ExprId, usize>,
    pub(super) instances: Vec<AccessInstance>,
    pub(super) intervals: IntervalTable,
    /// The loop-carried values that are functions of these polynomials alone.
    pub(super) recurrence_inputs: FxHashMap<Atom, Vec<Poly>>,
    ignores_barriers: bool,
    slice: Slice,
}

/// What [`Prover::log_loop_exit`] needs of one pass over a loop's body.
pub(in crate::prove) struct LoopPass {
    instance_count: usize,
    header: Option<LoopHeader>,
}

/// Executes the kernel symbolically. The proof ignores launches that fault, since they are errors already.
pub(super) fn log_accesses<'a>(query: &RaceQuery<'a>) -> (Prover<'a>, AccessLog) {
    let RaceQuery { tree, analysis, .. } = *query;
    let accesses = analysis.shared_accesses.iter().enumerate();
    let access_indexes = (accesses.filter(|(_, access)| !is_allowed(access, query.allowed)))
        .map(|(index, access)| (access.place, index))
        .collect();
    let mut log = AccessLog {
        slice: Slice::new(tree, analysis, &access_indexes),
        access_indexes,
        instances: Vec::new(),
        intervals: IntervalTable::default(),
        recurrence_inputs: FxHashMap::default(),
        ignores_barriers: has_unsequenced_barrier(tree, analysis),
    };
    let mut prover = Prover::new(tree, analysis, query.launch, true);
    prover.arrays.clear();
    prover.specialize_single_groups();
    (log.intervals).pass_barrier(&mut prover.state.intervals, !0);
    let has_accesses = !log.access_indexes.is_empty();
    prover.race_log = Some(log);
    if has_accesses {
        prover.visit_kernel();
    }
    let log = prover.race_log.take().expect("the log was set");
    (prover, log)
}

impl Prover<'_> {
    /// Replaces the group id by 0 on each axis that has one group, which becomes a precondition.
    fn specialize_single_groups(&mut self) {
        for index in 0..self.axes.len() {
            if self.try_prove_nonnegative(&-&self.axes[index].group_count + 1) {
                let axis = &mut self.axes[index];
                (axis.group_id, axis.global_id) = (Poly::ZERO, axis.local_id.clone());
            }
        }
    }

    pub(in crate::prove) fn proves_races(&self) -> bool {
        self.race_log.is_some()
    }

    /// Skips the statement `id` if it is outside the race proof's slice. Returns whether it was.
    pub(in crate::prove) fn try_skip_stmt(&mut self, id: StmtId) -> bool {
        let assigned = (self.race_log.as_ref()).and_then(|log| log.slice.skipped_stmts.get(&id));
        for var in assigned.into_iter().flatten() {
            self.state.vars.remove(var);
        }
        assigned.is_some()
    }

    /// Whether the race proof needs neither the value of `id` nor anything that evaluating it does.
    pub(in crate::prove) fn can_skip_expr(&self, id: ExprId) -> bool {
        self.race_log.as_ref().is_some_and(|log| {
            is_float(self.tree, id)
                && !self.tree[id].has_effects
                && !log.slice.essential_nodes.contains(&id.into())
        })
    }

    /// The index of the shared access to `place`, if this visit must be logged.
    fn find_logged_access(&self, place: ExprId) -> Option<usize> {
        let log = self.race_log.as_ref()?;
        let is_live = self.inference_pass.is_none() && !self.state.is_dead;
        log.access_indexes.get(&place).copied().filter(|_| is_live)
    }

    /// Logs a load from `place`, unless it is part of an update, which is logged as its store.
    pub(in crate::prove) fn log_load(&mut self, place: ExprId, at: Option<&Pointer>) {
        if (self.find_logged_access(place))
            .is_some_and(|access| !self.analysis.shared_accesses[access].writes)
        {
            self.log_access(place, at, &Value::Unknown);
        }
    }

    pub(in crate::prove) fn log_access(
        &mut self,
        place: ExprId,
        at: Option<&Pointer>,
        stored: &Value,
    ) {
        let Some(access) = self.find_logged_access(place) else {
            return;
        };
        let offset = at.map(|at| &at.offset).filter(|&offset| {
            (self.try_prove_nonnegative(offset + MAX_OFFSET))
                && self.try_prove_nonnegative(&-offset + MAX_OFFSET)
        });
        self.push_instances(access, at.and_then(|at| at.object), offset, stored);
    }

    fn push_instances(
        &mut self,
        access: usize,
        object: Option<VarId>,
        offset: Option<&Poly>,
        stored: &Value,
    ) {
        let shared = &self.analysis.shared_accesses[access];
        let value = stored.as_int().filter(|_| shared.stored_value.is_some());
        let log = self.race_log.as_mut().expect("the access is logged");
        for (start, size) in shared.get_byte_ranges(self.tree) {
            log.instances.push(AccessInstance {
                access,
                object,
                offset: (offset.map(|offset| offset + i128::from(start)))
                    .filter(|offset| !offset.is_top()),
                size,
                value: value.map(|int| int.poly.clone()),
                facts: self.state.facts.clone(),
                intervals: self.state.intervals.clone(),
            });
        }
    }

    /// Logs the accesses of the built-in call `id`, or passes its barrier.
    pub(in crate::prove) fn log_builtin(&mut self, id: ExprId, call: &Builtin, args: &[Value]) {
        let Some(log) = &mut self.race_log else {
            return;
        };
        if is_group_barrier(call) && !log.ignores_barriers {
            let flags = args[0].as_int().and_then(|flags| flags.poly.as_constant());
            (log.intervals).pass_barrier(&mut self.state.intervals, flags.unwrap_or(0));
        }
        for (&arg, value) in call.args.iter().zip(args) {
            if let ExprKind::Operand { place, .. } = self.tree[arg].kind {
                self.log_access(place, value.as_pointer(), &Value::Unknown);
            }
        }
        if let Role::ReadImage(_) | Role::WriteImage(_) = call.role
            && let Some(access) = self.find_logged_access(id)
        {
            let offset = self.linearize_coordinates(call, args);
            self.push_instances(access, None, offset.as_ref(), &Value::Unknown);
            // Barriers order images by a flag of their own.
            let log = self.race_log.as_mut().expect("the access is logged");
            log.instances
                .last_mut()
                .expect("an instance was pushed")
                .intervals = CurrentIntervals::default();
        }
    }

    /// A distinct number for each pixel that the image function `call` may access.
    fn linearize_coordinates(&mut self, call: &Builtin, args: &[Value]) -> Option<Poly> {
        let coordinates = &args[self.tree.unclamped_coordinates(call)?];
        let TypeKind::Image(shape, _) = self.tree.types[self.tree[call.args[0]].ty] else {
            return None;
        };
        (0..shape.extent_functions().len()).try_fold(Poly::ZERO, |sum, axis| {
            let coordinate =
                self.make_exact(coordinates.as_int().or(coordinates.part(axis).as_int())?);
            Some(&sum + &(&coordinate * &(1i128 << (32 * axis)).into()))
        })
    }

    /// Starts a pass over the loop `id`, whose iteration counter is `counter`.
    pub(in crate::prove) fn log_loop_entry(
        &mut self,
        id: StmtId,
        counter: Atom,
    ) -> Option<LoopPass> {
        let log = self.race_log.as_mut()?;
        let has_barrier = self.analysis.convergence.has_barrier(id);
        Some(LoopPass {
            instance_count: log.instances.len(),
            header: has_barrier
                .then(|| (log.intervals).enter_loop(&mut self.state.intervals, counter)),
        })
    }

    /// Ends a pass at the back edge. Its accesses count only if its candidate invariants were inductive.
    pub(in crate::prove) fn log_loop_exit(
        &mut self,
        pass: Option<LoopPass>,
        inductive: Option<&CandidateInvariants>,
    ) {
        let Some(pass) = pass else { return };
        let inputs = inductive.map(|candidates| self.find_recurrence_inputs(candidates));
        let log = self.race_log.as_mut().expect("the loop is logged");
        if let Some(header) = pass.header {
            let back_edge = (!self.state.is_dead).then_some(&self.state.intervals);
            log.intervals.exit_loop(header, back_edge);
        }
        match inputs {
            Some(inputs) => log.recurrence_inputs.extend(inputs),
            None => log.instances.truncate(pass.instance_count),
        }
    }

    /// Finds the loop-carried values that only the iteration and loop-invariant atoms determine, such as a stride that
    /// halves. Two work-items with equal inputs have equal values.
    fn find_recurrence_inputs(&self, candidates: &CandidateInvariants) -> Vec<(Atom, Vec<Poly>)> {
        let next_values = self.get_carried_values(candidates);
        let carried = || candidates.carried_values.iter().zip(&next_values);
        let mut operands = None;
        let mut find_inputs = |root: Atom| {
            let operands: &FxHashMap<Atom, &(Operation, Poly, Poly)> =
                operands.get_or_insert_with(|| {
                    self.results
                        .iter()
                        .map(|(key, &atom)| (atom, key))
                        .collect()
                });
            let (mut visited, mut pending) = (vec![candidates.iteration], vec![root]);
            while let Some(atom) = pending.pop() {
                if !atom.is_variable() || visited.contains(&atom) {
                    continue;
                }
                visited.push(atom);
                if atom < candidates.iteration {
                    continue;
                }
                let polys = match carried().find(|(carried, _)| carried.atom == atom) {
                    Some((carried, next)) => {
                        [carried.position(&carried.first)?, carried.position(next)?]
                    }
                    None => operands.get(&atom).map(|(_, a, b)| [a, b])?,
                };
                for poly in polys {
                    pending.extend((!poly.is_top()).then(|| poly.atoms())?);
                }
            }
            visited.retain(|&atom| atom <= candidates.iteration);
            Some((root, visited.into_iter().map(Poly::from).collect()))
        };
        carried()
            .filter(|(carried, _)| carried.recurrence == Recurrence::Arbitrary)
            .filter_map(|(carried, _)| find_inputs(carried.atom))
            .collect()
    }
}
