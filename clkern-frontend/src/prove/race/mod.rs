//! Proves at launch that a kernel has no data race, or finds a witness of one.
//!
//! A symbolic execution logs each shared access (`log`) with its barrier intervals (`intervals`). Each pair of logged
//! accesses is then checked for two symbolic work-items (`pairs`, `system`). If a pair stays unproved, a concrete
//! execution of sampled work-items (`interpreter`) searches for a definite race (`witness`).

mod interpreter;
mod intervals;
mod log;
mod pairs;
mod regions;
mod slice;
mod system;
mod value;
mod witness;

pub(super) use intervals::CurrentIntervals;
pub(super) use log::AccessLog;
pub(crate) use witness::Witness;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::precondition::{PreconditionMatch, ProofPrecondition};
use super::{Launch, MAX_CACHED_PROOFS, is_supported_grid};
use crate::analyse::{Analysis, SharedAccess};
use crate::stack;
use crate::target::CodegenFlags;
use crate::tree::{Tree, VarId};
use crate::{ArgFact, ParamSet, RaceCheckSet, RaceReason, RaceVerdict};

/// A witness search holds for one launch only. After this many have failed for a kernel, launches that satisfy the
/// precondition of an earlier proof are not searched, so that changing arguments do not slow every launch.
const MAX_FAILED_SEARCHES: usize = 16;

/// One launch of a kernel, as the race analyses see it.
#[derive(Clone, Copy)]
pub(crate) struct RaceQuery<'a> {
    pub tree: &'a Tree,
    pub analysis: &'a Analysis,
    pub launch: Launch<'a>,
    /// The objects that may race.
    pub allowed: &'a [VarId],
    pub flags: CodegenFlags,
    /// The depth for [`stack::run`].
    pub depth: u32,
}

impl RaceQuery<'_> {
    /// The value parameters that can affect an address or a branch of the witness search.
    fn get_integer_params(&self) -> impl Iterator<Item = usize> {
        let (types, params) = (&self.tree.types, &self.tree[self.analysis.kernel].params);
        (0..params.len()).filter(|&index| {
            matches!(self.launch.args.get(index), Some(ArgFact::Value(_)))
                && (types.shape(self.tree[params[index]].ty))
                    .is_none_or(|(lane, _)| !lane.is_float())
        })
    }

    /// Everything that the witness search reads of the launch.
    fn get_launch_key(&self) -> impl Iterator<Item = u64> {
        let Launch { geometry, args } = self.launch;
        let sizes = args.iter().filter_map(|arg| match *arg {
            ArgFact::Memory { bytes, .. } => Some(bytes),
            _ => None,
        });
        let values = self
            .get_integer_params()
            .flat_map(|index| match args[index] {
                ArgFact::Value(bytes) => bytes,
                _ => &[],
            });
        let group = (self.analysis.usage.depends_on_work_group).then_some(geometry.local);
        (geometry.global.into_iter())
            .chain(group.into_iter().flatten())
            .chain(sizes)
            .chain(values.map(|&byte| byte.into()))
    }
}

fn is_allowed(access: &SharedAccess, allowed: &[VarId]) -> bool {
    access.objects.iter().all(|object| allowed.contains(object))
}

#[derive(Debug)]
struct CacheEntry {
    precondition: ProofPrecondition,
    /// Set if the entry holds the result of a witness search, and so serves only an identical launch.
    launch_key: Option<Vec<u64>>,
    result: Result<RaceCheckSet, Arc<Witness>>,
}

impl CacheEntry {
    fn matches(&self, query: &RaceQuery<'_>) -> bool {
        (self.launch_key.as_ref()).is_none_or(|key| key.iter().copied().eq(query.get_launch_key()))
            && self.precondition.match_launch(query.launch) != PreconditionMatch::Invalid
    }
}

#[derive(Debug, Default)]
struct History {
    /// Each distinct list of verdicts with an unproved access is one bit of a [`RaceCheckSet`].
    verdict_lists: Vec<Vec<RaceVerdict>>,
    failed_search_count: usize,
    has_witness: bool,
}

impl History {
    fn intern_verdicts(&mut self, verdicts: Vec<RaceVerdict>) -> RaceCheckSet {
        if !(verdicts.iter()).any(|verdict| matches!(verdict, RaceVerdict::Unproved(_))) {
            return RaceCheckSet::NONE;
        }
        let lists = &mut self.verdict_lists;
        let bit = (lists.iter().position(|known| *known == verdicts)).unwrap_or(lists.len());
        if bit == MAX_CACHED_PROOFS {
            return RaceCheckSet::ALL;
        }
        lists.extend((bit == lists.len()).then_some(verdicts));
        RaceCheckSet(1 << bit)
    }
}

/// A kernel's cache of race proofs.
#[derive(Debug)]
pub(crate) struct RaceProofs {
    cache: [OnceLock<Box<CacheEntry>>; MAX_CACHED_PROOFS],
    last_match: AtomicUsize,
    /// The bits of a [`ParamSet`]. It grows before an entry is published.
    relevant_params: AtomicU64,
    history: Mutex<History>,
}

impl Default for RaceProofs {
    fn default() -> Self {
        Self {
            cache: [const { OnceLock::new() }; MAX_CACHED_PROOFS],
            last_match: AtomicUsize::new(0),
            relevant_params: AtomicU64::new(0),
            history: Mutex::default(),
        }
    }
}

impl RaceProofs {
    pub fn check_launch(&self, query: &RaceQuery<'_>) -> Result<RaceCheckSet, Arc<Witness>> {
        if !is_supported_grid(query.analysis, query.launch.geometry) {
            return Ok(RaceCheckSet::ALL);
        }
        match self.cache[self.last_match.load(Ordering::Relaxed)].get() {
            Some(entry) if entry.matches(query) => entry.result.clone(),
            _ => (self.find_result(query)).unwrap_or_else(|| self.analyze_launch(query)),
        }
    }

    pub fn relevant_params(&self) -> ParamSet {
        ParamSet(self.relevant_params.load(Ordering::Relaxed))
    }

    fn find_result(&self, query: &RaceQuery<'_>) -> Option<Result<RaceCheckSet, Arc<Witness>>> {
        let mut entries = self.cache.iter().map_while(OnceLock::get).enumerate();
        let (index, entry) = entries.find(|(_, entry)| entry.matches(query))?;
        self.last_match.store(index, Ordering::Relaxed);
        Some(entry.result.clone())
    }

    #[cold]
    fn analyze_launch(&self, query: &RaceQuery<'_>) -> Result<RaceCheckSet, Arc<Witness>> {
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have analyzed the launch meanwhile.
        if let Some(result) = self.find_result(query) {
            return result;
        }
        let free_slot = self.cache.iter().find(|slot| slot.get().is_none());
        if free_slot.is_none() && !history.has_witness {
            return Ok(RaceCheckSet::ALL);
        }
        let (proof, search) = stack::run(query.depth, || {
            let proof = pairs::prove_race_freedom(query);
            let search = witness::search_witness(query, &proof.suspect_objects);
            (proof, search)
        });
        history.has_witness |= search.witness.is_some();
        let is_launch_specific = search.witness.is_some()
            || search.has_definite_write
                && (history.has_witness || history.failed_search_count < MAX_FAILED_SEARCHES);
        history.failed_search_count += usize::from(is_launch_specific);
        let key_params = query.get_integer_params().filter(|_| is_launch_specific);
        for param in proof.precondition.values().chain(key_params) {
            (self.relevant_params).fetch_or(ParamSet::of(param).0, Ordering::Relaxed);
        }
        let result = match search.witness {
            Some(witness) => Err(Arc::new(witness)),
            None => Ok(history.intern_verdicts(proof.verdicts)),
        };
        if let Some(slot) = free_slot {
            slot.get_or_init(|| {
                Box::new(CacheEntry {
                    precondition: proof.precondition,
                    launch_key: is_launch_specific.then(|| query.get_launch_key().collect()),
                    result: result.clone(),
                })
            });
        }
        result
    }

    /// The verdict on each of the kernel's shared accesses that holds in every launch that `checks` covers.
    pub fn get_verdicts(
        &self,
        analysis: &Analysis,
        allowed: &[VarId],
        checks: RaceCheckSet,
    ) -> Vec<RaceVerdict> {
        let history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        let covered =
            || (history.verdict_lists.iter().zip(0..)).filter(|&(_, bit)| checks.0 >> bit & 1 == 1);
        let get_verdict = |(index, access)| {
            if is_allowed(access, allowed) {
                RaceVerdict::Allowed
            } else if checks == RaceCheckSet::ALL {
                RaceVerdict::Unproved(RaceReason::LimitExceeded)
            } else {
                covered()
                    .map(|(verdicts, _): (&Vec<_>, u32)| verdicts[index])
                    .find(|&verdict| verdict != RaceVerdict::RaceFree)
                    .unwrap_or(RaceVerdict::RaceFree)
            }
        };
        (analysis.shared_accesses.iter().enumerate())
            .map(get_verdict)
            .collect()
    }
}
