//! The two-thread reduction: a kernel is race-free if no pair of accesses races for two arbitrary work-items.
//!
//! The second work-item uses a copy of each symbolic variable. A pair is race-free if an overlap of its addresses in
//! one barrier interval implies that the work-items are the same, or that both store the same value.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::RaceQuery;
use super::intervals::{Interval, get_space_index};
use super::log::{AccessInstance, AccessLog, log_accesses};
use super::system::{Implication, System};
use crate::analyse::{SharedAccess, get_object_space};
use crate::prove::atoms::{Case, Fact, SymbolicVariable};
use crate::prove::integer::Operation;
use crate::prove::parameter::Function;
use crate::prove::poly::{Atom, Poly};
use crate::prove::precondition::ProofPrecondition;
use crate::prove::prover::{Axis, Prover};
use crate::prove::solver::Solver;
use crate::tree::{BinaryOp, ExprKind, VarId};
use crate::{RaceReason, RaceVerdict, Space};

/// The maximum number of pairs that may overlap.
const MAX_PAIRS: u32 = 4096;
/// The inequality solver's budget for all pairs. Most goals that exceed a small budget are false.
const MAX_SOLVER_STEPS: u32 = 6000;
const MAX_STEPS_PER_GOAL: u32 = 60;

pub(super) struct RaceProof {
    /// One for each shared access.
    pub verdicts: Vec<RaceVerdict>,
    pub precondition: ProofPrecondition,
    /// The objects with an unproved pair whose indexes do not depend on data, so that a witness may exist.
    pub suspect_objects: Vec<VarId>,
}

pub(super) fn prove_race_freedom(query: &RaceQuery<'_>) -> RaceProof {
    let accesses = &query.analysis.shared_accesses;
    let (prover, log) = log_accesses(query);
    let (group, is_complete) = (prover.group, !prover.is_budget_exhausted());
    let mut checker = PairChecker::new(query, prover, &log);
    let mut instances_by_object = BTreeMap::<VarId, Vec<&AccessInstance>>::new();
    for instance in log.instances.iter().filter(|_| is_complete) {
        for &object in &accesses[instance.access].objects {
            if instance.object.is_none_or(|known| known == object)
                && !query.allowed.contains(&object)
            {
                instances_by_object
                    .entry(object)
                    .or_default()
                    .push(instance);
            }
        }
    }
    for (object, instances) in instances_by_object {
        checker.check_object(object, &instances);
    }
    if !is_complete {
        checker
            .verdicts
            .fill(RaceVerdict::Unproved(RaceReason::LimitExceeded));
        let objects = accesses.iter().flat_map(|access| &access.objects);
        (checker.suspect_objects).extend(objects.filter(|object| !query.allowed.contains(object)));
    }
    let Solver {
        atoms, required, ..
    } = checker.solver;
    RaceProof {
        verdicts: checker.verdicts,
        precondition: ProofPrecondition::new(&atoms, group, required, Vec::new()),
        suspect_objects: checker.suspect_objects.into_iter().collect(),
    }
}

/// A symbolic variable as a function of `inputs`.
struct Definition {
    /// `None` for a loop-carried value.
    operation: Option<Operation>,
    inputs: Vec<Poly>,
}

/// Renames the variables of the first work-item to those of the second.
struct Renaming {
    variable_count: usize,
    facts: FxHashMap<*const Fact, Rc<Fact>>,
}

impl Renaming {
    fn rename(&self, poly: &Poly) -> Poly {
        poly.shift_variables(self.variable_count)
    }

    /// Zero if `first` of the first work-item equals `second` of the second.
    fn subtract(&self, first: &Poly, second: &Poly) -> Poly {
        first - &self.rename(second)
    }

    /// `fact` must outlive the renaming, which memoizes by address.
    fn rename_fact(&mut self, fact: &Rc<Fact>) -> Rc<Fact> {
        let renamed = self.facts.entry(Rc::as_ptr(fact)).or_insert_with(|| {
            Rc::new(Fact {
                poly: fact.poly.shift_variables(self.variable_count),
                is_condition: fact.is_condition,
            })
        });
        Rc::clone(renamed)
    }
}

struct PairChecker<'a> {
    query: &'a RaceQuery<'a>,
    log: &'a AccessLog,
    solver: Solver<'a>,
    axes: [Axis; 3],
    renaming: Renaming,
    definitions: FxHashMap<Atom, Definition>,
    remaining_pairs: u32,
    verdicts: Vec<RaceVerdict>,
    suspect_objects: BTreeSet<VarId>,
}

impl<'a> PairChecker<'a> {
    fn new(query: &'a RaceQuery<'a>, prover: Prover<'a>, log: &'a AccessLog) -> Self {
        let mut solver = prover.solver;
        solver.set_budget(MAX_STEPS_PER_GOAL, MAX_SOLVER_STEPS);
        let mut renaming = Renaming {
            variable_count: solver.atoms.variable_count(),
            facts: FxHashMap::default(),
        };
        for atom in (0..renaming.variable_count).map(Atom::variable) {
            let variable = solver.atoms.get_variable(atom);
            let cases = variable.cases.iter().map(|case| Case {
                facts: case
                    .facts
                    .iter()
                    .map(|fact| renaming.rename_fact(fact))
                    .collect(),
                value: renaming.rename(&case.value),
            });
            let copy = SymbolicVariable {
                cases: cases.collect(),
                ..*variable
            };
            solver.atoms.add(copy);
        }
        let operations = (prover.results.into_iter())
            .map(|((operation, a, b), atom)| (atom, Some(operation), vec![a, b]));
        let recurrences =
            (log.recurrence_inputs.iter()).map(|(&atom, inputs)| (atom, None, inputs.clone()));
        Self {
            query,
            log,
            solver,
            axes: prover.axes,
            renaming,
            definitions: (operations.chain(recurrences))
                .map(|(atom, operation, inputs)| (atom, Definition { operation, inputs }))
                .collect(),
            remaining_pairs: MAX_PAIRS,
            verdicts: vec![RaceVerdict::RaceFree; query.analysis.shared_accesses.len()],
            suspect_objects: BTreeSet::new(),
        }
    }

    fn get_access(&self, instance: &AccessInstance) -> &'a SharedAccess {
        &self.query.analysis.shared_accesses[instance.access]
    }

    fn is_data_dependent(&self, pair: [&AccessInstance; 2]) -> bool {
        (pair.iter().flat_map(|instance| &instance.offset))
            .any(|offset| self.solver.atoms.is_loaded(offset))
    }

    fn check_object(&mut self, object: VarId, instances: &[&AccessInstance]) {
        let space = get_object_space(self.query.tree, object);
        let intervals: Vec<_> = (instances.iter())
            .map(|instance| {
                (self.log.intervals).resolve(&instance.intervals, get_space_index(space))
            })
            .collect();
        for (first, &a) in instances.iter().enumerate() {
            if !self.get_access(a).writes {
                continue;
            }
            for (second, &b) in instances.iter().enumerate() {
                let is_duplicate = second < first && self.get_access(b).writes;
                if is_duplicate || self.get_access(a).is_atomic && self.get_access(b).is_atomic {
                    continue;
                }
                let is_data_dependent = self.is_data_dependent([a, b]);
                let is_settled = [a, b]
                    .iter()
                    .all(|instance| self.verdicts[instance.access] != RaceVerdict::RaceFree)
                    && (is_data_dependent || self.suspect_objects.contains(&object));
                if is_settled {
                    continue;
                }
                let shared_intervals = self.find_shared_intervals(
                    intervals[first].as_deref(),
                    intervals[second].as_deref(),
                );
                if let Err(reason) = self.check_pair([a, b], space, &shared_intervals) {
                    for instance in [a, b] {
                        if self.verdicts[instance.access] == RaceVerdict::RaceFree {
                            self.verdicts[instance.access] = RaceVerdict::Unproved(reason);
                        }
                    }
                    self.suspect_objects
                        .extend((!is_data_dependent).then_some(object));
                }
            }
        }
    }

    /// For each barrier interval that both accesses may be in, the polynomials that are then zero.
    fn find_shared_intervals(
        &self,
        first: Option<&[Interval]>,
        second: Option<&[Interval]>,
    ) -> Vec<Vec<Poly>> {
        let Some((first, second)) = first.zip(second) else {
            return vec![Vec::new()];
        };
        let pairs = first
            .iter()
            .flat_map(|a| second.iter().map(move |b| (a, b)));
        let get_equations = |(a, b): (&Interval, &Interval)| {
            let iterations = (a.iterations.iter().zip(&b.iterations))
                .filter_map(|(a, b)| Some(self.renaming.subtract(a.as_ref()?, b.as_ref()?)));
            let own_counters = a.zero_counters.iter().map(|&counter| counter.into());
            let other_counters =
                (b.zero_counters.iter()).map(|&counter| self.renaming.rename(&counter.into()));
            iterations
                .chain(own_counters)
                .chain(other_counters)
                .collect()
        };
        pairs
            .filter(|(a, b)| a.boundary == b.boundary)
            .map(get_equations)
            .collect()
    }

    fn check_pair(
        &mut self,
        pair: [&AccessInstance; 2],
        space: Space,
        shared_intervals: &[Vec<Poly>],
    ) -> Result<(), RaceReason> {
        if space == Space::Local && shared_intervals.is_empty() {
            return Ok(());
        }
        let difference = (pair[0].offset.as_ref().zip(pair[1].offset.as_ref()))
            .map(|(a, b)| self.renaming.subtract(a, b));
        let overlap = match difference
            .as_ref()
            .filter(|difference| !difference.is_top())
        {
            Some(difference) => match self.express_overlap(pair, difference) {
                None => return Ok(()),
                overlap => overlap,
            },
            None => None,
        };
        self.remaining_pairs =
            (self.remaining_pairs.checked_sub(1)).ok_or(RaceReason::LimitExceeded)?;
        let reason = match overlap {
            None => RaceReason::UnknownAddress,
            Some(_) if self.is_data_dependent(pair) => RaceReason::DataDependentIndex,
            Some(_) => RaceReason::MayOverlap,
        };
        let mut system = self.create_system(pair);
        if let Some(overlap) = overlap {
            if reason == RaceReason::MayOverlap {
                system.allow_case_splits(overlap.clone());
            }
            system.add_equation(overlap);
        }
        let mut goals = vec![self.subtract_axes(|axis| &axis.global_id)];
        goals.extend(
            (difference.zip(self.subtract_stored_values(pair)))
                .map(|(offsets, values)| vec![offsets, values]),
        );
        if space == Space::Local
            && pair
                .iter()
                .all(|instance| self.get_access(instance).is_volatile_local)
        {
            goals.extend(self.subtract_warps(&mut system).map(|warps| vec![warps]));
        }
        let same_group = self.subtract_axes(|axis| &axis.group_id);
        let is_proved = self.solver.with_rollback(|solver| {
            // Barriers order only the work-items of one group.
            let is_one_group = space == Space::Local
                || shared_intervals != [Vec::new()]
                    && system.clone().prove(solver, vec![same_group.clone()]);
            if !is_one_group {
                return system.prove(solver, goals);
            }
            shared_intervals.iter().all(|equations| {
                let mut system = system.clone();
                (same_group.iter().chain(equations))
                    .for_each(|equation| system.add_equation(equation.clone()));
                system.prove(solver, goals.clone())
            })
        });
        let is_race_free = is_proved
            || pair
                .iter()
                .any(|instance| self.solver.refute(&mut instance.facts.clone()));
        is_race_free.then_some(()).ok_or(reason)
    }

    /// A polynomial that is zero if the accesses overlap; `None` if they never do.
    fn express_overlap(&mut self, [a, b]: [&AccessInstance; 2], difference: &Poly) -> Option<Poly> {
        let lower = (difference + (i128::from(a.size) - 1)).tightened();
        let upper = (&-difference + (i128::from(b.size) - 1)).tightened();
        match lower.constant().saturating_add(upper.constant()) {
            ..0 => None,
            0 => Some(lower),
            slack => Some(&lower - &self.solver.atoms.add_bounded((0, slack)).into()),
        }
    }

    fn subtract_axes(&self, get_id: fn(&Axis) -> &Poly) -> Vec<Poly> {
        (self.axes.iter().map(get_id))
            .map(|id| self.renaming.subtract(id, id))
            .collect()
    }

    /// A polynomial that is zero if both accesses only store, and store the same value.
    fn subtract_stored_values(&self, [a, b]: [&AccessInstance; 2]) -> Option<Poly> {
        if let Some((first, second)) = a.value.as_ref().zip(b.value.as_ref()) {
            return (a.size == b.size).then(|| self.renaming.subtract(first, second));
        }
        let (tree, access) = (self.query.tree, self.get_access(a));
        let is_launch_constant = tree
            .exprs_in(access.stored_value?)
            .all(|(_, kind)| match *kind {
                ExprKind::Var(var) => {
                    tree[var].is_fixed() && tree[self.query.analysis.kernel].params.contains(&var)
                }
                ExprKind::Int(_)
                | ExprKind::Float(_)
                | ExprKind::Named(_)
                | ExprKind::Unary(..)
                | ExprKind::Binary(..)
                | ExprKind::Convert(_)
                | ExprKind::Vector(_) => true,
                _ => false,
            });
        (is_launch_constant && a.access == b.access && access.get_byte_ranges(tree).len() == 1)
            .then_some(Poly::ZERO)
    }

    /// Defines each work-item's warp in `system`, and returns their difference; `None` if the device has no warps.
    fn subtract_warps(&mut self, system: &mut System) -> Option<Poly> {
        let warp_size = i128::from(self.query.flags.warp_size?);
        let linear_id = (self.axes.iter()).rfold(Poly::ZERO, |id, axis| {
            &(&id * &axis.local_size) + &axis.local_id
        });
        let [first, second] = [self.renaming.rename(&linear_id), linear_id].map(|id| {
            let warp = Poly::from(self.solver.atoms.add_bounded((0, u32::MAX.into())));
            let lane = &id - &(&warp * &warp_size.into());
            system.add_fact(&-&lane + (warp_size - 1));
            system.add_fact(lane);
            warp
        });
        Some(&first - &second)
    }

    /// The path conditions of both accesses, and what relates their variables.
    fn create_system(&mut self, [a, b]: [&AccessInstance; 2]) -> System {
        let renamed = b.facts.iter().map(|fact| self.renaming.rename_fact(fact));
        let facts = a.facts.iter().cloned().chain(renamed).collect();
        let [first, second] = [a, b].map(|instance| self.find_defined_variables(instance));
        let subtract = |a: &Poly, b: &Poly| self.renaming.subtract(a, b);
        // Congruence: a function has equal results for equal inputs.
        let congruences = first.intersection(&second).map(|&atom| Implication {
            premises: (self.definitions[&atom].inputs.iter())
                .map(|input| subtract(input, input))
                .collect(),
            conclusion: subtract(&atom.into(), &atom.into()),
        });
        let mut implications: Vec<_> = congruences.collect();
        // `value ^ mask` is its own inverse, which is why the partners of a butterfly are distinct.
        for (result, value, mask) in self.find_xors(&first) {
            for (other_result, other_value, other_mask) in self.find_xors(&second) {
                let equivalences = [
                    [
                        subtract(&result, &other_result),
                        subtract(value, other_value),
                    ],
                    [
                        subtract(&result, other_value),
                        subtract(value, &other_result),
                    ],
                ];
                for [left, right] in equivalences {
                    implications.extend([[left.clone(), right.clone()], [right, left]].map(
                        |[premise, conclusion]| Implication {
                            premises: vec![subtract(mask, other_mask), premise],
                            conclusion,
                        },
                    ));
                }
            }
        }
        System::new(facts, implications)
    }

    /// The variables with a definition that `instance` depends on.
    fn find_defined_variables(&self, instance: &AccessInstance) -> BTreeSet<Atom> {
        let facts = instance.facts.iter().map(|fact| &fact.poly);
        let polys = instance.offset.iter().chain(&instance.value).chain(facts);
        let (mut found, mut pending): (_, Vec<_>) =
            (BTreeSet::new(), polys.flat_map(Poly::atoms).collect());
        while let Some(atom) = pending.pop() {
            if let Some(definition) = self.definitions.get(&atom)
                && found.insert(atom)
            {
                pending.extend(definition.inputs.iter().flat_map(Poly::atoms));
            }
        }
        found
    }

    /// The result and the operands, in both orders, of the newest `^` operations among `variables`.
    fn find_xors(&self, variables: &BTreeSet<Atom>) -> Vec<(Poly, &Poly, &Poly)> {
        const MAX_XORS: usize = 2;
        let xors = variables
            .iter()
            .rev()
            .filter_map(|atom| match &self.definitions[atom] {
                Definition {
                    operation: Some(Operation::Of(Function::Operator(BinaryOp::Xor, _))),
                    inputs,
                } => Some((*atom, &inputs[0], &inputs[1])),
                _ => None,
            });
        (xors.take(MAX_XORS))
            .flat_map(|(atom, a, b)| [(atom.into(), a, b), (atom.into(), b, a)])
            .filter(|(_, value, _)| !value.is_launch_constant())
            .collect()
    }
}
