//! Small writes, which are sent from a copy so that the host need not wait for the queue.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::driver::Staging;
use crate::sync::lock;
use crate::{ClType, Result};

/// How many writes of one queue may be in flight before the next waits for the oldest.
const RING_CAPACITY: usize = 16;

/// The copies of one queue's latest small writes, oldest first.
#[derive(Default)]
pub(crate) struct StagingRing(Mutex<VecDeque<Staging>>);

impl StagingRing {
    /// Up to this many bytes, a copy costs far less than a round trip to the device.
    pub const MAX_WRITE_SIZE: usize = 16 << 10;

    /// Copies `data`, and calls `start` to send the copy.
    pub fn submit<T: ClType>(
        &self,
        data: &[T],
        start: impl FnOnce(&mut Staging) -> Result<()>,
    ) -> Result<()> {
        let oldest = Some(lock(&self.0))
            .filter(|copies| copies.len() >= RING_CAPACITY)
            .and_then(|mut copies| copies.pop_front());
        let mut copy = oldest.map_or_else(|| Staging::heap(Self::MAX_WRITE_SIZE), Ok)?;
        copy.store(data)?;
        start(&mut copy)?;
        lock(&self.0).push_back(copy);
        Ok(())
    }
}
