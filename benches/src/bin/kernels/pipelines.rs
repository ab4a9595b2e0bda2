//! The kernels of pipelines.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, random, running_totals, words};

entries! {
    "pipelines.cl":
    fn erode(out: &mut Buffer<u8>, input: &Buffer<u8>, footprint: &Buffer<u8>, radius: i32, width: i32, height: i32);
    fn equalise(pixels: &mut Buffer<u8>, totals: &Buffer<u32>, n: u32);
    fn swap_axes(out: &mut Buffer<f32>, input: &Buffer<f32>, batch: i32, heads: i32, length: i32, width: i32);
    fn label_losses(losses: &mut Buffer<f32>, logits: &Buffer<f32>, labels: &Buffer<i32>, classes: i32, n: i32);
    fn parse_numbers(numbers: &mut Buffer<i32>, text: &Buffer<i8>, starts: &Buffer<i32>, n: i32);
    fn multiply_wide(products: &mut Buffer<u32>, left: &Buffer<u32>, right: &Buffer<u32>, n: u32);
}

pub const CASES: &[Case] = &[
    Case("erode", Scale::PLANE, |harness, n| {
        let (image, footprint) = (
            random(n * n, |rng| rng.u8(..)),
            random(25, |rng| rng.u8(..4)),
        );
        erode(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            image,
            footprint,
            2,
            n as i32,
            n as i32,
        )
    }),
    Case("equalise", Scale::LINE, |harness, n| {
        let totals = running_totals(256, 1..=1000).split_off(1);
        equalise(
            harness,
            Shape::grouped(&[n], &[256]),
            random(n, |rng| rng.u8(..)),
            totals,
            n as u32,
        )
    }),
    Case("swap_axes", Scale::PAIRS, |harness, n| {
        let len = 2 * 3 * n * 40;
        swap_axes(
            harness,
            Shape::free(&[len]),
            vec![0.0; len],
            floats(len),
            2,
            3,
            n as i32,
            40,
        )
    }),
    Case("label_losses", Scale::ROWS, |harness, n| {
        label_losses(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(10 * n),
            indexes(n, 10),
            10,
            n as i32,
        )
    }),
    Case("parse_numbers", Scale::ROWS, |harness, n| {
        let starts = running_totals(n, 2..=9);
        let text = random(starts[n] as usize, |rng| rng.u8(b'0'..=b'9').cast_signed());
        let starts = starts.into_iter().map(u32::cast_signed).collect();
        parse_numbers(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            text,
            starts,
            n as i32,
        )
    }),
    Case("multiply_wide", Scale::ROWS, |harness, n| {
        multiply_wide(
            harness,
            Shape::free(&[n]),
            vec![0; 8 * n],
            words(4 * n),
            words(4 * n + 1),
            n as u32,
        )
    }),
];
