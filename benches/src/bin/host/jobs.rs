//! Whole jobs, allocation included.

use std::time::Instant;

use clkern::{Context, Queue};
use clkern_benches::{Candidate, Result, measure_interleaved, median};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::types::CL_BLOCKING;

use crate::{Peers, SOURCE, each, measure_peak_mib, print_header, print_row, saxpy, stamp};

const LEN: usize = 50_000_000;
const SCRATCH: usize = (16 << 20) / size_of::<f32>();

pub fn run(peers: &Peers) -> Result {
    let x: Vec<_> = (0..LEN).map(|index| (index % 1000) as f32).collect();
    let y = vec![1.0; LEN];
    let (kernel, program) = (
        peers.plain.kernel(SOURCE, "saxpy", "")?,
        peers.ocl_program()?,
    );
    let mut ours = each(|| check(&run_with_clkern(&peers.queue, &x, &y)?));
    let mut plain = each(|| check(&run_with_opencl3(peers, &kernel, &x, &y)?));
    let mut ocl = each(|| check(&run_with_ocl(peers, &program, &x, &y)?));

    print_header(&["Job", "clkern", "opencl3", "ocl", "Speed-up"]);
    let mut times = measure_interleaved(3, 1, [&mut ours, &mut plain, &mut ocl])?;
    print_row("upload 2 × 50 M floats, saxpy, download", &times);
    times[0] = median(
        (0..3)
            .map(|_| time_first_job(peers, &x, &y))
            .collect::<Result<_>>()?,
    );
    print_row("the same, as the first job of a context", &times);
    measure_scratch_buffers(peers, &program)?;

    print_header(&["Peak memory, MiB", "clkern", "opencl3", "ocl"]);
    peers.queue.context().trim();
    let candidates: [Candidate<'_>; 3] = [&mut ours, &mut plain, &mut ocl];
    let [ours, plain, ocl] = candidates.map(measure_peak_mib);
    println!(
        "| the saxpy job | {:.0} | {:.0} | {:.0} |",
        ours?, plain?, ocl?
    );
    Ok(())
}

fn check(result: &[f32]) -> Result {
    let is_right = |index: usize| result[index] == (index % 1000 * 2 + 1) as f32;
    if (0..LEN).rev().step_by(99_991).all(is_right) {
        Ok(())
    } else {
        Err("saxpy is wrong".into())
    }
}

/// The seconds with an empty pool and nothing pinned yet. Like the peers, it has its kernel built.
fn time_first_job(peers: &Peers, x: &[f32], y: &[f32]) -> Result<f64> {
    let device = peers.queue.device();
    let queue = Context::new(std::slice::from_ref(device))?.queue(device)?;
    let small = 1 << 16;
    run_with_clkern(&queue, &x[..small], &y[..small])?;
    run_with_clkern(&queue, &x[..small + 1], &y[..small + 1])?;
    let start = Instant::now();
    check(&run_with_clkern(&queue, x, y)?)?;
    Ok(start.elapsed().as_secs_f64())
}

fn run_with_clkern(queue: &Queue, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let (x, mut y) = (queue.upload(x)?, queue.upload(y)?);
    saxpy(queue, x.len(), &mut y, &x, 2.0)?;
    Ok(queue.download(&y)?)
}

fn run_with_opencl3(peers: &Peers, kernel: &Kernel, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let queue = &peers.plain.queue;
    let (mut on_x, mut on_y) = (peers.plain_buffer(LEN)?, peers.plain_buffer(LEN)?);
    let mut result = vec![0.0; LEN];
    // SAFETY: the transfers block, and every buffer has an element for each work-item.
    unsafe {
        queue.enqueue_write_buffer(&mut on_x, CL_BLOCKING, 0, x, &[])?;
        queue.enqueue_write_buffer(&mut on_y, CL_BLOCKING, 0, y, &[])?;
        let mut launch = ExecuteKernel::new(kernel);
        launch
            .set_arg(&on_y)
            .set_arg(&on_x)
            .set_arg(&2.0_f32)
            .set_global_work_size(LEN)
            .enqueue_nd_range(queue)?;
        queue.enqueue_read_buffer(&on_y, CL_BLOCKING, 0, &mut result, &[])?;
    }
    Ok(result)
}

fn run_with_ocl(peers: &Peers, program: &ocl::Program, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let (on_x, on_y) = (
        peers.ocl_buffer::<f32>(LEN).build()?,
        peers.ocl_buffer::<f32>(LEN).build()?,
    );
    on_x.write(x).enq()?;
    on_y.write(y).enq()?;
    let mut builder = ocl::Kernel::builder();
    builder
        .program(program)
        .name("saxpy")
        .queue(peers.ocl.clone())
        .global_work_size(LEN);
    // SAFETY: every buffer has an element for each work-item.
    unsafe { builder.arg(&on_y).arg(&on_x).arg(2.0_f32).build()?.enq() }?;
    let mut result = vec![0.0; LEN];
    on_y.read(&mut result).enq()?;
    Ok(result)
}

/// A buffer that lives for one launch. Only clkern zeroes it.
fn measure_scratch_buffers(peers: &Peers, program: &ocl::Program) -> Result {
    let Peers { queue, plain, .. } = peers;
    let plain_kernel = plain.kernel(SOURCE, "stamp", "")?;
    let mut builder = ocl::Kernel::builder();
    builder
        .program(program)
        .name("stamp")
        .queue(peers.ocl.clone());
    let ocl_kernel = builder
        .arg(None::<&ocl::Buffer<f32>>)
        .arg(1.0_f32)
        .build()?;

    for (name, items, waits) in [
        (
            "`zeros` of 16 MiB, launch over all of it, drop; queued",
            SCRATCH,
            false,
        ),
        ("the same, with `finish`", SCRATCH, true),
        (
            "the same, with `finish`, launch over 256 elements",
            256,
            true,
        ),
    ] {
        let ours = || {
            stamp(queue, items, &mut queue.zeros(SCRATCH)?, 1.0)?;
            if waits { queue.finish() } else { Ok(()) }
        };
        let run_with_opencl3 = || {
            let buffer = peers.plain_buffer::<f32>(SCRATCH)?;
            let mut launch = ExecuteKernel::new(&plain_kernel);
            // SAFETY: the buffer has an element for each work-item.
            unsafe {
                launch
                    .set_arg(&buffer)
                    .set_arg(&1.0_f32)
                    .set_global_work_size(items)
                    .enqueue_nd_range(&plain.queue)
            }?;
            Ok(if waits { plain.queue.finish() } else { Ok(()) }?)
        };
        let run_with_ocl = || {
            let buffer = peers.ocl_buffer::<f32>(SCRATCH).build()?;
            ocl_kernel.set_arg(0, &buffer)?;
            // SAFETY: the buffer has an element for each work-item.
            unsafe { ocl_kernel.cmd().global_work_size(items).enq() }?;
            Ok(if waits { peers.ocl.finish() } else { Ok(()) }?)
        };
        let mut run_with_ocl = each(run_with_ocl);
        let times = measure_interleaved(
            7,
            50,
            [
                &mut clkern_benches::queued(queue, ours),
                &mut plain.queued(run_with_opencl3),
                &mut |repeats| run_with_ocl(repeats).and_then(|()| Ok(peers.ocl.finish()?)),
            ],
        )?;
        print_row(name, &times);
    }
    Ok(())
}
