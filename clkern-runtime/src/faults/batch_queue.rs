//! The fault batches of one queue.

use std::collections::VecDeque;
use std::sync::Arc;

use super::batch::{FaultBatch, Outcome};
use super::decoders::SlotDecoders;
use super::records::SLOT_COUNT;
use super::{FaultDecoder, RecordPool};
use crate::{Error, Result, driver};

/// The maximum number of unresolved closed batches before a launch waits for the oldest.
const MAX_CLOSED: usize = 4;

/// A batch and one of its generations.
pub(crate) type Generation = (Arc<FaultBatch>, u64);

#[derive(Default)]
pub(crate) struct FaultBatchQueue {
    open: Option<Generation>,
    /// The decoders of the open batch's launches.
    decoders: SlotDecoders,
    /// Oldest first.
    closed: VecDeque<Generation>,
    spare: Vec<Arc<FaultBatch>>,
    /// The first fault that no `finish` has reported.
    unreported: Option<Error>,
}

impl FaultBatchQueue {
    /// Allocates a slot in the open batch for a launch.
    pub fn allocate_slot(
        &mut self,
        pool: &Arc<RecordPool>,
        queue: &driver::Queue,
        decoder: &Arc<dyn FaultDecoder>,
    ) -> Result<(&Generation, usize)> {
        if self.decoders.len() == SLOT_COUNT {
            self.close_and_request(queue);
        }
        let open = match self.open.take() {
            Some(open) => open,
            None => self.start_batch(pool, queue)?,
        };
        Ok((self.open.insert(open), self.decoders.allocate_slot(decoder)))
    }

    fn start_batch(&mut self, pool: &Arc<RecordPool>, queue: &driver::Queue) -> Result<Generation> {
        if self.closed.len() >= MAX_CLOSED {
            let (oldest, generation) = &self.closed[0];
            oldest.resolve(*generation, queue);
        }
        self.recycle_resolved();
        let batch = match self.spare.pop() {
            Some(batch) => batch,
            None => Arc::new(FaultBatch::new(pool)?),
        };
        let generation = batch.generation();
        Ok((batch, generation))
    }

    pub fn open(&self) -> Option<&Generation> {
        self.open.as_ref()
    }

    pub fn is_open(&self, batch: &Arc<FaultBatch>, generation: u64) -> bool {
        matches!(&self.open, Some(open) if Arc::ptr_eq(&open.0, batch) && open.1 == generation)
    }

    /// Closes the open batch, if there is one, and returns it.
    pub fn close(&mut self) -> Option<Generation> {
        let open = self.open.take()?;
        open.0.close(&mut self.decoders);
        self.closed.push_back(open.clone());
        Some(open)
    }

    /// Closes the open batch, and requests its records before any later command.
    pub fn close_and_request(&mut self, queue: &driver::Queue) {
        if let Some((batch, generation)) = self.close() {
            batch.request(generation, queue);
        }
    }

    pub fn has_unreported(&self) -> bool {
        self.unreported.is_some()
    }

    pub fn iter_unresolved(&self) -> impl Iterator<Item = &Generation> {
        self.closed.iter().chain(&self.open)
    }

    /// Returns the first fault since the last call, among the resolved batches.
    pub fn take_unreported(&mut self) -> Option<Error> {
        self.recycle_resolved();
        self.unreported.take()
    }

    fn recycle_resolved(&mut self) {
        while let Some((batch, generation)) = self.closed.front() {
            match batch.outcome(*generation) {
                Outcome::Unknown => break,
                Outcome::Clean => self.spare.push(batch.clone()),
                Outcome::Faulted(faults) => {
                    self.unreported.get_or_insert_with(|| faults[0].1.clone());
                }
            }
            self.closed.pop_front();
        }
    }
}
