//! Loops: infers candidate invariants, and keeps those that are inductive (Houdini).
//!
//! The first pass over the body only infers candidates. A pass under a false candidate is harmless, because another
//! pass follows it and an obligation must be proved in every pass.

use std::rc::Rc;

use super::atoms::SymbolicVariable;
use super::invariants::{CandidateInvariants, LoopCarriedValue, Recurrence, flatten_like, rebuild};
use super::poly::{Atom, Poly};
use super::prover::Prover;
use super::state::{Int, State, Value};
use crate::Scalar;
use crate::analyse::{InductionVariable, ProofObligation};
use crate::tree::{Loop, StmtId, VarId};

/// A loop with at most this many iterations needs no test for a fault.
const MAX_BOUNDED_TRIP_COUNT: i128 = 1 << 20;
const MAX_CANDIDATES: usize = 32;
/// Larger than any pointer offset.
const MAX_POINTER_OFFSET: i128 = 1 << 100;

impl Prover<'_> {
    pub(super) fn visit_loop(&mut self, id: StmtId, loop_stmt: &Loop) {
        let tree = self.tree;
        if self.is_unstructured() && tree.has_entry(loop_stmt.body) {
            self.havoc_state();
        }
        let convergence = &self.analysis.convergence;
        let has_uniformity_check = convergence.checked_conditions.contains(&id);
        if has_uniformity_check {
            self.record_proof_result(ProofObligation::UniformCondition(id), false);
        }
        // After any other loop, its condition may still be true, because it may exit on a fault.
        let runs_to_completion = !has_uniformity_check
            && (!self.may_exit_on_fault(id)
                || self.analysis.exits_kernel_on_fault(self.is_in_helper()));
        let mut changed: Vec<_> = tree
            .assignments_in(id)
            .map(|(var, _)| var)
            .filter(|var| self.state.vars.contains_key(var))
            .collect();
        changed.sort_unstable();
        changed.dedup();

        let outer = (
            std::mem::take(&mut self.exits.breaks),
            std::mem::take(&mut self.exits.continues),
        );
        if runs_to_completion && self.unroll(id, loop_stmt, &changed) {
            self.record_proof_result(ProofObligation::BoundedLoop(id), true);
        } else {
            // In an inference pass, an inner loop matters only if it modifies more than its own induction variable.
            if self.is_budget_exhausted() || (self.inference_pass.is_some() && changed.len() < 2) {
                changed
                    .drain(..)
                    .for_each(|var| _ = self.state.vars.remove(&var));
            }
            if self.inference_pass.is_none() || !changed.is_empty() {
                self.prove_by_induction(id, loop_stmt, &changed, runs_to_completion);
            }
        }
        let breaks = std::mem::replace(&mut self.exits.breaks, outer.0);
        self.exits.continues = outer.1;
        self.join(breaks);
    }

    fn may_exit_on_fault(&self, id: StmtId) -> bool {
        !self.assumes_no_fault && self.analysis.may_exit_on_fault(id)
    }

    pub(super) fn visit_body_and_step(&mut self, loop_stmt: &Loop) {
        self.visit_stmt(loop_stmt.body);
        let continues = std::mem::take(&mut self.exits.continues);
        self.join(continues);
        loop_stmt
            .step
            .into_iter()
            .for_each(|step| _ = self.visit_expr(step));
    }

    /// Executes one iteration, up to the next loop header. Returns the state in which the condition exits the loop.
    fn execute_iteration(&mut self, loop_stmt: &Loop, runs_to_completion: bool) -> State {
        if !loop_stmt.tests_first {
            self.visit_body_and_step(loop_stmt);
        }
        let cond = loop_stmt.cond.map_or(
            Value::Int(Int {
                poly: 1u64.into(),
                scalar: Scalar::Int,
                is_exact: true,
            }),
            |cond| self.visit_expr(cond),
        );
        let tested = self.state.clone();
        if runs_to_completion {
            self.assume(&cond, false);
        }
        let ended = std::mem::replace(&mut self.state, tested);
        self.assume(&cond, true);
        if loop_stmt.tests_first {
            self.visit_body_and_step(loop_stmt);
        }
        ended
    }

    fn prove_by_induction(
        &mut self,
        id: StmtId,
        loop_stmt: &Loop,
        changed: &[VarId],
        runs_to_completion: bool,
    ) {
        let (mut candidates, mut fill_indexes) = (
            self.create_candidates(changed),
            self.find_modified_fill_indexes(changed),
        );
        let before = self.state.clone();
        let exit_counts = (self.exits.breaks.len(), self.exits.returns.len());
        let restart = |this: &mut Self| {
            this.exits.breaks.truncate(exit_counts.0);
            this.exits.returns.truncate(exit_counts.1);
            this.state = before.clone();
        };
        if !candidates.carried_values.is_empty() {
            let (required, failed_conditions) = (
                self.solver.required.len(),
                self.solver.failed_conditions.len(),
            );
            let outer_inference_pass = self.inference_pass.replace(Vec::new());
            self.enter_iteration(&mut candidates);
            self.execute_iteration(loop_stmt, false);
            self.infer_candidates(
                &mut candidates,
                loop_stmt,
                before.facts.len(),
                self.may_exit_on_fault(id),
            );
            // Non-inductive candidates are dropped here, where inner loops are cheap to analyze.
            while !candidates.invariants.is_empty() && outer_inference_pass.is_none() {
                restart(self);
                self.enter_iteration(&mut candidates);
                self.execute_iteration(loop_stmt, false);
                if self.preserves_invariants(&mut candidates) {
                    break;
                }
            }
            self.inference_pass = outer_inference_pass;
            self.solver.required.truncate(required);
            self.solver.failed_conditions.truncate(failed_conditions);
        }
        loop {
            restart(self);
            self.enter_iteration(&mut candidates);
            if self.inference_pass.is_some() {
                return;
            }
            self.assume_fill_indexes(&fill_indexes);
            let race_pass = self.log_loop_entry(id, candidates.iteration);
            let guard = loop_stmt
                .cond
                .filter(|_| loop_stmt.tests_first && runs_to_completion)
                .and_then(|cond| self.create_guard(cond, Some(candidates.iteration)));
            let mut ended = self.execute_iteration(loop_stmt, runs_to_completion);
            let is_inductive = self.preserves_invariants(&mut candidates)
                & self.preserves_recurrences(&mut candidates)
                & self.preserves_fill_indexes(&mut fill_indexes);
            self.log_loop_exit(race_pass, is_inductive.then_some(&candidates));
            if is_inductive {
                if self.may_exit_on_fault(id) {
                    self.prove_if_faulting(
                        ProofObligation::BoundedLoop(id),
                        [&-&Poly::from(candidates.iteration) + MAX_BOUNDED_TRIP_COUNT],
                    );
                }
                if let Some(guard) = guard {
                    ended.written.add_guarded(&self.state, &guard);
                }
                self.state = ended;
                return;
            }
        }
    }

    fn create_candidates(&mut self, changed: &[VarId]) -> CandidateInvariants {
        let vars: Vec<_> = changed
            .iter()
            .filter_map(|var| Some((*var, self.state.vars.get(var)?.clone())))
            .collect();
        let mut leaves = Vec::new();
        vars.iter()
            .for_each(|(_, value)| flatten_like(value, value, &mut leaves));
        let iteration = self.solver.atoms.add_bounded((0, u64::MAX.into()));
        let carried_values = leaves.into_iter().map(|first| {
            let (first, range) = match first {
                Value::Int(int) => (
                    Value::Int(Int {
                        poly: self.make_exact(&int),
                        is_exact: true,
                        ..int
                    }),
                    int.scalar.range(),
                ),
                _ => (first, (-MAX_POINTER_OFFSET, MAX_POINTER_OFFSET)),
            };
            let start = first
                .as_int()
                .map(|int| &int.poly)
                .or(first.as_pointer().map(|pointer| &pointer.offset));
            let is_loaded = start.is_some_and(|start| self.solver.atoms.is_loaded(start));
            LoopCarriedValue {
                first,
                atom: self.solver.atoms.add(SymbolicVariable {
                    range,
                    is_loaded,
                    ..SymbolicVariable::default()
                }),
                recurrence: Recurrence::Arbitrary,
            }
        });
        CandidateInvariants {
            carried_values: carried_values.collect(),
            vars,
            iteration,
            invariants: Vec::new(),
        }
    }

    /// Instantiates `invariant` with the loop-carried `values` after `iteration` iterations.
    fn instantiate(
        &mut self,
        candidates: &CandidateInvariants,
        invariant: &Poly,
        values: &[Value],
        iteration: &Poly,
    ) -> Option<Poly> {
        let mut positions = vec![(candidates.iteration, iteration.clone())];
        for (carried, value) in candidates
            .carried_values
            .iter()
            .zip(values)
            .filter(|(carried, _)| invariant.mentions(carried.atom))
        {
            positions.push((
                carried.atom,
                if let Value::Int(int) = value {
                    self.make_exact(int)
                } else {
                    carried.position(value)?.clone()
                },
            ));
        }
        Some(invariant.substitute(|atom| {
            positions
                .iter()
                .find(|(own, _)| *own == atom)
                .map(|(_, position)| position.clone())
        }))
    }

    /// Drops the invariants that do not hold of `values`. Returns whether all do.
    fn retain_valid_invariants(
        &mut self,
        candidates: &mut CandidateInvariants,
        values: &[Value],
        iteration: &Poly,
    ) -> bool {
        let all = std::mem::take(&mut candidates.invariants);
        let count = all.len();
        candidates.invariants = all
            .into_iter()
            .filter(|invariant| {
                self.instantiate(candidates, invariant, values, iteration)
                    .is_some_and(|instance| self.prove_nonnegative(instance))
            })
            .collect();
        candidates.invariants.len() == count
    }

    /// Moves the state from the loop's entry to the header of an arbitrary iteration.
    fn enter_iteration(&mut self, candidates: &mut CandidateInvariants) {
        let initial_values: Vec<_> = candidates
            .carried_values
            .iter()
            .map(|carried| carried.first.clone())
            .collect();
        self.retain_valid_invariants(candidates, &initial_values, &Poly::ZERO);
        let iteration = Poly::from(candidates.iteration);
        let values: Vec<_> = candidates
            .carried_values
            .iter()
            .map(|carried| carried.at(&iteration))
            .collect();
        for int in values
            .iter()
            .filter_map(Value::as_int)
            .filter(|int| int.is_exact && !int.scalar.is_signed())
        {
            self.assume_nonnegative(int.poly.clone());
        }
        for invariant in &candidates.invariants {
            if let Some(instance) = self.instantiate(candidates, invariant, &values, &iteration) {
                self.assume_nonnegative(instance);
            }
        }
        let mut values = values.into_iter();
        for (var, model) in &candidates.vars {
            match rebuild(model, &mut values) {
                Value::Unknown => self.state.vars.remove(var),
                value => self.state.vars.insert(*var, value),
            };
        }
    }

    pub(super) fn get_carried_values(&self, candidates: &CandidateInvariants) -> Vec<Value> {
        let mut values = Vec::new();
        candidates.vars.iter().for_each(|(var, model)| {
            flatten_like(
                model,
                self.state.vars.get(var).unwrap_or(&Value::Unknown),
                &mut values,
            )
        });
        values
    }

    /// Derives the candidates from the state at the end of the inference pass.
    fn infer_candidates(
        &mut self,
        candidates: &mut CandidateInvariants,
        loop_stmt: &Loop,
        old_facts: usize,
        may_exit_on_fault: bool,
    ) {
        let (iteration, values) = (candidates.iteration, self.get_carried_values(candidates));
        let is_older = |poly: &Poly| !poly.is_top() && poly.newest_variable() < Some(iteration);
        for (carried, value) in candidates.carried_values.iter_mut().zip(&values) {
            let own = Poly::from(carried.atom);
            carried.recurrence = match (
                carried.position(value).map(|next| next - &own),
                carried.position(&carried.first),
            ) {
                (Some(step), _) if is_older(&step) => Recurrence::Affine {
                    step,
                    is_exact: true,
                },
                (Some(step), Some(first)) => {
                    let (increase, maximum) =
                        (&own - first, self.estimate_maximum(&own + &step, iteration));
                    let max_step = self
                        .estimate_maximum(step, iteration)
                        .unwrap_or(1u64.into());
                    candidates
                        .invariants
                        .extend(maximum.map(|maximum| &maximum - &own));
                    // A strictly monotonic induction variable bounds the trip count.
                    if may_exit_on_fault {
                        let distances = [increase.clone(), -&increase];
                        (candidates.invariants)
                            .extend(distances.map(|distance| &distance - &iteration.into()));
                    }
                    let is_flag = first
                        .as_constant()
                        .is_some_and(|first| (0..=1).contains(&first));
                    candidates.invariants.extend(is_flag.then(|| &-&own + 1));
                    candidates.invariants.extend([
                        -&increase,
                        &(&max_step * &iteration.into()) - &increase,
                        increase,
                        own,
                    ]);
                    Recurrence::Arbitrary
                }
                _ if carried.first.as_int().is_some() => Recurrence::Arbitrary,
                _ => Recurrence::Top,
            };
        }
        let last = candidates.carried_values.last().map(|carried| carried.atom);
        let uses_carried_values = |poly: &Poly| !is_older(poly) && poly.newest_variable() <= last;
        let differences = self
            .inference_pass
            .iter()
            .flatten()
            .filter(|poly| uses_carried_values(poly));
        candidates
            .invariants
            .extend(differences.flat_map(|difference| [difference.clone(), -difference]));
        // A fact at the end of an iteration holds at the next header, and may hold at the first.
        let has_secondary_induction = candidates.carried_values.len() > 1
            || candidates
                .carried_values
                .iter()
                .any(|carried| carried.first.as_pointer().is_some());
        if has_secondary_induction || InductionVariable::detect(self.tree, loop_stmt).is_none() {
            let step_back = |atom: Atom| match &candidates
                .carried_values
                .iter()
                .find(|carried| carried.atom == atom)?
                .recurrence
            {
                Recurrence::Affine { step, .. } => Some(&Poly::from(atom) - step),
                _ => None,
            };
            let ends = self
                .state
                .facts
                .iter()
                .skip(old_facts)
                .map(Rc::as_ref)
                .filter(|fact| fact.is_condition && uses_carried_values(&fact.poly));
            candidates
                .invariants
                .extend(ends.map(|fact| fact.poly.substitute(step_back)));
        }
        candidates.invariants.truncate(MAX_CANDIDATES);
    }

    fn preserves_invariants(&mut self, candidates: &mut CandidateInvariants) -> bool {
        let values = self.get_carried_values(candidates);
        self.retain_valid_invariants(
            candidates,
            &values,
            &(&Poly::from(candidates.iteration) + 1),
        )
    }

    /// Weakens each recurrence that the iteration has not preserved. Returns whether all were preserved.
    fn preserves_recurrences(&mut self, candidates: &mut CandidateInvariants) -> bool {
        let (values, next) = (
            self.get_carried_values(candidates),
            &Poly::from(candidates.iteration) + 1,
        );
        let mut all_preserved = true;
        for (carried, value) in candidates
            .carried_values
            .iter_mut()
            .zip(&values)
            .filter(|_| !self.state.is_dead)
            .collect::<Vec<_>>()
        {
            let (found, expected) = (carried.position(value), carried.at(&next));
            let weaker = match (&carried.recurrence, value) {
                (Recurrence::Affine { .. }, _)
                    if found.is_none() || found != carried.position(&expected) =>
                {
                    Recurrence::Arbitrary
                }
                (
                    Recurrence::Affine {
                        step,
                        is_exact: true,
                    },
                    Value::Int(int),
                ) if !self.is_exact(int) => Recurrence::Affine {
                    step: step.clone(),
                    is_exact: false,
                },
                (Recurrence::Arbitrary, _)
                    if found.is_none() && carried.first.as_int().is_none() =>
                {
                    Recurrence::Top
                }
                _ => continue,
            };
            (carried.recurrence, all_preserved) = (weaker, false);
        }
        all_preserved
    }
}
