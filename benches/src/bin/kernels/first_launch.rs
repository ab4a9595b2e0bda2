//! Times a kernel's first launch, safe and unchecked: clkern's compiler, the driver's build and one small grid.
//!
//! Each sample is a new process with every cache off, since drivers also cache in memory.

use std::env;
use std::fmt::Write;
use std::num::NonZero;
use std::process::{Command, Stdio};
use std::time::Instant;

use clkern::{Buffer, Device, Queue, kernel};
use clkern_benches::{Result, median};
use serde_json::{from_slice, from_str, to_string};

use crate::harness::{Entry, Shape, Step};
use crate::{Case, find_case, print_summary};

/// The environment variable that holds a child's [`Request`].
const REQUEST_VARIABLE: &str = "CLKERN_BENCH_FIRST_LAUNCH";

/// The grid and the work-group of a safe launch.
type Geometry = (Vec<usize>, Vec<usize>);
/// A kernel's name and, for an unchecked launch, the geometry that the safe one had.
type Request = (String, Option<Geometry>);

/// Prints a row for each kernel, then a summary of each list. Returns the rows as CSV.
pub fn run(
    ordinary: &[&Case],
    synthetic: &[&Case],
    sample_count: NonZero<usize>,
) -> Result<String> {
    println!("{}", Device::best()?);
    let mut csv = "kernel,safe_ms,unchecked_ms,safe_over_unchecked\n".to_owned();
    for (title, cases) in [("ordinary", ordinary), ("synthetic", synthetic)] {
        if cases.is_empty() {
            continue;
        }
        println!("\n{title:24}    safe ms  unchecked ms  ratio");
        let mut ratios = Vec::new();
        for &&Case(name, ..) in cases {
            let [safe, unchecked] =
                measure_medians(name, sample_count)?.map(|seconds| seconds * 1e3);
            let ratio = safe / unchecked;
            println!("{name:24}  {safe:9.0}  {unchecked:12.0}  {ratio:5.2}");
            writeln!(csv, "{name},{safe:.0},{unchecked:.0},{ratio:.2}")?;
            ratios.push((name, ratio));
        }
        print_summary("safe ÷ unchecked", ratios.into_iter());
    }
    Ok(csv)
}

/// The seconds of a safe and of an unchecked first launch, from alternating samples.
fn measure_medians(name: &str, sample_count: NonZero<usize>) -> Result<[f64; 2]> {
    let (mut safe, mut unchecked) = (Vec::new(), Vec::new());
    for _ in 0..sample_count.get() {
        let (seconds, geometry) = spawn_child(&(name.to_owned(), None))?;
        safe.push(seconds);
        unchecked.push(spawn_child(&(name.to_owned(), Some(geometry)))?.0);
    }
    Ok([safe, unchecked].map(median))
}

fn spawn_child(request: &Request) -> Result<(f64, Geometry)> {
    let output = Command::new(env::current_exe()?)
        .env(REQUEST_VARIABLE, to_string(request)?)
        .env("CLKERN_CACHE", "off")
        .env("POCL_KERNEL_CACHE", "0")
        .env("CUDA_CACHE_DISABLE", "1")
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!(
            "the first launch of `{}` failed: {}",
            request.0, output.status
        )
        .into());
    }
    Ok(from_slice(&output.stdout)?)
}

/// The request, if this process is a child.
pub fn read_request() -> Option<String> {
    env::var(REQUEST_VARIABLE).ok()
}

/// Takes one sample, and prints it for the parent.
pub fn run_child(request: &str) -> Result {
    #[kernel(source = "kernel void warm_up(global int *x) { x[get_global_id(0)] += 1; }")]
    fn warm_up(x: &mut Buffer<i32>);

    let (name, geometry): Request = from_str(request)?;
    let (case, queue) = (find_case(&name)?, Queue::new()?);
    // Loading the driver's compiler costs both sides the same, and would dilute their ratio.
    warm_up(&queue, 1, &mut queue.zeros(1)?)?;
    let sample = case.measure(case.1.small, |entry| {
        time_launch(&queue, entry, geometry.as_ref())
    })?;
    println!("{}", to_string(&sample)?);
    Ok(())
}

fn time_launch(
    queue: &Queue,
    entry: &Entry<'_>,
    geometry: Option<&Geometry>,
) -> Result<(f64, Geometry)> {
    let mut launch = (entry.load)(queue)?;
    let step = || match geometry {
        Some((grid, group)) => Step::Unchecked(Shape::grouped(grid, group).to_grid()),
        None => Step::Safe(entry.shape.to_grid()),
    };
    queue.finish()?;
    let start = Instant::now();
    launch(queue, step())?;
    queue.finish()?;
    let seconds = start.elapsed().as_secs_f64();
    let report = queue.explain(|queue| launch(queue, step()))?.remove(0);
    queue.finish()?;
    Ok((seconds, (report.grid, report.group)))
}
