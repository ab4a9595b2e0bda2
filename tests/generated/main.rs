//! Generated kernels, compared with a reference model.
//!
//! `CLKERN_SEEDS=1000..2000` runs those kernels in place of each test's default seeds.

mod device;
mod generate;
mod model;
#[path = "../common/oclgrind.rs"]
mod oclgrind;
mod proofs;
mod races;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::{env, fmt, iter, thread};

use fastrand::Rng;

use generate::{BUFFERS, Case};
use model::Outcome;

/// Named event counters.
#[derive(Default)]
struct Counters(BTreeMap<&'static str, u64>);

impl Counters {
    fn add(&mut self, name: &'static str) {
        *self.0.entry(name).or_default() += 1;
    }

    fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or_default()
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(name, count)| writeln!(f, "{count:10} {name}"))
    }
}

/// Tests the first `default_count` kernels, and shows the shortest that fails.
fn for_each_seed(
    generate: fn(u64) -> Case,
    default_count: u64,
    test: impl Fn(&Case, &mut Rng, &mut Counters) -> Result<(), String> + Sync,
) -> Counters {
    let seeds = env::var("CLKERN_SEEDS").map_or(0..default_count, |text| {
        let (start, end) = text.split_once("..").expect("CLKERN_SEEDS is a range");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let seeds = Mutex::new(seeds);
    let test_seeds = || {
        let (mut counters, mut failures) = (Counters::default(), Vec::new());
        for seed in iter::from_fn(|| seeds.lock().unwrap().next()) {
            let case = generate(seed);
            counters.add("kernels");
            if let Err(message) = test(&case, &mut Rng::with_seed(!seed), &mut counters) {
                eprintln!("seed {seed}: {message}");
                failures.push((case.source.len(), seed, case.listing(), message));
            }
        }
        (counters, failures)
    };
    // Oclgrind is not thread-safe.
    let thread_count =
        oclgrind::log().map_or_else(|| thread::available_parallelism().unwrap().get(), |_| 1);
    let (mut counters, mut failures) = (Counters::default(), Vec::new());
    thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(test_seeds)).collect();
        for thread in threads {
            let (own_counters, own_failures) = thread.join().unwrap();
            for (name, count) in own_counters.0 {
                *counters.0.entry(name).or_default() += count;
            }
            failures.extend(own_failures);
        }
    });
    println!("{counters}");
    if let Some((_, seed, listing, message)) = failures.iter().min() {
        panic!(
            "{} kernels failed; the shortest is seed {seed}:\n{listing}{message}",
            failures.len()
        );
    }
    counters
}

/// The minimum size of each buffer that covers the upper bound of every access.
fn compute_required_bytes(outcome: &Outcome) -> [i128; BUFFERS.len()] {
    std::array::from_fn(|object| {
        let ends = outcome
            .byte_ranges
            .iter()
            .filter(|(site, _)| site.object == object)
            .map(|(_, byte_range)| byte_range.end);
        let stride = BUFFERS[object].3;
        (ends.fold(0, i128::max) + stride - 1) / stride * stride
    })
}
