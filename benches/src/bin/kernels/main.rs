//! The benchmark of whole kernels, and the data that they run on. `--help` lists its modes.

mod blocks;
mod coding;
mod fields;
mod first_launch;
mod flows;
mod graphics;
mod harness;
mod imaging;
mod learning;
mod mixed;
mod numerics;
mod operand;
mod pipelines;
mod races;
mod science;
mod search;
mod signals;
mod simulation;
mod solvers;
mod statistics;
mod steady_state;
mod synthetic;
mod tables;
mod textbook;
mod timing;
mod walks;

use std::fs;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Parser;
use clkern::{Float2, Float4};
use clkern_benches::{Result, geometric_mean};
use fastrand::Rng;
use harness::{Entry, Harness};

/// A kernel's name, its sizes, and how to pass it to a harness at one of them.
struct Case(&'static str, Scale, fn(&mut Harness<'_>, usize) -> Result);

impl Case {
    /// Applies `measure` to the kernel with data of this `size`.
    fn measure<T>(&self, size: usize, measure: impl Fn(&Entry<'_>) -> Result<T>) -> Result<T> {
        let mut result = None;
        self.2(
            &mut |entry| measure(entry).map(|value| result = Some(value)),
            size,
        )?;
        Ok(result.ok_or("the case did not call its harness")?)
    }
}

/// Sizes that are powers of two. Each is also run at the largest prime below it.
struct Scale {
    small: usize,
    large_on_cpu: usize,
    large: usize,
}

impl Scale {
    const LINE: Self = Self::powers(14, 21, 24);
    const ROWS: Self = Self::powers(12, 18, 21);
    const PLANE: Self = Self::powers(7, 10, 12);
    const CUBE: Self = Self::powers(5, 7, 8);
    const MATRIX: Self = Self::powers(6, 8, 11);
    const PAIRS: Self = Self::powers(8, 11, 16);

    const fn powers(small: u32, large_on_cpu: u32, large: u32) -> Self {
        Self {
            small: 1 << small,
            large_on_cpu: 1 << large_on_cpu,
            large: 1 << large,
        }
    }
}

/// The ordinary kernels, over which means are taken.
const CASES: &[&[Case]] = &[
    textbook::CASES,
    simulation::CASES,
    imaging::CASES,
    search::CASES,
    numerics::CASES,
    science::CASES,
    fields::CASES,
    mixed::CASES,
    blocks::CASES,
    graphics::CASES,
    learning::CASES,
    coding::CASES,
    walks::CASES,
    solvers::CASES,
    signals::CASES,
    tables::CASES,
    flows::CASES,
    statistics::CASES,
    pipelines::CASES,
];

/// Times kernels as safe functions, unchecked in the same work-groups, and through plain opencl3.
#[derive(Parser)]
struct Arguments {
    /// Run only the kernels with these names
    names: Vec<String>,
    /// List the accesses that are checked on the device
    #[arg(long, conflicts_with = "first_launch")]
    explain: bool,
    /// Time the first launch, with the driver's build and no cache, in place of queued launches
    #[arg(long)]
    first_launch: bool,
    /// Count the kernels that are proved race-free, and time that proof
    #[arg(long, conflicts_with_all = ["explain", "first_launch"])]
    races: bool,
    /// How many first launches each median is taken over
    #[arg(long, default_value = "3", requires = "first_launch")]
    samples: NonZero<usize>,
    /// Also write every measurement to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

fn main() -> Result {
    if let Some(request) = first_launch::read_request() {
        return first_launch::run_child(&request);
    }
    let arguments = Arguments::parse();
    for name in &arguments.names {
        find_case(name)?;
    }
    let select = |groups: &[&'static [Case]]| -> Vec<_> {
        let is_selected = |case: &&Case| {
            arguments.names.is_empty() || arguments.names.iter().any(|name| name == case.0)
        };
        groups
            .iter()
            .copied()
            .flatten()
            .filter(is_selected)
            .collect()
    };
    let csv = if arguments.races {
        races::run(&select(CASES))?
    } else if arguments.first_launch {
        first_launch::run(
            &select(CASES),
            &select(&[synthetic::CASES]),
            arguments.samples,
        )?
    } else if arguments.names.is_empty() {
        steady_state::run(&select(CASES), arguments.explain)?
    } else {
        steady_state::run(
            &[select(CASES), select(&[synthetic::CASES])].concat(),
            arguments.explain,
        )?
    };
    Ok(arguments.csv.map_or(Ok(()), |path| fs::write(path, csv))?)
}

fn find_case(name: &str) -> Result<&'static Case> {
    let mut cases = CASES.iter().copied().flatten().chain(synthetic::CASES);
    let case = cases.find(|case| case.0 == name);
    Ok(case.ok_or_else(|| format!("there is no kernel `{name}`"))?)
}

/// Prints the geometric mean and the extremes of a value for each kernel.
fn print_summary(title: &str, values: impl Iterator<Item = (&'static str, f64)>) {
    let mut values: Vec<_> = values.collect();
    values.sort_by(|a, b| a.1.total_cmp(&b.1));
    if let (Some((first, min)), Some((last, max))) = (values.first(), values.last()) {
        let mean = geometric_mean(&values.iter().map(|value| value.1).collect::<Vec<_>>());
        println!("  {title:22} mean {mean:6.2}, from {min:.2} ({first}) to {max:.2} ({last})");
    }
}

fn random<T>(len: usize, mut element: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| element(&mut rng)).collect()
}

fn floats(len: usize) -> Vec<f32> {
    random(len, Rng::f32)
}

fn indexes(len: usize, end: usize) -> Vec<i32> {
    random(len, |rng| rng.i32(0..end as i32))
}

fn pairs(len: usize) -> Vec<Float2> {
    random(len, |rng| Float2::from([rng.f32(), rng.f32()]))
}

/// None is zero.
fn words(len: usize) -> Vec<u32> {
    random(len, |rng| rng.u32(1..))
}

fn points(len: usize) -> Vec<Float4> {
    random(len, |rng| Float4::from([(); 4].map(|()| rng.f32())))
}

/// Zero, and then the total after each of `len` random steps.
fn running_totals(len: usize, steps: RangeInclusive<u32>) -> Vec<u32> {
    let mut total = 0;
    random(len + 1, |rng| {
        let before = total;
        total += rng.u32(steps.clone());
        before
    })
}

/// Unit vectors, in sixteenths. Those multiply exactly, so every build picks the same bins by them.
fn directions(len: u8) -> Vec<Float2> {
    let direction = |angle| {
        let (sin, cos) = (f32::from(angle) / 10.0).sin_cos();
        Float2::from([cos, sin].map(|part| (16.0 * part).round() / 16.0))
    };
    (0..len).map(direction).collect()
}
