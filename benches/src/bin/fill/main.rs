//! Times the fill library beside the driver's fill, and checks what it wrote.
//!
//! Name any of `driver`, `sizes`, `small`, `others` and `huge` to run only those parts.

mod baselines;
mod huge;
mod others;

use baselines::Baselines;
use clkern::convert::to_bytes;
use clkern::kernels::{fill, fill_pattern};
use clkern::{Buffer, ClType, DeviceKind, Int2, Int4, Int8, Int16, Long16, Queue, Slice};
use clkern_benches::{Result, geometric_mean, measure_interleaved, median, queued};

const ROUNDS: usize = 7;

struct Bench {
    queue: Queue,
    /// A little longer than `size`, for views at an offset.
    buffer: Buffer<u8>,
    size: usize,
    /// How many large fills make one sample.
    repeats: usize,
}

fn main() -> Result {
    let parts: Vec<_> = std::env::args().skip(1).collect();
    let is_selected =
        |part: &str| parts.is_empty() || parts.iter().any(|selected| selected == part);
    let queue = Queue::new()?;
    let (size, repeats) = match queue.device().kind() {
        DeviceKind::Cpu => (256 << 20, 2),
        _ => (1 << 30, 20),
    };
    println!("{}, {} MiB", queue.device(), size >> 20);
    let baselines = Baselines::new(queue.device(), size)?;
    let mut bench = Bench {
        buffer: queue.zeros(size + 4096)?,
        queue,
        size,
        repeats,
    };
    if is_selected("driver") {
        bench.compare_with_driver(&baselines)?;
    }
    if is_selected("sizes") {
        bench.measure_element_sizes()?;
    }
    if is_selected("small") {
        bench.measure_small_fills(&baselines)?;
    }
    if is_selected("others") {
        others::run(&mut bench)?;
    }
    if is_selected("huge") {
        huge::run(&bench.queue)?;
    }
    Ok(())
}

impl Bench {
    fn compare_with_driver(&mut self, baselines: &Baselines) -> Result {
        println!("\nelement bytes  clkern GB/s  driver GB/s  ratio");
        let ratios = [
            self.measure_type(baselines, 1_u8)?,
            self.measure_type(baselines, 2_i16)?,
            self.measure_type(baselines, 3_i32)?,
            self.measure_type(baselines, Int2::new(4, 5))?,
            self.measure_type(baselines, Int4::new(6, 7, 8, 9))?,
            self.measure_type(
                baselines,
                Int8::from(std::array::from_fn(|lane| lane as i32)),
            )?,
            self.measure_type(
                baselines,
                Int16::from(std::array::from_fn(|lane| lane as i32)),
            )?,
            self.measure_type(
                baselines,
                Long16::from(std::array::from_fn(|lane| lane as i64)),
            )?,
        ];
        println!("geometric mean {:.2}", geometric_mean(&ratios));

        let mut bytes = self.buffer.slice_mut(..self.size)?;
        let mut ints = bytes.cast_mut()?;
        let [ours, theirs] = measure_interleaved(
            ROUNDS,
            self.repeats,
            [
                &mut queued(&self.queue, || fill(&self.queue, &mut ints, 7_i32)),
                &mut baselines.plain.queued(|| baselines.fill_one_per_item(7)),
            ],
        )?;
        println!(
            "one int per work-item: {:.1} GB/s, ratio {:.2}",
            rate(self.size, theirs),
            theirs / ours
        );
        Ok(())
    }

    fn measure_type<T: ClType>(&mut self, baselines: &Baselines, value: T) -> Result<f64> {
        let (queue, size, pattern) = (
            &self.queue,
            self.size,
            to_bytes(std::slice::from_ref(&value)),
        );
        let mut bytes = self.buffer.slice_mut(..size)?;
        let mut target = bytes.cast_mut()?;
        let [ours, theirs] = measure_interleaved(
            ROUNDS,
            self.repeats,
            [
                &mut queued(queue, || fill(queue, &mut target, value)),
                &mut baselines
                    .plain
                    .queued(|| baselines.driver_fill(&pattern, size)),
            ],
        )?;
        check_windows(queue, &bytes, |index| pattern[index % pattern.len()])?;
        println!(
            "{:13}  {:11.1}  {:11.1}  {:5.2}",
            pattern.len(),
            rate(size, ours),
            rate(size, theirs),
            theirs / ours
        );
        Ok(theirs / ours)
    }

    /// `fill` of an element is `fill_pattern` of its bytes, which avoids a type for each size.
    fn measure_element_sizes(&mut self) -> Result {
        println!("\nelements of 1 to 128 bytes, GB/s");
        let queue = &self.queue;
        for offset in [0, 1, 13] {
            let mut rates = Vec::new();
            for size in 1..=128 {
                let element: Vec<u8> = (0..size).map(|byte| (byte + size) as u8).collect();
                let start = offset * size;
                let mut target = self
                    .buffer
                    .slice_mut(start..start + self.size.next_multiple_of(size))?;
                let [seconds] = measure_interleaved(
                    3,
                    self.repeats,
                    [&mut queued(queue, || {
                        fill_pattern(queue, &mut target, &element)
                    })],
                )?;
                check_windows(queue, &target, |index| element[index % size])?;
                rates.push(rate(target.len(), seconds));
            }
            let (least, size) = rates
                .iter()
                .zip(1..)
                .min_by(|a, b| a.0.total_cmp(b.0))
                .ok_or("no sizes")?;
            println!(
                "from element {offset:2}: least {least:.1} ({size} bytes), median {:.1}",
                median(rates.clone())
            );
        }
        Ok(())
    }

    fn measure_small_fills(&mut self, baselines: &Baselines) -> Result {
        println!("\n   ints  µs queued: clkern  driver  µs with a wait: clkern  driver");
        let (queue, pattern) = (&self.queue, 7_i32.to_ne_bytes());
        for (name, size) in [("4 KiB", 4 << 10), ("1 MiB", 1 << 20)] {
            let mut bytes = self.buffer.slice_mut(..size)?;
            let mut ints = bytes.cast_mut()?;
            let ours = &mut queued(queue, || fill(queue, &mut ints, 7_i32));
            let theirs = &mut baselines
                .plain
                .queued(|| baselines.driver_fill(&pattern, size));
            let [a, b] = measure_interleaved(15, 500, [ours, theirs])?.map(|seconds| seconds * 1e6);
            let [c, d] = measure_interleaved(
                15,
                200,
                [
                    &mut |repeats| (0..repeats).try_for_each(|_| ours(1)),
                    &mut |repeats| (0..repeats).try_for_each(|_| theirs(1)),
                ],
            )?
            .map(|seconds| seconds * 1e6);
            println!("{name:>7}  {a:17.2}  {b:6.2}  {c:22.2}  {d:6.2}");
        }
        Ok(())
    }
}

/// In GB/s.
fn rate(bytes: usize, seconds: f64) -> f64 {
    bytes as f64 / seconds / 1e9
}

/// Checks both ends of `target` and some sample ranges between them.
fn check_windows<T: ClType + PartialEq>(
    queue: &Queue,
    target: &Slice<T>,
    expected: impl Fn(usize) -> T,
) -> Result {
    const WINDOW: usize = 8192;
    for start in (0..8).map(|window| (target.len() - WINDOW) * window / 7) {
        check(queue, target, start..start + WINDOW, &expected)?;
    }
    Ok(())
}

fn check<T: ClType + PartialEq>(
    queue: &Queue,
    target: &Slice<T>,
    range: std::ops::Range<usize>,
    expected: impl Fn(usize) -> T,
) -> Result {
    let actual = queue.download(&*target.slice(range.clone())?)?;
    match range
        .zip(actual)
        .find(|&(index, element)| element != expected(index))
    {
        Some((index, _)) => Err(format!("element {index} is wrong").into()),
        None => Ok(()),
    }
}
