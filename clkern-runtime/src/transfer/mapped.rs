//! Large transfers where the device works in host memory: one copy, by several threads.

#![expect(unsafe_code, reason = "mapping a buffer")]

use super::workers;
use crate::driver::{BorrowedMapping, HostTarget, MapMode};
use crate::memory::Span;
use crate::sync::lock;
use crate::types::copy_bytes;
use crate::{ClType, Queue, Result};

/// Below this many bytes, the driver's own copy is as fast.
const MIN_MAPPED_SIZE: usize = 8 << 20;
/// With fewer than four cores there is little to gain, and a thread may wait milliseconds for one.
const MIN_MAPPED_SIZE_ON_FEW_CORES: usize = 128 << 20;

pub(super) fn is_profitable(size: usize) -> bool {
    size >= MIN_MAPPED_SIZE && (*workers::THREADS >= 4 || size >= MIN_MAPPED_SIZE_ON_FEW_CORES)
}

/// # Safety
///
/// The caller has borrowed the whole buffer exclusively.
pub(super) unsafe fn write<T: ClType>(queue: &Queue, span: &Span, data: &[T]) -> Result<()> {
    let (threads, piece) = split(span.size);
    let len = piece.div_ceil(size_of::<T>());
    assert!(size_of_val(data) == span.size);
    let copy = |mapping: &mut BorrowedMapping<'_>| {
        let targets = mapping.uninit_bytes().chunks_mut(len * size_of::<T>());
        workers::run_in_parallel(threads, data.chunks(len).zip(targets), |pieces| {
            while let Some((values, target)) = pieces.next() {
                copy_bytes(values, target);
            }
            Ok(())
        })
    };
    // SAFETY: the caller has borrowed the whole buffer, and `data` fills the span.
    unsafe { with_mapping(queue, span, MapMode::Overwrite, copy) }
}

/// # Safety
///
/// The caller has borrowed the whole buffer.
pub(super) unsafe fn read(queue: &Queue, span: &Span, target: &mut HostTarget<'_>) -> Result<()> {
    let (threads, piece) = split(span.size);
    let copy = |mapping: &mut BorrowedMapping<'_>| {
        let sources = mapping.values::<u8>()[..target.len()].chunks(piece);
        workers::run_in_parallel(threads, sources.zip(target.chunks(piece)), |pieces| {
            while let Some((bytes, mut target)) = pieces.next() {
                target.copy_from(bytes);
            }
            Ok(())
        })
    };
    // SAFETY: the caller has borrowed the whole buffer.
    unsafe { with_mapping(queue, span, MapMode::Read, copy) }
}

/// One piece for each thread, because `memcpy` bypasses the cache only for large pieces.
fn split(size: usize) -> (usize, usize) {
    let threads = (size / (MIN_MAPPED_SIZE / 4)).clamp(1, *workers::THREADS);
    (threads, size.div_ceil(threads))
}

/// Maps `span`, calls `copy`, and enqueues the unmap. A failure poisons a buffer that was mapped for writing.
///
/// # Safety
///
/// The caller has borrowed the whole buffer that `span` lies in, exclusively unless `mode` is
/// [`MapMode::Read`]. For [`MapMode::Overwrite`], `copy` writes every byte.
pub(super) unsafe fn with_mapping<R>(
    queue: &Queue,
    span: &Span,
    mode: MapMode,
    copy: impl FnOnce(&mut BorrowedMapping<'_>) -> Result<R>,
) -> Result<R> {
    let (memory, access) = (&span.memory, span.memory.get_access(mode != MapMode::Read));
    let map_and_copy = || {
        // NVIDIA's driver completes such a map immediately, while an earlier unmap has yet to send the
        // same bytes.
        if mode == MapMode::Overwrite
            && !queue.device().shares_host_memory()
            && !memory.tracker().is_free_for_host(true)
        {
            queue.submit([access], |_| Ok(()))?;
            queue.timeline().synchronize()?;
        }
        let map_guard = lock(memory.mapping());
        // SAFETY: the map follows every conflicting command, and the caller's borrow excludes new ones.
        let mapping = queue.timeline().submit_blocking(access, |queue| unsafe {
            BorrowedMapping::new(queue, span.mem(), span.offset, span.size, mode)
        });
        drop(map_guard);
        let mut mapping = mapping.inspect_err(|error| access.poison_if_written(error))?;
        let result = copy(&mut mapping);
        let _unmap_guard = lock(memory.mapping());
        let unmapped = queue.submit([access], |command| mapping.unmap(command.queue()));
        unmapped
            .inspect_err(|error| access.poison_if_written(error))
            .and(result)
    };
    match mode {
        // Such a map discards the old contents.
        MapMode::Overwrite => memory.initialize(map_and_copy),
        MapMode::Read | MapMode::ReadWrite => map_and_copy(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With few cores, or a device with its own memory, this route is never selected.
    #[test]
    fn mapped_transfers_move_every_byte() -> Result<()> {
        let queue = Queue::new()?;
        let mut random = fastrand::Rng::with_seed(7);
        let len = MIN_MAPPED_SIZE / 3 + 1;
        let data: Vec<[u8; 3]> = (0..len).map(|_| [0; 3].map(|_| random.u8(1..))).collect();
        let buffer = queue.zeros::<[u8; 3]>(len)?;
        // SAFETY: the test owns the buffer.
        unsafe { write(&queue, buffer.span(), &data) }?;
        assert!(queue.download(&queue.duplicate(&buffer)?)? == data);

        let mut readback = vec![[0; 3]; len];
        // SAFETY: as above.
        unsafe { read(&queue, buffer.span(), &mut HostTarget::new(&mut readback)) }?;
        assert!(readback == data);
        Ok(())
    }
}
