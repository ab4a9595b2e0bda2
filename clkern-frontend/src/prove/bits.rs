//! `&`, `|` and `^`.

use super::parameter::Function;
use super::poly::{Poly, Range, less_than};
use super::prover::Prover;
use crate::Scalar;
use crate::tree::BinaryOp;

impl Prover<'_> {
    pub(super) fn bitwise(&mut self, op: BinaryOp, a: &Poly, b: &Poly, scalar: Scalar) -> Poly {
        let (a, b) = if a.is_launch_constant() && b.as_constant().is_none() {
            (b, a)
        } else {
            (a, b)
        };
        let ranges = [a, b].map(|poly| self.range_in(poly, scalar));
        // Truth is 1 in a scalar, and -1 in a lane.
        let truth = [1, -1].into_iter().find(|&truth| {
            let is_truth = |end: i128| end == 0 || end == truth;
            ranges
                .iter()
                .all(|range| is_truth(range.0) && is_truth(range.1))
        });
        let choice = match (op, truth) {
            (BinaryOp::And, Some(_)) => self.select(a, b, &Poly::ZERO),
            (BinaryOp::Or, Some(truth)) => self.select(a, &truth.into(), b),
            _ => None,
        };
        if let Some(choice) = choice {
            return choice;
        }
        if op == BinaryOp::And
            && let Some(masked) = self.apply_mask(a, b, scalar)
        {
            return masked;
        }
        let is_nonnegative =
            [a, b].map(|poly| !scalar.is_signed() || self.prove_nonnegative(poly.clone()));
        let result = self.opaque(op, a, b, scalar);
        if result.is_launch_constant() {
            return result;
        }
        if op == BinaryOp::And {
            for (operand, _) in [a, b]
                .into_iter()
                .zip(is_nonnegative)
                .filter(|(_, is_nonnegative)| *is_nonnegative)
            {
                self.assume_nonnegative(result.clone());
                self.assume_nonnegative(operand - &result);
            }
        } else if is_nonnegative == [true; 2] {
            self.assume_nonnegative(result.clone());
            self.assume_nonnegative(&(a + b) - &result);
            self.bound_by_power_of_two(&result, [a, b], ranges);
        }
        result
    }

    /// `a & mask` by way of a division, if the mask has all the bits below one, or all from one on.
    fn apply_mask(&mut self, a: &Poly, mask: &Poly, scalar: Scalar) -> Option<Poly> {
        if !mask.is_launch_constant() || (a.is_launch_constant() && mask.as_constant().is_none()) {
            return None;
        }
        let wrap = if scalar.is_signed() {
            0
        } else {
            1 << scalar.bits()
        };
        let (step, modulus) = (&-mask + wrap, mask + 1);
        if mask.as_constant() != Some(0) && self.is_power_of_two(&step) {
            return Some(&self.floor(a, &step, scalar) * &step);
        }
        ((!scalar.is_signed() || self.prove_nonnegative(a.clone()))
            && self.is_power_of_two(&modulus))
        .then(|| self.modulo(a, &modulus, scalar))
    }

    /// Whether `size` is a power of two in this launch. If so, that becomes a precondition.
    fn is_power_of_two(&mut self, size: &Poly) -> bool {
        let atoms = &mut self.solver.atoms;
        let is_now = atoms
            .value(size)
            .is_some_and(|size| size > 0 && size.count_ones() == 1);
        let next = is_now.then(|| atoms.derived(Function::PowerOfTwo, size, &Poly::ZERO));
        next.flatten()
            .is_some_and(|next| self.prove_nonnegative(size - &next))
    }

    /// Bits that neither operand has are not in the result.
    fn bound_by_power_of_two(&mut self, result: &Poly, operands: [&Poly; 2], ranges: [Range; 2]) {
        let maxima = operands
            .iter()
            .filter_map(|operand| self.estimate_launch_maximum(operand));
        let by_type = Poly::from(ranges[0].1.max(ranges[1].1));
        let sizes = self
            .select_maximum(maxima)
            .into_iter()
            .chain([by_type])
            .map(|maximum| &maximum + 1);
        for size in sizes {
            if let Some(limit) = self
                .solver
                .atoms
                .derived(Function::PowerOfTwo, &size, &Poly::ZERO)
                && operands
                    .iter()
                    .all(|operand| self.prove_nonnegative(less_than(operand, &limit)))
            {
                return self.assume_nonnegative(less_than(result, &limit));
            }
        }
    }
}
