//! Repeats a pattern of bytes over a view, with a kernel chosen for the device.

use bytemuck::Pod;
use clkern_macros::{ClType, kernel};
use clkern_runtime::{Buffer, ClType, Grid, Queue, Result, Slice, ULong2, ULong8};

/// The longest pattern that is passed as an argument.
const SHORT_PATTERN: usize = 128;
/// A body starts at a multiple of this, so that adjacent work-items write whole cache lines.
const BODY_ALIGN: usize = 128;
/// The bytes for one work-item of a CPU: enough to hide the cost of starting it.
const CPU_BYTES_PER_ITEM: usize = 256 << 10;
/// The words for one work-item of a GPU: enough to hide the cost of finding its word.
const GPU_WORDS_PER_ITEM: usize = 4;

/// What a CPU stores at once.
#[derive(Clone, Copy, ClType)]
#[clkern(crate = clkern_runtime)]
#[repr(C)]
struct Line([u8; 64]);

/// A short pattern, repeated as often as it fits.
#[derive(Clone, Copy, ClType)]
#[clkern(crate = clkern_runtime)]
#[repr(C)]
struct Tile(ULong8, ULong8, ULong8);

/// Neither `bytes` nor `pattern` is empty.
pub(crate) fn repeat_on_cpu(queue: &Queue, bytes: &mut Slice<u8>, pattern: &[u8]) -> Result<()> {
    let (period, run) = (pattern.len() as u64, CPU_BYTES_PER_ITEM / size_of::<Line>());
    with_parts(bytes, |head, body, tail| {
        let grid = Grid::new(body.len().div_ceil(run).max(1)).local(1);
        let [head_len, body_len, tail_len, run] =
            [head.len(), body.len(), tail.len(), run].map(|len| len as u64);
        if pattern.len() <= SHORT_PATTERN {
            in_runs(
                queue,
                grid,
                head,
                head_len,
                body,
                body_len,
                tail,
                tail_len,
                make_tile(pattern),
                period,
                run,
            )
        } else {
            let pattern = &make_table(queue, pattern)?;
            long_in_runs(
                queue, grid, head, head_len, body, body_len, tail, tail_len, pattern, period, run,
            )
        }
    })
}

/// Neither `bytes` nor `pattern` is empty.
pub(crate) fn repeat_on_gpu(queue: &Queue, bytes: &mut Slice<u8>, pattern: &[u8]) -> Result<()> {
    let (word, period) = (size_of::<ULong2>(), pattern.len());
    if word % period == 0 && bytes.len().is_multiple_of(word) && bytes.alignment() >= BODY_ALIGN {
        let body = &mut bytes.cast_mut()?;
        return repeat_word(queue, body.len(), body, repeat_pattern(pattern));
    }
    with_parts(bytes, |head, body, tail| {
        // The fewest words that are both whole periods and whole cache lines.
        let cycle =
            (period >> period.trailing_zeros().min(BODY_ALIGN.ilog2())) * (BODY_ALIGN / word);
        let items = body
            .len()
            .div_ceil(GPU_WORDS_PER_ITEM)
            .max(head.len())
            .max(tail.len());
        let grid = items.next_multiple_of(cycle).min(items.max(body.len()));
        let [head_len, body_len, tail_len, period] =
            [head.len(), body.len(), tail.len(), period].map(|len| len as u64);
        if pattern.len() <= SHORT_PATTERN {
            interleaved(
                queue,
                grid,
                head,
                head_len,
                body,
                body_len,
                tail,
                tail_len,
                make_tile(pattern),
                period,
            )
        } else {
            let pattern = &make_table(queue, pattern)?;
            long_interleaved(
                queue, grid, head, head_len, body, body_len, tail, tail_len, pattern, period,
            )
        }
    })
}

/// Cuts `bytes` into a head, an aligned body of words and a tail.
fn with_parts<Word: ClType>(
    bytes: &mut Slice<u8>,
    launch: impl FnOnce(&mut Slice<u8>, &mut Slice<Word>, &mut Slice<u8>) -> Result<()>,
) -> Result<()> {
    let mut head_len = (bytes.byte_offset().wrapping_neg() % BODY_ALIGN).min(bytes.len());
    // Memory that other code allocated may have no address that is known to be aligned.
    if bytes.slice(head_len..)?.alignment() < align_of::<Word>() {
        head_len = bytes.len();
    }
    let (mut head, mut rest) = bytes.split_at_mut(head_len)?;
    let body_len = rest.len() - rest.len() % size_of::<Word>();
    let (mut body, mut tail) = rest.split_at_mut(body_len)?;
    launch(&mut head, &mut *body.cast_mut()?, &mut tail)
}

fn repeat_pattern<T: Pod>(pattern: &[u8]) -> T {
    let mut value = T::zeroed();
    for (byte, &next) in bytemuck::bytes_of_mut(&mut value)
        .iter_mut()
        .zip(pattern.iter().cycle())
    {
        *byte = next;
    }
    value
}

fn make_tile(pattern: &[u8]) -> Tile {
    let [low, high, next] = repeat_pattern(pattern);
    Tile(low, high, next)
}

/// A long pattern, followed by its first line again.
fn make_table(queue: &Queue, pattern: &[u8]) -> Result<Buffer<u8>> {
    queue.upload(&[pattern, &pattern[..size_of::<Line>()]].concat())
}

#[kernel(file = "bytes.cl", crate = clkern_runtime)]
fn repeat_word(body: &mut Slice<ULong2>, word: ULong2);

macro_rules! declare {
    ($name:ident = $kernel:literal, $word:ty, $pattern:ty $(, $run:ident)? $(; $define:ident)?) => {
        #[kernel(file = "bytes.cl", name = $kernel, define($($define)?), crate = clkern_runtime)]
        fn $name(
            head: &mut Slice<u8>, head_len: u64,
            body: &mut Slice<$word>, body_len: u64,
            tail: &mut Slice<u8>, tail_len: u64,
            pattern: $pattern, period: u64, $($run: u64)?
        );
    };
}

declare!(interleaved = "repeat_interleaved", ULong2, Tile);
declare!(long_interleaved = "repeat_interleaved", ULong2, &Slice<u8>; LONG_PATTERN);
declare!(in_runs = "repeat_in_runs", Line, Tile, run);
declare!(long_in_runs = "repeat_in_runs", Line, &Slice<u8>, run; LONG_PATTERN);

#[cfg(test)]
mod tests {
    use super::*;

    /// The public fills use only one of the two paths on any device.
    #[test]
    fn the_cpu_and_gpu_kernels_both_work_on_this_device() -> Result<()> {
        let (queue, mut rng) = (Queue::new()?, fastrand::Rng::with_seed(1));
        for period in (1..=SHORT_PATTERN + 2).chain([256, 1001]) {
            let pattern: Vec<_> = (0..period).map(|_| rng.u8(1..)).collect();
            let start = rng.usize(..300);
            for view in [
                0..4096,
                start..start + rng.usize(1..200),
                start..rng.usize(300..100_000),
            ] {
                let mut expected = vec![0; view.end + 100];
                crate::host::fill_pattern(&mut expected[view.clone()], &pattern)?;
                for repeat in [repeat_on_cpu, repeat_on_gpu] {
                    let mut buffer = queue.zeros(expected.len())?;
                    let launches = queue.explain(|queue| {
                        repeat(queue, &mut buffer.slice_mut(view.clone())?, &pattern)
                    })?;
                    assert!(
                        launches[0].accesses.iter().all(|access| access.proved),
                        "{}",
                        launches[0]
                    );
                    assert!(
                        queue.download(&buffer)? == expected,
                        "{period} bytes over {view:?}"
                    );
                }
            }
        }
        Ok(())
    }
}
