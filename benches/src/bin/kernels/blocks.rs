//! The kernels of blocks.cl, with their data.

use clkern::{Buffer, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random};

entries! {
    "blocks.cl":
    fn jump_list(next_out: &mut Buffer<i32>, rank_out: &mut Buffer<i32>, next: &Buffer<i32>, rank: &Buffer<i32>, n: i32);
    fn find_root(root: &mut Buffer<i32>, parent: &Buffer<i32>, n: i32);
    fn transform_blocks(out: &mut Buffer<f32>, input: &Buffer<f32>, basis: &Buffer<f32>, width: i32, height: i32);
    fn blur_columns(out: &mut Buffer<f32>, input: &Buffer<f32>, radius: i32, width: i32, height: i32);
    fn best_of_group(winners: &mut Buffer<u32>, scores: &Buffer<f32>, best: Local<f32>, places: Local<u32>, n: u32);
    fn unpack_weights(weights: &mut Buffer<f32>, nibbles: &Buffer<u8>, scales: &Buffer<f32>, n: u32);
}

/// For each node, one of the 64 before it; or `end(node)` for every eighth.
fn links(len: usize, end: fn(i32) -> i32) -> Vec<i32> {
    let mut nodes = 0..;
    random(len, |rng| match nodes.next().unwrap() {
        node if node % 8 == 0 => end(node),
        node => (node - rng.i32(1..=64)).max(0),
    })
}

pub const CASES: &[Case] = &[
    Case("jump_list", Scale::LINE, |harness, n| {
        let (next, rank) = (links(n, |_| -1), vec![1; n]);
        jump_list(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            vec![0; n],
            next,
            rank,
            n as i32,
        )
    }),
    Case("find_root", Scale::LINE, |harness, n| {
        find_root(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            links(n, |node| node),
            n as i32,
        )
    }),
    Case("transform_blocks", Scale::PLANE, |harness, n| {
        let (out, side) = (vec![0.0; n * n], n as i32);
        transform_blocks(
            harness,
            Shape::free(&[n, n]),
            out,
            floats(n * n),
            floats(64),
            side,
            side,
        )
    }),
    Case("blur_columns", Scale::PLANE, |harness, n| {
        let (out, side) = (vec![0.0; n * n], n as i32);
        blur_columns(
            harness,
            Shape::free(&[n, n]),
            out,
            floats(n * n),
            4,
            side,
            side,
        )
    }),
    Case("best_of_group", Scale::LINE, |harness, n| {
        let (shape, winners) = (Shape::grouped(&[n], &[256]), vec![0; n.div_ceil(256)]);
        best_of_group(
            harness,
            shape,
            winners,
            floats(n),
            Local::new(256),
            Local::new(256),
            n as u32,
        )
    }),
    Case("unpack_weights", Scale::LINE, |harness, n| {
        let (nibbles, scales) = (
            random(n.div_ceil(2), |rng| rng.u8(..)),
            floats(n.div_ceil(32)),
        );
        unpack_weights(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            nibbles,
            scales,
            n as u32,
        )
    }),
];
