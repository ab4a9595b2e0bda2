//! Integer arithmetic, with its wrapping and narrowing.

use super::atoms::{Case, SymbolicVariable};
use super::condition::conditions;
use super::parameter::Function;
use super::poly::{Poly, Range, less_than};
use super::prover::Prover;
use super::state::Int;
use crate::Scalar;
use crate::tree::{BinaryOp, VarId};

/// The operation that defines a symbolic variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Of(Function),
    /// The remainder of a non-negative dividend and a positive divisor.
    Modulo,
    /// A load from read-only memory.
    Load(VarId, Scalar),
}

impl Prover<'_> {
    /// The symbolic variable for an operation on two exact values. `describe` must hold on any path.
    pub(super) fn intern_operation(
        &mut self,
        operation: Operation,
        a: &Poly,
        b: &Poly,
        describe: impl FnOnce(&mut Self) -> SymbolicVariable,
    ) -> Poly {
        let key = (operation, a.clone(), b.clone());
        if let Some(&atom) = self.results.get(&key) {
            return atom.into();
        }
        let mut variable = describe(self);
        variable.is_loaded |= self.solver.atoms.is_loaded(a) || self.solver.atoms.is_loaded(b);
        let atom = self.solver.atoms.add(variable);
        self.results.insert(key, atom);
        atom.into()
    }

    pub(super) fn range_in(&self, poly: &Poly, scalar: Scalar) -> Range {
        let (own, (min, max)) = (self.solver.atoms.range(poly), scalar.range());
        own.map_or((min, max), |own| {
            (own.0.clamp(min, max), own.1.clamp(min, max))
        })
    }

    pub(super) fn fits(&mut self, poly: &Poly, scalar: Scalar) -> bool {
        // An inference pass has no bounds for loop-carried values yet, and its candidates are verified later.
        if self.inference_pass.is_some() {
            return true;
        }
        let (min, max) = scalar.range();
        let required = self.solver.required.len();
        let fits = self.prove_nonnegative(&-poly + max) && self.prove_nonnegative(poly - min);
        if !fits {
            self.solver.required.truncate(required);
        }
        fits
    }

    /// Whether the integer equals its polynomial.
    pub(super) fn is_exact(&mut self, int: &Int) -> bool {
        int.is_exact || self.fits(&int.poly, int.scalar)
    }

    /// A polynomial that the integer equals.
    pub(super) fn make_exact(&mut self, int: &Int) -> Poly {
        if self.is_exact(int) {
            int.poly.clone()
        } else {
            self.wrap_integer(int)
        }
    }

    pub(super) fn wrap_integer(&mut self, int: &Int) -> Poly {
        let (function, range, poly) = (Function::Wrap(int.scalar), int.scalar.range(), &int.poly);
        self.solver
            .atoms
            .derived(function, poly, &Poly::ZERO)
            .unwrap_or_else(|| {
                self.intern_operation(Operation::Of(function), poly, &Poly::ZERO, |this| {
                    let other = Poly::from(this.solver.atoms.add_bounded(range));
                    let (above_least, below_greatest) = (poly - range.0, &-poly + range.1);
                    let cases = [
                        Case {
                            facts: conditions([&-&above_least - 1]),
                            value: other.clone(),
                        },
                        Case {
                            facts: conditions([&-&below_greatest - 1]),
                            value: other,
                        },
                        Case {
                            facts: conditions([above_least, below_greatest]),
                            value: poly.clone(),
                        },
                    ];
                    SymbolicVariable {
                        range,
                        cases: cases.into(),
                        ..SymbolicVariable::default()
                    }
                })
            })
    }

    pub(super) fn convert(&mut self, int: &Int, to: Scalar) -> Int {
        let (poly, is_exact) = if to.size() > int.scalar.size() {
            (self.make_exact(int), true)
        } else {
            (int.poly.clone(), int.is_exact)
        };
        let ((min, max), own) = (to.range(), self.range_in(&poly, int.scalar));
        Int {
            poly,
            scalar: to,
            is_exact: is_exact && min <= own.0 && own.1 <= max,
        }
    }

    /// For a loaded value that may have wrapped, the symbolic variable that a guard on this path constrains.
    fn as_guarded(&self, int: &Int) -> Int {
        let atom = (!int.is_exact && self.solver.atoms.is_loaded(&int.poly))
            .then(|| {
                self.results.get(&(
                    Operation::Of(Function::Wrap(int.scalar)),
                    int.poly.clone(),
                    Poly::ZERO,
                ))
            })
            .flatten()
            .filter(|&&atom| self.state.facts.iter().any(|fact| fact.poly.mentions(atom)));
        atom.map_or(int.clone(), |&atom| Int {
            poly: atom.into(),
            scalar: int.scalar,
            is_exact: true,
        })
    }

    /// `a op b`, and whether the operation is defined without instrumentation.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: &Int, b: &Int) -> (Int, bool) {
        let (scalar, a, b) = (a.scalar, &self.as_guarded(a), &self.as_guarded(b));
        let poly = match op {
            BinaryOp::Add => &a.poly + &b.poly,
            BinaryOp::Sub => &a.poly - &b.poly,
            BinaryOp::Mul => &a.poly * &b.poly,
            BinaryOp::Shl => {
                let product = &a.poly * &self.power_of_two(b);
                return (self.integer(product, scalar, false), true);
            }
            BinaryOp::Or | BinaryOp::Xor if self.is_wide_data(a) || self.is_wide_data(b) => {
                return (self.create_arbitrary_integer(scalar), true);
            }
            _ => {
                let (poly, is_defined) = self.exact_arithmetic(op, a, b);
                return (self.integer(poly, scalar, true), is_defined);
            }
        };
        // Unsigned arithmetic wraps by definition, so its range can wait until it matters.
        let is_exact =
            scalar.is_signed() && self.is_exact(a) && self.is_exact(b) && self.fits(&poly, scalar);
        (self.integer(poly, scalar, is_exact), is_exact)
    }

    /// Whether a value is loaded and may span its type. Bitwise operations on it are hashes, with no useful bounds.
    fn is_wide_data(&self, int: &Int) -> bool {
        self.solver.atoms.is_loaded(&int.poly)
            && self.range_in(&int.poly, int.scalar).1 >= int.scalar.range().1 / 2
    }

    /// Two to the power of a shift's count.
    fn power_of_two(&mut self, count: &Int) -> Poly {
        let (unsigned, one) = (count.scalar.with_sign(false), Poly::from(1u64));
        let function = Function::Operator(BinaryOp::Shl, unsigned);
        self.solver
            .atoms
            .derived(function, &one, &count.poly)
            .unwrap_or_else(|| {
                let last = i128::from(unsigned.bits()) - 1;
                let max_count = self
                    .solver
                    .atoms
                    .range(&count.poly)
                    .filter(|range| range.0 >= 0)
                    .map_or(last, |range| range.1.min(last));
                self.intern_operation(Operation::Of(function), &one, &count.poly, |_| {
                    SymbolicVariable {
                        range: (1, 1 << max_count),
                        ..SymbolicVariable::default()
                    }
                })
            })
    }

    fn exact_arithmetic(&mut self, op: BinaryOp, a: &Int, b: &Int) -> (Poly, bool) {
        let scalar = a.scalar;
        let left = self.make_exact(a);
        if op == BinaryOp::Shr {
            let divisor = self.power_of_two(b);
            return (self.floor(&left, &divisor, scalar), true);
        }
        let right = self.make_exact(b);
        if !matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            return (self.bitwise(op, &left, &right, scalar), true);
        }
        if !self.prove_nonnegative(&right - 1) {
            return (self.opaque(op, &left, &right, scalar), false);
        }
        if !scalar.is_signed() || self.prove_nonnegative(left.clone()) {
            return (
                if op == BinaryOp::Div {
                    self.floor(&left, &right, scalar)
                } else {
                    self.modulo(&left, &right, scalar)
                },
                true,
            );
        }
        // Division rounds towards zero, so the remainder has either sign.
        let result = self.opaque(op, &left, &right, scalar);
        let remainder = if op == BinaryOp::Rem {
            result.clone()
        } else {
            &left - &(&result * &right)
        };
        self.assume_nonnegative(less_than(&remainder, &right));
        self.assume_nonnegative(less_than(&-&remainder, &right));
        (result, true)
    }

    /// The result of an operator, of which no more than its range is known.
    pub(super) fn opaque(&mut self, op: BinaryOp, a: &Poly, b: &Poly, scalar: Scalar) -> Poly {
        let function = Function::Operator(op, scalar);
        self.solver
            .atoms
            .derived(function, a, b)
            .unwrap_or_else(|| {
                self.intern_operation(Operation::Of(function), a, b, |_| SymbolicVariable {
                    range: scalar.range(),
                    ..SymbolicVariable::default()
                })
            })
    }

    /// Division by a positive number, rounding down.
    pub(super) fn floor(&mut self, a: &Poly, b: &Poly, scalar: Scalar) -> Poly {
        if let Some(quotient) = a
            .divided_by(b)
            .or_else(|| self.solver.atoms.derived(Function::Floor, a, b))
        {
            return quotient;
        }
        let quotient = self.intern_operation(Operation::Of(Function::Floor), a, b, |this| {
            let wide = (-i128::from(u64::MAX), u64::MAX.into());
            let [a, b] = [a, b].map(|poly| {
                this.solver
                    .atoms
                    .range(poly)
                    .map_or(wide, |own| (own.0.max(wide.0), own.1.min(wide.1)))
            });
            SymbolicVariable {
                range: Function::Floor.range(a, b),
                is_quotient: true,
                ..SymbolicVariable::default()
            }
        });
        let remainder = a - &(&quotient * b);
        let is_nonnegative = !scalar.is_signed() || self.try_prove_nonnegative(a.clone());
        if is_nonnegative && !b.is_launch_constant() {
            self.assume_nonnegative(a - &quotient);
        }
        let bounds = [less_than(&remainder, b), remainder];
        bounds
            .iter()
            .for_each(|bound| self.assume_nonnegative(bound.clone()));
        if b.as_constant() == Some(2)
            && let Some(gap) = self.gap_within(a)
        {
            bounds
                .iter()
                .for_each(|bound| self.assume_nonnegative(bound + &gap));
        }
        if is_nonnegative {
            self.assume_nonnegative(quotient.clone());
        }
        if let Some(max) = self.bound_quotient(a, b) {
            self.assume_nonnegative(&max - &quotient);
        }
        quotient
    }

    /// The fact that `low < high`, for `high + low` or `high - low`. A search halves those, and with this fact added to
    /// the half's bounds, the solver sees at once that the middle lies between the ends.
    fn gap_within(&self, dividend: &Poly) -> Option<Poly> {
        let is_gap = |gap: &&Poly| {
            let sum = dividend + *gap;
            gap.atoms().count() > 1 && (&sum - sum.constant()).divided_by(&2u64.into()).is_some()
        };
        let facts = self.state.facts.iter().filter(|fact| fact.is_condition);
        facts.map(|fact| &fact.poly).rfind(is_gap).cloned()
    }

    /// The remainder of a non-negative dividend.
    pub(super) fn modulo(&mut self, a: &Poly, b: &Poly, scalar: Scalar) -> Poly {
        let remainder = a - &(&self.floor(a, b, scalar) * b);
        if remainder.is_launch_constant() {
            return remainder;
        }
        let max = self.range_in(b, scalar.with_sign(false)).1;
        let rest = self.intern_operation(Operation::Modulo, a, b, |_| SymbolicVariable {
            range: (0, (max - 1).max(0)),
            ..SymbolicVariable::default()
        });
        for fact in [
            &rest - &remainder,
            &remainder - &rest,
            a - &rest,
            less_than(&rest, b),
        ] {
            self.assume_nonnegative(fact);
        }
        rest
    }

    /// `min` or `max`.
    pub(super) fn select_extremum(&mut self, function: Function, a: &Int, b: &Int) -> Int {
        let (scalar, a, b) = (a.scalar, self.make_exact(a), self.make_exact(b));
        if let Some(poly) = self.solver.atoms.derived(function, &a, &b) {
            return Int {
                poly,
                scalar,
                is_exact: true,
            };
        }
        let constraint = |selected: &Poly, other: &Poly| {
            if function == Function::Min {
                other - selected
            } else {
                selected - other
            }
        };
        let poly = self.intern_operation(Operation::Of(function), &a, &b, |this| {
            let wide = (-i128::from(u64::MAX), u64::MAX.into());
            let [left, right] = [&a, &b].map(|poly| this.solver.atoms.range(poly).unwrap_or(wide));
            let cases = [(&a, &b), (&b, &a)].map(|(selected, other)| Case {
                facts: conditions([constraint(selected, other)]),
                value: selected.clone(),
            });
            SymbolicVariable {
                range: function.range(left, right),
                extremum_sign: if function == Function::Min { 1 } else { -1 },
                cases: cases.into(),
                ..SymbolicVariable::default()
            }
        });
        self.assume_nonnegative(constraint(&poly, &a));
        self.assume_nonnegative(constraint(&poly, &b));
        Int {
            poly,
            scalar,
            is_exact: true,
        }
    }

    pub(super) fn absolute_value(&mut self, int: &Int) -> Int {
        let value = Int {
            poly: self.make_exact(int),
            ..*int
        };
        let negated = Int {
            poly: -&value.poly,
            scalar: int.scalar,
            is_exact: true,
        };
        let poly = self
            .select_extremum(
                Function::Max,
                &Int {
                    is_exact: true,
                    ..value
                },
                &negated,
            )
            .poly;
        self.assume_nonnegative(poly.clone());
        Int {
            poly,
            scalar: int.scalar.with_sign(false),
            is_exact: true,
        }
    }
}
