//! Structs and local memory: two galaxies pass each other, and pull out tails of stars.
//!
//! Usage: `scripts/run nbody [BODIES [STEPS [OUTPUT.png]]]`

use std::f32::consts::TAU;
use std::{env, mem};

use anyhow::{Context, Result, ensure};
use clkern::{Buffer, ClType, Float3, Float4, Grid, Local, Queue, kernel};
use image::RgbImage;
use indicatif::{ProgressBar, ProgressIterator};

const GROUP: usize = 64;
const DT: f32 = 0.03;
const SOFTENING: f32 = 0.1;

// Remove or reorder a field here, and `advance` no longer compiles.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Body {
    position: Float3,
    velocity: Float3,
    mass: f32,
}

#[kernel(file = "nbody.cl")]
fn advance(
    next: &mut Buffer<Body>,
    bodies: &Buffer<Body>,
    count: u32,
    dt: f32,
    softening: f32,
    tile: Local<Float4>,
);

fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let count: u32 = args
        .next()
        .map_or(Ok(4000), |text| text.parse())
        .context("BODIES")?;
    let steps: u32 = args
        .next()
        .map_or(Ok(320), |text| text.parse())
        .context("STEPS")?;
    let output = args.next().unwrap_or("nbody.png".into());
    ensure!(count >= 2 && steps >= 1, "it takes two bodies and one step");

    let mut start = galaxy(
        count / 2,
        Float3::new(-2.5, -1.35, 0.0),
        Float3::new(0.4, -0.07, 0.0),
    );
    start.extend(galaxy(
        count - count / 2,
        -start[0].position,
        -start[0].velocity,
    ));

    let queue = Queue::new()?;
    let mut bodies = queue.upload(&start)?;
    let mut next = queue.zeros(bodies.len())?;
    let grid = Grid::new(bodies.len().next_multiple_of(GROUP)).local(GROUP);
    for _ in (0..steps).progress_with(ProgressBar::new(steps.into())) {
        advance(
            &queue,
            grid,
            &mut next,
            &bodies,
            count,
            DT,
            SOFTENING,
            Local::new(GROUP),
        )?;
        mem::swap(&mut bodies, &mut next);
        // A launch only enqueues, so without this the bar would run ahead of the device.
        queue.finish()?;
    }
    let (end, before) = (queue.download(&bodies)?, queue.download(&next)?);

    // Orbits are chaotic, so the host repeats only the last step.
    for (old, new) in before.iter().zip(&end) {
        let expected = old.velocity + gravity(old.position, &before) * DT;
        ensure!(
            length(new.velocity - expected) < 1e-4,
            "the host finds other forces"
        );
    }

    draw(&end)
        .save(&output)
        .with_context(|| format!("cannot write {output}"))?;
    println!("wrote {output} on {}", queue.device());
    Ok(())
}

/// A heavy core, then light stars in circular orbits around it.
fn galaxy(count: u32, position: Float3, velocity: Float3) -> Vec<Body> {
    let core = Body {
        position,
        velocity,
        mass: 1.0,
    };
    let mut random = fastrand::Rng::with_seed(position.x.to_bits().into());
    let stars = (1..count).map(|_| {
        let radius = 0.05 + 1.2 * random.f32();
        let (sin, cos) = (random.f32() * TAU).sin_cos();
        let position = core.position + Float3::new(cos, sin, 0.0) * radius;
        let speed = (length(gravity(position, &[core])) * radius).sqrt();
        Body {
            position,
            velocity: core.velocity + Float3::new(-sin, cos, 0.0) * speed,
            mass: 0.01 / count as f32,
        }
    });
    [core].into_iter().chain(stars).collect()
}

fn gravity(position: Float3, bodies: &[Body]) -> Float3 {
    bodies.iter().fold(Float3::splat(0.0), |sum, body| {
        let offset = body.position - position;
        sum + offset * (body.mass / length(offset).hypot(SOFTENING).powi(3))
    })
}

fn length(v: Float3) -> f32 {
    (v.x * v.x + v.y * v.y + v.z * v.z).sqrt()
}

/// The view from above, with one colour for each galaxy.
fn draw(bodies: &[Body]) -> RgbImage {
    const SIDE: u32 = 800;
    const SPAN: f32 = 12.0;
    let mut picture = RgbImage::new(SIDE, SIDE);
    for (index, body) in bodies.iter().enumerate() {
        let color = if index < bodies.len() / 2 {
            [170, 110, 50]
        } else {
            [70, 120, 190]
        };
        let at = (body.position / SPAN + 0.5) * SIDE as f32;
        for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let (x, y) = (at.x as i64 + dx, at.y as i64 + dy);
            if let Some(pixel) = picture.get_pixel_mut_checked(x as u32, y as u32) {
                pixel.0 = [0, 1, 2].map(|channel| pixel[channel].saturating_add(color[channel]));
            }
        }
    }
    picture
}
