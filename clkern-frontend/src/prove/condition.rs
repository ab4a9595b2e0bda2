//! Boolean values. Each is a symbolic variable with the cases 1 and 0, and the facts that hold in each case.

use std::rc::Rc;

use super::atoms::{Case, Fact};
use super::poly::{Poly, less_than};
use super::prover::Prover;
use super::solver::Facts;
use super::state::{Int, Value};
use crate::Scalar;
use crate::stack;
use crate::tree::BinaryOp;

pub(super) fn condition(poly: Poly) -> Rc<Fact> {
    Rc::new(Fact {
        poly: poly.tightened(),
        is_condition: true,
    })
}

pub(super) fn conditions(polys: impl IntoIterator<Item = Poly>) -> Rc<[Rc<Fact>]> {
    polys
        .into_iter()
        .filter(|poly| !poly.is_top())
        .map(condition)
        .collect()
}

impl Prover<'_> {
    fn create_boolean(&mut self, if_true: Rc<[Rc<Fact>]>, if_false: Rc<[Rc<Fact>]>) -> Int {
        let is_impossible = |facts: &[Rc<Fact>]| {
            facts.iter().any(|fact| {
                self.solver
                    .atoms
                    .range(&fact.poly)
                    .is_some_and(|range| range.1 < 0)
            })
        };
        let poly = if is_impossible(&if_true) || is_impossible(&if_false) {
            Poly::from(u64::from(is_impossible(&if_false)))
        } else {
            let cases = vec![
                Case {
                    facts: if_true,
                    value: 1u64.into(),
                },
                Case {
                    facts: if_false,
                    value: Poly::ZERO,
                },
            ];
            self.solver
                .atoms
                .add_piecewise(cases)
                .expect("constants have bounds")
                .into()
        };
        Int {
            poly,
            scalar: Scalar::Int,
            is_exact: true,
        }
    }

    pub(super) fn create_arbitrary_boolean(&mut self) -> Int {
        self.create_boolean(conditions([]), conditions([]))
    }

    pub(super) fn comparison(&mut self, op: BinaryOp, a: &Int, b: &Int) -> Int {
        let (lesser, greater) = if matches!(op, BinaryOp::Gt | BinaryOp::Le) {
            (b, a)
        } else {
            (a, b)
        };
        let greater = self.make_exact(greater);
        if self.is_exact(lesser) {
            return self.relation(op, &lesser.poly, &greater);
        }
        // `(uint)i < n` also tells that `i` is not negative.
        let (half, poly) = (Poly::from(1u64 << (a.scalar.bits() - 1)), &lesser.poly);
        if !a.scalar.is_signed()
            && !matches!(op, BinaryOp::Eq | BinaryOp::Ne)
            && self.fits(poly, a.scalar.with_sign(true))
            && self.prove_nonnegative(&half - &greater)
        {
            let inside = conditions([poly.clone(), less_than(poly, &greater)]);
            return if matches!(op, BinaryOp::Lt | BinaryOp::Gt) {
                self.create_boolean(inside, conditions([]))
            } else {
                self.create_boolean(conditions([]), inside)
            };
        }
        let lesser = self.wrap_integer(lesser);
        self.relation(op, &lesser, &greater)
    }

    /// A comparison whose operands are in the order in which `<` and `>=` take them.
    pub(super) fn relation(&mut self, op: BinaryOp, lesser: &Poly, greater: &Poly) -> Int {
        let difference = greater - lesser;
        let (plain, opposite) = match op {
            BinaryOp::Eq | BinaryOp::Ne => (
                self.implications(&difference, true).into(),
                self.implications(&difference, false).into(),
            ),
            _ => (conditions([&difference - 1]), conditions([-&difference])),
        };
        if matches!(op, BinaryOp::Lt | BinaryOp::Gt | BinaryOp::Ne) {
            self.create_boolean(plain, opposite)
        } else {
            self.create_boolean(opposite, plain)
        }
    }

    /// What follows if `poly` is not zero, or if it is.
    fn implications(&mut self, poly: &Poly, is_true: bool) -> Facts {
        let atom = poly
            .as_atom()
            .or_else(|| (-poly).as_atom())
            .filter(|atom| atom.is_variable());
        let cases = atom
            .map(|atom| Rc::clone(&self.solver.atoms.get_variable(atom).cases))
            .unwrap_or_default();
        let mut possible = cases.iter().filter(|case| {
            case.value
                .as_constant()
                .is_none_or(|value| (value != 0) == is_true)
        });
        if let (Some(only), None) = (possible.next(), possible.next())
            && stack::has_room(1)
        {
            let inner = self.implications(&only.value, is_true);
            return only.facts.iter().cloned().chain(inner).collect();
        }
        if !is_true {
            return conditions([poly.clone(), -poly]).to_vec();
        }
        if let Some(differences) = &mut self.inference_pass {
            differences.push(poly.clone());
        }
        let side = [poly.clone(), -poly]
            .into_iter()
            .find(|side| self.try_prove_nonnegative(side.clone()));
        conditions(side.map(|side| &side - 1)).to_vec()
    }

    /// Narrows the current path to where a condition has this truth.
    pub(super) fn assume(&mut self, cond: &Value, is_true: bool) {
        if let Value::Int(cond) = cond {
            let poly = self.make_exact(cond);
            self.implications(&poly, is_true)
                .into_iter()
                .for_each(|fact| self.add_fact(fact));
        }
    }

    /// `value != 0`.
    pub(super) fn convert_to_boolean(&mut self, value: &Value) -> Int {
        match value {
            Value::Int(int) => self.comparison(
                BinaryOp::Ne,
                int,
                &Int {
                    poly: Poly::ZERO,
                    scalar: int.scalar,
                    is_exact: true,
                },
            ),
            _ => self.create_arbitrary_boolean(),
        }
    }

    /// `cond ? then : otherwise`, where nothing is left to evaluate.
    pub(super) fn select(&mut self, cond: &Poly, then: &Poly, otherwise: &Poly) -> Option<Poly> {
        let cases = [(true, then), (false, otherwise)].map(|(is_true, value)| Case {
            facts: self.implications(cond, is_true).into(),
            value: value.clone(),
        });
        self.solver
            .atoms
            .add_piecewise(cases.into())
            .map(Poly::from)
    }

    /// The value of `cond`, if it is the same for every work-item of the launch.
    pub(super) fn decide(&mut self, cond: &Value) -> Option<bool> {
        [true, false].into_iter().find_map(|is_true| {
            let before = self.state.clone();
            self.assume(cond, is_true);
            let is_infeasible = self.is_unreachable();
            self.state = before;
            is_infeasible.then_some(!is_true)
        })
    }

    /// Executes both branches of a condition, and joins them.
    pub(super) fn branch(
        &mut self,
        cond: &Value,
        mut visit: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let before = self.state.clone();
        self.assume(cond, true);
        let then = visit(self, true);
        let after_then = std::mem::replace(&mut self.state, before);
        self.assume(cond, false);
        let otherwise = visit(self, false);
        // A guard that every work-item passes must not hide what it wrote.
        if after_then.written.exceeds(&self.state.written) && self.is_unreachable() {
            self.state.is_dead = true;
        }
        self.join_values(otherwise, vec![(after_then, then)])
    }
}
