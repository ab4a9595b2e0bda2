//! The kernels of walks.cl, with their data.

use clkern::{Buffer, Float2, Float4};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, indexes, pairs, random};

entries! {
    "walks.cl":
    fn run_automaton(hits: &mut Buffer<u32>, text: &Buffer<u8>, moves: &Buffer<u32>, length: u32, n: u32);
    fn count_overlaps(counts: &mut Buffer<i32>, spots: &Buffer<Float2>, boxes: &Buffer<Float4>, children: &Buffer<i32>, n: i32);
    fn decode_symbols(out: &mut Buffer<u8>, words: &Buffer<u32>, tree: &Buffer<i32>, count: u32, n: u32);
    fn crowding(density: &mut Buffer<f32>, spots: &Buffer<Float2>, starts: &Buffer<u32>, side: i32, n: i32);
    fn clouds(image: &mut Buffer<f32>, shuffle: &Buffer<i32>, octaves: i32, size: i32);
    fn project_volume(image: &mut Buffer<f32>, volume: &Buffer<u8>, lean: f32, depth: i32, size: i32);
}

/// The boxes and children of a tree that halves the unit square ten times.
fn halved_square() -> (Vec<Float4>, Vec<i32>) {
    const INNER: usize = 1023;
    let mut boxes = vec![[0.0, 0.0, 1.0, 1.0]];
    for node in 0..INNER {
        let (axis, mut halves) = ((node + 1).ilog2() as usize % 2, [boxes[node]; 2]);
        let middle = f32::midpoint(boxes[node][axis], boxes[node][axis + 2]);
        (halves[0][axis + 2], halves[1][axis]) = (middle, middle);
        boxes.extend(halves);
    }
    let mut children: Vec<_> = (1..=2 * INNER as i32).collect();
    children.resize(2 * boxes.len(), -1);
    (boxes.into_iter().map(Float4::from).collect(), children)
}

pub const CASES: &[Case] = &[
    Case("run_automaton", Scale::ROWS, |harness, n| {
        let (text, moves) = (
            random(32 * n, |rng| rng.u8(b'a'..=b'z')),
            random(16 * 256, |rng| rng.u32(..16)),
        );
        run_automaton(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            text,
            moves,
            32,
            n as u32,
        )
    }),
    Case("count_overlaps", Scale::ROWS, |harness, n| {
        let (boxes, children) = halved_square();
        let spots = pairs(n);
        count_overlaps(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            spots,
            boxes,
            children,
            n as i32,
        )
    }),
    Case("decode_symbols", Scale::ROWS, |harness, n| {
        let (words, tree) = (
            random(2 * n, |rng| rng.u32(..)),
            vec![1, 2, -1, 3, -2, -3, -4, 4, -5, -6],
        );
        decode_symbols(
            harness,
            Shape::free(&[n]),
            vec![0; 16 * n],
            words,
            tree,
            16,
            n as u32,
        )
    }),
    Case("crowding", Scale::ROWS, |harness, n| {
        let side = (n / 4).isqrt();
        let mut spots = random(n, |rng| [(); 2].map(|()| rng.usize(..16 * side)));
        let cell = |&[x, y]: &[usize; 2]| y / 16 * side + x / 16;
        spots.sort_by_key(cell);
        let starts = (0..=side * side)
            .map(|own| spots.partition_point(|spot| cell(spot) < own) as u32)
            .collect();
        let spots = spots
            .iter()
            .map(|spot| Float2::from(spot.map(|part| part as f32 / 16.0)))
            .collect();
        crowding(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            spots,
            starts,
            side as i32,
            n as i32,
        )
    }),
    Case("clouds", Scale::PLANE, |harness, n| {
        clouds(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            indexes(512, 256),
            4,
            n as i32,
        )
    }),
    Case("project_volume", Scale::PLANE, |harness, n| {
        let volume = random(24 * (n / 8).pow(2), |rng| rng.u8(..));
        project_volume(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            volume,
            0.25,
            24,
            n as i32,
        )
    }),
];
