//! The kernels of graphics.cl, with their data.

use clkern::{Buffer, Float2, Float4};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, directions, floats, points, random};

entries! {
    "graphics.cl":
    fn advect(out: &mut Buffer<f32>, density: &Buffer<f32>, velocity: &Buffer<Float2>, dt: f32, n: i32);
    fn face_normals(normals: &mut Buffer<f32>, vertices: &Buffer<f32>, corners: &Buffer<u32>, faces: u32);
    fn skin(posed: &mut Buffer<Float4>, rest: &Buffer<Float4>, joints: &Buffer<u8>, weights: &Buffer<f32>, bones: &Buffer<Float4>, n: i32);
    fn backproject(slice: &mut Buffer<f32>, sinogram: &Buffer<f32>, directions: &Buffer<Float2>, angles: i32, n: i32);
    fn nv12_to_rgb(rgb: &mut Buffer<u8>, frame: &Buffer<u8>, pitch: i32, width: i32, height: i32);
    fn match_blocks(disparity: &mut Buffer<u8>, left: &Buffer<u8>, right: &Buffer<u8>, range: i32, width: i32, height: i32);
}

pub const CASES: &[Case] = &[
    Case("advect", Scale::PLANE, |harness, n| {
        let velocity = random(n * n, |rng| {
            Float2::from([rng.f32() - 0.5, rng.f32() - 0.5])
        });
        advect(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(n * n),
            velocity,
            4.0,
            n as i32,
        )
    }),
    Case("face_normals", Scale::ROWS, |harness, n| {
        let (vertices, mut at) = (n / 2, 0..);
        let corners = random(3 * n, |rng| {
            ((at.next().unwrap() / 6 + rng.usize(..32)) % vertices) as u32
        });
        face_normals(
            harness,
            Shape::free(&[n]),
            vec![0.0; 3 * n],
            floats(3 * vertices),
            corners,
            n as u32,
        )
    }),
    Case("skin", Scale::ROWS, |harness, n| {
        let joints = random(4 * n, |rng| rng.u8(..60));
        skin(
            harness,
            Shape::free(&[n]),
            points(n),
            points(n),
            joints,
            floats(4 * n),
            points(3 * 60),
            n as i32,
        )
    }),
    Case("backproject", Scale::PLANE, |harness, n| {
        backproject(
            harness,
            Shape::free(&[n, n]),
            vec![0.0; n * n],
            floats(32 * n),
            directions(32),
            32,
            n as i32,
        )
    }),
    Case("nv12_to_rgb", Scale::PLANE, |harness, n| {
        let pitch = n.next_multiple_of(64);
        let frame = random(pitch * (n + n.div_ceil(2)), |rng| rng.u8(..));
        nv12_to_rgb(
            harness,
            Shape::free(&[n, n]),
            vec![0; 3 * n * n],
            frame,
            pitch as i32,
            n as i32,
            n as i32,
        )
    }),
    Case("match_blocks", Scale::PLANE, |harness, n| {
        let left = random(n * n, |rng| rng.u8(..));
        let mut right = left.clone();
        right.rotate_left(5);
        match_blocks(
            harness,
            Shape::free(&[n, n]),
            vec![0; n * n],
            left,
            right,
            8,
            n as i32,
            n as i32,
        )
    }),
];
