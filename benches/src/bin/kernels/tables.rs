//! The kernels of tables.cl, with their data.

use clkern::{Buffer, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random, running_totals};

entries! {
    "tables.cl":
    fn rank_pages(next: &mut Buffer<f32>, rank: &Buffer<f32>, starts: &Buffer<u32>, sources: &Buffer<u32>, degree: &Buffer<u32>, n: u32);
    fn count_triangles(counts: &mut Buffer<u32>, starts: &Buffer<u32>, targets: &Buffer<u32>, n: u32);
    fn sum_by_key(totals: &mut Buffer<u32>, keys: &Buffer<u16>, values: &Buffer<u32>, own: Local<u32>, groups: u32, n: u32);
    fn hash_strings(hashes: &mut Buffer<u32>, text: &Buffer<i8>, starts: &Buffer<u32>, n: u32);
    fn pool_embeddings(out: &mut Buffer<f32>, table: &Buffer<f32>, ids: &Buffer<i64>, bag: i32, width: i32, n: i32);
    fn apply_elements(forces: &mut Buffer<f32>, shifts: &Buffer<f32>, corners: &Buffer<i32>, stiffness: &Buffer<f32>, n: i32);
}

/// Where each node's edges start, and their targets: a few nodes not far on, in order.
fn graph(nodes: usize) -> (Vec<u32>, Vec<u32>) {
    let starts = running_totals(nodes, 1..=8);
    let mut targets = random(starts[nodes] as usize, |rng| rng.u32(..32));
    for (node, ends) in (0..).zip(starts.windows(2)) {
        let own = &mut targets[ends[0] as usize..ends[1] as usize];
        own.iter_mut()
            .for_each(|target| *target = (node + *target) % nodes as u32);
        own.sort_unstable();
    }
    (starts, targets)
}

pub const CASES: &[Case] = &[
    Case("rank_pages", Scale::ROWS, |harness, n| {
        let (starts, sources) = graph(n);
        rank_pages(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(n),
            starts,
            sources,
            random(n, |rng| rng.u32(1..9)),
            n as u32,
        )
    }),
    Case("count_triangles", Scale::ROWS, |harness, n| {
        let (starts, targets) = graph(n);
        count_triangles(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            starts,
            targets,
            n as u32,
        )
    }),
    Case("sum_by_key", Scale::LINE, |harness, n| {
        let (keys, values) = (
            random(n, |rng| rng.u16(..1000)),
            random(n, |rng| rng.u32(..100)),
        );
        sum_by_key(
            harness,
            Shape::grouped(&[n / 64], &[256]),
            vec![0; 1000],
            keys,
            values,
            Local::new(1000),
            1000,
            n as u32,
        )
    }),
    Case("hash_strings", Scale::ROWS, |harness, n| {
        let starts = running_totals(n, 4..=24);
        let mut text = random(starts[n] as usize, |rng| rng.i8(32..));
        starts[1..]
            .iter()
            .for_each(|&next| text[next as usize - 1] = 0);
        hash_strings(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            text,
            starts,
            n as u32,
        )
    }),
    Case("pool_embeddings", Scale::PAIRS, |harness, n| {
        let ids = random(20 * n, |rng| rng.i64(0..10_000));
        pool_embeddings(
            harness,
            Shape::free(&[96, n]),
            vec![0.0; 96 * n],
            floats(96 * 10_000),
            ids,
            20,
            96,
            n as i32,
        )
    }),
    Case("apply_elements", Scale::ROWS, |harness, n| {
        let corners = [0, 1, 1001, 1000]
            .iter()
            .flat_map(|&step| step..step + n as i32)
            .collect();
        apply_elements(
            harness,
            Shape::free(&[n]),
            vec![0.0; 8 * n],
            floats(2 * (n + 1001)),
            corners,
            floats(64),
            n as i32,
        )
    }),
];
