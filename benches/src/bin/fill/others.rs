//! The fills that have no counterpart in the driver.

use clkern::kernels::{
    fill_at, fill_masked, fill_pattern, fill_rect, fill_strided, iota, linspace,
};
use clkern::{Rect, Slice};
use clkern_benches::{Result, measure_interleaved, queued};

use crate::{Bench, ROUNDS, check_windows, rate};

pub fn run(bench: &mut Bench) -> Result {
    println!("\n{:36}  {:>8}  GB/s written", "fill of f32", "ms");
    let (queue, len) = (&bench.queue, bench.size / size_of::<f32>());
    let mut bytes = bench.buffer.slice_mut(..bench.size)?;
    let mut target = bytes.cast_mut::<f32>()?;
    // Each fill starts from zeros, and `expected` says what it makes of them.
    let mut time = |name: &str,
                    written: usize,
                    work: &dyn Fn(&mut Slice<f32>) -> clkern::Result<()>,
                    expected: &dyn Fn(usize) -> f32|
     -> Result {
        fill_pattern(queue, &mut target, &[0.0])?;
        let [seconds] = measure_interleaved(
            ROUNDS,
            bench.repeats,
            [&mut queued(queue, || work(&mut target))],
        )?;
        check_windows(queue, &target, expected)?;
        println!(
            "{name:36}  {:8.3}  {:12.1}",
            seconds * 1e3,
            rate(written * size_of::<f32>(), seconds)
        );
        Ok(())
    };
    let indicator = |selected: bool| f32::from(selected);

    let ramp: Vec<_> = (0..1001_u16).map(f32::from).collect();
    time(
        "pattern of 1,001",
        len,
        &|x| fill_pattern(queue, x, &ramp),
        &|i| ramp[i % 1001],
    )?;
    time("iota", len, &|x| iota(queue, x, 1.0, 2.0), &|i| {
        (i as f32).mul_add(2.0, 1.0)
    })?;
    let mut points = vec![0.0; len];
    clkern::kernels::host::linspace(&mut points, -1.0, 1.0)?;
    time("linspace", len, &|x| linspace(queue, x, -1.0, 1.0), &|i| {
        points[i]
    })?;

    let (pitch, rows) = (8192, len / 8192);
    let rect = Rect::new_2d([1, 0], [pitch - 2, rows], pitch);
    let inside = |i| indicator((1..pitch - 1).contains(&(i % pitch)));
    time(
        "rectangle, 8,190 of each 8,192",
        (pitch - 2) * rows,
        &|x| fill_rect(queue, x, rect, 1.0),
        &inside,
    )?;
    let rect = Rect::new_3d([0, 0, 0], [128, 128, len >> 16], 256, 1 << 16);
    let inside = |i| indicator(i % 256 < 128 && i / 256 % 256 < 128);
    time(
        "box, 128 × 128 of each 256 × 256",
        len / 4,
        &|x| fill_rect(queue, x, rect, 1.0),
        &inside,
    )?;
    time(
        "every 2nd",
        len / 2,
        &|x| fill_strided(queue, x, 2, 1.0),
        &|i| indicator(i % 2 == 0),
    )?;

    let mut mask = queue.zeros::<u8>(len)?;
    fill_pattern(queue, &mut mask, &[[1; 64], [0; 64]].concat())?;
    time(
        "mask of u8, half set in runs of 64",
        len / 2,
        &|x| fill_masked(queue, x, &mask, 1.0),
        &|i| indicator(i % 128 < 64),
    )?;
    // The step wraps around the buffer many times, and reaches each multiple of 64 once.
    let indexes: Vec<_> = (0..len / 64)
        .map(|i| (i * 64 * 1_000_003 % len) as u32)
        .collect();
    let indexes = queue.upload(&indexes)?;
    time(
        "scattered indexes, 1 in 64",
        len / 64,
        &|x| fill_at(queue, x, &indexes, 1.0),
        &|i| indicator(i % 64 == 0),
    )
}
