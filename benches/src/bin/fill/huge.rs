//! Every fill over more than 2³² elements.

use clkern::kernels::{fill, fill_at, fill_masked, fill_pattern, fill_rect, fill_strided, iota};
use clkern::{Buffer, Queue, Rect, kernel};
use clkern_benches::{Result, measure_interleaved, queued};

use crate::{check, check_windows, rate};

const BOUNDARY: usize = 1 << 32;
const LEN: usize = BOUNDARY + (1 << 20) + 3;

#[kernel(source = "
    kernel void sum(global ulong *sums, global const uchar *bytes, ulong len) {
        size_t first = get_global_id(0) << 16;
        ulong sum = 0;
        for (size_t i = first; i < first + (1 << 16) && i < len; i++) sum += bytes[i];
        sums[get_global_id(0)] = sum;
    }
")]
fn sum(sums: &mut Buffer<u64>, bytes: &Buffer<u8>, len: u64);

pub fn run(queue: &Queue) -> Result {
    println!("\n{LEN} elements of u8");
    let (mut target, mut mask) = (queue.zeros::<u8>(LEN)?, queue.zeros::<u8>(LEN)?);
    let [whole] = measure_interleaved(3, 2, [&mut queued(queue, || fill(queue, &mut target, 1))])?;
    verify(queue, "fill", &target, LEN, |_| 1)?;
    let [odd_size_seconds] = measure_interleaved(
        3,
        2,
        [&mut queued(queue, || {
            fill_pattern(queue, &mut *target.slice_mut(1..)?, &[0, 2, 1])
        })],
    )?;
    verify(queue, "pattern", &target, LEN - 1, |i| [1, 0, 2][i % 3])?;
    iota(queue, &mut target, 0, 1)?;
    verify(
        queue,
        "iota",
        &target,
        LEN / 256 * (0..256).sum::<usize>() + 3,
        |i| i as u8,
    )?;

    fill(queue, &mut target, 0)?;
    fill_strided(queue, &mut target, 3, 1)?;
    verify(queue, "strided", &target, LEN.div_ceil(3), |i| {
        (i % 3 == 0).into()
    })?;
    fill_pattern(queue, &mut mask, &[0, 9, 9])?;
    fill_masked(queue, &mut target, &mask, 1)?;
    verify(queue, "masked", &target, LEN, |_| 1)?;

    let (pitch, rows) = (4096, LEN / 4096);
    fill_rect(
        queue,
        &mut target,
        Rect::new_2d([1, 0], [pitch - 1, rows], pitch),
        0,
    )?;
    verify(queue, "rectangle", &target, rows + 3, |i| {
        (i % pitch == 0 || i >= pitch * rows).into()
    })?;
    fill(queue, &mut target, 0)?;
    fill_at(
        queue,
        &mut target,
        &queue.upload(&[BOUNDARY as u64 + 1])?,
        5,
    )?;
    verify(queue, "indexes", &target, 5, |i| {
        if i == BOUNDARY + 1 { 5 } else { 0 }
    })?;
    println!(
        "fill {:.1} GB/s; 3 bytes from element 1, {:.1} GB/s",
        rate(LEN, whole),
        rate(LEN, odd_size_seconds)
    );
    Ok(())
}

/// Checks the sum of all elements, and each element of some sample ranges.
fn verify(
    queue: &Queue,
    name: &str,
    target: &Buffer<u8>,
    total: usize,
    expected: impl Fn(usize) -> u8,
) -> Result {
    let mut sums = queue.zeros(LEN.div_ceil(1 << 16))?;
    sum(queue, sums.len(), &mut sums, target, LEN as u64)?;
    let actual: u64 = queue.download(&sums)?.iter().sum();
    if actual != total as u64 {
        return Err(format!("{name}: the sum is {actual}, not {total}").into());
    }
    check_windows(queue, target, &expected)?;
    check(queue, target, BOUNDARY - 4096..LEN, &expected)?;
    println!("{name}: right");
    Ok(())
}
