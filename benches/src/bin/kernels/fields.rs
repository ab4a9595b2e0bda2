//! The kernels of fields.cl, with their data.

use clkern::{Buffer, Float4};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, points, random};

entries! {
    "fields.cl":
    fn wave_step(older: &mut Buffer<f32>, now: &Buffer<f32>, speed: &Buffer<f32>, n: i32);
    fn flip(out: &mut Buffer<f32>, input: &Buffer<f32>, width: u32, height: u32);
    fn bounce(positions: &mut Buffer<Float4>, velocities: &mut Buffer<Float4>, dt: f32, n: u32);
    fn mix_species(next: &mut Buffer<f32>, amounts: &Buffer<f32>, rate: f32, cells: i32);
    fn demosaic(rgb: &mut Buffer<u8>, raw: &Buffer<u8>, width: i32, height: i32);
    fn pick_bins(picked: &mut Buffer<u32>, table: &Buffer<u32>, seed: u32, bins: u32, n: u32);
}

pub const CASES: &[Case] = &[
    Case("wave_step", Scale::CUBE, |harness, n| {
        let field = || floats(n * n * n);
        wave_step(
            harness,
            Shape::free(&[n, n, n]),
            field(),
            field(),
            field(),
            n as i32,
        )
    }),
    Case("flip", Scale::PLANE, |harness, n| {
        let (out, side) = (vec![0.0; n * n], n as u32);
        flip(
            harness,
            Shape::free(&[n, n]),
            out,
            floats(n * n),
            side,
            side,
        )
    }),
    Case("bounce", Scale::LINE, |harness, n| {
        bounce(
            harness,
            Shape::free(&[n]),
            points(n),
            points(n),
            1e-3,
            n as u32,
        )
    }),
    Case("mix_species", Scale::LINE, |harness, n| {
        let (next, amounts) = (vec![0.0; 8 * n], floats(8 * n));
        mix_species(harness, Shape::free(&[n]), next, amounts, 0.1, n as i32)
    }),
    Case("demosaic", Scale::PLANE, |harness, n| {
        let (rgb, raw) = (vec![0; 3 * n * n], random(n * n, |rng| rng.u8(..)));
        demosaic(harness, Shape::free(&[n, n]), rgb, raw, n as i32, n as i32)
    }),
    Case("pick_bins", Scale::LINE, |harness, n| {
        let table = random(1000, |rng| rng.u32(..));
        pick_bins(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            table,
            7,
            1000,
            n as u32,
        )
    }),
];
