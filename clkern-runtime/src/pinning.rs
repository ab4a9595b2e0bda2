//! A context's pinned host memory.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use crate::driver::{self, Mapping, Staging};
use crate::sync::lock;
use crate::{Device, Result};

/// The size of one staging chunk.
pub(crate) const CHUNK_SIZE: usize = 2 << 20;
/// The maximum number of chunk pairs for each device.
const MAX_PAIRS_PER_DEVICE: usize = 16;

/// One thread's double buffer: it copies one chunk while the device transfers the other.
pub(crate) type ChunkPair = [Staging; 2];

pub(crate) struct Pinning {
    devices: Vec<Device>,
    /// Maps and unmaps pinned memory, so that neither waits behind a user's work.
    queue: OnceLock<Result<driver::Queue>>,
    chunks: Mutex<Chunks>,
    /// The addresses of the user's [`Pinned`](crate::Pinned) arrays.
    arrays: Mutex<Vec<Range<usize>>>,
    context: Arc<driver::Context>,
}

#[derive(Default)]
struct Chunks {
    /// Each pair with the address of the queue that used it last.
    idle: Vec<(usize, ChunkPair)>,
    busy_count: usize,
}

impl Pinning {
    pub fn new(context: &Arc<driver::Context>, devices: &[Device]) -> Self {
        Self {
            devices: devices.to_vec(),
            queue: OnceLock::new(),
            chunks: Mutex::default(),
            arrays: Mutex::default(),
            context: context.clone(),
        }
    }

    /// Zeroed pinned memory; `size` is not 0.
    pub fn allocate(&self, size: usize) -> Result<Mapping> {
        Mapping::pinned(&self.context, self.queue()?, size)
    }

    fn queue(&self) -> Result<&driver::Queue> {
        let make = || driver::Queue::new(&self.context, self.devices[0].id(), 0);
        self.queue.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// Memory to read into without blocking. Across a bus that takes twice as long unless it is pinned.
    pub fn allocate_readback(&self, size: usize) -> Result<Staging> {
        let has_discrete_device = !self.devices.iter().all(Device::shares_host_memory);
        let pinned = has_discrete_device
            .then(|| self.allocate(size).ok())
            .flatten();
        pinned.map_or_else(
            || Staging::heap(size),
            |mapping| Ok(Staging::pinned(mapping)),
        )
    }

    fn allocate_pair(&self) -> Option<ChunkPair> {
        let chunk = || self.allocate(CHUNK_SIZE).map(Staging::pinned).ok();
        Some([chunk()?, chunk()?])
    }

    /// Pins chunks until there is a pair for each of `threads`, which then need not call the driver
    /// concurrently.
    pub fn reserve_pairs(&self, threads: usize) {
        let mut chunks = lock(&self.chunks);
        let missing = threads.saturating_sub(chunks.busy_count + chunks.idle.len());
        (chunks.idle).extend((0..missing).map_while(|_| Some((0, self.allocate_pair()?))));
    }

    /// Calls `work` with a pair of chunks. Does nothing if all are busy, or no more memory can be
    /// pinned.
    pub fn with_chunk_pair(
        &self,
        queue: &driver::Queue,
        work: impl FnOnce(&mut ChunkPair) -> Result<()>,
    ) -> Result<()> {
        let (chunks, queue_address) = (&self.chunks, queue.raw().addr());
        let idle = {
            let mut chunks = lock(chunks);
            // A chunk in flight on another queue may be queued behind hours of work.
            let is_free = |(last_queue_address, pair): &(usize, ChunkPair)| {
                *last_queue_address == queue_address || pair.iter().all(Staging::is_idle)
            };
            let free = chunks.idle.iter().rposition(is_free);
            if free.is_none()
                && chunks.busy_count + chunks.idle.len()
                    >= MAX_PAIRS_PER_DEVICE * self.devices.len()
            {
                return Ok(());
            }
            chunks.busy_count += 1;
            free.map(|index| chunks.idle.remove(index).1)
        };
        let mut pair = idle.or_else(|| self.allocate_pair());
        let result = pair.as_mut().map_or(Ok(()), work);
        let mut chunks = lock(chunks);
        chunks.busy_count -= 1;
        chunks.idle.extend(pair.map(|pair| (queue_address, pair)));
        result
    }

    pub fn register(&self, array: Range<usize>) {
        lock(&self.arrays).push(array);
    }

    pub fn unregister(&self, array: &Range<usize>) {
        lock(&self.arrays).retain(|known| known != array);
    }

    /// Whether host memory at this address is pinned already.
    pub fn is_pinned(&self, address: usize) -> bool {
        lock(&self.arrays)
            .iter()
            .any(|array| array.contains(&address))
    }

    pub fn trim(&self) {
        let idle = std::mem::take(&mut lock(&self.chunks).idle);
        drop(idle);
    }
}
