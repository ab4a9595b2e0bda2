//! The kernels of search.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, random};

entries! {
    "search.cl":
    fn nearest_k(radius: &mut Buffer<f32>, points: &Buffer<f32>, queries: &Buffer<f32>, count: i32, k: i32, n: i32);
    fn embedding_dot(score: &mut Buffer<f32>, table: &Buffer<f32>, users: &Buffer<i32>, items: &Buffer<i32>, dimensions: i32, n: i32);
    fn bfs_step(next: &mut Buffer<i32>, level: &Buffer<i32>, first_edge: &Buffer<i32>, edges: &Buffer<i32>, depth: i32, n: i32);
    fn floyd_step(path: &mut Buffer<u32>, via: i32, n: i32);
    fn edit_distance(distance: &mut Buffer<i32>, words: &Buffer<u8>, query: &Buffer<u8>, len: i32, n: i32);
    fn count_cells(counts: &mut Buffer<u32>, x: &Buffer<f32>, y: &Buffer<f32>, side: i32, n: i32);
}

pub const CASES: &[Case] = &[
    Case("nearest_k", Scale::ROWS, |harness, n| {
        nearest_k(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(24),
            floats(n),
            24,
            4,
            n as i32,
        )
    }),
    Case("embedding_dot", Scale::ROWS, |harness, n| {
        let (users, items) = (indexes(n, 5000), indexes(n, 3000));
        embedding_dot(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(5000 * 16),
            users,
            items,
            16,
            n as i32,
        )
    }),
    Case("bfs_step", Scale::ROWS, |harness, n| {
        let (level, first_edge) = (
            random(n, |rng| rng.i32(-1..3)),
            (0..=n as i32).map(|v| 6 * v).collect(),
        );
        bfs_step(
            harness,
            Shape::free(&[n]),
            vec![-1; n],
            level,
            first_edge,
            indexes(6 * n, n),
            2,
            n as i32,
        )
    }),
    Case("floyd_step", Scale::PLANE, |harness, n| {
        floyd_step(
            harness,
            Shape::free(&[n, n]),
            random(n * n, |rng| rng.u32(..1000)),
            5,
            n as i32,
        )
    }),
    Case("edit_distance", Scale::ROWS, |harness, n| {
        let [words, query] = [8 * n, 8].map(|len| random(len, |rng| rng.u8(..4)));
        edit_distance(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            words,
            query,
            8,
            n as i32,
        )
    }),
    Case("count_cells", Scale::LINE, |harness, n| {
        count_cells(
            harness,
            Shape::free(&[n]),
            vec![0; 512 * 512],
            floats(n),
            floats(n + 1),
            512,
            n as i32,
        )
    }),
];
