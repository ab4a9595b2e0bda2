//! The kernels of solvers.cl, with their data.

use clkern::{Buffer, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, random, running_totals};

entries! {
    "solvers.cl":
    fn align_pairs(scores: &mut Buffer<i32>, first: &Buffer<u8>, second: &Buffer<u8>, gains: &Buffer<i32>, gap: i32);
    fn solve_small(x: &mut Buffer<f32>, systems: &Buffer<f32>, n: i32);
    fn sort_blocks(sorted: &mut Buffer<u32>, keys: &Buffer<u32>, block: Local<u32>, n: u32);
    fn label_tiles(labels: &mut Buffer<u32>, mask: &Buffer<u8>, size: i32);
    fn sum_segments(sums: &mut Buffer<f32>, values: &Buffer<f32>, starts: &Buffer<u32>, partial: Local<f32>);
    fn make_change(next: &mut Buffer<u32>, fewest: &Buffer<u32>, coins: &Buffer<i32>, kinds: i32, n: i32);
}

pub const CASES: &[Case] = &[
    Case("align_pairs", Scale::ROWS, |harness, n| {
        let pairs = n / 32;
        let [first, second] = [0, 1].map(|more| random(32 * pairs + more, |rng| rng.u8(..4)));
        align_pairs(
            harness,
            Shape::grouped(&[32 * pairs], &[32]),
            vec![0; pairs],
            first,
            second,
            indexes(16, 6),
            2,
        )
    }),
    Case("solve_small", Scale::ROWS, |harness, n| {
        // One large entry in each row keeps the system far from singular.
        let mut systems = floats(20 * n);
        for (row, column) in [(0, 2), (1, 0), (2, 3), (3, 1)] {
            systems[(row * 5 + column) * n..][..n].fill(5.0);
        }
        solve_small(
            harness,
            Shape::free(&[n]),
            vec![0.0; 4 * n],
            systems,
            n as i32,
        )
    }),
    Case("sort_blocks", Scale::ROWS, |harness, n| {
        sort_blocks(
            harness,
            Shape::grouped(&[n], &[256]),
            vec![0; n],
            random(n, |rng| rng.u32(..)),
            Local::new(256),
            n as u32,
        )
    }),
    Case("label_tiles", Scale::PLANE, |harness, n| {
        label_tiles(
            harness,
            Shape::grouped(&[n, n], &[16, 16]),
            vec![0; n * n],
            random(n * n, |rng| rng.u8(..2)),
            n as i32,
        )
    }),
    Case("sum_segments", Scale::LINE, |harness, n| {
        let segments = n / 512;
        let starts = running_totals(segments, 0..=1024);
        let (shape, values) = (
            Shape::grouped(&[64 * segments], &[64]),
            floats(starts[segments] as usize),
        );
        sum_segments(
            harness,
            shape,
            vec![0.0; segments],
            values,
            starts,
            Local::new(64),
        )
    }),
    Case("make_change", Scale::LINE, |harness, n| {
        let coins = vec![1, 2, 5, 10, 20, 50, 100, 200];
        make_change(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            random(n, |rng| rng.u32(..100)),
            coins,
            8,
            n as i32,
        )
    }),
];
