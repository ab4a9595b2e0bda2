//! The kernels of signals.cl, with their data.

use clkern::{Buffer, Float2, Float4, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, directions, floats, points, random};

entries! {
    "signals.cl":
    fn resample(out: &mut Buffer<f32>, input: &Buffer<f32>, taps: &Buffer<f32>, up: u32, down: u32, width: u32, n: u32);
    fn grade_colours(out: &mut Buffer<Float4>, input: &Buffer<Float4>, cube: &Buffer<Float4>, side: i32, n: i32);
    fn bilateral(out: &mut Buffer<u8>, input: &Buffer<u8>, likeness: &Buffer<f32>, radius: i32, width: i32, height: i32);
    fn vote_lines(votes: &mut Buffer<u32>, edges: &Buffer<u32>, normals: &Buffer<Float2>, angles: i32, reach: i32, n: u32);
    fn price_tree(prices: &mut Buffer<f32>, strikes: &Buffer<f32>, values: Local<f32>, steps: i32);
    fn flood_nearest(out: &mut Buffer<i32>, input: &Buffer<i32>, seeds: &Buffer<Float2>, jump: i32, size: i32);
}

pub const CASES: &[Case] = &[
    Case("resample", Scale::ROWS, |harness, n| {
        let input = floats((n - 1) * 147 / 160 + 16);
        resample(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            input,
            floats(160 * 16),
            160,
            147,
            16,
            n as u32,
        )
    }),
    Case("grade_colours", Scale::ROWS, |harness, n| {
        grade_colours(
            harness,
            Shape::free(&[n]),
            points(n),
            points(n),
            points(17 * 17 * 17),
            17,
            n as i32,
        )
    }),
    Case("bilateral", Scale::PLANE, |harness, n| {
        // Whole weights add up exactly, so every build rounds to the same pixel.
        let likeness = (0..=255u8).map(|gap| f32::from(16 - gap / 16)).collect();
        bilateral(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            random(n * n, |rng| rng.u8(..)),
            likeness,
            2,
            n as i32,
            n as i32,
        )
    }),
    Case("vote_lines", Scale::ROWS, |harness, n| {
        let edges = random(n, |rng| rng.u32(..) & 0x0fff_0fff);
        vote_lines(
            harness,
            Shape::free(&[n]),
            vec![0; 16 * 2 * 6144],
            edges,
            directions(16),
            16,
            6144,
            n as u32,
        )
    }),
    Case("price_tree", Scale::ROWS, |harness, n| {
        let options = n / 128;
        price_tree(
            harness,
            Shape::grouped(&[128 * options], &[128]),
            vec![0.0; options],
            floats(options),
            Local::new(129),
            128,
        )
    }),
    Case("flood_nearest", Scale::PLANE, |harness, n| {
        let seeds = random(500, |rng| {
            Float2::from([(); 2].map(|()| f32::from(rng.u16(..2048))))
        });
        let nearest = (0..n * n)
            .map(|at| (at / n / 24 * 7 + at % n / 24) as i32 % 501 - 1)
            .collect();
        flood_nearest(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            nearest,
            seeds,
            16,
            n as i32,
        )
    }),
];
