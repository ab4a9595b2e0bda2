//! From source text to a first launch, each time in a new process.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use clkern::{Buffer, Device, Program, Queue, Source};
use clkern_benches::{Plain, Result, median};
use opencl3::error_codes::ClError;
use opencl3::kernel::ExecuteKernel;
use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::program::{CL_PROGRAM_BINARIES, get_program_info};

use crate::{print_header, print_row};

pub const CHILD: &str = "load-child";
const ITEMS: usize = 1024;
const RUNS: usize = 5;
/// opencl3, which also asks for each program's binary, as any cache must.
const OPENCL3_WITH_BINARIES: &str = "opencl3-saving";

/// What one process took, in seconds.
#[derive(Clone, Copy)]
struct Times {
    /// From source to the end of a launch, for the process's first program and for its second.
    first: f64,
    second: f64,
    process: f64,
}

pub fn run(device: &Device, environment: &[(OsString, OsString)]) -> Result {
    let measure = |library, salt: &str, is_cached: bool| {
        let mut command = Command::new(env::current_exe()?);
        command
            .args([CHILD, library, salt])
            .envs(environment.iter().cloned());
        command.env("CLKERN_DEVICE", device.name());
        if !is_cached {
            command.env("CLKERN_CACHE", "off");
        }
        time_process(&mut command)
    };
    let mut samples = Vec::new();
    for _ in 0..RUNS {
        // No driver has seen this source yet.
        let salt = || {
            SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .map(|time| (time.as_micros() % (1 << 24)).to_string())
        };
        let (ours, theirs, uncached) = (salt()? + ".0f", salt()? + ".25f", salt()? + ".5f");
        samples.push([
            measure("clkern", &ours, true)?,
            measure("opencl3", &theirs, true)?,
            measure("clkern", &uncached, false)?,
            measure("clkern", &ours, true)?,
            measure("opencl3", &theirs, true)?,
            measure(OPENCL3_WITH_BINARIES, &(salt()? + ".75f"), true)?,
        ]);
    }
    let pair = |runs: [usize; 2], part: fn(Times) -> f64| {
        runs.map(|run| median(samples.iter().map(|sample| part(sample[run])).collect()))
    };
    print_header(&[
        "Source to a finished launch",
        "clkern",
        "opencl3",
        "Speed-up",
    ]);
    print_row("first run", &pair([0, 1], |times| times.first));
    print_row(
        "later run, its first program",
        &pair([3, 4], |times| times.first),
    );
    print_row(
        "later run, a further program",
        &pair([3, 4], |times| times.second),
    );
    print_header(&[
        "First run",
        "filling the cache",
        "`CLKERN_CACHE=off`",
        "Speed-up",
    ]);
    print_row("its first program", &pair([0, 2], |times| times.first));
    print_row("the whole process", &pair([0, 2], |times| times.process));
    print_row(
        "the same through opencl3, with and without asking for binaries",
        &pair([5, 1], |times| times.process),
    );
    Ok(())
}

fn time_process(command: &mut Command) -> Result<Times> {
    let start = Instant::now();
    let output = command.output()?;
    let process = start.elapsed().as_secs_f64();
    let text = String::from_utf8(output.stdout)?;
    let (first, second) = text
        .trim()
        .split_once(' ')
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr))?;
    Ok(Times {
        first: first.parse()?,
        second: second.parse()?,
        process,
    })
}

pub fn child(library: &str, salt: &str) -> Result {
    if library == "clkern" {
        let queue = Queue::new()?;
        let (mut y, x) = (queue.zeros(ITEMS)?, queue.zeros(ITEMS)?);
        queue.finish()?;
        return time_two_programs(salt, |source| {
            let program = Program::new(queue.context(), &Source::new(source))?;
            let kernel = program.kernel::<(&mut Buffer<f32>, &Buffer<f32>)>("saxpy")?;
            kernel.launch(&queue, ITEMS, (&mut y, &x))?;
            Ok(queue.finish()?)
        });
    }
    let plain = Plain::on(&Device::best()?)?;
    // SAFETY: there is no host pointer, and the fill is as large as the buffer.
    let zeros = || unsafe {
        let mut buffer = opencl3::memory::Buffer::create(
            &plain.context,
            CL_MEM_READ_WRITE,
            ITEMS,
            std::ptr::null_mut(),
        )?;
        let filled = plain
            .queue
            .enqueue_fill_buffer(&mut buffer, &[0.0_f32], 0, ITEMS * 4, &[]);
        filled.map(|_| buffer)
    };
    let (y, x) = (zeros()?, zeros()?);
    plain.queue.finish()?;
    time_two_programs(salt, |source| {
        let kernel = plain.kernel(source, "saxpy", "")?;
        let mut launch = ExecuteKernel::new(&kernel);
        // SAFETY: both buffers have an element for each work-item.
        unsafe {
            launch
                .set_arg(&y)
                .set_arg(&x)
                .set_global_work_size(ITEMS)
                .enqueue_nd_range(&plain.queue)
        }?;
        plain.queue.finish()?;
        if library == OPENCL3_WITH_BINARIES {
            get_program_info(kernel.program()?, CL_PROGRAM_BINARIES).map_err(ClError)?;
        }
        Ok(())
    })
}

fn time_two_programs(salt: &str, mut run: impl FnMut(&str) -> Result) -> Result {
    for operator in ["+=", "-="] {
        let source = format!(
            "kernel void saxpy(global float *y, global const float *x) {{
                 size_t i = get_global_id(0);
                 y[i] {operator} {salt} * x[i];
             }}"
        );
        let start = Instant::now();
        run(&source)?;
        print!("{} ", start.elapsed().as_secs_f64());
    }
    println!();
    Ok(())
}
