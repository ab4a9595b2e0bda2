//! Proves on the host which run-time checks a launch does not need.
//!
//! The prover executes the kernel symbolically with one launch's values. The proof has a precondition, a few
//! inequalities over those values, and is reused by each later launch that satisfies it.

mod atoms;
mod bits;
mod builtin;
mod condition;
mod estimate;
mod expr;
mod inequalities;
mod integer;
mod invariants;
mod local;
mod loops;
mod padding;
mod parameter;
mod place;
mod poly;
mod precondition;
mod private;
mod prover;
mod race;
mod simplify;
mod solver;
mod state;
mod stmt;
mod unroll;
mod unsequenced;

pub(crate) use parameter::Launch;
pub(crate) use race::{RaceProofs, RaceQuery, Witness};

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::analyse::{Analysis, ProvedObligations};
use crate::stack;
use crate::tree::{ExprId, Tree};
use crate::{CheckSet, Geometry, ParamSet};
use precondition::{PreconditionMatch, ProofPrecondition};

/// The capacity of the proof cache. When it is full, a launch that matches no precondition gets every check.
const MAX_CACHED_PROOFS: usize = 63;

/// Why an access was not proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnprovedReason {
    Loaded,
    Origin,
    Negative,
    TooLarge,
}

/// The results of one symbolic execution of a kernel.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub proved: ProvedObligations,
    pub unproved_reasons: FxHashMap<ExprId, UnprovedReason>,
}

/// A kernel's proofs. Each distinct outcome is one bit of a [`CheckSet`].
#[derive(Debug)]
pub(crate) struct Proofs {
    cache: [OnceLock<Box<(ProofPrecondition, CheckSet)>>; MAX_CACHED_PROOFS],
    /// The index of the precondition that matched last.
    last_match: AtomicUsize,
    /// The bits of a [`ParamSet`]. It grows before a precondition is published.
    relevant_params: AtomicU64,
    outcomes: Mutex<Vec<Outcome>>,
}

impl Default for Proofs {
    fn default() -> Self {
        Self {
            cache: [const { OnceLock::new() }; MAX_CACHED_PROOFS],
            last_match: AtomicUsize::new(0),
            relevant_params: AtomicU64::new(0),
            outcomes: Mutex::default(),
        }
    }
}

/// Whether the proofs' model of a grid covers `geometry`.
#[inline]
fn is_supported_grid(analysis: &Analysis, geometry: &Geometry) -> bool {
    let (global, local) = (geometry.global, geometry.local);
    let is_divisible = |axis: usize| {
        local[axis] != 0
            && if local[axis].is_power_of_two() {
                global[axis] & (local[axis] - 1) == 0
            } else {
                global[axis] % local[axis] == 0
            }
    };
    let is_unsupported_grid = if analysis.usage.depends_on_work_group {
        !(0..3).all(is_divisible)
    } else {
        local.iter().any(|&size| size > padding::MAX_GROUP_EXTENT)
    };
    !is_unsupported_grid && !global.contains(&0)
}

impl Proofs {
    pub fn needed_checks(
        &self,
        tree: &Tree,
        analysis: &Analysis,
        launch: Launch<'_>,
        depth: u32,
    ) -> CheckSet {
        if !is_supported_grid(analysis, launch.geometry) {
            return CheckSet::ALL;
        }
        match self.cache[self.last_match.load(Ordering::Relaxed)].get() {
            Some(entry) if entry.0.match_launch(launch) == PreconditionMatch::Exact => entry.1,
            _ => self
                .find(launch, PreconditionMatch::Exact)
                .unwrap_or_else(|| self.prove(tree, analysis, launch, depth)),
        }
    }

    pub fn relevant_params(&self) -> ParamSet {
        ParamSet(self.relevant_params.load(Ordering::Relaxed))
    }

    fn find(&self, launch: Launch<'_>, expected: PreconditionMatch) -> Option<CheckSet> {
        let (position, entry) = self
            .cache
            .iter()
            .map_while(OnceLock::get)
            .enumerate()
            .find(|(_, entry)| entry.0.match_launch(launch) == expected)?;
        self.last_match.store(position, Ordering::Relaxed);
        Some(entry.1)
    }

    #[cold]
    fn prove(&self, tree: &Tree, analysis: &Analysis, launch: Launch<'_>, depth: u32) -> CheckSet {
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have made the proof meanwhile.
        if let Some(checks) = self.find(launch, PreconditionMatch::Exact) {
            return checks;
        }
        let Some(free_slot) = self.cache.iter().find(|slot| slot.get().is_none()) else {
            return self
                .find(launch, PreconditionMatch::Improvable)
                .unwrap_or(CheckSet::ALL);
        };
        let (outcome, precondition) = stack::run(depth, || prover::prove(tree, analysis, launch));
        for param in precondition.values() {
            (self.relevant_params).fetch_or(ParamSet::of(param).0, Ordering::Relaxed);
        }
        let bit = outcomes
            .iter()
            .position(|known| known.proved == outcome.proved)
            .unwrap_or_else(|| {
                outcomes.push(outcome);
                outcomes.len() - 1
            });
        free_slot
            .get_or_init(|| Box::new((precondition, CheckSet(1 << bit))))
            .1
    }

    /// What holds in every launch that `checks` covers; `None` if every check is forced.
    pub fn outcome(&self, checks: CheckSet) -> Option<Outcome> {
        let outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut covered = outcomes
            .iter()
            .enumerate()
            .filter(|&(bit, _)| checks.0 >> bit & 1 == 1 && checks != CheckSet::ALL)
            .map(|(_, outcome)| outcome);
        let first = covered.next()?;
        let mut all = Outcome {
            proved: first.proved.clone(),
            unproved_reasons: first.unproved_reasons.clone(),
        };
        for outcome in covered {
            all.proved
                .retain(|obligation| outcome.proved.contains(obligation));
            all.unproved_reasons.extend(&outcome.unproved_reasons);
        }
        Some(all)
    }
}
