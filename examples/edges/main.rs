//! Images: finds the edges in a PNG with two kernels from a `.cl` file.
//!
//! Usage: `scripts/run edges INPUT.png [OUTPUT.png]`

use std::env;

use anyhow::{Context, Result, ensure};
use clkern::{Image2d, ImageFormat, Queue, kernel};
use image::{Rgb, Rgb32FImage};

#[kernel(file = "edges.cl")]
fn blur(target: &mut Image2d, source: &Image2d);

#[kernel(file = "edges.cl")]
fn sobel(target: &mut Image2d, source: &Image2d);

fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let input = args.next().context("usage: edges INPUT.png [OUTPUT.png]")?;
    let output = args.next().unwrap_or("edges.png".into());
    let picture = image::open(&input).with_context(|| format!("cannot read {input}"))?;

    let queue = Queue::new()?;
    let source = Image2d::from_image(&queue, &picture)?;
    let size = source.size();
    let mut smooth = Image2d::zeros(&queue, size, ImageFormat::RGBA32F)?;
    let mut edges = Image2d::zeros(&queue, size, ImageFormat::RGBA8)?;
    blur(&queue, size, &mut smooth, &source)?;
    sobel(&queue, size, &mut edges, &smooth)?;
    let edges = edges.to_image(&queue)?;

    let expected = edges_on_host(&picture.into_rgb32f());
    let found = edges.to_rgb32f();
    let close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1.0 / 255.0;
    ensure!(
        found.iter().zip(expected.iter()).all(close),
        "the host finds other edges"
    );

    edges
        .save(&output)
        .with_context(|| format!("cannot write {output}"))?;
    println!("wrote {output} on {}", queue.device());
    Ok(())
}

fn edges_on_host(picture: &Rgb32FImage) -> Rgb32FImage {
    let (smoothing, slope) = ([1.0, 2.0, 1.0], [-1.0, 0.0, 1.0]);
    let smooth = convolve(picture, smoothing, smoothing.map(|weight| weight / 16.0));
    let mut edges = convolve(&smooth, slope, smoothing);
    for (across, down) in edges
        .iter_mut()
        .zip(convolve(&smooth, smoothing, slope).iter())
    {
        *across = across.hypot(*down).min(1.0);
    }
    edges
}

fn convolve(picture: &Rgb32FImage, across: [f32; 3], down: [f32; 3]) -> Rgb32FImage {
    let (width, height) = picture.dimensions();
    Rgb32FImage::from_fn(width, height, |x, y| {
        let mut sum = [0.0; 3];
        for (y, down) in (y..).zip(down) {
            for (x, across) in (x..).zip(across) {
                let pixel = picture[(x.clamp(1, width) - 1, y.clamp(1, height) - 1)];
                sum = [0, 1, 2].map(|channel| sum[channel] + pixel[channel] * across * down);
            }
        }
        Rgb(sum)
    })
}
