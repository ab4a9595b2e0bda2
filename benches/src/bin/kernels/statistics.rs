//! The kernels of statistics.cl, with their data.

use clkern::{Buffer, Float2, Float4};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, pairs, points, random};

entries! {
    "statistics.cl":
    fn covariance(out: &mut Buffer<f32>, samples: &Buffer<f32>, means: &Buffer<f32>, count: i32, n: i32);
    fn sum_waves(field: &mut Buffer<Float2>, voxels: &Buffer<Float4>, waves: &Buffer<Float4>, count: i32, n: i32);
    fn reassign(savings: &mut Buffer<f32>, points: &Buffer<f32>, centre: &Buffer<i32>, candidate: i32, dimensions: i32, n: i32);
    fn scatter_digits(sorted: &mut Buffer<u32>, keys: &Buffer<u32>, offsets: &Buffer<u32>, shift: u32, n: u32);
    fn count_pairs(totals: &mut Buffer<u32>, stars: &Buffer<Float4>, edges: &Buffer<f32>, bins: i32, n: i32);
    fn viterbi_step(next: &mut Buffer<f32>, back: &mut Buffer<u8>, scores: &Buffer<f32>, moves: &Buffer<f32>, emissions: &Buffer<f32>, seen: &Buffer<u8>, states: i32, n: i32);
}

/// For each lowest hex digit and each run of eight keys, where its first key goes.
fn offsets(keys: &[u32]) -> Vec<u32> {
    let runs = keys.len() / 8;
    let mut counts = vec![0; 16 * runs];
    for (at, key) in keys.iter().enumerate() {
        counts[*key as usize % 16 * runs + at / 8] += 1;
    }
    let before = |total: &mut u32, count| Some(std::mem::replace(total, *total + count));
    counts.into_iter().scan(0, before).collect()
}

pub const CASES: &[Case] = &[
    Case("covariance", Scale::MATRIX, |harness, n| {
        covariance(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(100 * n),
            floats(n),
            100,
            n as i32,
        )
    }),
    Case("sum_waves", Scale::ROWS, |harness, n| {
        sum_waves(
            harness,
            Shape::free(&[n]),
            pairs(n),
            points(n),
            points(24),
            24,
            n as i32,
        )
    }),
    Case("reassign", Scale::ROWS, |harness, n| {
        reassign(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(12 * n),
            indexes(n, 20),
            77,
            12,
            n as i32,
        )
    }),
    Case("scatter_digits", Scale::ROWS, |harness, n| {
        let keys = random(8 * n, |rng| rng.u32(..));
        let offsets = offsets(&keys);
        scatter_digits(
            harness,
            Shape::free(&[n]),
            vec![0; 8 * n],
            keys,
            offsets,
            0,
            8 * n as u32,
        )
    }),
    Case("count_pairs", Scale::PAIRS, |harness, n| {
        let edges = (1..20u8).map(|bin| f32::from(bin) / 20.0).collect();
        count_pairs(
            harness,
            Shape::grouped(&[n], &[128]),
            vec![0; 20],
            points(n),
            edges,
            20,
            n as i32,
        )
    }),
    Case("viterbi_step", Scale::PAIRS, |harness, n| {
        let (scores, seen) = (floats(48 * n), random(n, |rng| rng.u8(..26)));
        viterbi_step(
            harness,
            Shape::free(&[n, 48]),
            vec![0.0; 48 * n],
            vec![0; 48 * n],
            scores,
            floats(48 * 48),
            floats(26 * 48),
            seen,
            48,
            n as i32,
        )
    }),
];
