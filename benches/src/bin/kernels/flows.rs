//! The kernels of flows.cl, with their data.

use clkern::{Buffer, Float2};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, indexes, pairs, random};

entries! {
    "flows.cl":
    fn heat_twice(out: &mut Buffer<f32>, input: &Buffer<f32>, power: &Buffer<f32>, size: i32);
    fn despeckle(out: &mut Buffer<f32>, input: &Buffer<f32>, before: &Buffer<i32>, after: &Buffer<i32>, size: i32);
    fn sum_fluxes(change: &mut Buffer<f32>, state: &Buffer<f32>, neighbours: &Buffer<i32>, areas: &Buffer<f32>, n: i32);
    fn cheapest_path(next: &mut Buffer<i32>, costs: &Buffer<i32>, wall: &Buffer<i32>, row: i32, width: i32);
    fn restrict_grid(coarse: &mut Buffer<f32>, fine: &Buffer<f32>, size: i32);
    fn push_particles(positions: &mut Buffer<Float2>, velocities: &mut Buffer<Float2>, field: &Buffer<Float2>, side: i32, n: i32);
}

pub const CASES: &[Case] = &[
    Case("heat_twice", Scale::PLANE, |harness, n| {
        let shape = Shape::grouped(&[16 * n.div_ceil(12); 2], &[16, 16]);
        heat_twice(
            harness,
            shape,
            vec![0.0; n * n],
            floats(n * n),
            floats(n * n),
            n as i32,
        )
    }),
    Case("despeckle", Scale::PLANE, |harness, n| {
        let size = n as i32;
        let [before, after] =
            [-1, 1].map(|step| (0..size).map(|at| (at + step).clamp(0, size - 1)).collect());
        despeckle(
            harness,
            Shape::free(&[n * n]),
            vec![0.0; n * n],
            floats(n * n),
            before,
            after,
            size,
        )
    }),
    Case("sum_fluxes", Scale::ROWS, |harness, n| {
        let mut cells = (0..n as i32).cycle();
        let neighbours = random(4 * n, |rng| cells.next().unwrap() - rng.i32(1..64));
        sum_fluxes(
            harness,
            Shape::free(&[n]),
            vec![0.0; 3 * n],
            floats(3 * n),
            neighbours,
            floats(4 * n),
            n as i32,
        )
    }),
    Case("cheapest_path", Scale::LINE, |harness, n| {
        cheapest_path(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            indexes(n, 100),
            indexes(2 * n, 10),
            1,
            n as i32,
        )
    }),
    Case("restrict_grid", Scale::CUBE, |harness, n| {
        restrict_grid(
            harness,
            Shape::free(&[n; 3]),
            vec![0.0; n.pow(3)],
            floats((2 * n + 1).pow(3)),
            n as i32,
        )
    }),
    Case("push_particles", Scale::ROWS, |harness, n| {
        push_particles(
            harness,
            Shape::free(&[n]),
            pairs(n),
            pairs(n),
            pairs(128 * 128),
            128,
            n as i32,
        )
    }),
];
