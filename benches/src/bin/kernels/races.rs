//! Counts the kernels that are proved race-free, and times the proof. It needs no device.

use std::fmt::Write;
use std::time::Instant;

use clkern_benches::{Result, median};
use clkern_frontend::{CheckSet, Disk, Geometry, Input, RaceVerdict, Target, Unit};

use crate::harness::Entry;
use crate::operand::Data;
use crate::{Case, print_summary};

const SAMPLE_COUNT: usize = 5;

/// Prints a row for each kernel, then a summary. Returns the rows as CSV.
pub fn run(cases: &[&Case]) -> Result<String> {
    println!("kernel              first proof µs  verdict");
    let mut csv = "kernel,first_proof_us,verdict\n".to_owned();
    let (mut times, mut proved_count) = (Vec::new(), 0);
    for case in cases {
        // An odd size, so that no proof depends on a power of two.
        let (seconds, verdict) = case.measure(case.1.small - 1, measure_proof)?;
        let (name, microseconds) = (case.0, seconds * 1e6);
        println!("{name:18}  {microseconds:14.0}  {verdict}");
        writeln!(csv, "{name},{microseconds:.0},{verdict}")?;
        proved_count += usize::from(verdict == RaceVerdict::RaceFree);
        times.push((name, microseconds));
    }
    println!(
        "\n{proved_count} of {} kernels are proved race-free",
        cases.len()
    );
    print_summary("first proof, µs", times.into_iter());
    Ok(csv)
}

/// The seconds of an uncached race analysis, and the first verdict that is not race-free, if there is one.
fn measure_proof(entry: &Entry<'_>) -> Result<(f64, RaceVerdict)> {
    let input = Input {
        text: entry.source.as_bytes().into(),
        ..Input::default()
    };
    let unit = Unit::parse(&input, &Target::common(), &mut Disk)?;
    let index = (unit
        .kernels()
        .iter()
        .position(|kernel| kernel.name == entry.name))
    .ok_or("no such kernel")?;
    let to_extent =
        |size: &[usize]| [0, 1, 2].map(|axis| size.get(axis).map_or(1, |&size| size as u64));
    let geometry = Geometry {
        global: to_extent(&entry.shape.grid),
        local: to_extent(entry.shape.group.as_deref().unwrap_or_default()),
    };
    let facts: Vec<_> = entry.data.iter().map(Data::fact).collect();
    let (mut samples, mut verdict) = (Vec::new(), None);
    for _ in 0..SAMPLE_COUNT {
        let checked = unit.check(index)?;
        let start = Instant::now();
        let result = checked.check_races(&geometry, &facts);
        samples.push(start.elapsed().as_secs_f64());
        let races = result.map_err(|race| format!("`{}` races: {race:?}", entry.name))?;
        let reports = checked.explain_with_races(CheckSet::ALL, races);
        verdict = (reports.into_iter().map(|(_, verdict)| verdict))
            .find(|&verdict| verdict != RaceVerdict::RaceFree);
    }
    Ok((median(samples), verdict.unwrap_or(RaceVerdict::RaceFree)))
}
