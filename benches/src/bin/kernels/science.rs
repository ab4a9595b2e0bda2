//! The kernels of science.cl, with their data.

use clkern::{Buffer, Float4};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, points, random};

entries! {
    "science.cl":
    fn mandelbrot(image: &mut Buffer<u8>, limit: i32, size: i32);
    fn pair_energy(energy: &mut Buffer<f32>, atoms: &Buffer<Float4>, neighbours: &Buffer<i32>, count: i32, n: i32);
    fn potential_tiled(potential: &mut Buffer<f32>, charges: &Buffer<Float4>, sources: i32, n: i32);
    fn count_digits(totals: &mut Buffer<u32>, keys: &Buffer<u32>, shift: u32, n: u32);
    fn tridiagonal(x: &mut Buffer<f32>, rhs: &Buffer<f32>, len: i32, n: i32);
    fn sobel(edges: &mut Buffer<u8>, image: &Buffer<u8>, width: i32, height: i32);
}

pub const CASES: &[Case] = &[
    Case("mandelbrot", Scale::PLANE, |harness, n| {
        mandelbrot(harness, Shape::free(&[n, n]), vec![0; n * n], 32, n as i32)
    }),
    Case("pair_energy", Scale::ROWS, |harness, n| {
        let mut at = 0..;
        let nearby = random(12 * n, |rng| {
            ((at.next().unwrap() + rng.usize(..256)) % n) as i32
        });
        pair_energy(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            points(n),
            nearby,
            12,
            n as i32,
        )
    }),
    Case("potential_tiled", Scale::PAIRS, |harness, n| {
        potential_tiled(
            harness,
            Shape::grouped(&[n], &[128]),
            vec![0.0; n],
            points(n),
            n as i32 / 4,
            n as i32,
        )
    }),
    Case("count_digits", Scale::LINE, |harness, n| {
        let (totals, keys) = (vec![0; 16 * n.div_ceil(256)], random(n, |rng| rng.u32(..)));
        count_digits(
            harness,
            Shape::grouped(&[n], &[256]),
            totals,
            keys,
            8,
            n as u32,
        )
    }),
    Case("tridiagonal", Scale::ROWS, |harness, n| {
        tridiagonal(
            harness,
            Shape::free(&[n]),
            vec![0.0; 10 * n],
            floats(10 * n),
            10,
            n as i32,
        )
    }),
    Case("sobel", Scale::PLANE, |harness, n| {
        sobel(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            random(n * n, |rng| rng.u8(..)),
            n as i32,
            n as i32,
        )
    }),
];
