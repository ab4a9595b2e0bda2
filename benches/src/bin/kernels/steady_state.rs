//! Reports the times of queued launches. The three ways to launch a kernel must give the same results.

use std::fmt::Write;

use clkern::{DeviceKind, Queue};
use clkern_benches::{Plain, Result};

use crate::timing::{Measurement, measure_launches};
use crate::{Case, print_summary};

const CLASSES: [&str; 4] = ["small round", "small prime", "large round", "large prime"];
const CSV_HEADER: &str = "kernel,class,size,coarse,proved_accesses,accesses,safe_us,safe_over_unchecked,\
    opencl3_over_safe,proof_ns\n";

/// Prints a row for each kernel and size, then a summary. Returns the rows as CSV.
pub fn run(cases: &[&Case], should_explain: bool) -> Result<String> {
    let queue = Queue::new()?;
    let plain = Plain::on(queue.device())?;
    let is_cpu = queue.device().kind() == DeviceKind::Cpu;
    println!("{}\n", queue.device());
    println!(
        "kernel                size  proved    safe µs  ÷ unchecked  opencl3 ÷ safe  proof ns  group"
    );

    let mut csv = CSV_HEADER.to_owned();
    let mut results = CLASSES.map(|class| (class, Vec::new()));
    for case @ &&Case(name, ref scale, _) in cases {
        let large = if is_cpu {
            scale.large_on_cpu
        } else {
            scale.large
        };
        let sizes = [
            scale.small,
            prime_below(scale.small),
            large,
            prime_below(large),
        ];
        for (size, (class, measurements)) in sizes.into_iter().zip(&mut results) {
            let measurement =
                case.measure(size, |entry| measure_launches(&queue, &plain, entry))?;
            report_row(&mut csv, name, class, size, &measurement)?;
            if should_explain && size == sizes[3] {
                let accesses = measurement.report.accesses.iter();
                accesses
                    .filter(|access| !access.proved)
                    .for_each(|access| println!("    {access}"));
            }
            measurements.push((name, measurement));
        }
    }
    for (class, measurements) in &results {
        let summarize = |title, metric: fn(&Measurement) -> Option<f64>| {
            let values = measurements
                .iter()
                .filter_map(|(name, it)| Some((*name, metric(it)?)));
            print_summary(title, values);
        };
        println!("\n{class}");
        summarize("safe ÷ unchecked", |it| Some(it.check_overhead));
        summarize("opencl3 ÷ safe", |it| Some(it.plain / it.safe));
        summarize("  with no group given", |it| {
            it.has_free_group.then_some(it.plain / it.safe)
        });
        summarize("proof, ns", |it| Some(it.proof * 1e9));
    }
    Ok(csv)
}

/// Prints a measurement, and appends it to `csv`.
fn report_row(
    csv: &mut String,
    name: &str,
    class: &str,
    size: usize,
    measurement: &Measurement,
) -> Result {
    let Measurement {
        safe,
        check_overhead,
        plain,
        proof,
        report,
        ..
    } = measurement;
    let (safe_us, speedup, proof_ns) = (safe * 1e6, plain / safe, proof * 1e9);
    let (access_count, is_coarse) = (report.accesses.len(), report.coarse);
    let proved_count = report
        .accesses
        .iter()
        .filter(|access| access.proved)
        .count();
    println!(
        "{name:16}  {size:8}  {proved_count:>3}/{access_count:<2}  {safe_us:9.1}  {check_overhead:11.2}  \
         {speedup:14.2}  {proof_ns:8.0}  {:?}{}",
        report.group,
        if is_coarse { ", coarse" } else { "" },
    );
    Ok(writeln!(
        csv,
        "{name},{class},{size},{is_coarse},{proved_count},{access_count},{safe_us:.1},{check_overhead:.2},\
         {speedup:.2},{proof_ns:.0}"
    )?)
}

fn prime_below(limit: usize) -> usize {
    let is_prime = |&n: &usize| (2..=n.isqrt()).all(|factor| n % factor != 0);
    (2..limit).rev().find(is_prime).unwrap_or(limit)
}
