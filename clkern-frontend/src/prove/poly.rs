//! Polynomials with integer coefficients.

use std::ops::{Add, Mul, Neg, Sub};

/// A variable. Launch parameters sort before symbolic variables, and older atoms before newer ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Atom(u32);

impl Atom {
    const NONE: Self = Self(0);
    const FIRST_VARIABLE: u32 = 1 << 31;

    pub fn parameter(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    pub fn variable(index: usize) -> Self {
        Self(index as u32 + Self::FIRST_VARIABLE)
    }

    pub fn is_variable(self) -> bool {
        self.0 >= Self::FIRST_VARIABLE
    }

    /// Its index among the launch parameters, or among the symbolic variables.
    pub fn index(self) -> usize {
        (self.0
            - if self.is_variable() {
                Self::FIRST_VARIABLE
            } else {
                1
            }) as usize
    }
}

const MAX_DEGREE: usize = 6;
const MAX_TERMS: usize = 24;

/// A product of atoms, newest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Monomial([Atom; MAX_DEGREE]);

impl Monomial {
    const ONE: Self = Self([Atom::NONE; MAX_DEGREE]);

    fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0
            .iter()
            .copied()
            .take_while(|&atom| atom != Atom::NONE)
    }

    fn multiply(mut self, other: Self) -> Option<Self> {
        for atom in other.atoms() {
            if self.0[MAX_DEGREE - 1] != Atom::NONE {
                return None;
            }
            let at = self.0.iter().position(|&own| own < atom)?;
            self.0.copy_within(at..MAX_DEGREE - 1, at + 1);
            self.0[at] = atom;
        }
        Some(self)
    }

    fn without(mut self, atom: Atom) -> Option<Self> {
        let at = self.0.iter().position(|&own| own == atom)?;
        self.0.copy_within(at + 1.., at);
        self.0[MAX_DEGREE - 1] = Atom::NONE;
        Some(self)
    }
}

/// A polynomial over the size limit is *top*, as is every result computed from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Poly {
    /// In descending order, so the constant is last.
    terms: Vec<(Monomial, i128)>,
    is_top: bool,
}

/// The minimum and the maximum.
pub(super) type Range = (i128, i128);

impl From<i128> for Poly {
    fn from(value: i128) -> Self {
        Self::from_terms(Some(if value == 0 {
            Vec::new()
        } else {
            vec![(Monomial::ONE, value)]
        }))
    }
}

impl From<u64> for Poly {
    fn from(value: u64) -> Self {
        i128::from(value).into()
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        let mut monomial = Monomial::ONE;
        monomial.0[0] = atom;
        Self::from_terms(Some(vec![(monomial, 1)]))
    }
}

impl Poly {
    pub const ZERO: Self = Self {
        terms: Vec::new(),
        is_top: false,
    };

    /// The sum of terms in any order.
    fn from_terms(terms: Option<Vec<(Monomial, i128)>>) -> Self {
        let top = Self {
            terms: Vec::new(),
            is_top: true,
        };
        let Some(mut terms) = terms else { return top };
        terms.sort_by_key(|term| std::cmp::Reverse(term.0));
        let mut overflows = false;
        terms.dedup_by(|next, kept| {
            let is_like_term = next.0 == kept.0;
            if is_like_term {
                let (sum, wrapped) = kept.1.overflowing_add(next.1);
                (kept.1, overflows) = (sum, overflows || wrapped);
            }
            is_like_term
        });
        terms.retain(|term| term.1 != 0);
        if overflows || terms.len() > MAX_TERMS || terms.iter().any(|term| term.1 == i128::MIN) {
            top
        } else {
            Self {
                terms,
                is_top: false,
            }
        }
    }

    pub fn is_top(&self) -> bool {
        self.is_top
    }

    pub fn as_constant(&self) -> Option<i128> {
        (!self.is_top && self.atoms().next().is_none()).then(|| self.constant())
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match self.terms[..] {
            [(Monomial([atom, Atom::NONE, ..]), 1)] if atom != Atom::NONE => Some(atom),
            _ => None,
        }
    }

    /// The term without atoms.
    pub fn constant(&self) -> i128 {
        self.terms
            .last()
            .filter(|term| term.0 == Monomial::ONE)
            .map_or(0, |term| term.1)
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().flat_map(|term| term.0.atoms())
    }

    /// Each coefficient, with the atoms that it multiplies.
    pub fn terms(&self) -> impl Iterator<Item = (i128, impl Iterator<Item = Atom>)> {
        self.terms
            .iter()
            .map(|(monomial, coefficient)| (*coefficient, monomial.atoms()))
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.terms.iter().any(|term| term.0.0.contains(&atom))
    }

    pub fn newest_variable(&self) -> Option<Atom> {
        self.terms
            .first()
            .map(|term| term.0.0[0])
            .filter(|atom| atom.is_variable())
    }

    /// Whether it depends only on launch parameters.
    pub fn is_launch_constant(&self) -> bool {
        !self.is_top && self.newest_variable().is_none()
    }

    /// The `factor` and `rest` of `factor * atom + rest`.
    pub fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut factor, mut rest) = (Vec::new(), Vec::new());
        for &(monomial, coefficient) in &self.terms {
            match monomial.without(atom) {
                Some(others) => factor.push((others, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        (
            Self {
                terms: factor,
                is_top: self.is_top,
            },
            Self {
                terms: rest,
                is_top: self.is_top,
            },
        )
    }

    /// Replaces atoms, all at once.
    pub fn substitute(&self, mut replacement: impl FnMut(Atom) -> Option<Self>) -> Self {
        self.terms.iter().fold(
            Self {
                terms: Vec::new(),
                is_top: self.is_top,
            },
            |sum, (monomial, coefficient)| {
                &sum + &monomial
                    .atoms()
                    .fold(Self::from(*coefficient), |product, atom| {
                        &product * &replacement(atom).unwrap_or_else(|| atom.into())
                    })
            },
        )
    }

    pub fn with(&self, atom: Atom, value: &Self) -> Self {
        self.substitute(|own| (own == atom).then(|| value.clone()))
    }

    /// The quotient, if the remainder is zero.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let (quotient, remainder) = self.divide_with_remainder(divisor)?;
        (remainder == Self::ZERO).then_some(quotient)
    }

    /// The `quotient` and `remainder` of `divisor * quotient + remainder`. The remainder takes each term that the
    /// divisor's leading term does not divide.
    pub fn divide_with_remainder(&self, divisor: &Self) -> Option<(Self, Self)> {
        let &(lead, scale) = divisor.terms.first()?;
        let divide_term = |&(monomial, coefficient): &(Monomial, i128)| {
            let monomial = lead.atoms().try_fold(monomial, Monomial::without)?;
            (coefficient % scale == 0)
                .then(|| Self::from_terms(Some(vec![(monomial, coefficient / scale)])))
        };
        let (mut quotient, mut remainder) = (Self::ZERO, self.clone());
        while let Some(term) = remainder.terms.iter().find_map(divide_term) {
            (quotient, remainder) = (&quotient + &term, &remainder - &(&term * divisor));
        }
        (!quotient.is_top && !remainder.is_top).then_some((quotient, remainder))
    }

    /// Replaces each symbolic variable by the one whose index is larger by `distance`, which keeps their order.
    pub fn shift_variables(&self, distance: usize) -> Self {
        let mut shifted = self.clone();
        for atom in shifted.terms.iter_mut().flat_map(|term| &mut term.0.0) {
            if atom.is_variable() {
                *atom = Atom::variable(atom.index() + distance);
            }
        }
        shifted
    }

    /// The simplest polynomial that is at least zero for the same integers.
    pub fn tightened(mut self) -> Self {
        fn gcd(a: i128, b: i128) -> i128 {
            if b == 0 || a == 1 { a } else { gcd(b, a % b) }
        }
        let divisor = self
            .terms
            .iter()
            .filter(|term| term.0 != Monomial::ONE)
            .fold(0, |divisor, term| gcd(term.1.abs(), divisor));
        if divisor > 1 {
            self.terms
                .iter_mut()
                .for_each(|term| term.1 = term.1.div_euclid(divisor));
            self.terms.retain(|term| term.1 != 0);
        }
        self
    }

    /// The launch-constant factor of each product of symbolic variables.
    pub fn factors(&self) -> Vec<Self> {
        let get_variables = |term: &(Monomial, i128)| {
            term.0
                .0
                .map(|atom| if atom.is_variable() { atom } else { Atom::NONE })
        };
        let get_parameters = |term: &(Monomial, i128)| {
            (
                term.0
                    .atoms()
                    .filter(|atom| atom.is_variable())
                    .fold(term.0, |rest, atom| rest.without(atom).unwrap_or(rest)),
                term.1,
            )
        };
        self.terms
            .chunk_by(|a, b| get_variables(a) == get_variables(b))
            .map(|like_terms| {
                Self::from_terms(Some(like_terms.iter().map(get_parameters).collect()))
            })
            .collect()
    }

    pub fn evaluate(&self, value: impl Fn(Atom) -> i128) -> Option<i128> {
        let mut sum = 0i128;
        for (monomial, coefficient) in &self.terms {
            sum = sum.checked_add(
                monomial
                    .atoms()
                    .try_fold(*coefficient, |product, atom| multiply(product, value(atom)))?,
            )?;
        }
        (!self.is_top).then_some(sum)
    }

    pub fn range(&self, range: impl Fn(Atom) -> Range) -> Option<Range> {
        let mut sum = (0i128, 0i128);
        for (monomial, coefficient) in &self.terms {
            let term =
                monomial
                    .atoms()
                    .try_fold((*coefficient, *coefficient), |(a, b), atom| {
                        let (c, d) = range(atom);
                        let corners = [
                            multiply(a, c)?,
                            multiply(a, d)?,
                            multiply(b, c)?,
                            multiply(b, d)?,
                        ];
                        corners.into_iter().min().zip(corners.into_iter().max())
                    })?;
            sum = (sum.0.checked_add(term.0)?, sum.1.checked_add(term.1)?);
        }
        (!self.is_top).then_some(sum)
    }
}

/// Checking a product of two 128-bit numbers is slow, and rarely needed.
#[inline]
pub(super) fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

impl Add for &Poly {
    type Output = Poly;
    fn add(self, other: Self) -> Poly {
        Poly::from_terms(
            (!self.is_top && !other.is_top).then(|| [&self.terms[..], &other.terms[..]].concat()),
        )
    }
}

impl Add<i128> for &Poly {
    type Output = Poly;
    fn add(self, constant: i128) -> Poly {
        Poly::from_terms(
            (!self.is_top).then(|| [&self.terms[..], &[(Monomial::ONE, constant)]].concat()),
        )
    }
}

impl Neg for &Poly {
    type Output = Poly;
    fn neg(self) -> Poly {
        Poly {
            terms: self
                .terms
                .iter()
                .map(|&(monomial, coefficient)| (monomial, -coefficient))
                .collect(),
            is_top: self.is_top,
        }
    }
}

impl Sub for &Poly {
    type Output = Poly;
    fn sub(self, other: Self) -> Poly {
        self + &-other
    }
}

impl Sub<i128> for &Poly {
    type Output = Poly;
    fn sub(self, constant: i128) -> Poly {
        self - &Poly::from(constant)
    }
}

impl Mul for &Poly {
    type Output = Poly;
    fn mul(self, other: Self) -> Poly {
        let products = self.terms.iter().flat_map(|a| {
            other
                .terms
                .iter()
                .map(move |b| a.0.multiply(b.0).zip(multiply(a.1, b.1)))
        });
        Poly::from_terms(
            products
                .collect::<Option<_>>()
                .filter(|_| !self.is_top && !other.is_top),
        )
    }
}

/// A polynomial that is non-negative exactly if `a < b`.
pub(super) fn less_than(a: &Poly, b: &Poly) -> Poly {
    &(b - a) - 1
}
