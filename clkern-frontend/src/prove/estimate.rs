//! Heuristic upper bounds. They only suggest facts, which the prover must still prove.

use std::rc::Rc;

use super::atoms::Fact;
use super::parameter::Function;
use super::poly::{Atom, Poly};
use super::prover::Prover;
use super::solver::LARGE_BOUND;

/// The maximum nesting of piecewise definitions that is expanded.
const MAX_DEPTH: u32 = 2;

impl Prover<'_> {
    /// An estimate of the maximum of `poly` on this path, in terms of atoms that are older than `limit`.
    pub(super) fn estimate_maximum(&self, poly: Poly, limit: Atom) -> Option<Poly> {
        self.estimate_maximum_from_facts(&self.state.facts, poly, limit, MAX_DEPTH)
    }

    /// The same in terms of launch parameters.
    pub(super) fn estimate_launch_maximum(&self, poly: &Poly) -> Option<Poly> {
        self.estimate_maximum(poly.clone(), Atom::variable(0))
    }

    fn estimate_maximum_from_facts(
        &self,
        facts: &[Rc<Fact>],
        mut poly: Poly,
        limit: Atom,
        depth: u32,
    ) -> Option<Poly> {
        while let Some(atom) = poly.newest_variable().filter(|&atom| atom >= limit) {
            let (variable, factor) = (self.solver.atoms.get_variable(atom), poly.split(atom).0);
            let sign = Poly::from(self.solver.atoms.get_typical_value(&factor)?.signum());
            // Later facts are mostly guards, which are tighter than what came before.
            let through_fact = facts.iter().rev().find_map(|fact| {
                let is_about = fact.poly.newest_variable() == Some(atom);
                let scale = is_about.then(|| &-&fact.poly.split(atom).0 * &sign)?;
                let ratio = (self.solver.atoms.get_typical_value(&scale)? > 0)
                    .then(|| (&factor * &sign).divided_by(&scale))??;
                Some(&poly + &(&fact.poly * &ratio))
            });
            let end = if sign.constant() > 0 {
                variable.range.1
            } else {
                variable.range.0
            };
            poly = match through_fact {
                Some(bound) => bound,
                None if end.saturating_abs() < LARGE_BOUND => poly.with(atom, &end.into()),
                None => {
                    let maxima = variable.cases.iter().map(|case| {
                        let (facts, poly) =
                            ([facts, &case.facts].concat(), poly.with(atom, &case.value));
                        self.estimate_maximum_from_facts(&facts, poly, limit, depth.checked_sub(1)?)
                    });
                    return self.select_maximum(maxima.flatten());
                }
            };
            if poly.mentions(atom) {
                return None;
            }
        }
        (!poly.is_top()).then_some(poly)
    }

    pub(super) fn select_maximum(&self, polys: impl Iterator<Item = Poly>) -> Option<Poly> {
        polys.max_by_key(|poly| self.solver.atoms.get_typical_value(poly))
    }

    /// A launch-constant bound on `⌊a / b⌋`. Without it, a proof loses the rounding unless it comes last.
    pub(super) fn bound_quotient(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        let maximum = b
            .is_launch_constant()
            .then(|| self.estimate_launch_maximum(a))??;
        let whole = (&maximum + 1).divided_by(b).map(|count| &count - 1);
        self.try_prove_nonnegative(&maximum - a)
            .then(|| whole.or_else(|| self.solver.atoms.derived(Function::Floor, &maximum, b)))?
    }
}
