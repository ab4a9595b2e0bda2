//! Generic kernels: a sum and a prefix sum, written once for any number or vector type.
//!
//! Usage: `scripts/run scan [LENGTH]`

use std::env;
use std::fmt::Debug;
use std::ops::Add;

use anyhow::{Context, Result, ensure};
use clkern::{Buffer, ClType, Grid, Int2, Queue, Slice, kernel};

/// The values that one work-group takes: a power of two.
const BLOCK: usize = 64;

#[kernel(file = "scan.cl")]
fn sum_blocks<T: ClType, const GROUP: usize>(sums: &mut Buffer<T>, values: &Buffer<T>, len: u64);

#[kernel(file = "scan.cl")]
fn scan_blocks<T: ClType, const GROUP: usize>(
    values: &mut Buffer<T>,
    block_totals: Option<&Buffer<T>>,
    len: u64,
);

/// The sum of each block; for no values, a single zero.
fn block_sums<T: ClType>(queue: &Queue, values: &Slice<T>) -> clkern::Result<Buffer<T>> {
    let len = values.len();
    let mut sums = queue.zeros(len.div_ceil(BLOCK).max(1))?;
    sum_blocks::<T, BLOCK>(queue, blocks(len), &mut sums, values, len as u64)?;
    Ok(sums)
}

fn sum<T: ClType>(queue: &Queue, values: &Slice<T>) -> clkern::Result<T> {
    let mut sums = block_sums(queue, values)?;
    while sums.len() > 1 {
        sums = block_sums(queue, &sums)?;
    }
    Ok(queue.download(&sums)?[0])
}

/// Replaces each value with the sum of all up to and including it.
fn prefix_sum<T: ClType>(queue: &Queue, values: &mut Slice<T>) -> clkern::Result<()> {
    let len = values.len();
    if len <= BLOCK {
        return scan_blocks::<T, BLOCK>(queue, blocks(len), values, None, len as u64);
    }
    let mut totals = block_sums(queue, values)?;
    prefix_sum(queue, &mut totals)?;
    scan_blocks::<T, BLOCK>(queue, blocks(len), values, Some(&totals), len as u64)
}

fn blocks(len: usize) -> Grid {
    Grid::new(len.next_multiple_of(BLOCK)).local(BLOCK)
}

fn main() -> Result<()> {
    let len: i32 = env::args()
        .nth(1)
        .map_or(Ok(1_000_003), |text| text.parse())
        .context("LENGTH")?;
    let queue = Queue::new()?;
    check(&queue, (0..len).map(|i| i as u64).collect())?;
    // Small multiples of a quarter add up exactly, in any order.
    check(&queue, (0..len).map(|i| (i % 7 - 3) as f32 / 4.0).collect())?;
    check(&queue, (0..len).map(|i| Int2::new(1, -(i % 2))).collect())
}

fn check<T>(queue: &Queue, mut values: Vec<T>) -> Result<()>
where
    T: ClType + Add<Output = T> + Debug + Default + PartialEq,
{
    let mut buffer = queue.upload(&values)?;
    let found = sum(queue, &buffer)?;
    prefix_sum(queue, &mut buffer)?;

    let mut total = T::default();
    for value in &mut values {
        total = total + *value;
        *value = total;
    }
    ensure!(found == total, "the sum is {found:?}, and not {total:?}");
    ensure!(
        queue.download(&buffer)? == values,
        "the host finds other prefix sums"
    );
    println!(
        "sum = {found:?}, prefix sums = {:?}…",
        &values[..values.len().min(3)]
    );
    Ok(())
}
