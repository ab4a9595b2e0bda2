//! Transfers across a bus: threads copy through pinned chunks, which the device moves meanwhile.
//!
//! Both directions return false if no chunks were available, and nothing was transferred.
//!
//! No two threads enqueue or flush at the same time. If they do, NVIDIA's driver passes all commands
//! to a thread of its own until the program next pauses, which adds 3 µs to every launch.

use std::sync::atomic::{AtomicBool, Ordering};

use super::workers::{self, Pieces};
use crate::driver::HostTarget;
use crate::memory::Span;
use crate::pinning::{CHUNK_SIZE, ChunkPair};
use crate::{ClType, Queue, Result};

/// A smaller piece costs more in driver calls than it gains in overlap.
const MIN_PIECE_SIZE: usize = 1 << 20;
/// From this size on, the bus is the bottleneck, so non-temporal stores are faster.
const MIN_STREAMED_SIZE: usize = 4 << 20;

/// Returns when `data` has been copied; the last chunks may still be in flight.
pub(super) fn write<T: ClType>(queue: &Queue, span: &Span, data: &[T]) -> Result<bool> {
    let len = piece_size(span.size) / size_of::<T>();
    if len == 0 {
        return Ok(false);
    }
    let offsets = (span.offset..).step_by(len * size_of::<T>());
    transfer_through_chunks(
        queue,
        span,
        data.chunks(len).zip(offsets),
        |pair, pieces| {
            while let Some((values, offset)) = pieces.next() {
                if span.size >= MIN_STREAMED_SIZE {
                    pair[0].stream(values)?;
                } else {
                    pair[0].store(values)?;
                }
                queue.submit(&[span.memory.write_access()], |command| {
                    pair[0].send(command.queue(), span.mem(), offset, size_of_val(values))?;
                    command.queue().flush()
                })?;
                pair.swap(0, 1);
            }
            Ok(())
        },
    )
}

pub(super) fn read(queue: &Queue, span: &Span, target: &mut HostTarget<'_>) -> Result<bool> {
    let size = piece_size(span.size);
    let offsets = (span.offset..).step_by(size);
    transfer_through_chunks(
        queue,
        span,
        target.chunks(size).zip(offsets),
        |pair, pieces| {
            // The piece that is being read into `pair[1]`.
            let mut pending_piece: Option<HostTarget<'_>> = None;
            loop {
                let next = pieces.next();
                if let Some((target, offset)) = &next {
                    // An earlier write may still use the chunk: wait before the queue is locked.
                    pair[0].reclaim()?;
                    queue.submit(&[span.memory.read_access()], |command| {
                        pair[0].receive(
                            queue.timeline().queue(),
                            span.mem(),
                            *offset,
                            target.len(),
                        )?;
                        command.queue().flush()
                    })?;
                }
                if let Some(target) = &mut pending_piece {
                    target.copy_from(pair[1].bytes()?);
                }
                let Some((target, _)) = next else {
                    return Ok(());
                };
                pending_piece = Some(target);
                pair.swap(0, 1);
            }
        },
    )
}

fn piece_size(size: usize) -> usize {
    (size / (*workers::THREADS * 2))
        .next_power_of_two()
        .clamp(MIN_PIECE_SIZE, CHUNK_SIZE)
}

/// Each thread that gets a pair of chunks works until no piece is left, so one is enough.
fn transfer_through_chunks<I: Iterator + Send>(
    queue: &Queue,
    span: &Span,
    pieces: I,
    work: impl Fn(&mut ChunkPair, &Pieces<I>) -> Result<()> + Sync,
) -> Result<bool> {
    let (pinning, has_transferred) = (queue.context().pinning(), AtomicBool::new(false));
    let threads = (span.size / MIN_PIECE_SIZE).min(*workers::THREADS);
    pinning.reserve_pairs(threads);
    workers::run_in_parallel(threads, pieces, |pieces| {
        pinning.with_chunk_pair(queue.timeline().queue(), |pair| {
            has_transferred.store(true, Ordering::Relaxed);
            work(pair, pieces)
        })
    })?;
    Ok(has_transferred.into_inner())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This route is never selected for a device that shares the host's memory.
    #[test]
    fn staged_transfers_move_every_byte_and_no_other() -> Result<()> {
        let queue = Queue::new()?;
        let mut random = fastrand::Rng::with_seed(6);
        for len in [1, MIN_PIECE_SIZE / 3 + 1, 3_000_001] {
            let data: Vec<[u8; 3]> = (0..len).map(|_| [0; 3].map(|_| random.u8(1..))).collect();
            let buffer = queue.zeros::<[u8; 3]>(len + 2)?;
            let middle = buffer.slice(1..=len)?;
            assert!(write(&queue, middle.span(), &data)?);

            let all = queue.download(&buffer)?;
            assert!(all[1..=len] == data && all[0] == [0; 3] && all[len + 1] == [0; 3]);
            let mut readback = vec![[0; 3]; len];
            assert!(read(
                &queue,
                middle.span(),
                &mut HostTarget::new(&mut readback)
            )?);
            assert!(readback == data);
        }
        Ok(())
    }
}
