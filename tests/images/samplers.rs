//! Samplers as kernel arguments.

use clkern::Addressing::{ClampToBorder, ClampToEdge, MirroredRepeat, Repeat};
use clkern::Coordinates::{Normalized, Pixels};
use clkern::Filter::{Linear, Nearest};
use clkern::{Buffer, Error, Image2d, ImageFormat, Queue, Result, Sampler, kernel};

use crate::support::{assert_mentions, create_private_queue, get_error_message};

#[kernel(
    source = "kernel void sample(global float *x, read_only image2d_t row, sampler_t how) {
    size_t i = get_global_id(0);
    x[i] = read_imagef(row, how, (float2)(x[i], 0.5f)).x;
}"
)]
fn sample(x: &mut Buffer<f32>, row: &Image2d, how: &Sampler);

/// Samples a row of the pixels 10, 20, 30 and 40.
fn sample_row(queue: &Queue, how: &Sampler, at: &[f32]) -> Result<Vec<f32>> {
    let pixels = [10.0_f32, 20.0, 30.0, 40.0].map(|value| [value; 4]);
    let (row, mut x) = (
        Image2d::upload(queue, [4, 1], ImageFormat::RGBA32F, &pixels)?,
        queue.upload(at)?,
    );
    sample(queue, at.len(), &mut x, &row, how)?;
    queue.download(&x)
}

#[test]
fn each_setting_has_its_meaning() -> Result<()> {
    let queue = Queue::new()?;
    for (coordinates, addressing, filter, at, expected) in [
        (
            Pixels,
            ClampToEdge,
            Nearest,
            [-3.0, 1.5, 9.0],
            [10.0, 20.0, 40.0],
        ),
        (
            Pixels,
            ClampToBorder,
            Nearest,
            [-3.0, 1.5, 9.0],
            [0.0, 20.0, 0.0],
        ),
        (
            Pixels,
            ClampToEdge,
            Linear,
            [0.5, 1.0, 2.75],
            [10.0, 15.0, 32.5],
        ),
        (
            Normalized,
            ClampToEdge,
            Nearest,
            [0.1, 0.6, 1.1],
            [10.0, 30.0, 40.0],
        ),
        (
            Normalized,
            Repeat,
            Nearest,
            [-0.1, 0.6, 1.1],
            [40.0, 30.0, 10.0],
        ),
        (
            Normalized,
            MirroredRepeat,
            Nearest,
            [-0.1, 0.6, 1.1],
            [10.0, 30.0, 40.0],
        ),
    ] {
        let how = Sampler::new(queue.context(), coordinates, addressing, filter)?;
        assert_eq!(sample_row(&queue, &how, &at)?, expected, "{how:?}");
    }
    Ok(())
}

#[kernel(
    source = "kernel void sample_extreme_coordinates(global float4 *out, image2d_t floats, image2d_t ints, sampler_t how,
                                             global const float *x, global const int *n) {
    size_t i = get_global_id(0), j = get_global_id(1);
    float2 at = (float2)(x[i], x[j]);
    int2 pixel = (int2)(n[i], n[j]);
    out[j * get_global_size(0) + i] = read_imagef(floats, how, at) + read_imagef(floats, how, pixel)
        + convert_float4(read_imagei(ints, how, at) | read_imagei(ints, how, pixel));
}"
)]
fn sample_extreme_coordinates(
    out: &mut Buffer<clkern::Float4>,
    floats: &Image2d,
    ints: &Image2d,
    how: &Sampler,
    x: &Buffer<f32>,
    n: &Buffer<i32>,
);

/// OpenCL leaves the value of some of these reads open, so this only checks that the queue stays usable.
#[test]
fn no_sampler_lets_any_coordinate_reach_other_memory() -> Result<()> {
    let queue = Queue::new()?;
    let x = queue.upload(&[f32::NAN, f32::INFINITY, f32::MIN, 3e9, -1e-30, 0.5, 1.0])?;
    let n = queue.upload(&[i32::MIN, i32::MAX, -1, 1 << 24, 3, 0, -99_999])?;
    let floats = Image2d::zeros(&queue, [3, 3], ImageFormat::RGBA32F)?;
    let ints = Image2d::zeros(&queue, [3, 3], crate::RGBA_INT)?;
    let mut out = queue.zeros(49)?;
    let repeating = [Repeat, MirroredRepeat].map(|addressing| (Normalized, addressing));
    let clamping = [ClampToEdge, ClampToBorder]
        .into_iter()
        .flat_map(|mode| [(Pixels, mode), (Normalized, mode)]);
    for (coordinates, addressing) in clamping.chain(repeating) {
        for filter in [Nearest, Linear] {
            let how = Sampler::new(queue.context(), coordinates, addressing, filter)?;
            sample_extreme_coordinates(&queue, [7, 7], &mut out, &floats, &ints, &how, &x, &n)?;
            queue.finish()?;
        }
    }
    assert_eq!(queue.download_image::<i32>(&ints)?, [0; 36]);
    Ok(())
}

#[test]
fn repeating_needs_normalized_coordinates() -> Result<()> {
    let queue = Queue::new()?;
    for addressing in [Repeat, MirroredRepeat] {
        let sampler = Sampler::new(queue.context(), Pixels, addressing, Nearest);
        assert_mentions(
            &get_error_message(sampler),
            &["Repeat", "Coordinates::Normalized"],
        );
    }
    Ok(())
}

#[test]
fn a_sampler_stays_in_its_context() -> Result<()> {
    let foreign = Sampler::new(
        create_private_queue()?.context(),
        Pixels,
        ClampToEdge,
        Nearest,
    )?;
    assert!(matches!(
        sample_row(&Queue::new()?, &foreign, &[0.0]),
        Err(Error::WrongContext)
    ));
    Ok(())
}
