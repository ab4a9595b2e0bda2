//! The commands that some data depends on, and that may have faulted or failed.

use std::mem;
use std::sync::Arc;

use super::Timeline;
use crate::faults::{FaultBatch, Outcome, SLOT_COUNT};
use crate::{Error, Result};

/// Up to [`SLOT_COUNT`] commands of one queue, as a bit set.
#[derive(Clone)]
struct Dependency {
    timeline: Arc<Timeline>,
    source: Source,
    slots: [u64; SLOT_COUNT / 64],
}

/// What the slots of a [`Dependency`] index.
#[derive(Clone)]
enum Source {
    /// The fault records of one generation of a batch.
    Launches(Arc<FaultBatch>, u64),
    /// The results of the commands with sequence numbers from `first` to `last`.
    Commands {
        first: u64,
        last: u64,
        /// Whether they write memory that was uninitialized.
        initializes: bool,
    },
}

impl Source {
    fn has_same_slots(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Launches(batch, generation), Self::Launches(other, other_generation)) => {
                Arc::ptr_eq(batch, other) && generation == other_generation
            }
            (
                Self::Commands { first, .. },
                Self::Commands {
                    first: other_first, ..
                },
            ) => first == other_first && self.initializes() == other.initializes(),
            _ => false,
        }
    }

    fn initializes(&self) -> bool {
        matches!(
            self,
            Self::Commands {
                initializes: true,
                ..
            }
        )
    }
}

impl Dependency {
    fn contains(&self, slot: usize) -> bool {
        self.slots[slot / 64] >> (slot % 64) & 1 == 1
    }

    /// Returns the first fault or failure of these commands, or `None` while any result is unknown.
    fn get_result(&self) -> Option<Result<()>> {
        let error = match self.source {
            Source::Launches(ref batch, generation) => match batch.outcome(generation) {
                Outcome::Unknown => return None,
                Outcome::Clean => None,
                Outcome::Faulted(faults) => (faults.iter())
                    .find(|(slot, _)| self.contains(*slot))
                    .map(|(_, error)| error.clone()),
            },
            Source::Commands { first, last, .. } => {
                let log = self.timeline.command_log();
                if !log.is_verified(last) {
                    return None;
                }
                log.find_failure(first..=last, |failed| {
                    self.contains((failed - first) as usize)
                })
            }
        };
        Some(error.map_or(Ok(()), Err))
    }

    fn get_batch(&self) -> Option<(&Arc<FaultBatch>, u64)> {
        match &self.source {
            Source::Launches(batch, generation) => Some((batch, *generation)),
            Source::Commands { .. } => None,
        }
    }
}

/// The errors that are known to affect some data.
#[derive(Default)]
struct Errors {
    /// The first one that the user may accept with `clear_fault`.
    clearable: Option<Arc<Error>>,
    /// The first one that left memory uninitialized. Only overwriting the data removes it.
    initialization: Option<Arc<Error>>,
}

impl Errors {
    fn select(&mut self, initializes: bool) -> &mut Option<Arc<Error>> {
        if initializes {
            &mut self.initialization
        } else {
            &mut self.clearable
        }
    }

    /// Records the result of `dependency` if it is known, and returns whether it must be tracked further.
    fn absorb(&mut self, dependency: &Dependency) -> bool {
        let first_error = self.select(dependency.source.initializes());
        if first_error.is_some() {
            return false;
        }
        let Some(result) = dependency.get_result() else {
            return true;
        };
        *first_error = result.err().map(Arc::new);
        false
    }

    fn check(&self) -> Result<()> {
        let error = self.initialization.as_ref().or(self.clearable.as_ref());
        error.map_or(Ok(()), |error| Err(Error::clone(error)))
    }
}

/// Exactly the commands that some data depends on and that may have faulted or failed.
///
/// A command leaves the set when its result is known. A queue has a bounded number of others, so
/// the set stays small however long the dependency chain grows.
#[derive(Default)]
pub(crate) struct Taints {
    errors: Errors,
    pending: Vec<Dependency>,
}

impl Taints {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.errors.clearable.is_none()
            & self.errors.initialization.is_none()
            & self.pending.is_empty()
    }

    /// Whether a command that initializes the data, or its inputs, is known to have failed.
    pub fn has_failed_initialization(&self) -> bool {
        self.errors.initialization.is_some()
    }

    /// Whether the data may be, or depend on, uninitialized memory.
    pub fn may_be_uninitialized(&self) -> bool {
        self.has_failed_initialization()
            || self.pending.iter().any(|known| known.source.initializes())
    }

    /// Whether [`Self::prune`] would remove anything.
    pub(super) fn is_stale(&self) -> bool {
        self.pending
            .iter()
            .any(|known| known.get_result().is_some())
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        if !self.is_empty() {
            self.discard();
        }
    }

    #[inline(never)]
    fn discard(&mut self) {
        self.errors = Errors::default();
        self.pending.clear();
    }

    /// Moves the contents out. An empty set keeps its capacity.
    pub(super) fn take(&mut self) -> Self {
        self.prune();
        if self.is_empty() {
            Self::default()
        } else {
            mem::take(self)
        }
    }

    /// Moves out all but the taints of initialization, whose error is only copied.
    pub(super) fn take_clearable(&mut self) -> Self {
        self.prune();
        Self {
            errors: Errors {
                clearable: self.errors.clearable.take(),
                initialization: self.errors.initialization.clone(),
            },
            pending: (self.pending)
                .extract_if(.., |known| !known.source.initializes())
                .collect(),
        }
    }

    pub(super) fn add_error(&mut self, error: &Error, initializes: bool) {
        (self.errors.select(initializes)).get_or_insert_with(|| Arc::new(error.clone()));
    }

    /// Adds the launch that owns `slot` in one generation of `batch`.
    pub(super) fn add_launch(
        &mut self,
        timeline: &Arc<Timeline>,
        batch: &Arc<FaultBatch>,
        generation: u64,
        slot: usize,
    ) {
        self.add_slot(timeline, &Source::Launches(batch.clone(), generation), slot);
    }

    /// Adds a command that is in the timeline's command log.
    pub(super) fn add_command(
        &mut self,
        timeline: &Arc<Timeline>,
        sequence_number: u64,
        initializes: bool,
    ) {
        let slot = sequence_number % SLOT_COUNT as u64;
        let source = Source::Commands {
            first: sequence_number - slot,
            last: sequence_number,
            initializes,
        };
        self.add_slot(timeline, &source, slot as usize);
    }

    fn add_slot(&mut self, timeline: &Arc<Timeline>, source: &Source, slot: usize) {
        self.get_or_insert(timeline, source).slots[slot / 64] |= 1 << (slot % 64);
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self) {
        for (error, other) in [
            (&mut self.errors.clearable, &other.errors.clearable),
            (
                &mut self.errors.initialization,
                &other.errors.initialization,
            ),
        ] {
            if error.is_none() {
                error.clone_from(other);
            }
        }
        for dependency in &other.pending {
            if self.errors.absorb(dependency) {
                let merged = self.get_or_insert(&dependency.timeline, &dependency.source);
                for (word, other_word) in merged.slots.iter_mut().zip(dependency.slots) {
                    *word |= other_word;
                }
            }
        }
    }

    /// Removes the commands whose result is known, and keeps the first error.
    pub(super) fn prune(&mut self) {
        self.pending.retain(|known| self.errors.absorb(known));
    }

    /// Returns the dependency with the slots of `source`, extended to its last command.
    fn get_or_insert(&mut self, timeline: &Arc<Timeline>, source: &Source) -> &mut Dependency {
        let is_same = |known: &Dependency| {
            known.source.has_same_slots(source) && Arc::ptr_eq(&known.timeline, timeline)
        };
        let Some(index) = self.pending.iter().rposition(is_same) else {
            if self.pending.len() == 4 {
                // A long queue needs up to this many, and a warm launch must not allocate.
                self.pending.reserve(12);
            }
            return self.pending.push_mut(Dependency {
                timeline: timeline.clone(),
                source: source.clone(),
                slots: [0; _],
            });
        };
        let known = &mut self.pending[index];
        if let (Source::Commands { last, .. }, Source::Commands { last: other, .. }) =
            (&mut known.source, source)
        {
            *last = (*last).max(*other);
        }
        known
    }

    fn iter_batches(&self) -> impl Iterator<Item = (&Arc<Timeline>, &Arc<FaultBatch>, u64)> {
        self.pending.iter().filter_map(|known| {
            let (batch, generation) = known.get_batch()?;
            Some((&known.timeline, batch, generation))
        })
    }
}

/// A check, still in progress, of whether some data is valid.
#[must_use]
pub(crate) struct PendingFaultCheck(Taints);

impl PendingFaultCheck {
    /// Requests the fault records now, so that they are transferred together with the data.
    pub(super) fn start(taints: Taints) -> Self {
        for (timeline, batch, generation) in taints.iter_batches() {
            timeline.close_batch(batch, generation, true);
        }
        Self(taints)
    }

    /// Runs `read`, which waits for a command of its own on `timeline`, and then [`Self::conclude`].
    /// Host-accessible records of that timeline need no request.
    pub(super) fn run_around(
        taints: Taints,
        timeline: &Arc<Timeline>,
        read: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let precedes_read = |other: &Arc<Timeline>, batch: &FaultBatch| {
            Arc::ptr_eq(other, timeline) && batch.is_host_accessible
        };
        for (other, batch, generation) in taints.iter_batches() {
            other.close_batch(batch, generation, !precedes_read(other, batch));
        }
        let result = read();
        for (other, batch, generation) in taints.iter_batches() {
            if result.is_ok() && precedes_read(other, batch) {
                batch.mark_ended(generation);
            }
        }
        Self(taints).conclude(result)
    }

    /// Combines the check with the `result` of reading the data. A failed command also fails the
    /// reads queued after it, so its error takes precedence.
    pub fn conclude<T>(self, result: Result<T>) -> Result<T> {
        match result {
            Err(Error::WrongContext) => result,
            _ => self.wait().and(result),
        }
    }

    /// Waits for the commands that the data depends on, and returns the first failure or fault.
    pub fn wait(self) -> Result<()> {
        let Self(mut taints) = self;
        taints.errors.check()?;
        for known in &taints.pending {
            if let Source::Commands { last, .. } = known.source {
                known.timeline.command_log().verify_through(last);
                if let Some(result) = known.get_result() {
                    result?;
                }
            }
        }
        for (timeline, batch, generation) in taints.iter_batches() {
            batch.resolve(generation, timeline.queue());
        }
        taints.prune();
        taints.errors.check()
    }
}
