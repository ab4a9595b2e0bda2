//! The cost of a launch. Every launch changes a scalar, and every library sets all six arguments.

use std::ptr::{null, null_mut};
use std::thread;

use clkern::{Grid, Queue};
use clkern_benches::{Plain, Result, measure_interleaved};
use ocl::ffi;
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, ClMem};

use crate::{Peers, SOURCE, blend, gather, print_header, print_row};

const ITEMS: usize = 256;
const THREADS: usize = 8;

/// When the host waits.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    AtTheEnd,
    EachTime,
    /// Each time, and a peer reads a word back, as it would for a check of its own.
    ForAFlag,
}

impl Wait {
    fn repeat(
        self,
        repeats: usize,
        mut launch: impl FnMut(f32) -> Result,
        finish: impl Fn() -> Result,
    ) -> Result {
        for index in 1..=repeats {
            launch(index as f32)?;
            if self != Self::AtTheEnd || index == repeats {
                finish()?;
            }
        }
        Ok(())
    }
}

pub fn run(peers: &Peers) -> Result {
    print_header(&[
        "Launch, 6 arguments",
        "clkern",
        "C",
        "opencl3",
        "ocl",
        "Speed-up",
    ]);
    for (name, kernel, wait) in [
        ("queued", "blend", Wait::AtTheEnd),
        ("with `finish`", "blend", Wait::EachTime),
        ("queued, checked on the device", "gather", Wait::AtTheEnd),
        (
            "with `finish`, checked on the device",
            "gather",
            Wait::EachTime,
        ),
        (
            "the same, where the peers read a flag back",
            "gather",
            Wait::ForAFlag,
        ),
    ] {
        let mut ours = ClkernLauncher::new(peers.queue.clone())?;
        let (c, plain) = (
            PeerLauncher::new(peers, kernel)?,
            PeerLauncher::new(peers, kernel)?,
        );
        let times = measure_interleaved(
            41,
            if wait == Wait::AtTheEnd { 1000 } else { 200 },
            [
                &mut |repeats| ours.run(kernel, wait, repeats),
                &mut |repeats| c.run_c(wait, repeats),
                &mut |repeats| plain.run_opencl3(wait, repeats),
                &mut run_with_ocl(peers, kernel, wait)?,
            ],
        )?;
        print_row(name, &times);
    }

    print_header(&[
        "Queued launches, 8 threads with a queue each",
        "clkern",
        "C",
        "Speed-up",
    ]);
    let ours = (0..THREADS).map(|_| ClkernLauncher::new(Queue::new()?));
    let theirs = (0..THREADS).map(|_| PeerLauncher::new(peers, "blend"));
    let (mut ours, mut theirs) = (
        ours.collect::<Result<Vec<_>>>()?,
        theirs.collect::<Result<Vec<_>>>()?,
    );
    let times = measure_interleaved(
        7,
        1000,
        [
            &mut |repeats| {
                measure_threads(&mut ours, |ours| ours.run("blend", Wait::AtTheEnd, repeats))
            },
            &mut |repeats| {
                measure_threads(&mut theirs, |theirs| theirs.run_c(Wait::AtTheEnd, repeats))
            },
        ],
    )?;
    print_row("each launch", &times.map(|time| time / THREADS as f64));
    Ok(())
}

fn measure_threads<T: Send>(workers: &mut [T], work: impl Fn(&mut T) -> Result + Sync) -> Result {
    let work = |worker| work(worker).map_err(|error| error.to_string());
    thread::scope(|scope| {
        let threads: Vec<_> = workers
            .iter_mut()
            .map(|worker| scope.spawn(|| work(worker)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().map_err(|_| "a thread panicked")??))
    })
}

struct ClkernLauncher {
    queue: Queue,
    floats: [clkern::Buffer<f32>; 3],
    at: clkern::Buffer<u32>,
}

impl ClkernLauncher {
    fn new(queue: Queue) -> Result<Self> {
        let floats = [
            queue.zeros(ITEMS)?,
            queue.zeros(ITEMS)?,
            queue.zeros(ITEMS)?,
        ];
        Ok(Self {
            floats,
            at: queue.zeros(ITEMS)?,
            queue,
        })
    }

    fn run(&mut self, kernel: &str, wait: Wait, repeats: usize) -> Result {
        let Self {
            queue,
            floats: [z, x, y],
            at,
        } = self;
        let (grid, n) = (Grid::new(ITEMS).local(ITEMS), ITEMS as u32);
        let launch = |a| match kernel {
            "blend" => Ok(blend(queue, grid, z, x, y, a, 2.0, n)?),
            _ => Ok(gather(queue, grid, z, x, at, a, 2.0, n)?),
        };
        wait.repeat(repeats, launch, || Ok(queue.finish()?))
    }
}

struct PeerLauncher {
    queue: CommandQueue,
    kernel: Kernel,
    buffers: Vec<Buffer<u32>>,
}

impl PeerLauncher {
    fn new(peers: &Peers, kernel: &str) -> Result<Self> {
        let Plain { context, .. } = &peers.plain;
        let queue = CommandQueue::create_default(context, 0)?;
        let zeros = |_| {
            let mut buffer = peers.plain_buffer(ITEMS)?;
            // SAFETY: the write blocks, and the lengths agree.
            unsafe { queue.enqueue_write_buffer(&mut buffer, 1, 0, &[0; ITEMS], &[]) }?;
            Ok(buffer)
        };
        let buffers = (0..3).map(zeros).collect::<Result<_>>()?;
        Ok(Self {
            kernel: peers.plain.kernel(SOURCE, kernel, "")?,
            buffers,
            queue,
        })
    }

    fn finish(&self, wait: Wait) -> Result {
        if wait != Wait::ForAFlag {
            return Ok(self.queue.finish()?);
        }
        let (queue, mem, mut flag) = (self.queue.get(), self.buffers[0].get(), 0_u32);
        // SAFETY: the read blocks, and is as large as the flag.
        let status = unsafe {
            ffi::clEnqueueReadBuffer(
                queue,
                mem,
                1,
                0,
                4,
                (&raw mut flag).cast(),
                0,
                null(),
                null_mut(),
            )
        };
        if status == 0 {
            Ok(())
        } else {
            Err("a bare read failed".into())
        }
    }

    /// The OpenCL calls that a C program makes, with no event.
    fn run_c(&self, wait: Wait, repeats: usize) -> Result {
        let (queue, kernel, items) = (self.queue.get(), self.kernel.get(), ITEMS);
        let launch = |a: f32| {
            let mut status = 0;
            // SAFETY: the arguments are those of the kernel, which stays inside zeroed buffers.
            unsafe {
                for (index, buffer) in (0..).zip(&self.buffers) {
                    let mem = buffer.get();
                    status |= ffi::clSetKernelArg(
                        kernel,
                        index,
                        size_of_val(&mem),
                        (&raw const mem).cast(),
                    );
                }
                for (index, bits) in (3..).zip([a.to_bits(), 2.0_f32.to_bits(), ITEMS as u32]) {
                    status |= ffi::clSetKernelArg(kernel, index, 4, (&raw const bits).cast());
                }
                status |= ffi::clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &items,
                    &items,
                    0,
                    null(),
                    null_mut(),
                );
            }
            if status == 0 {
                Ok(())
            } else {
                Err("a bare launch failed".into())
            }
        };
        wait.repeat(repeats, launch, || self.finish(wait))
    }

    fn run_opencl3(&self, wait: Wait, repeats: usize) -> Result {
        let launch = |a: f32| {
            let mut launch = ExecuteKernel::new(&self.kernel);
            // SAFETY: as in `run_c`.
            unsafe {
                for buffer in &self.buffers {
                    launch.set_arg(buffer);
                }
                launch
                    .set_arg(&a)
                    .set_arg(&2.0_f32)
                    .set_arg(&(ITEMS as u32));
                launch
                    .set_global_work_size(ITEMS)
                    .set_local_work_size(ITEMS)
                    .enqueue_nd_range(&self.queue)?;
            }
            Ok(())
        };
        wait.repeat(repeats, launch, || self.finish(wait))
    }
}

fn run_with_ocl(peers: &Peers, name: &str, wait: Wait) -> Result<impl FnMut(usize) -> Result> {
    let zeros = || peers.ocl_buffer::<f32>(ITEMS).fill_val(0.0).build();
    let (buffers, program) = ([zeros()?, zeros()?, zeros()?], peers.ocl_program()?);
    let mut builder = ocl::Kernel::builder();
    builder
        .program(&program)
        .name(name)
        .queue(peers.ocl.clone())
        .global_work_size(ITEMS)
        .local_work_size(ITEMS);
    // SAFETY: zeros are zeros, as floats and as indexes.
    unsafe { builder.disable_arg_type_check() };
    let [z, x, y] = &buffers;
    let kernel = builder
        .arg(z)
        .arg(x)
        .arg(y)
        .arg(0.0_f32)
        .arg(0.0_f32)
        .arg(0_u32)
        .build()?;
    Ok(move |repeats| {
        let launch = |a: f32| {
            (0_u32..)
                .zip(&buffers)
                .try_for_each(|(index, buffer)| kernel.set_arg(index, buffer))?;
            kernel.set_arg(3, a)?;
            kernel.set_arg(4, 2.0_f32)?;
            kernel.set_arg(5, ITEMS as u32)?;
            // SAFETY: the kernel stays inside zeroed buffers.
            Ok(unsafe { kernel.enq() }?)
        };
        wait.repeat(repeats, launch, || match wait {
            Wait::ForAFlag => Ok(buffers[0].read(&mut [0.0][..]).enq()?),
            _ => Ok(peers.ocl.finish()?),
        })
    })
}
