//! Consecutive launches on one queue whose faults are read back together.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::decoders::SlotDecoders;
use super::records::{RecordPool, Records};
use crate::driver::{self, Mem};
use crate::sync::lock;
use crate::{Error, Result};

/// A buffer of zeroed fault records on the device, one for each launch that could fault.
///
/// A batch is open while launches allocate slots, closed once none can, and resolved when the host
/// has read its records. One without faults is still all zeros, and is reused under its next
/// generation. One with faults keeps them permanently.
pub(crate) struct FaultBatch {
    pub buffer: Arc<Mem>,
    pub is_host_accessible: bool,
    generation: AtomicU64,
    launches: Mutex<Launches>,
    faults: OnceLock<Vec<(usize, Error)>>,
    pool: Arc<RecordPool>,
}

struct Launches {
    /// Empty while the batch is open.
    decoders: SlotDecoders,
    /// `None` only while the batch is being dropped.
    records: Option<Records>,
    /// Whether this generation's records have been requested, or need no request.
    is_requested: bool,
}

/// What is known about one generation of a batch.
pub(crate) enum Outcome<'a> {
    Unknown,
    Clean,
    /// The slots that faulted, in launch order.
    Faulted(&'a [(usize, Error)]),
}

impl FaultBatch {
    pub(super) fn new(pool: &Arc<RecordPool>) -> Result<Self> {
        let records = pool.acquire()?;
        Ok(Self {
            buffer: records.buffer.clone(),
            is_host_accessible: records.is_host_accessible(),
            generation: AtomicU64::new(0),
            launches: Mutex::new(Launches {
                decoders: SlotDecoders::default(),
                records: Some(records),
                is_requested: false,
            }),
            faults: OnceLock::new(),
            pool: pool.clone(),
        })
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    pub fn outcome(&self, generation: u64) -> Outcome<'_> {
        // The faults are read first: once they are set, the generation is final.
        let faults = self.faults.get();
        match faults {
            _ if self.generation() != generation => Outcome::Clean,
            Some(faults) => Outcome::Faulted(faults),
            None => Outcome::Unknown,
        }
    }

    /// Takes over the launches in `decoders`, and leaves that empty.
    pub(super) fn close(&self, decoders: &mut SlotDecoders) {
        mem::swap(&mut lock(&self.launches).decoders, decoders);
    }

    /// Records that the launches of a closed generation have ended, so that host-accessible records need no request.
    pub fn mark_ended(&self, generation: u64) {
        if self.is_host_accessible {
            self.request_once(&mut lock(&self.launches), generation, |_, _| Ok(()));
        }
    }

    /// Starts reading the records of a closed generation, after its launches.
    pub(super) fn request(&self, generation: u64, queue: &driver::Queue) {
        self.request_once(&mut lock(&self.launches), generation, |records, count| {
            records.request(queue, count)
        });
    }

    /// Waits for the whole queue, and fetches a closed generation's records in the same round trip.
    pub fn finish(
        &self,
        generation: u64,
        queue: &driver::Queue,
        has_sticky_errors: bool,
    ) -> Result<()> {
        if !self.is_host_accessible {
            let request = if has_sticky_errors {
                Records::request_blocking
            } else {
                Records::request
            };
            self.request_once(&mut lock(&self.launches), generation, |records, count| {
                request(records, queue, count)
            });
        }
        queue.finish().inspect(|()| self.mark_ended(generation))
    }

    /// Calls `request` with the records and the slot count, unless this generation has been requested.
    fn request_once(
        &self,
        launches: &mut Launches,
        generation: u64,
        request: impl FnOnce(&mut Records, usize) -> Result<()>,
    ) {
        let count = launches.decoders.len();
        if self.generation() == generation
            && !mem::replace(&mut launches.is_requested, true)
            && let Some(records) = &mut launches.records
            && let Err(error) = request(records, count)
        {
            self.faults.get_or_init(|| fail_all_slots(count, &error));
        }
    }

    /// Waits until the outcome of a closed generation is known. Its launches were on `queue`.
    #[expect(unsafe_code, reason = "reading the records")]
    pub fn resolve(&self, generation: u64, queue: &driver::Queue) {
        let launches = &mut *lock(&self.launches);
        self.request_once(launches, generation, |records, count| {
            records.request(queue, count)
        });
        if let (Outcome::Unknown, Some(records)) = (self.outcome(generation), &mut launches.records)
        {
            let decoders = &mut launches.decoders;
            // SAFETY: `decoders` holds only launches that were enqueued before the request.
            let faults = match unsafe { records.read(decoders.len()) } {
                Ok(records) => decoders.decode(records),
                Err(error) => fail_all_slots(decoders.len(), &error),
            };
            decoders.clear();
            if faults.is_empty() {
                launches.is_requested = false;
                self.generation.fetch_add(1, Ordering::Release);
            } else {
                self.faults.get_or_init(|| faults);
            }
        }
    }
}

impl Drop for FaultBatch {
    fn drop(&mut self) {
        let launches = &mut *lock(&self.launches);
        if launches.decoders.len() == 0
            && self.faults.get().is_none()
            && let Some(records) = launches.records.take()
        {
            self.pool.release(records);
        }
    }
}

/// If the records cannot be read, any of the launches may have faulted.
fn fail_all_slots(count: usize, error: &Error) -> Vec<(usize, Error)> {
    (0..count).map(|slot| (slot, error.clone())).collect()
}
