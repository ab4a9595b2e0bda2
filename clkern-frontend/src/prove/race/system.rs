//! Derives equalities from a conjunction of polynomial equations and inequalities.
//!
//! The main step is delinearization: if `stride * high + low = 0` and `|low| < stride`, then `high` and `low` are both
//! zero. Solved variables are substituted, as in Gaussian elimination, and the inequality solver proves the bounds.

use std::rc::Rc;

use crate::prove::atoms::Fact;
use crate::prove::condition::condition;
use crate::prove::poly::{Atom, Poly, less_than};
use crate::prove::solver::{Facts, LARGE_BOUND, Solver};

/// The maximum number of rewriting steps for one goal, including its case splits.
const MAX_STEPS: u32 = 200;
const MAX_CASE_SPLITS: u32 = 4;

/// If all of `premises` are zero, so is `conclusion`.
#[derive(Clone)]
pub(super) struct Implication {
    pub premises: Vec<Poly>,
    pub conclusion: Poly,
}

#[derive(Clone)]
struct Equation {
    poly: Poly,
    /// Whether it comes from two opposite inequalities, as the definition of a remainder does.
    is_derived: bool,
    /// Whether delinearization has not been tried on this form.
    is_new: bool,
}

/// Signals that the conjunction has no solution.
struct Contradiction;

#[derive(Clone, Default)]
pub(super) struct System {
    equations: Vec<Equation>,
    facts: Facts,
    /// The facts before this index are as they were given.
    given_count: usize,
    /// The facts that have not been searched for equations.
    unexamined: Facts,
    implications: Vec<Implication>,
    /// Alternative goals. One is proved if all its polynomials are zero.
    goals: Vec<Vec<Poly>>,
    /// The eliminated variables with their values, in order of elimination.
    solved: Vec<(Atom, Poly)>,
    /// Polynomials whose piecewise variables may be split into cases.
    split_sources: Vec<Poly>,
}

impl System {
    pub fn new(facts: Facts, implications: Vec<Implication>) -> Self {
        Self {
            given_count: facts.len(),
            unexamined: facts.clone(),
            facts,
            implications,
            ..Self::default()
        }
    }

    /// Assumes that `poly` is zero.
    pub fn add_equation(&mut self, poly: Poly) {
        self.equations.push(Equation {
            poly,
            is_derived: false,
            is_new: true,
        });
    }

    /// Assumes that `poly` is non-negative.
    pub fn add_fact(&mut self, poly: Poly) {
        if !poly.is_top() {
            let fact = condition(poly);
            self.unexamined.push(Rc::clone(&fact));
            self.facts.push(fact);
        }
    }

    pub fn allow_case_splits(&mut self, source: Poly) {
        self.split_sources.push(source);
    }

    /// Whether every solution satisfies one of `goals`.
    pub fn prove(mut self, solver: &mut Solver<'_>, goals: Vec<Vec<Poly>>) -> bool {
        self.goals = goals;
        let mut steps = MAX_STEPS;
        solver.with_rollback(|solver| self.search(solver, &mut steps, MAX_CASE_SPLITS))
    }

    fn search(mut self, solver: &mut Solver<'_>, steps: &mut u32, depth: u32) -> bool {
        loop {
            if (self.goals.iter()).any(|goal| goal.iter().all(|poly| *poly == Poly::ZERO)) {
                return true;
            }
            if *steps == 0 {
                return false;
            }
            *steps -= 1;
            match self.rewrite(solver) {
                Ok(true) => {}
                Ok(false) => break,
                Err(Contradiction) => return true,
            }
        }
        self.prove_by_inequalities(solver)
            || depth > 0 && self.split_cases(solver, steps, depth - 1)
    }

    /// Takes the cheapest step that applies. Returns whether any did.
    fn rewrite(&mut self, solver: &mut Solver<'_>) -> Result<bool, Contradiction> {
        self.normalize_equations(solver)?;
        Ok(
            self.eliminate_variable(solver, |_, equation| is_trivial(&equation.poly))
            || self.apply_implications()
            || self.derive_equations(solver)?
            || self.delinearize(solver)
            // Expanding a dividend into quotient and remainder exposes their strides.
            || self.eliminate_variable(solver, |system, equation| equation.is_derived && system.shares_newest_variable(equation))
            || self.eliminate_variable(solver, |_, equation| !equation.is_derived)
            || self.eliminate_variable(solver, |_, _| true),
        )
    }

    /// Divides each equation by its coefficients' GCD, and drops those that say nothing.
    fn normalize_equations(&mut self, solver: &mut Solver<'_>) -> Result<(), Contradiction> {
        for mut equation in std::mem::take(&mut self.equations) {
            if equation.poly.is_top() || equation.poly == Poly::ZERO {
                continue;
            }
            let (lower, upper) = (
                equation.poly.clone().tightened(),
                (-&equation.poly).tightened(),
            );
            // The GCD test: the GCD must divide the constant.
            if lower != -&upper {
                return Err(Contradiction);
            }
            if lower.is_launch_constant() {
                if is_false(solver, &lower) || is_false(solver, &upper) {
                    return Err(Contradiction);
                }
            } else if !(self.equations.iter())
                .any(|known| known.poly == lower || known.poly == upper)
            {
                equation.poly = lower;
                self.equations.push(equation);
            }
        }
        Ok(())
    }

    fn shares_newest_variable(&self, equation: &Equation) -> bool {
        equation.poly.newest_variable().is_some_and(|atom| {
            (self.equations.iter())
                .any(|other| other.poly != equation.poly && other.poly.mentions(atom))
        })
    }

    /// Solves the first equation that `is_eligible` accepts for a variable with a unit coefficient.
    fn eliminate_variable(
        &mut self,
        solver: &Solver<'_>,
        is_eligible: impl Fn(&Self, &Equation) -> bool,
    ) -> bool {
        let mut eligible = self
            .equations
            .iter()
            .filter(|equation| is_eligible(self, equation));
        let solution = eligible.find_map(
            |Equation {
                 poly, is_derived, ..
             }| {
                let solutions = poly
                    .atoms()
                    .filter(|atom| atom.is_variable())
                    .filter_map(|atom| {
                        let (factor, rest) = poly.split(atom);
                        let sign = factor.as_constant().filter(|factor| factor.abs() == 1)?;
                        Some((atom, &rest * &(-sign).into()))
                    });
                if *is_derived && !is_trivial(poly) {
                    solutions.min_by_key(|solution| solution.0)
                } else {
                    solutions.max_by_key(|solution| solution.0)
                }
            },
        );
        let Some((atom, value)) = solution else {
            return false;
        };
        self.substitute(atom, &value);
        let (min, max) = solver.atoms.get_variable(atom).range;
        for (bound, fact) in [(min, &value - min), (max, &-&value + max)] {
            if bound.saturating_abs() < LARGE_BOUND {
                self.add_fact(fact);
            }
        }
        self.solved.push((atom, value));
        true
    }

    fn substitute(&mut self, atom: Atom, value: &Poly) {
        let replace = |poly: &mut Poly| {
            let is_mentioned = poly.mentions(atom);
            if is_mentioned {
                *poly = poly.with(atom, value);
            }
            is_mentioned
        };
        for equation in &mut self.equations {
            equation.is_new |= replace(&mut equation.poly);
        }
        let implied = (self.implications.iter_mut()).flat_map(|implication| {
            implication
                .premises
                .iter_mut()
                .chain([&mut implication.conclusion])
        });
        for poly in implied.chain(self.goals.iter_mut().flatten()) {
            replace(poly);
        }
        let mentions = |fact: &Rc<Fact>| fact.poly.mentions(atom);
        self.given_count -= self.facts[..self.given_count]
            .iter()
            .filter(|fact| mentions(fact))
            .count();
        self.unexamined.retain(|fact| !mentions(fact));
        let changed: Facts = self.facts.extract_if(.., |fact| mentions(fact)).collect();
        for fact in changed {
            let poly = fact.poly.with(atom, value).tightened();
            if !self.facts.iter().any(|known| known.poly == poly) {
                self.add_fact(poly);
            }
        }
    }

    fn apply_implications(&mut self) -> bool {
        let applicable: Vec<_> = (self.implications)
            .extract_if(.., |implication| {
                implication.premises.iter().all(|poly| *poly == Poly::ZERO)
            })
            .filter(|implication| implication.conclusion != Poly::ZERO)
            .collect();
        let has_applied = !applicable.is_empty();
        for implication in applicable {
            self.add_equation(implication.conclusion);
        }
        has_applied
    }

    /// Finds the inequalities that can only hold as equations, and drops those that always hold.
    fn derive_equations(&mut self, solver: &mut Solver<'_>) -> Result<bool, Contradiction> {
        let equation_count = self.equations.len();
        for fact in std::mem::take(&mut self.unexamined) {
            let is_equation = match solver.atoms.range(&fact.poly) {
                Some((_, ..0)) => return Err(Contradiction),
                Some((0.., _)) => {
                    let index = (self.given_count..self.facts.len())
                        .find(|&index| Rc::ptr_eq(&self.facts[index], &fact));
                    index.map(|index| self.facts.remove(index));
                    false
                }
                _ if is_false(solver, &fact.poly) => return Err(Contradiction),
                Some((_, 0)) => true,
                _ => {
                    let opposite = -&fact.poly;
                    self.facts.iter().any(|other| other.poly == opposite)
                }
            };
            self.equations.extend(is_equation.then(|| Equation {
                poly: fact.poly.clone(),
                is_derived: true,
                is_new: false,
            }));
        }
        Ok(self.equations.len() > equation_count)
    }

    fn delinearize(&mut self, solver: &mut Solver<'_>) -> bool {
        for index in 0..self.equations.len() {
            let equation = &mut self.equations[index];
            if !std::mem::take(&mut equation.is_new) {
                continue;
            }
            let poly = equation.poly.clone();
            let parts = find_strides(solver, &poly)
                .into_iter()
                .find_map(|stride| self.split_at_stride(solver, &poly, &stride));
            if let Some((high, low)) = parts {
                self.equations.remove(index);
                self.add_equation(high);
                self.add_equation(low);
                return true;
            }
        }
        false
    }

    /// The `high` and `low` of `poly = stride * high + low`, if `|low| < stride` is proved.
    fn split_at_stride(
        &mut self,
        solver: &mut Solver<'_>,
        poly: &Poly,
        stride: &Poly,
    ) -> Option<(Poly, Poly)> {
        let (high, low) = poly.divide_with_remainder(stride)?;
        // A constant may belong to both parts, as in `tile[y - 1][x + 1]`.
        let carries = match stride.as_constant() {
            Some(stride) if low.constant() != 0 => {
                let (quotient, remainder) = (
                    low.constant().div_euclid(stride),
                    low.constant().rem_euclid(stride),
                );
                if remainder <= stride / 2 {
                    vec![quotient, quotient + 1]
                } else {
                    vec![quotient + 1, quotient]
                }
            }
            _ => vec![0],
        };
        carries.into_iter().find_map(|carry| {
            let (high, low) = (&high + carry, &low - &(stride * &carry.into()));
            let bounds = [less_than(&low, stride), less_than(&-&low, stride)];
            (high != Poly::ZERO && self.prove_all(solver, bounds)).then_some((high, low))
        })
    }

    fn prove_all(
        &mut self,
        solver: &mut Solver<'_>,
        goals: impl IntoIterator<Item = Poly>,
    ) -> bool {
        solver.with_rollback(|solver| {
            goals
                .into_iter()
                .all(|goal| solver.prove(&mut self.facts, goal))
        })
    }

    /// Refutes a derived fact, or bounds each polynomial of a goal by zero on both sides.
    fn prove_by_inequalities(&mut self, solver: &mut Solver<'_>) -> bool {
        for equation in self.equations.clone() {
            self.facts
                .extend([condition(-&equation.poly), condition(equation.poly)]);
        }
        let is_refuted = (self.given_count..self.facts.len()).rev().any(|index| {
            let negation = &-&self.facts[index].poly - 1;
            solver.prove(&mut self.facts, negation)
        });
        is_refuted
            || (self.goals.clone().into_iter()).any(|goal| {
                self.prove_all(solver, goal.into_iter().flat_map(|poly| [-&poly, poly]))
            })
    }

    fn apply_solutions(&self, poly: &Poly) -> Poly {
        (self.solved.iter()).fold(poly.clone(), |poly, (atom, value)| {
            if poly.mentions(*atom) {
                poly.with(*atom, value)
            } else {
                poly
            }
        })
    }

    /// Proves the goal in each case of one piecewise variable.
    fn split_cases(mut self, solver: &mut Solver<'_>, steps: &mut u32, depth: u32) -> bool {
        let is_piecewise =
            |atom: &Atom| atom.is_variable() && !solver.atoms.get_variable(*atom).cases.is_empty();
        let Some(atom) = (self.split_sources.iter().flat_map(Poly::atoms))
            .filter(is_piecewise)
            .max()
        else {
            return false;
        };
        let sources = std::mem::take(&mut self.split_sources);
        Rc::clone(&solver.atoms.get_variable(atom).cases)
            .iter()
            .all(|case| {
                let mut system = self.clone();
                system.split_sources = sources
                    .iter()
                    .map(|source| source.with(atom, &case.value))
                    .collect();
                for fact in case.facts.iter() {
                    system.add_fact(self.apply_solutions(&fact.poly));
                }
                system.add_equation(self.apply_solutions(&(&Poly::from(atom) - &case.value)));
                system
                    .equations
                    .iter_mut()
                    .for_each(|equation| equation.is_new = true);
                system.search(solver, steps, depth)
            })
    }
}

/// Whether `poly` is a launch constant below zero. If so, that becomes a precondition.
fn is_false(solver: &mut Solver<'_>, poly: &Poly) -> bool {
    poly.is_launch_constant() && solver.prove(&mut Facts::new(), &-poly - 1)
}

/// Whether the equation relates at most two variables, each with a unit coefficient.
fn is_trivial(poly: &Poly) -> bool {
    let variables = || poly.atoms().filter(|atom| atom.is_variable());
    variables().count() <= 2
        && variables().all(|atom| matches!(poly.split(atom).0.as_constant(), Some(1 | -1)))
}

/// The coefficients of the variables of `poly`, made positive. Symbolic ones come first, since their proofs hold for
/// more launches, and larger ones before smaller ones.
fn find_strides(solver: &Solver<'_>, poly: &Poly) -> Vec<Poly> {
    let mut strides = Vec::new();
    for atom in poly.atoms().filter(|atom| atom.is_variable()) {
        let factor = poly.split(atom).0;
        let is_plain = factor.is_launch_constant() || factor.terms().count() == 1;
        if let Some(value) = solver
            .atoms
            .get_typical_value(&factor)
            .filter(|&value| is_plain && value != 0)
        {
            let stride = (
                factor.as_constant().is_none(),
                value.saturating_abs(),
                &factor * &value.signum().into(),
            );
            if stride.2.as_constant() != Some(1) && !strides.contains(&stride) {
                strides.push(stride);
            }
        }
    }
    strides.sort_by_key(|&(is_symbolic, value, _)| std::cmp::Reverse((is_symbolic, value)));
    strides.into_iter().map(|(.., stride)| stride).collect()
}
