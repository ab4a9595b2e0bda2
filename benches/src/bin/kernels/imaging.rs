//! The kernels of imaging.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random};

entries! {
    "imaging.cl":
    fn max_pool(out: &mut Buffer<f32>, input: &Buffer<f32>, width: i32, height: i32);
    fn grey(out: &mut Buffer<u8>, rgb: &Buffer<u8>, n: u32);
    fn resize(out: &mut Buffer<f32>, input: &Buffer<f32>, scale: f32, size: i32, in_size: i32);
    fn box_filter(out: &mut Buffer<f32>, input: &Buffer<f32>, n: i32);
    fn lower_bound(found: &mut Buffer<i32>, sorted: &Buffer<f32>, keys: &Buffer<f32>, len: i32, n: i32);
    fn softmax_columns(x: &mut Buffer<f32>, rows: i32, columns: i32);
}

pub const CASES: &[Case] = &[
    Case("max_pool", Scale::PLANE, |harness, n| {
        max_pool(
            harness,
            Shape::free(&[n * n]),
            vec![0.0; n * n],
            floats(4 * n * n),
            2 * n as i32,
            2 * n as i32,
        )
    }),
    Case("grey", Scale::LINE, |harness, n| {
        grey(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            random(3 * n, |rng| rng.u8(..)),
            n as u32,
        )
    }),
    Case("resize", Scale::PLANE, |harness, n| {
        let from = n * 3 / 4;
        let scale = (from - 1) as f32 / n as f32;
        resize(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(from * from),
            scale,
            n as i32,
            from as i32,
        )
    }),
    Case("box_filter", Scale::LINE, |harness, n| {
        box_filter(
            harness,
            Shape::grouped(&[n], &[256]),
            vec![0.0; n],
            floats(n),
            n as i32,
        )
    }),
    Case("lower_bound", Scale::ROWS, |harness, n| {
        let mut sorted = floats(1000);
        sorted.sort_by(f32::total_cmp);
        lower_bound(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            sorted,
            floats(n),
            1000,
            n as i32,
        )
    }),
    Case("softmax_columns", Scale::ROWS, |harness, n| {
        softmax_columns(harness, Shape::free(&[n]), floats(8 * n), 8, n as i32)
    }),
];
