//! Inequalities in a flat form that is quick to test.
//!
//! Each value has a slot: first the launch parameters, and then the results of steps. A product or a derived parameter
//! is one step, however often it occurs.

use std::collections::BTreeMap;
use std::mem;

use rustc_hash::FxHashMap;

use super::atoms::Atoms;
use super::parameter::{Function, LaunchParameter};
use super::poly::{Atom, Poly, multiply};
use crate::stack;

const MAX_WEIGHTED_SUM: u64 = 1 << 31;

/// An integer to compute with. An overflow gives `None`.
pub(super) trait Number: Copy + Default + Into<i128> + TryFrom<i128> {
    fn try_add(self, other: Self) -> Option<Self>;
    fn try_mul(self, other: Self) -> Option<Self>;

    #[inline]
    fn from_i128(value: i128) -> Option<Self> {
        value.try_into().ok()
    }
}

impl Number for i64 {
    fn try_add(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn try_mul(self, other: Self) -> Option<Self> {
        self.checked_mul(other)
    }
}

impl Number for i128 {
    fn try_add(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn try_mul(self, other: Self) -> Option<Self> {
        multiply(self, other)
    }
}

/// A multiple of a slot. A list of them is one or more sums.
#[derive(Debug, Default)]
struct Term<N> {
    factor: N,
    slot: usize,
    /// In the last term of a sum, the constant to subtract. A test only compares the sum with it.
    subtrahend: Option<i128>,
}

#[derive(Debug)]
enum Step<N> {
    Product([usize; 2]),
    Derived(Function, Box<[Operand<N>; 2]>),
}

/// Most operands are a constant or a slot, which are faster to read than a sum.
#[derive(Debug)]
enum Operand<N> {
    Constant(i128),
    Slot(usize),
    Sum(Vec<Term<N>>),
}

#[derive(Debug)]
pub(super) struct Inequalities<N> {
    given: usize,
    steps: Vec<Step<N>>,
    /// Each sum in these is compared with zero.
    required: Vec<Term<N>>,
    failed_conditions: Vec<Term<N>>,
    /// Slots with weights. If their magnitudes add up to no more than [`MAX_WEIGHTED_SUM`], the overflow guards hold.
    weights: Vec<(usize, u64)>,
}

/// Calls `visit` with each sum and its subtrahend. Returns `None` on overflow.
#[inline(always)]
fn evaluate_sums<N: Number>(
    terms: &[Term<N>],
    slots: &[N],
    mut visit: impl FnMut(i128, i128),
) -> Option<()> {
    let mut sum = N::default();
    for term in terms {
        sum = sum.try_add(term.factor.try_mul(slots[term.slot])?)?;
        if let Some(subtrahend) = term.subtrahend {
            visit(mem::take(&mut sum).into(), subtrahend);
        }
    }
    Some(())
}

impl<N: Number> Operand<N> {
    #[inline(always)]
    fn value(&self, slots: &[N]) -> Option<i128> {
        let mut value = None;
        match *self {
            Self::Constant(constant) => Some(constant),
            Self::Slot(slot) => Some(slots[slot].into()),
            Self::Sum(ref terms) => evaluate_sums(terms, slots, |sum, subtrahend| {
                value = sum.checked_sub(subtrahend)
            })
            .and(value),
        }
    }
}

impl<N: Number> Inequalities<N> {
    /// `given` are the non-derived launch parameters that the polynomials depend on. Returns `None` if a factor is too
    /// large.
    ///
    /// The `overflow_guards` are required too, and have large positive constants. One conservative test replaces all of
    /// them.
    pub fn new(
        atoms: &Atoms<'_>,
        given: &[Atom],
        required: &[Poly],
        overflow_guards: &[Poly],
        failed_conditions: &[Poly],
    ) -> Option<Self> {
        let mut builder = Builder {
            atoms,
            given: given.len(),
            parameters: given.iter().copied().zip(0..).collect(),
            products: FxHashMap::default(),
            steps: Vec::new(),
        };
        Some(Self {
            given: given.len(),
            required: builder.sums(required)?,
            failed_conditions: builder.sums(failed_conditions)?,
            weights: builder.weights(overflow_guards)?,
            steps: builder.steps,
        })
    }

    pub fn slots(&self) -> usize {
        self.given + self.steps.len()
    }

    /// Whether all of `required` hold, and whether one of `failed_conditions` does; `None` on overflow. `slots` starts
    /// with the given parameters, has room for the steps, and is not empty.
    #[inline]
    pub fn test(&self, slots: &mut [N]) -> Option<(bool, Option<bool>)> {
        for (slot, step) in (self.given..).zip(&self.steps) {
            slots[slot] = match step {
                &Step::Product([a, b]) => slots[a].try_mul(slots[b])?,
                Step::Derived(function, operands) => N::from_i128(
                    function.apply(operands[0].value(slots)?, operands[1].value(slots)?)?,
                )?,
            };
        }
        let mut weighted_sum = 0u64;
        for &(slot, weight) in &self.weights {
            let magnitude = u64::try_from(slots[slot].into().unsigned_abs()).ok()?;
            weighted_sum = weighted_sum.checked_add(magnitude.checked_mul(weight)?)?;
        }
        if weighted_sum > MAX_WEIGHTED_SUM {
            return None;
        }
        let (mut all, mut any) = (true, false);
        evaluate_sums(&self.required, slots, |sum, subtrahend| {
            all &= sum >= subtrahend
        })?;
        let evaluated = evaluate_sums(&self.failed_conditions, slots, |sum, subtrahend| {
            any |= sum >= subtrahend
        });
        Some((all, evaluated.map(|()| any)))
    }
}

struct Builder<'a, N> {
    atoms: &'a Atoms<'a>,
    given: usize,
    parameters: FxHashMap<Atom, usize>,
    products: FxHashMap<[usize; 2], usize>,
    steps: Vec<Step<N>>,
}

impl<N: Number> Builder<'_, N> {
    fn add(&mut self, step: Step<N>) -> usize {
        self.steps.push(step);
        self.given + self.steps.len() - 1
    }

    fn get_slot(&mut self, atom: Atom) -> Option<usize> {
        if let Some(&slot) = self.parameters.get(&atom) {
            return Some(slot);
        }
        let LaunchParameter::Derived(function, a, b) =
            &self.atoms.parameters[atom.index()].parameter
        else {
            unreachable!("the other parameters are given")
        };
        stack::has_room(1).then_some(())?;
        let operands = Some([self.operand(a)?, self.operand(b)?])?;
        let slot = self.add(Step::Derived(*function, Box::new(operands)));
        Some(*self.parameters.entry(atom).or_insert(slot))
    }

    fn operand(&mut self, poly: &Poly) -> Option<Operand<N>> {
        let terms = self.sums([poly])?;
        Some(match (terms[0].factor.into(), terms[0].subtrahend) {
            (0, Some(_)) => Operand::Constant(poly.constant()),
            (1, Some(0)) => Operand::Slot(terms[0].slot),
            _ => Operand::Sum(terms),
        })
    }

    fn product(&mut self, factors: [usize; 2]) -> usize {
        let known = self.products.get(&factors).copied();
        let slot = known.unwrap_or_else(|| self.add(Step::Product(factors)));
        *self.products.entry(factors).or_insert(slot)
    }

    fn weights(&mut self, overflow_guards: &[Poly]) -> Option<Vec<(usize, u64)>> {
        let mut weights = BTreeMap::new();
        for poly in overflow_guards {
            for term in self.sums([poly])? {
                let scaled = term
                    .factor
                    .into()
                    .unsigned_abs()
                    .checked_mul(MAX_WEIGHTED_SUM.into())?;
                let weight = scaled.div_ceil(poly.constant().try_into().ok()?);
                let max_weight = weights.entry(term.slot).or_insert(0);
                *max_weight = u64::try_from(weight).ok()?.max(*max_weight);
            }
        }
        Some(weights.into_iter().collect())
    }

    fn sums<'p>(&mut self, polys: impl IntoIterator<Item = &'p Poly>) -> Option<Vec<Term<N>>> {
        let mut terms = Vec::new();
        for poly in polys {
            let first = (!poly.is_top()).then_some(terms.len())?;
            for (factor, atoms) in poly.terms() {
                let slots: Vec<_> = atoms
                    .map(|atom| self.get_slot(atom))
                    .collect::<Option<_>>()?;
                if let Some(slot) = slots.into_iter().reduce(|a, b| self.product([a, b])) {
                    let (factor, subtrahend) = (N::from_i128(factor)?, None);
                    terms.push(Term {
                        factor,
                        slot,
                        subtrahend,
                    });
                }
            }
            if terms.len() == first {
                terms.push(Term::default());
            }
            terms.last_mut()?.subtrahend = Some(poly.constant().checked_neg()?);
        }
        Some(terms)
    }
}
