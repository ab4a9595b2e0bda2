//! The precondition of a cached proof, in a form that takes nanoseconds to test.

use super::atoms::Atoms;
use super::inequalities::{Inequalities, Number};
use super::parameter::{Launch, LaunchParameter};
use super::poly::{Atom, Poly};
use super::simplify::{
    deduplicate, eliminate_quotients, find_unused_parameters, is_overflow_guard,
    select_failed_conditions,
};

/// The slot count of a typical proof, and the maximum that is evaluated without allocating.
const FEW_SLOTS: usize = 32;
const INLINE_SLOTS: usize = 256;

#[derive(Debug)]
pub(super) struct ProofPrecondition {
    /// The work-group size, which the proof takes as a constant.
    group: Option<[u64; 3]>,
    /// The launch parameters that are not derived from others.
    parameters: Vec<LaunchParameter>,
    /// The same inequalities in 64 and in 128 bits. The values of nearly all launches fit the faster form.
    narrow: Option<Inequalities<i64>>,
    wide: Option<Inequalities<i128>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PreconditionMatch {
    Invalid,
    /// The proof holds, but a new one might prove more.
    Improvable,
    Exact,
}

impl ProofPrecondition {
    pub fn new(
        atoms: &Atoms<'_>,
        group: Option<[u64; 3]>,
        required: Vec<Poly>,
        failed_conditions: Vec<Poly>,
    ) -> Self {
        let required = deduplicate(eliminate_quotients(atoms, required), i128::min);
        let mut is_used = vec![false; atoms.parameters.len()];
        for poly in &required {
            for index in find_unused_parameters(atoms, poly, &is_used) {
                is_used[index] = true;
            }
        }
        let failed_conditions = select_failed_conditions(atoms, failed_conditions, &mut is_used);
        let is_given =
            |index: &usize| is_used[*index] && !atoms.parameters[*index].parameter.is_derived();
        let given: Vec<_> = (0..is_used.len())
            .filter(is_given)
            .map(Atom::parameter)
            .collect();
        let parameter = |atom: &Atom| atoms.parameters[atom.index()].parameter.clone();
        let (overflow_guards, tight): (Vec<_>, Vec<_>) =
            (required.iter().cloned()).partition(|poly| is_overflow_guard(atoms, poly));
        Self {
            group,
            parameters: given.iter().map(parameter).collect(),
            narrow: Inequalities::new(atoms, &given, &tight, &overflow_guards, &failed_conditions),
            wide: Inequalities::new(atoms, &given, &required, &[], &failed_conditions),
        }
    }

    /// The value parameters that it reads.
    pub fn values(&self) -> impl Iterator<Item = usize> {
        self.parameters
            .iter()
            .filter_map(|parameter| match *parameter {
                LaunchParameter::Number { param, .. } => Some(param),
                _ => None,
            })
    }

    pub fn match_launch(&self, launch: Launch<'_>) -> PreconditionMatch {
        if self
            .group
            .is_some_and(|group| group != launch.geometry.local)
        {
            return PreconditionMatch::Invalid;
        }
        let narrow = self.test(self.narrow.as_ref(), launch);
        let result = narrow.filter(|(_, failed_conditions)| failed_conditions.is_some());
        match result.or_else(|| self.test(self.wide.as_ref(), launch)) {
            Some((true, Some(true))) => PreconditionMatch::Improvable,
            Some((true, _)) => PreconditionMatch::Exact,
            _ => PreconditionMatch::Invalid,
        }
    }

    /// See [`Inequalities::test`].
    fn test<N: Number>(
        &self,
        inequalities: Option<&Inequalities<N>>,
        launch: Launch<'_>,
    ) -> Option<(bool, Option<bool>)> {
        let (inequalities, zero) = (inequalities?, N::default());
        let slots: &mut [N] = match inequalities.slots() {
            ..=FEW_SLOTS => &mut [zero; FEW_SLOTS],
            len if len <= INLINE_SLOTS => &mut [zero; INLINE_SLOTS],
            len => &mut vec![zero; len],
        };
        for (slot, parameter) in slots.iter_mut().zip(&self.parameters) {
            *slot = N::from_i128(parameter.value(launch, |_| 0)?)?;
        }
        inequalities.test(slots)
    }
}
