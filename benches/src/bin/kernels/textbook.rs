//! The kernels of textbook.cl, with their data.

use clkern::{Buffer, Float4, Image2d, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::{HostImage, Operand};
use crate::{Case, Scale, floats, points, random};

entries! {
    "textbook.cl":
    fn saxpy(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32, n: i32);
    fn gather(out: &mut Buffer<f32>, input: &Buffer<f32>, index: &Buffer<i32>, n: i32);
    fn stencil_2d(out: &mut Buffer<f32>, input: &Buffer<f32>, width: i32, height: i32);
    fn stencil_3d(out: &mut Buffer<f32>, input: &Buffer<f32>, nx: i32, ny: i32, nz: i32);
    fn matmul_naive(c: &mut Buffer<f32>, a: &Buffer<f32>, b: &Buffer<f32>, n: i32);
    fn matmul_in_memory(c: &mut Buffer<f32>, a: &Buffer<f32>, b: &Buffer<f32>, n: i32);
    fn matmul_tiled(c: &mut Buffer<f32>, a: &Buffer<f32>, b: &Buffer<f32>, n: i32);
    fn transpose(out: &mut Buffer<f32>, input: &Buffer<f32>, width: i32, height: i32);
    fn reduce(sums: &mut Buffer<f32>, input: &Buffer<f32>, scratch: Local<f32>, n: u32);
    fn scan(out: &mut Buffer<u32>, input: &Buffer<u32>, temp: Local<u32>, n: i32);
    fn histogram(bins: &mut Buffer<u32>, data: &Buffer<u8>, n: i32);
    fn spmv_csr(y: &mut Buffer<f32>, row_start: &Buffer<i32>, columns: &Buffer<i32>, values: &Buffer<f32>, x: &Buffer<f32>, rows: i32);
    fn n_body(acceleration: &mut Buffer<Float4>, bodies: &Buffer<Float4>, n: i32);
    fn convolve(out: &mut Buffer<f32>, input: &Buffer<f32>, filter: &Buffer<f32>, radius: i32, width: i32, height: i32);
    fn blur_image(out: &mut Image2d, input: &Image2d);
}

const GROUP: usize = 256;
const TILE: [usize; 2] = [16, 16];

pub const CASES: &[Case] = &[
    Case("saxpy", Scale::LINE, |harness, n| {
        saxpy(
            harness,
            Shape::free(&[n]),
            floats(n),
            floats(n),
            0.5,
            n as i32,
        )
    }),
    Case("gather", Scale::LINE, |harness, n| {
        let mut at = 0..;
        let nearby = random(n, |rng| {
            ((at.next().unwrap() + rng.usize(..1024)) % n) as i32
        });
        gather(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            floats(n),
            nearby,
            n as i32,
        )
    }),
    Case("stencil_2d", Scale::PLANE, |harness, n| {
        stencil_2d(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            n as i32,
            n as i32,
        )
    }),
    Case("stencil_3d", Scale::CUBE, |harness, n| {
        let (len, side) = (n * n * n, n as i32);
        stencil_3d(
            harness,
            Shape::free(&[n, n, n]),
            vec![0.0; len],
            floats(len),
            side,
            side,
            side,
        )
    }),
    Case("matmul_naive", Scale::MATRIX, |harness, n| {
        matmul_naive(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            floats(n * n),
            n as i32,
        )
    }),
    Case("matmul_in_memory", Scale::MATRIX, |harness, n| {
        matmul_in_memory(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            floats(n * n),
            n as i32,
        )
    }),
    Case("matmul_tiled", Scale::MATRIX, |harness, n| {
        matmul_tiled(
            harness,
            Shape::grouped(&[n, n], &TILE),
            vec![0.0; n * n],
            floats(n * n),
            floats(n * n),
            n as i32,
        )
    }),
    Case("transpose", Scale::PLANE, |harness, n| {
        transpose(
            harness,
            Shape::grouped(&[n, n], &TILE),
            vec![0.0; n * n],
            floats(n * n),
            n as i32,
            n as i32,
        )
    }),
    Case("reduce", Scale::LINE, |harness, n| {
        reduce(
            harness,
            Shape::grouped(&[n], &[GROUP]),
            vec![0.0; n.div_ceil(GROUP)],
            floats(n),
            Local::new(GROUP),
            n as u32,
        )
    }),
    Case("scan", Scale::LINE, |harness, n| {
        let input = random(n, |rng| rng.u32(..100));
        scan(
            harness,
            Shape::grouped(&[n], &[GROUP]),
            vec![0; n],
            input,
            Local::new(2 * GROUP),
            n as i32,
        )
    }),
    Case("histogram", Scale::LINE, |harness, n| {
        histogram(
            harness,
            Shape::grouped(&[n / 32], &[GROUP]),
            vec![0; 256],
            random(n, |rng| rng.u8(..)),
            n as i32,
        )
    }),
    Case("spmv_csr", Scale::ROWS, |harness, n| {
        let (mut row_start, mut columns, mut rng) =
            (vec![0], Vec::new(), fastrand::Rng::with_seed(1));
        for row in 0..n {
            for _ in 0..rng.usize(4..16) {
                columns.push(((row + rng.usize(..2048)) % n) as i32);
            }
            row_start.push(columns.len() as i32);
        }
        let values = floats(columns.len());
        spmv_csr(
            harness,
            Shape::free(&[n]),
            vec![0.0; n],
            row_start,
            columns,
            values,
            floats(n),
            n as i32,
        )
    }),
    Case("n_body", Scale::PAIRS, |harness, n| {
        let bodies = points(n);
        n_body(
            harness,
            Shape::free(&[n]),
            vec![Float4::default(); n],
            bodies,
            n as i32,
        )
    }),
    Case("convolve", Scale::PLANE, |harness, n| {
        convolve(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            floats(25),
            2,
            n as i32,
            n as i32,
        )
    }),
    Case("blur_image", Scale::PLANE, |harness, side| {
        let image = |bytes| HostImage { side, bytes };
        let len = side * side * 4;
        blur_image(
            harness,
            Shape::free(&[side, side]),
            image(vec![0; len]),
            image(random(len, |rng| rng.u8(..))),
        )
    }),
];
