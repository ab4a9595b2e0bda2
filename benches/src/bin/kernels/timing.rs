//! Times a kernel's queued launches as a safe function, as an `unsafe fn` and through plain opencl3.

use std::cell::RefCell;
use std::hint::black_box;
use std::{array, ptr};

use clkern::{Grid, LaunchReport, Queue};
use clkern_benches::{Candidate, Plain, Result, measure_interleaved, queued};
use clkern_frontend::{ArgFact, Disk, Geometry, Input, Target, Unit};

use crate::harness::{Entry, Shape, Step};
use crate::operand::{Data, Output};

/// How long each sample lasts, in seconds.
const SAMPLE_SECONDS: f64 = 0.004;
const ROUND_COUNT: usize = 9;

/// Times in seconds.
pub struct Measurement {
    pub safe: f64,
    /// The safe time over the unchecked one, in the same work-groups and with neither grid coarse.
    pub check_overhead: f64,
    pub plain: f64,
    pub proof: f64,
    pub has_free_group: bool,
    pub report: LaunchReport,
}

pub fn measure_launches(queue: &Queue, plain: &Plain, entry: &Entry<'_>) -> Result<Measurement> {
    let (mut safe, mut unchecked) = ((entry.load)(queue)?, (entry.load)(queue)?);
    let grid = entry.shape.to_grid();
    let report = queue
        .explain(|queue| safe(queue, Step::Safe(grid)))?
        .remove(0);
    let same_group = Shape::grouped(&report.grid, &report.group).to_grid();
    queue.finish()?;
    unchecked(queue, Step::Unchecked(same_group))?;

    let kernel = plain.kernel(entry.source, entry.name, "")?;
    let raw: Vec<_> = entry
        .data
        .iter()
        .map(|data| data.upload(plain))
        .collect::<Result<_>>()?;
    let launch_plain = || {
        let Shape { grid, group } = &entry.shape;
        let group = group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        // SAFETY: the safe launch has checked these arguments, and this shape, against the kernel.
        unsafe {
            raw.iter()
                .zip(0..)
                .try_for_each(|(raw, index)| raw.set(&kernel, index))?;
            plain.queue.enqueue_nd_range_kernel(
                kernel.get(),
                grid.len() as u32,
                ptr::null(),
                grid.as_ptr(),
                group,
                &[],
            )?;
        }
        Ok(())
    };
    launch_plain()?;

    let (mut outputs, mut others) = (Vec::new(), Vec::new());
    safe(queue, Step::Download(&mut outputs))?;
    unchecked(queue, Step::Download(&mut others))?;
    for ((output, other), raw) in outputs.iter().zip(&others).zip(&raw) {
        if let (Some(output), Some(other)) = (output, other) {
            for (bytes, baseline) in [
                (&other.bytes, "unchecked"),
                (&raw.download(plain)?, "opencl3"),
            ] {
                compare(output, bytes)
                    .map_err(|how| format!("`{}` and {baseline}: {how}", entry.name))?;
            }
        }
    }

    // Both of clkern's launches use the same memory, since its address can change the time.
    let loaded = RefCell::new(safe);
    let ours = |step: fn(Grid) -> Step<'static>, grid| {
        let loaded = &loaded;
        queued(queue, move || loaded.borrow_mut()(queue, step(grid)))
    };
    let [safe, unchecked, plain] = measure_equal_durations([
        &mut ours(Step::Safe, grid),
        &mut ours(Step::Unchecked, same_group),
        &mut plain.queued(launch_plain),
    ])?;
    let check_overhead = if report.coarse {
        let fine = Shape {
            grid: report.grid.clone(),
            group: Some(report.group.clone()),
        };
        let [safe, unchecked] = measure_equal_durations([
            &mut ours(Step::Safe, fine.to_grid()),
            &mut ours(Step::Unchecked, same_group),
        ])?;
        safe / unchecked
    } else {
        safe / unchecked
    };
    let (proof, has_free_group) = (time_proof(entry, &report)?, entry.shape.group.is_none());
    Ok(Measurement {
        safe,
        check_overhead,
        plain,
        proof,
        has_free_group,
        report,
    })
}

/// Floats may differ by rounding, since a driver may order a sum differently for another work-group.
fn compare(ours: &Output, theirs: &[u8]) -> Result {
    let floats = |bytes: &[u8]| -> Vec<f32> {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| f32::from_ne_bytes(word))
            .collect()
    };
    let is_close = || {
        let ours = floats(&ours.bytes);
        let tolerance = 1e-5 * ours.iter().fold(0.0, |most, x| x.abs().max(most));
        ours.iter()
            .zip(floats(theirs))
            .all(|(x, y)| (x - y).abs() <= tolerance)
    };
    if ours.bytes == theirs || ours.holds_floats && is_close() {
        Ok(())
    } else {
        Err("the results differ".into())
    }
}

/// Gives each candidate as many launches as fill a sample, since they can differ a hundredfold.
fn measure_equal_durations<const N: usize>(mut candidates: [Candidate<'_>; N]) -> Result<[f64; N]> {
    let once = measure_interleaved(
        1,
        1,
        candidates.each_mut().map(|each| each as Candidate<'_>),
    )?;
    let mut counts = once.map(|seconds| (SAMPLE_SECONDS / seconds).ceil() as usize);
    // The two that are compared most closely get the same count.
    counts[0] = counts[1];
    let rounds = match once.iter().sum::<f64>() {
        0.2.. => 3,
        // Short launches are bound by the host, whose timing is noisier.
        ..0.0002 => 3 * ROUND_COUNT,
        _ => ROUND_COUNT,
    };
    let mut count = counts.into_iter();
    let mut samples = candidates.map(|candidate| {
        let count = count.next().unwrap_or(1);
        move |_| candidate(count)
    });
    let times = measure_interleaved(
        rounds,
        1,
        samples.each_mut().map(|each| each as Candidate<'_>),
    )?;
    Ok(array::from_fn(|index| times[index] / counts[index] as f64))
}

/// What the front end needs to see that an earlier proof covers a launch with new numbers.
fn time_proof(entry: &Entry<'_>, report: &LaunchReport) -> Result<f64> {
    const REPEATS: usize = 2000;
    let input = Input {
        text: entry.source.as_bytes().into(),
        ..Input::default()
    };
    let unit = Unit::parse(&input, &Target::common(), &mut Disk)?;
    let index = unit
        .kernels()
        .iter()
        .position(|kernel| kernel.name == entry.name);
    let checked = unit.check(index.ok_or("no such kernel")?)?;
    let extent =
        |size: &[usize]| [0, 1, 2].map(|axis| size.get(axis).map_or(1, |&size| size as u64));
    let geometry = Geometry {
        global: extent(&report.grid),
        local: extent(&report.group),
    };
    let facts: Vec<_> = entry.data.iter().map(Data::fact).collect();
    let longer: Vec<_> = (facts.iter())
        .map(|&fact| match fact {
            ArgFact::Memory { bytes, align } => ArgFact::Memory {
                bytes: bytes + 128,
                align,
            },
            _ => fact,
        })
        .collect();
    let mut alternate = |repeats| {
        for facts in [&facts, &longer].into_iter().cycle().take(repeats) {
            black_box(checked.needed_checks(black_box(&geometry), black_box(facts)));
        }
        Ok(())
    };
    Ok(measure_interleaved(5, REPEATS, [&mut alternate])?[0])
}
