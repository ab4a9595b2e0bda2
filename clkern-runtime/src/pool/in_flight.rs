//! Memory that has been released, but that the driver keeps until its last commands end.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Allocation;
use crate::hazards::Timeline;

/// Up to this many entries are kept without looking for completed ones.
const MIN_SWEEP_LEN: usize = 64;

/// The released allocations of a context that commands may still use.
#[derive(Default)]
pub(super) struct InFlightMemory {
    /// Oldest first.
    entries: VecDeque<Entry>,
    bytes: u64,
    /// The number of entries after the last sweep.
    swept_len: usize,
}

struct Entry {
    size: usize,
    /// Each queue that uses it, with the sequence number of a command.
    uses: smallvec::SmallVec<(Arc<Timeline>, u64), 2>,
}

impl Entry {
    fn find_busy_queue(&self) -> Option<&Arc<Timeline>> {
        let mut uses = self.uses.iter();
        uses.find(|(timeline, sequence_number)| !timeline.has_completed(*sequence_number))
            .map(|(timeline, _)| timeline)
    }
}

impl InFlightMemory {
    /// An upper bound on the bytes in flight.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Counts an allocation that is about to be released, if a command may still use it.
    pub fn add(&mut self, allocation: &Allocation) {
        let uses = allocation.tracker.get_incomplete_uses();
        if uses.is_empty() {
            return;
        }
        if self.entries.len() >= 2 * self.swept_len + MIN_SWEEP_LEN {
            self.sweep();
        }
        self.bytes += allocation.size as u64;
        self.entries.push_back(Entry {
            size: allocation.size,
            uses,
        });
    }

    /// Removes the entries whose commands have ended.
    pub fn sweep(&mut self) {
        self.entries
            .retain(|entry| entry.find_busy_queue().is_some());
        self.bytes = self.entries.iter().map(|entry| entry.size as u64).sum();
        self.swept_len = self.entries.len();
    }

    /// Returns a queue that still uses the oldest entry.
    pub fn find_busy_queue(&self) -> Option<Arc<Timeline>> {
        self.entries
            .iter()
            .find_map(Entry::find_busy_queue)
            .cloned()
    }
}
