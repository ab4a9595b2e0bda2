//! The kernels of mixed.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, floats, random};

entries! {
    "mixed.cl":
    fn conv_layer(out: &mut Buffer<f32>, input: &Buffer<f32>, weights: &Buffer<f32>, channels: i32, side: i32, filters: i32);
    fn merge_runs(out: &mut Buffer<u32>, input: &Buffer<u32>, run: i32, n: i32);
    fn spmv_ell(y: &mut Buffer<f32>, columns: &Buffer<i32>, values: &Buffer<f32>, x: &Buffer<f32>, width: i32, rows: i32);
    fn update_triangle(packed: &mut Buffer<f32>, step: i32, n: i32);
    fn find_text(found: &mut Buffer<u8>, text: &Buffer<u8>, pattern: &Buffer<u8>, len: u32, n: u32);
    fn haar_step(out: &mut Buffer<f32>, input: &Buffer<f32>, width: i32, height: i32);
}

pub const CASES: &[Case] = &[
    Case("conv_layer", Scale::MATRIX, |harness, n| {
        let (out, input, weights) = (vec![0.0; 4 * n * n], floats(3 * n * n), floats(4 * 3 * 9));
        conv_layer(
            harness,
            Shape::free(&[n, n, 4]),
            out,
            input,
            weights,
            3,
            n as i32,
            4,
        )
    }),
    Case("merge_runs", Scale::LINE, |harness, n| {
        let mut keys = random(n, |rng| rng.u32(..));
        keys.chunks_mut(64).for_each(<[u32]>::sort_unstable);
        merge_runs(harness, Shape::free(&[n]), vec![0; n], keys, 64, n as i32)
    }),
    Case("spmv_ell", Scale::ROWS, |harness, n| {
        let mut at = 0..;
        let columns = random(8 * n, |rng| {
            let nearby = (at.next().unwrap() + rng.usize(..512)) % n;
            if rng.u8(..8) == 0 { -1 } else { nearby as i32 }
        });
        let (y, values) = (vec![0.0; n], floats(8 * n));
        spmv_ell(
            harness,
            Shape::free(&[n]),
            y,
            columns,
            values,
            floats(n),
            8,
            n as i32,
        )
    }),
    Case("update_triangle", Scale::PLANE, |harness, n| {
        update_triangle(
            harness,
            Shape::free(&[n, n]),
            floats(n * (n + 1) / 2),
            3,
            n as i32,
        )
    }),
    Case("find_text", Scale::LINE, |harness, n| {
        let text = random(n, |rng| b"acgt"[rng.usize(..4)]);
        find_text(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            text,
            b"gattaca".into(),
            7,
            n as u32,
        )
    }),
    Case("haar_step", Scale::PLANE, |harness, n| {
        let (len, side) = (4 * n * n, 2 * n as i32);
        haar_step(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; len],
            floats(len),
            side,
            side,
        )
    }),
];
