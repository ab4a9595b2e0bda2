//! Proves that a polynomial is non-negative.
//!
//! It eliminates the newest symbolic variable by substituting one of its bounds, until only launch parameters remain.
//! That last inequality is evaluated for the current launch and becomes part of the proof's precondition.

use std::rc::Rc;

use super::atoms::{Atoms, Fact};
use super::parameter::Function;
use super::poly::{Atom, Poly};

/// The search budget for one goal, and for all the goals of a kernel.
const MAX_STEPS_PER_GOAL: u32 = 300;
const MAX_STEPS_PER_KERNEL: u32 = 100_000;
/// A bound of larger magnitude comes from a type's range, and rarely helps.
pub(super) const LARGE_BOUND: i128 = 1 << 30;

pub(super) type Facts = Vec<Rc<Fact>>;

pub(super) struct Solver<'a> {
    pub atoms: Atoms<'a>,
    /// The inequalities that the successful proofs depend on.
    pub required: Vec<Poly>,
    /// The inequalities that were false in this launch, and so made a proof fail.
    pub failed_conditions: Vec<Poly>,
    steps: u32,
    total_steps: u32,
    steps_per_goal: u32,
}

/// The costly steps that the search may take.
#[derive(Clone, Copy)]
struct SearchOptions {
    /// Whether it may use a fact that introduces a newer variable.
    allow_newer_variables: bool,
    /// Whether it may discard a case by proving it infeasible.
    refute: bool,
}

impl SearchOptions {
    const FULL: Self = Self {
        allow_newer_variables: true,
        refute: true,
    };
    const NONE: Self = Self {
        allow_newer_variables: false,
        refute: false,
    };
}

impl<'a> Solver<'a> {
    pub fn new(atoms: Atoms<'a>) -> Self {
        Self {
            atoms,
            required: Vec::new(),
            failed_conditions: Vec::new(),
            steps: 0,
            total_steps: MAX_STEPS_PER_KERNEL,
            steps_per_goal: MAX_STEPS_PER_GOAL,
        }
    }

    pub fn set_budget(&mut self, steps_per_goal: u32, total_steps: u32) {
        (self.steps_per_goal, self.total_steps) = (steps_per_goal, total_steps);
    }

    pub fn prove(&mut self, facts: &mut Facts, goal: Poly) -> bool {
        // Most proofs are direct, and newer variables could exhaust the budget before one is found.
        self.with_budget(|solver| {
            solver.search(facts, goal.clone(), SearchOptions::NONE)
                || solver.search(facts, goal, SearchOptions::FULL)
        })
    }

    /// Whether no work-item takes the path that has these facts.
    pub fn refute(&mut self, facts: &mut Facts) -> bool {
        self.with_budget(|solver| solver.find_contradiction(facts, 0, SearchOptions::FULL))
    }

    fn with_budget(&mut self, search: impl FnOnce(&mut Self) -> bool) -> bool {
        let (allowed, failed_conditions) = (
            self.steps_per_goal.min(self.total_steps),
            self.failed_conditions.len(),
        );
        self.steps = allowed;
        let is_proved = self.with_rollback(search);
        self.total_steps -= allowed - self.steps;
        if is_proved {
            self.failed_conditions.truncate(failed_conditions);
        }
        is_proved
    }

    /// Runs a search whose requirements count only if it succeeds.
    pub fn with_rollback(&mut self, search: impl FnOnce(&mut Self) -> bool) -> bool {
        let required = self.required.len();
        let is_proved = search(self);
        if !is_proved {
            self.required.truncate(required);
        }
        is_proved
    }

    /// Whether one of the conditions from `first` on is false.
    fn find_contradiction(
        &mut self,
        facts: &mut Facts,
        first: usize,
        options: SearchOptions,
    ) -> bool {
        (first..facts.len()).rev().any(|at| {
            let fact = Rc::clone(&facts[at]);
            fact.is_condition && self.search(facts, &-&fact.poly - 1, options)
        })
    }

    fn search(&mut self, facts: &mut Facts, goal: Poly, options: SearchOptions) -> bool {
        let goal = goal.tightened();
        match self.atoms.range(&goal) {
            Some((0.., _)) => return true,
            Some((_, ..0)) => return false,
            _ if goal.is_top() => return false,
            _ => {}
        }
        let Some(newest) = goal.newest_variable() else {
            let holds = self.atoms.value(&goal).is_some_and(|value| value >= 0);
            if holds {
                &mut self.required
            } else {
                &mut self.failed_conditions
            }
            .push(goal);
            return holds;
        };
        if self.steps == 0 {
            return false;
        }
        self.steps -= 1;
        self.with_rollback(|solver| solver.eliminate(facts, goal, newest, options))
    }

    /// A search for a side condition, whose failure says nothing about other launches.
    fn prove_side_condition(&mut self, facts: &mut Facts, goal: Poly) -> bool {
        let failed_conditions = self.failed_conditions.len();
        let holds = self.search(facts, goal, SearchOptions::NONE);
        self.failed_conditions.truncate(failed_conditions);
        holds
    }

    fn eliminate(
        &mut self,
        facts: &mut Facts,
        mut goal: Poly,
        atom: Atom,
        options: SearchOptions,
    ) -> bool {
        let (factor, rest) = goal.split(atom);
        // The sign of the factor tells which of the atom's bounds minimizes the goal.
        let Some(sign) = [1, -1]
            .into_iter()
            .map(|sign: i128| Poly::from(sign))
            .find(|sign| self.prove_side_condition(facts, &factor * sign))
        else {
            return self.split_cases(facts, &goal, atom, options);
        };
        let mut weight = &factor * &sign;
        // An overflow goal has a lot of slack, and coarse steps give it a shorter precondition.
        let has_slack = goal.constant() >= LARGE_BOUND - 1;
        if self.atoms.get_variable(atom).is_quotient
            && !has_slack
            && weight.as_constant() != Some(1)
            && self.prove_side_condition(facts, &weight - 1)
            && let Some(whole) = self.atoms.derived(Function::Floor, &rest, &weight)
        {
            (goal, weight) = (&(&sign * &atom.into()) + &whole, Poly::from(1i128));
        }
        let step = Step {
            goal: &goal,
            atom,
            sign: &sign,
            weight: &weight,
        };
        let (min, max) = self.atoms.get_variable(atom).range;
        let end = if sign.constant() > 0 { min } else { max };
        let range_bound = &(&Poly::from(atom) - end) * &sign;
        let try_facts = |solver: &mut Self, facts: &mut Facts, uses_newer_variable: bool| {
            (0..facts.len()).rev().any(|at| {
                let is_usable = if uses_newer_variable {
                    facts[at].poly.newest_variable() > Some(atom) && facts[at].poly.mentions(atom)
                } else {
                    facts[at].poly.newest_variable() == Some(atom)
                };
                is_usable && {
                    let fact = Rc::clone(&facts[at]);
                    solver.use_bound(
                        facts,
                        &step,
                        &fact.poly,
                        SearchOptions {
                            allow_newer_variables: options.allow_newer_variables
                                && !uses_newer_variable,
                            ..options
                        },
                    )
                }
            })
        };
        let is_range_first = has_slack && end == 0;
        (is_range_first && self.use_bound(facts, &step, &range_bound, options))
            || try_facts(self, facts, false)
            || (end.saturating_abs() < LARGE_BOUND
                && !is_range_first
                && self.use_bound(facts, &step, &range_bound, options))
            || self.split_cases(facts, &goal, atom, options)
            || (options.allow_newer_variables && try_facts(self, facts, true))
            || (end.saturating_abs() >= LARGE_BOUND
                && self.use_bound(facts, &step, &range_bound, options))
    }

    /// Proves the goal from `bound`, if that bounds the atom in the required direction.
    fn use_bound(
        &mut self,
        facts: &mut Facts,
        step: &Step<'_>,
        bound: &Poly,
        options: SearchOptions,
    ) -> bool {
        let (factor, rest) = bound.split(step.atom);
        let scale = &factor * step.sign;
        self.with_rollback(|solver| {
            if scale.mentions(step.atom) || !solver.prove_side_condition(facts, &scale - 1) {
                return false;
            }
            let rounded = (scale.as_constant() != Some(1))
                .then(|| solver.atoms.derived(Function::Floor, &rest, &scale))
                .flatten();
            let weaker = if let Some(rounded) = rounded {
                step.goal - &(step.weight * &(&(step.sign * &step.atom.into()) + &rounded))
            } else if let Some(ratio) = step.weight.divided_by(&scale) {
                step.goal - &(&ratio * bound)
            } else {
                // An integer is at least zero if a multiple of it is above the next multiple down.
                &(&(&(step.goal + 1) * &scale) - 1) - &(step.weight * bound)
            };
            solver.search(facts, weaker, options)
        })
    }

    fn split_cases(
        &mut self,
        facts: &mut Facts,
        goal: &Poly,
        atom: Atom,
        options: SearchOptions,
    ) -> bool {
        let (cases, known) = (Rc::clone(&self.atoms.get_variable(atom).cases), facts.len());
        !cases.is_empty()
            && self.with_rollback(|solver| {
                cases.iter().all(|case| {
                    let restated =
                        facts
                            .iter()
                            .filter(|fact| fact.poly.mentions(atom))
                            .map(|fact| Fact {
                                poly: fact.poly.with(atom, &case.value).tightened(),
                                is_condition: fact.is_condition,
                            });
                    let restated: Facts = restated
                        .filter(|fact| !fact.poly.is_top())
                        .map(Rc::new)
                        .collect();
                    facts.extend(restated.into_iter().chain(case.facts.iter().cloned()));
                    let holds = solver.search(facts, goal.with(atom, &case.value), options)
                        || (options.refute
                            && solver.find_contradiction(
                                facts,
                                known,
                                SearchOptions {
                                    refute: false,
                                    ..options
                                },
                            ));
                    facts.truncate(known);
                    holds
                })
            })
    }
}

/// A goal of the form `sign * weight * atom + rest`, where the weight is not negative.
struct Step<'a> {
    goal: &'a Poly,
    atom: Atom,
    sign: &'a Poly,
    weight: &'a Poly,
}
