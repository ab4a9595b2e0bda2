//! Beyond one machine: heat spreads over a torus, of which each MPI rank holds a band of rows on a
//! device of its own. Views of single rows carry the halo between neighbours.
//!
//! Usage: `mpirun -n RANKS heat [SIDE [STEPS]]`

use std::f64::consts::{PI, TAU};
use std::ops::Range;
use std::{env, mem};

use anyhow::{Context, Result, ensure};
use clkern::{Buffer, Device, Queue, kernel};
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

/// The share of a difference that flows in one step. Above a quarter, the scheme is unstable.
const RATE: f64 = 0.2;

#[kernel(source = r#"
    // Without fused multiplies, the result does not depend on which device has which rows.
    #pragma OPENCL FP_CONTRACT OFF

    // Both bands have one row of halo above the grid, and one below.
    kernel void diffuse(global float *next, global const float *band, float rate) {
        size_t width = get_global_size(0), x = get_global_id(0), row = (get_global_id(1) + 1) * width;
        float around = band[row + (x + width - 1) % width] + band[row + (x + 1) % width]
                     + band[row - width + x] + band[row + width + x];
        next[row + x] = band[row + x] + rate * (around - 4 * band[row + x]);
    }
"#)]
fn diffuse(next: &mut Buffer<f32>, band: &Buffer<f32>, rate: f32);

fn main() -> Result<()> {
    let universe = mpi::initialize().context("MPI is already running")?;
    let world = universe.world();
    if let Err(error) = run(&world) {
        // The other ranks would wait for this one forever.
        eprintln!("rank {}: {error:#}", world.rank());
        world.abort(1);
    }
    Ok(())
}

fn run(world: &SimpleCommunicator) -> Result<()> {
    let mut args = env::args().skip(1);
    let side: usize = args
        .next()
        .map_or(Ok(512), |text| text.parse())
        .context("SIDE")?;
    let steps: u16 = args
        .next()
        .map_or(Ok(1000), |text| text.parse())
        .context("STEPS")?;
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    ensure!(side >= ranks, "each rank needs a row");
    let rows = side * rank / ranks..side * (rank + 1) / ranks;
    let inside = side..(rows.len() + 1) * side;

    let queue = Queue::on(&own_device(world)?)?;
    println!("rank {rank} has rows {rows:?} on {}", queue.device());
    let mut band = queue.zeros(inside.end + side)?;
    let mut next = queue.zeros(band.len())?;
    queue.write(
        &mut band.slice_mut(inside.clone())?,
        &exact(side, rows.clone(), 0),
    )?;
    for _ in 0..steps {
        exchange_halo(world, &queue, &mut band, side)?;
        diffuse(&queue, [side, rows.len()], &mut next, &band, RATE as f32)?;
        mem::swap(&mut band, &mut next);
    }
    let found = queue.download(&band.slice(inside)?)?;

    let close = |(a, b): (&f32, f32)| (a - b).abs() < 1e-4;
    let expected = exact(side, rows.clone(), steps);
    ensure!(
        found.iter().zip(expected).all(close),
        "the exact solution differs"
    );

    let cells = found.iter().zip((rows.start * side) as u64..);
    let part = cells.fold(0, |sum, (value, index)| {
        sum ^ u64::from(value.to_bits()).wrapping_mul(2 * index + 1)
    });
    let mut checksum = 0_u64;
    world.all_reduce_into(&part, &mut checksum, SystemOperation::bitwise_xor());
    if rank == 0 {
        println!("checksum {checksum:016x}");
    }
    Ok(())
}

/// Assigns a machine's best devices to its ranks. With too few, ranks share them.
fn own_device(world: &SimpleCommunicator) -> clkern::Result<Device> {
    let best = Device::best()?;
    let mut devices = best.platform()?.devices().to_vec();
    devices.retain(|device| device.kind() == best.kind());
    let local_rank = world.split_shared(0).rank() as usize;
    Ok(devices.swap_remove(local_rank % devices.len()))
}

/// Sends the band's first and last rows to its neighbours, and puts theirs into its halo.
fn exchange_halo(
    world: &SimpleCommunicator,
    queue: &Queue,
    band: &mut Buffer<f32>,
    width: usize,
) -> clkern::Result<()> {
    let neighbour =
        |step: i32| world.process_at_rank((world.rank() + step).rem_euclid(world.size()));
    let row = |index: usize| index * width..(index + 1) * width;
    let last = band.len() / width - 2;
    for (edge, halo, step) in [(1, last + 1, -1), (last, 0, 1)] {
        let sent = queue.download(&band.slice(row(edge))?)?;
        let mut received = vec![0.0; width];
        send_receive_into(&sent, &neighbour(step), &mut received, &neighbour(-step));
        queue.write(&mut band.slice_mut(row(halo))?, &received)?;
    }
    Ok(())
}

/// The temperatures after `steps`. They start as one wave, which keeps its shape and only fades.
fn exact(side: usize, rows: Range<usize>, steps: u16) -> Vec<f32> {
    let loss = |waves: f64| 4.0 * RATE * (PI * waves / side as f64).sin().powi(2);
    let height = (1.0 - loss(2.0) - loss(3.0)).powi(steps.into());
    let wave = |x, y| height * (TAU * (2 * x + 3 * y) as f64 / side as f64).sin();
    rows.flat_map(|y| (0..side).map(move |x| wave(x, y) as f32))
        .collect()
}
