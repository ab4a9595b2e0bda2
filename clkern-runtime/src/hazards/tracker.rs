//! The commands that last used a resource.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{PendingFaultCheck, ResourceAccess, Taints, Timeline};
use crate::sync::{self, AtomicBool, AtomicU64, Ordering, RwLock};
use crate::{Error, Result};

/// Beyond this many queues, a reader waits for the others and replaces them.
const MAX_READERS: usize = 64;

/// The last writer and the readers of one buffer or image, and the taints of its contents.
///
/// Views share their buffer's tracker: OpenCL leaves it undefined when two queues modify one
/// memory object at once, even at different offsets.
#[derive(Default)]
pub(crate) struct AccessTracker {
    state: RwLock<AccessState>,
    /// The [`Run`] whose further reads need not be recorded, or 0. [`MAY_WRITE`] extends that to
    /// writes, and [`TAINTED`] means that they must still inherit the taints. It is written only
    /// under the lock of `state`.
    covered: AtomicU64,
    /// The [`ResourceAccess::sharing_key`] of the last writer, written under the same lock.
    sharing_key: AtomicU64,
    is_initializing: AtomicBool,
}

const MAY_WRITE: u64 = 1;
const TAINTED: u64 = 2;

/// Identifies consecutive commands of one queue that are marked complete together, so that the
/// sequence number of any represents them all.
#[derive(Clone, Copy)]
pub(super) struct Run(u64);

impl Default for Run {
    fn default() -> Self {
        // The low two bits are left for the flags.
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(4);
        Self(NEXT.fetch_add(4, Ordering::Relaxed))
    }
}

#[derive(Default)]
struct AccessState {
    writer: Option<Use>,
    /// The queues that have read since, each already ordered after `writer`.
    readers: SmallVec<Use, 1>,
    taints: Taints,
}

impl AccessState {
    /// The uses that must end before a read, or a write if `writes`.
    fn iter_predecessors(&self, writes: bool) -> impl Iterator<Item = &Use> {
        let readers = if writes { &self.readers[..] } else { &[] };
        self.writer.iter().chain(readers)
    }

    fn find_reader(&self, timeline: &Arc<Timeline>) -> Option<&Use> {
        self.readers.iter().find(|reader| reader.is_on(timeline))
    }
}

/// A command in a queue's latest run on the resource.
struct Use {
    timeline: Arc<Timeline>,
    sequence_number: AtomicU64,
}

impl Use {
    fn is_on(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline)
    }

    fn is_complete(&self) -> bool {
        (self.timeline).has_completed(self.sequence_number.load(Ordering::Relaxed))
    }

    /// Whether a command on `timeline` could run before this one ends.
    fn conflicts_with(&self, timeline: &Arc<Timeline>) -> bool {
        !self.is_on(timeline) && !self.is_complete()
    }
}

/// The command that is being recorded.
pub(super) struct PendingCommand<'a> {
    pub timeline: &'a Arc<Timeline>,
    pub sequence_number: u64,
    pub run: Run,
    /// Whether it writes exactly one resource, whose taints then propagate to no other.
    pub has_single_output: bool,
    /// Collects the taints of the resources that it accesses.
    pub taints: &'a mut Taints,
    /// Collects the queues that it must wait for; `None` if it may not wait for any.
    pub awaited: Option<&'a mut Vec<Arc<Timeline>>>,
}

impl AccessTracker {
    /// Records a command. Returns false, and records nothing, if it would have to wait but may not.
    #[inline]
    pub(super) fn record(
        &self,
        access: &ResourceAccess<'_>,
        command: &mut PendingCommand<'_>,
    ) -> bool {
        // A conflicting command on another queue may be changing these right now. It finds the run
        // incomplete, so it waits for this queue's lock, which the caller holds, and then for this command.
        let (covered, run) = (self.covered.load(Ordering::Relaxed), command.run.0);
        let is_covered = covered == run | MAY_WRITE
            || (covered == run && !access.writes)
            || (covered == run | MAY_WRITE | TAINTED && access.writes && command.has_single_output);
        (is_covered && self.has_key_of(access)) || self.record_locked(access, command)
    }

    #[inline]
    fn has_key_of(&self, access: &ResourceAccess<'_>) -> bool {
        self.sharing_key.load(Ordering::Relaxed) == access.sharing_key
    }

    fn record_locked(&self, access: &ResourceAccess<'_>, command: &mut PendingCommand<'_>) -> bool {
        let timeline = command.timeline;
        if !access.writes {
            // Queues that read a buffer again share the lock.
            let state = sync::read(&self.state);
            if self.has_key_of(access)
                && !state.taints.is_stale()
                && let Some(reader) = state.find_reader(timeline)
            {
                (reader.sequence_number).store(command.sequence_number, Ordering::Relaxed);
                self.cover_run(&state, false, command);
                return true;
            }
        }

        let state = &mut *sync::write(&self.state);
        let is_exclusive =
            access.writes || !self.has_key_of(access) || state.readers.len() >= MAX_READERS;
        let predecessors = state.iter_predecessors(is_exclusive);
        for conflict in predecessors.filter(|earlier| earlier.conflicts_with(timeline)) {
            let Some(awaited) = &mut command.awaited else {
                return false;
            };
            if !awaited.iter().any(|known| conflict.is_on(known)) {
                awaited.push(conflict.timeline.clone());
            }
        }

        let new_use = || Use {
            timeline: timeline.clone(),
            sequence_number: AtomicU64::new(command.sequence_number),
        };
        let existing_use = if is_exclusive {
            state.readers.clear();
            self.sharing_key
                .store(access.sharing_key, Ordering::Relaxed);
            state
                .writer
                .as_ref()
                .filter(|writer| writer.is_on(timeline))
        } else {
            state.find_reader(timeline)
        };
        match existing_use {
            Some(known) => {
                (known.sequence_number).store(command.sequence_number, Ordering::Relaxed)
            }
            None if is_exclusive => state.writer = Some(new_use()),
            None => state.readers.push(new_use()),
        }
        state.taints.prune();
        self.cover_run(state, is_exclusive, command);
        true
    }

    /// Passes the taints to a recorded command, and enables the fast path for the rest of its run.
    fn cover_run(&self, state: &AccessState, is_writer: bool, command: &mut PendingCommand<'_>) {
        let mut covered = command.run.0 | if is_writer { MAY_WRITE } else { 0 };
        if !state.taints.is_empty() {
            command.taints.merge(&state.taints);
            covered |= TAINTED;
        }
        self.covered.store(covered, Ordering::Relaxed);
    }

    /// Whether a command on `timeline` could use the resource without waiting for another queue.
    pub fn is_free_for(&self, timeline: &Arc<Timeline>) -> bool {
        let state = sync::read(&self.state);
        !(state.iter_predecessors(true)).any(|earlier| earlier.conflicts_with(timeline))
    }

    /// Whether every command is known to have ended that a read by the host must follow, or a write if `writes`.
    pub fn is_free_for_host(&self, writes: bool) -> bool {
        let state = sync::read(&self.state);
        state.iter_predecessors(writes).all(Use::is_complete)
    }

    /// Returns the queue and sequence number of each use that is not known to have ended.
    pub fn get_incomplete_uses(&self) -> SmallVec<(Arc<Timeline>, u64), 2> {
        let state = sync::read(&self.state);
        let uses = state
            .iter_predecessors(true)
            .filter(|known| !known.is_complete());
        uses.map(|known| {
            (
                known.timeline.clone(),
                known.sequence_number.load(Ordering::Relaxed),
            )
        })
        .collect()
    }

    /// Removes the uses of a queue that has been dropped, and returns whether others remain.
    pub fn remove_uses_of(&self, timeline: &Arc<Timeline>) -> bool {
        let state = &mut *sync::write(&self.state);
        state.writer.take_if(|writer| writer.is_on(timeline));
        state.readers.retain(|reader| !reader.is_on(timeline));
        state.writer.is_some() || !state.readers.is_empty()
    }

    /// Sets whether the following writes go to uninitialized memory, and returns the previous value.
    /// The caller has borrowed the resource exclusively.
    pub fn set_initializing(&self, is_initializing: bool) -> bool {
        self.is_initializing
            .swap(is_initializing, Ordering::Relaxed)
    }

    pub fn add_taints(&self, taints: &Taints) {
        self.update_taints(|own, _| own.merge(taints));
    }

    /// Marks the contents as invalid because a write to them failed with `error`.
    pub(super) fn poison(&self, error: &Error) {
        self.update_taints(|taints, initializes| taints.add_error(error, initializes));
    }

    /// Calls `add` with the taints, and with whether the current write initializes the memory.
    pub(super) fn update_taints(&self, add: impl FnOnce(&mut Taints, bool)) {
        let state = &mut *sync::write(&self.state);
        add(
            &mut state.taints,
            self.is_initializing.load(Ordering::Relaxed),
        );
        let covered = self.covered.load(Ordering::Relaxed);
        self.covered.store(covered | TAINTED, Ordering::Relaxed);
    }

    /// Removes and returns all taints. The caller overwrites or discards the contents.
    pub fn take_taints(&self) -> Taints {
        sync::write(&self.state).taints.take()
    }

    /// Removes and returns the taints that do not guard uninitialized memory.
    pub fn take_clearable_taints(&self) -> Taints {
        sync::write(&self.state).taints.take_clearable()
    }

    pub fn copy_taints(&self) -> Taints {
        let mut taints = Taints::default();
        taints.merge(&sync::read(&self.state).taints);
        taints
    }

    /// Starts checking whether the contents are valid as of the last command.
    pub fn start_fault_check(&self) -> PendingFaultCheck {
        PendingFaultCheck::start(self.copy_taints())
    }

    /// Runs `read`, which waits for a command of its own on `timeline`, and fails unless the contents are valid.
    pub fn check_faults_after(
        &self,
        timeline: &Arc<Timeline>,
        read: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        PendingFaultCheck::run_around(self.copy_taints(), timeline, read)
    }
}
