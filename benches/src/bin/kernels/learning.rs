//! The kernels of learning.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, random, running_totals};

entries! {
    "learning.cl":
    fn im2col(columns: &mut Buffer<f32>, image: &Buffer<f32>, channels: i32, size: i32, window: i32, pad: i32, stride: i32);
    fn matmul_blocked(c: &mut Buffer<f32>, a: &Buffer<f32>, b: &Buffer<f32>, n: i32);
    fn batch_norm(x: &mut Buffer<f32>, mean: &Buffer<f32>, variance: &Buffer<f32>, gain: &Buffer<f32>, channels: i32, area: i32, n: i32);
    fn score_forest(scores: &mut Buffer<f32>, samples: &Buffer<f32>, feature: &Buffer<i32>, threshold: &Buffer<f32>, leaves: &Buffer<f32>, trees: i32, depth: i32, n: i32);
    fn compact(kept: &mut Buffer<f32>, values: &Buffer<f32>, places: &Buffer<u32>, n: u32);
    fn spmv_vector(y: &mut Buffer<f32>, values: &Buffer<f32>, columns: &Buffer<i32>, starts: &Buffer<i32>, x: &Buffer<f32>, rows: i32);
}

pub const CASES: &[Case] = &[
    Case("im2col", Scale::MATRIX, |harness, n| {
        let pixels = 3 * n * n;
        im2col(
            harness,
            Shape::free(&[pixels]),
            vec![0.0; 9 * pixels],
            floats(pixels),
            3,
            n as i32,
            3,
            1,
            1,
        )
    }),
    Case("matmul_blocked", Scale::MATRIX, |harness, n| {
        let shape = Shape::grouped(&[n, n.div_ceil(4)], &[32, 8]);
        matmul_blocked(
            harness,
            shape,
            vec![0.0; n * n],
            floats(n * n),
            floats(n * n),
            n as i32,
        )
    }),
    Case("batch_norm", Scale::LINE, |harness, n| {
        batch_norm(
            harness,
            Shape::free(&[n]),
            floats(n),
            floats(48),
            floats(48),
            floats(48),
            48,
            196,
            n as i32,
        )
    }),
    Case("score_forest", Scale::ROWS, |harness, n| {
        let (feature, threshold) = (indexes(8 * 63, 10), floats(8 * 63));
        score_forest(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(10 * n),
            feature,
            threshold,
            floats(8 * 64),
            8,
            6,
            n as i32,
        )
    }),
    Case("compact", Scale::LINE, |harness, n| {
        let places = running_totals(n, 0..=1);
        compact(
            harness,
            Shape::free(&[n]),
            vec![0.0; places[n] as usize],
            floats(n),
            places,
            n as u32,
        )
    }),
    Case("spmv_vector", Scale::ROWS, |harness, n| {
        let starts = running_totals(n, 4..=20);
        let (entries, mut at) = (starts[n] as usize, 0..);
        let columns = random(entries, |rng| {
            ((at.next().unwrap() / 12 + rng.usize(..256)) % n) as i32
        });
        let starts = starts.into_iter().map(u32::cast_signed).collect();
        spmv_vector(
            harness,
            Shape::grouped(&[8 * n], &[128]),
            vec![0.0; n],
            floats(entries),
            columns,
            starts,
            floats(n),
            n as i32,
        )
    }),
];
