//! Host memory that lives as long as the transfer that uses it.

use std::{mem, ptr};

use super::host::copy_non_temporal;
use super::{Event, Mapping, Mem, Queue, Recorder, allocate_zeroed_vec};
use crate::types::{as_bytes, copy_bytes};
use crate::{ClType, Result};

enum Storage {
    Heap(Vec<u8>),
    Pinned(Mapping),
}

/// Bytes that a transfer may use in the background. Every access waits for the transfer first, and
/// forgetting the value only leaks.
pub(crate) struct Staging {
    storage: Storage,
    transfer: Option<Event>,
}

impl Staging {
    pub fn heap(size: usize) -> Result<Self> {
        Ok(Self {
            storage: Storage::Heap(allocate_zeroed_vec(size)?),
            transfer: None,
        })
    }

    /// Takes the result of [`Mapping::pinned`].
    pub fn pinned(mapping: Mapping) -> Self {
        Self {
            storage: Storage::Pinned(mapping),
            transfer: None,
        }
    }

    /// Waits for the last transfer, and returns the bytes if it succeeded.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        if let Some(event) = self.transfer.take() {
            // The driver may still be using the memory after a failed wait.
            (event.wait())
                .inspect_err(|_| self.transfer = Some(event).filter(|event| !event.has_ended()))?;
        }
        Ok(match &mut self.storage {
            Storage::Heap(bytes) => bytes,
            Storage::Pinned(mapping) => mapping.values_mut(),
        })
    }

    /// Like [`Self::bytes`], for a new transfer: the failure of the last one is not its error.
    pub fn reclaim(&mut self) -> Result<&mut [u8]> {
        if let Err(error) = self.bytes()
            && self.transfer.is_some()
        {
            return Err(error);
        }
        self.bytes()
    }

    /// Whether an access would not have to wait.
    pub fn is_idle(&self) -> bool {
        self.transfer.as_ref().is_none_or(Event::has_ended)
    }

    /// Like [`Self::store`], with non-temporal stores. A device reads from a core's cache at a
    /// fraction of the speed of memory.
    pub fn stream<T: ClType>(&mut self, values: &[T]) -> Result<()> {
        match as_bytes(values) {
            Some(bytes) => self
                .reclaim()
                .map(|target| copy_non_temporal(bytes, &mut target[..bytes.len()])),
            None => self.store(values),
        }
    }

    /// Copies `values` to the start, with zeros for padding.
    pub fn store<T: ClType>(&mut self, values: &[T]) -> Result<()> {
        let bytes = &mut self.reclaim()?[..size_of_val(values)];
        // SAFETY: the layout is the same, and `copy_bytes` leaves every byte initialized.
        copy_bytes(values, unsafe { &mut *(ptr::from_mut(bytes) as *mut [_]) });
        Ok(())
    }

    /// Starts writing the first `size` bytes to a buffer.
    pub fn send(
        &mut self,
        recorder: &mut Recorder<'_>,
        mem: &Mem,
        offset: usize,
        size: usize,
    ) -> Result<()> {
        let bytes = &raw const self.reclaim()?[..size];
        // SAFETY: the bytes do not move with `self`, which waits before it accesses or frees them.
        let start = |queue: &Queue| unsafe { queue.start_write(mem, offset, bytes) };
        self.transfer = Some(recorder.record_shared(start)?);
        Ok(())
    }

    /// Starts reading a buffer into the first `size` bytes.
    pub fn receive(&mut self, queue: &Queue, mem: &Mem, offset: usize, size: usize) -> Result<()> {
        let bytes = &raw mut self.reclaim()?[..size];
        // SAFETY: as in `send`.
        self.transfer = Some(unsafe { queue.start_read(mem, offset, bytes) }?);
        Ok(())
    }

    /// Makes the next access wait for the commands that are on `queue` now.
    pub fn follow(&mut self, queue: &Queue) -> Result<()> {
        self.reclaim()?;
        self.transfer = Some(queue.marker()?);
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if self.reclaim().is_err() {
            // The driver may still be using the memory, so it leaks.
            mem::forget(mem::replace(&mut self.storage, Storage::Heap(Vec::new())));
        }
    }
}
