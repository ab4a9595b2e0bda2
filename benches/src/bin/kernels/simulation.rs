//! The kernels of simulation.cl, with their data.

use clkern::{Buffer, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random};

entries! {
    "simulation.cl":
    fn life(next: &mut Buffer<u8>, cells: &Buffer<u8>, width: u32, height: u32);
    fn fir(out: &mut Buffer<f32>, signal: &Buffer<f32>, taps: &Buffer<f32>, count: i32, n: i32);
    fn bitonic_step(keys: &mut Buffer<u32>, block: u32, distance: u32, n: u32);
    fn nearest_centre(labels: &mut Buffer<i32>, points: &Buffer<f32>, centres: &Buffer<f32>, dimensions: i32, clusters: i32, n: i32);
    fn median_3x3(out: &mut Buffer<u8>, input: &Buffer<u8>, width: i32, height: i32);
    fn matvec(y: &mut Buffer<f32>, matrix: &Buffer<f32>, x: &Buffer<f32>, partial: Local<f32>, n: u32);
}

pub const CASES: &[Case] = &[
    Case("life", Scale::PLANE, |harness, n| {
        life(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            random(n * n, |rng| rng.u8(..2)),
            n as u32,
            n as u32,
        )
    }),
    Case("fir", Scale::ROWS, |harness, n| {
        fir(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(n + 31),
            floats(32),
            32,
            n as i32,
        )
    }),
    Case("bitonic_step", Scale::LINE, |harness, n| {
        bitonic_step(
            harness,
            Shape::free(&[n]),
            random(n, |rng| rng.u32(..)),
            4096,
            64,
            n as u32,
        )
    }),
    Case("nearest_centre", Scale::ROWS, |harness, n| {
        nearest_centre(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            floats(8 * n),
            floats(8 * 10),
            8,
            10,
            n as i32,
        )
    }),
    Case("median_3x3", Scale::PLANE, |harness, n| {
        median_3x3(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            random(n * n, |rng| rng.u8(..)),
            n as i32,
            n as i32,
        )
    }),
    Case("matvec", Scale::PLANE, |harness, n| {
        matvec(
            harness,
            Shape::grouped(&[n * 128], &[128]),
            vec![0.0; n],
            floats(n * n),
            floats(n),
            Local::new(128),
            n as u32,
        )
    }),
];
