//! Several devices: each takes bands of a Mandelbrot picture until none is left, so a fast device
//! does more of them.
//!
//! Usage: `scripts/run mandelbrot [WIDTH [OUTPUT.png]]`

use std::sync::Mutex;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clkern::{Buffer, Device, Float2, Queue, kernel};
use image::{Rgb, RgbImage};

const CORNER: Float2 = Float2::new(-2.3, -1.125);
const SPAN: f32 = 3.375;
const LIMIT: u32 = 500;
const BAND_ROWS: usize = 16;

#[kernel(source = r#"
    // Without fused multiplies, every device and the host compute the same counts, so the bands join exactly.
    #pragma OPENCL FP_CONTRACT OFF

    kernel void escape(global uint *counts, float2 corner, float pixel, uint first_row, uint limit) {
        size_t x = get_global_id(0), y = get_global_id(1);
        float2 c = corner + (float2)(x, first_row + y) * pixel, z = 0;
        uint count = 0;
        for (; count < limit && z.x * z.x + z.y * z.y <= 4; count++)
            z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        counts[y * get_global_size(0) + x] = count;
    }
"#)]
fn escape(counts: &mut Buffer<u32>, corner: Float2, pixel: f32, first_row: u32, limit: u32);

fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let width: u16 = args
        .next()
        .map_or(Ok(1500), |text| text.parse())
        .context("WIDTH")?;
    let output = args.next().unwrap_or("mandelbrot.png".into());
    ensure!(width >= 2, "the picture has to be two pixels wide");
    let (width, height) = (usize::from(width), usize::from(width) * 2 / 3);
    let pixel = SPAN / width as f32;

    let mut counts = vec![0; width * height];
    let bands = Mutex::new(
        (0..)
            .step_by(BAND_ROWS)
            .zip(counts.chunks_mut(width * BAND_ROWS)),
    );
    let next_band = || bands.lock().unwrap().next();
    let work = |device: &Device| -> clkern::Result<()> {
        let queue = Queue::on(device)?;
        let mut rows = 0;
        while let Some((first_row, band)) = next_band() {
            let grid = [width, band.len() / width];
            // The context reuses the memory of the last band.
            let mut buffer = queue.zeros(band.len())?;
            escape(&queue, grid, &mut buffer, CORNER, pixel, first_row, LIMIT)?;
            queue.read(&buffer, band)?;
            rows += grid[1];
        }
        println!("{rows:5} rows on {device}");
        Ok(())
    };
    let devices = Device::all()?;
    thread::scope(|scope| {
        let workers: Vec<_> = devices
            .iter()
            .map(|device| scope.spawn(|| work(device)))
            .collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap())
    })?;

    for (index, &count) in counts.iter().enumerate().step_by(101) {
        let (x, y) = (index % width, index / width);
        let c = CORNER + Float2::new(x as f32, y as f32) * pixel;
        ensure!(
            count == escape_on_host(c),
            "the host counts otherwise at {x}, {y}"
        );
    }

    let picture = RgbImage::from_fn(width as u32, height as u32, |x, y| {
        color(counts[y as usize * width + x as usize])
    });
    picture
        .save(&output)
        .with_context(|| format!("cannot write {output}"))?;
    println!("wrote {output}");
    Ok(())
}

fn escape_on_host(c: Float2) -> u32 {
    let (mut z, mut count) = (Float2::splat(0.0), 0);
    while count < LIMIT && z.x * z.x + z.y * z.y <= 4.0 {
        z = Float2::new(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        count += 1;
    }
    count
}

/// Black inside the set; outside, from dark blue to white as the points take longer to leave.
fn color(count: u32) -> Rgb<u8> {
    let heat = if count == LIMIT {
        0.0
    } else {
        (count as f32).log(80.0)
    };
    Rgb([3.0, 2.0, 1.0].map(|power| (heat.powf(power) * 255.0) as u8))
}
