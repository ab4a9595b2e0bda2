//! The host's side of a job, beside opencl3, ocl and bare OpenCL calls.
//!
//! `host [launch] [jobs] [load] [transfers] [huge] [peak]` runs those parts; the default is all but
//! `huge`, which moves 4 GiB at a time.

mod jobs;
mod launch;
mod load;
mod transfers;

use std::{env, fs};

use clkern::{Buffer, Queue, kernel};
use clkern_benches::{Candidate, Plain, Result};

const SOURCE: &str = include_str!("host.cl");

#[kernel(file = "host.cl")]
fn saxpy(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32);

#[kernel(file = "host.cl")]
fn blend(z: &mut Buffer<f32>, x: &Buffer<f32>, y: &Buffer<f32>, a: f32, b: f32, n: u32);

#[kernel(file = "host.cl")]
fn gather(z: &mut Buffer<f32>, x: &Buffer<f32>, at: &Buffer<u32>, a: f32, b: f32, n: u32);

#[kernel(file = "host.cl")]
fn stamp(y: &mut Buffer<f32>, a: f32);

/// One queue of each library, all on one device.
struct Peers {
    queue: Queue,
    plain: Plain,
    ocl: ocl::Queue,
}

impl Peers {
    fn new() -> Result<Self> {
        let queue = Queue::new()?;
        let plain = Plain::on(queue.device())?;
        // SAFETY: the handle is that of a root device, which lives as long as the process.
        let device = ocl::Device::from(unsafe {
            ocl::core::DeviceId::from_raw(plain.context.default_device())
        });
        let ocl::enums::DeviceInfoResult::Platform(platform) =
            device.info(ocl::enums::DeviceInfo::Platform)?
        else {
            return Err("ocl names no platform".into());
        };
        let context = ocl::Context::builder()
            .platform(platform.into())
            .devices(device)
            .build()?;
        Ok(Self {
            ocl: ocl::Queue::new(&context, device, None)?,
            queue,
            plain,
        })
    }

    fn ocl_program(&self) -> Result<ocl::Program> {
        Ok(ocl::Program::builder()
            .src(SOURCE)
            .build(&self.ocl.context())?)
    }

    fn ocl_buffer<T: ocl::OclPrm>(&self, len: usize) -> ocl::builders::BufferBuilder<'_, T> {
        ocl::Buffer::builder().queue(self.ocl.clone()).len(len)
    }

    fn plain_buffer<T>(&self, len: usize) -> Result<opencl3::memory::Buffer<T>> {
        let flags = opencl3::memory::CL_MEM_READ_WRITE;
        // SAFETY: there is no host pointer.
        Ok(unsafe {
            opencl3::memory::Buffer::create(&self.plain.context, flags, len, std::ptr::null_mut())
        }?)
    }
}

fn main() -> Result {
    let mut parts: Vec<_> = env::args().skip(1).collect();
    if let [first, library, salt] = &parts[..]
        && first == load::CHILD
    {
        return load::child(library, salt);
    }
    if parts.is_empty() {
        parts = ["launch", "jobs", "load", "transfers", "peak"]
            .map(String::from)
            .to_vec();
    }
    // Some OpenCL loaders truncate their driver list in the environment variable itself.
    let environment: Vec<_> = env::vars_os().collect();
    let peers = Peers::new()?;
    println!("{}", peers.queue.device());
    parts.iter().try_for_each(|part| match part.as_str() {
        "launch" => launch::run(&peers),
        "jobs" => jobs::run(&peers),
        "load" => load::run(peers.queue.device(), &environment),
        "transfers" => transfers::time(&peers, &transfers::SIZES),
        "huge" => transfers::time(&peers, &[4 << 30]),
        "peak" => transfers::peak(&peers),
        _ => Err(format!("there is no part `{part}`").into()),
    })
}

/// A candidate that repeats `work`, which blocks until it completes.
fn each(mut work: impl FnMut() -> Result) -> impl FnMut(usize) -> Result {
    move |repeats| (0..repeats).try_for_each(|_| work())
}

fn print_header(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        " --- |".repeat(columns.len())
    );
}

/// Prints times, the first of them clkern's, and how many times faster it is than the best other.
fn print_row(name: &str, seconds: &[f64]) {
    let best_peer = seconds[1..].iter().copied().fold(f64::INFINITY, f64::min);
    let cells: Vec<_> = seconds.iter().copied().map(format_duration).collect();
    println!(
        "| {name} | {} | {:.2} |",
        cells.join(" | "),
        best_peer / seconds[0]
    );
}

fn format_duration(seconds: f64) -> String {
    match seconds * 1e6 {
        micros @ ..10.0 => format!("{micros:.2} µs"),
        micros @ ..1000.0 => format!("{micros:.1} µs"),
        micros => format!("{:.2} ms", micros / 1e3),
    }
}

/// By how many MiB one repeat raises the process's resident memory at its peak. Linux only.
fn measure_peak_mib(candidate: Candidate<'_>) -> Result<f64> {
    let read_peak_rss = || -> Result<f64> {
        let status = fs::read_to_string("/proc/self/status")?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .ok_or("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    };
    // This resets the peak to the current resident size.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = read_peak_rss()?;
    candidate(1)?;
    Ok((read_peak_rss()? - before).max(0.0))
}
