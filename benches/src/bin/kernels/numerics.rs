//! The kernels of numerics.cl, with their data.

use clkern::{Buffer, Float2, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random};

entries! {
    "numerics.cl":
    fn black_scholes(call: &mut Buffer<f32>, put: &mut Buffer<f32>, price: &Buffer<f32>, strike: &Buffer<f32>, rate: f32, volatility: f32, n: i32);
    fn fft_pass(out: &mut Buffer<Float2>, input: &Buffer<Float2>, span: i32, half_n: i32);
    fn blur_tiled(out: &mut Buffer<f32>, input: &Buffer<f32>, width: i32, height: i32);
    fn lattice_step(next: &mut Buffer<f32>, cells: &Buffer<f32>, omega: f32, nx: i32, ny: i32);
    fn rotate_image(out: &mut Buffer<f32>, input: &Buffer<f32>, c: f32, s: f32, width: i32, height: i32);
    fn normalise_rows(x: &mut Buffer<f32>, partial: Local<f32>, n: i32);
}

pub const CASES: &[Case] = &[
    Case("black_scholes", Scale::LINE, |harness, n| {
        let prices = vec![0.0; n];
        black_scholes(
            harness,
            Shape::free(&[n]),
            prices.clone(),
            prices,
            floats(n),
            floats(n + 1),
            0.02,
            0.3,
            n as i32,
        )
    }),
    Case("fft_pass", Scale::ROWS, |harness, n| {
        let (out, signal) = (
            vec![Float2::default(); 2 * n.next_multiple_of(64)],
            random(2 * n, |rng| Float2::new(rng.f32(), rng.f32())),
        );
        fft_pass(harness, Shape::free(&[n]), out, signal, 64, n as i32)
    }),
    Case("blur_tiled", Scale::PLANE, |harness, n| {
        blur_tiled(
            harness,
            Shape::grouped(&[n, n], &[16, 16]),
            vec![0.0; n * n],
            floats(n * n),
            n as i32,
            n as i32,
        )
    }),
    Case("lattice_step", Scale::MATRIX, |harness, n| {
        lattice_step(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; 9 * n * n],
            floats(9 * n * n),
            1.2,
            n as i32,
            n as i32,
        )
    }),
    Case("rotate_image", Scale::PLANE, |harness, n| {
        rotate_image(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            0.875,
            0.5,
            n as i32,
            n as i32,
        )
    }),
    Case("normalise_rows", Scale::PLANE, |harness, n| {
        normalise_rows(
            harness,
            Shape::grouped(&[n * 256], &[256]),
            floats(n * n),
            Local::new(256),
            n as i32,
        )
    }),
];
