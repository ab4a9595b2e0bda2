//! Timing, and the plain opencl3 set-up that the baselines share.

use std::time::Instant;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::program::Program;

/// The result of anything in a benchmark.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Repeats an operation the given number of times, and waits for it to complete.
pub type Candidate<'a> = &'a mut dyn FnMut(usize) -> Result;

/// The median seconds that each candidate needs for one repeat.
///
/// Their samples alternate, so that drift affects all alike. Each sample starts with an untimed
/// repetition, which absorbs compiling and for switching contexts.
pub fn measure_interleaved<const N: usize>(
    rounds: usize,
    repeats: usize,
    mut candidates: [Candidate<'_>; N],
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (candidate, samples) in candidates.iter_mut().zip(&mut samples) {
            candidate(1)?;
            let start = Instant::now();
            candidate(repeats)?;
            samples.push(start.elapsed().as_secs_f64() / repeats as f64);
        }
    }
    Ok(samples.map(median))
}

/// The middle value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The geometric mean, which suits ratios.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// A candidate that enqueues `work` on `queue` back to back, and waits once.
pub fn queued<'a>(
    queue: &'a clkern::Queue,
    mut work: impl FnMut() -> clkern::Result<()> + 'a,
) -> impl FnMut(usize) -> Result + 'a {
    move |repeats| {
        (0..repeats).try_for_each(|_| work())?;
        Ok(queue.finish()?)
    }
}

/// A context and queue of opencl3's own.
pub struct Plain {
    /// The context.
    pub context: Context,
    /// An in-order queue without profiling.
    pub queue: CommandQueue,
}

impl Plain {
    /// Opens the device that clkern uses.
    pub fn on(device: &clkern::Device) -> Result<Self> {
        let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?
            .into_iter()
            .map(Device::new);
        let same =
            devices.find(|other| other.name().is_ok_and(|name| name.trim() == device.name()));
        let context = Context::from_device(&same.ok_or("opencl3 does not list the device")?)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(Self { context, queue })
    }

    /// Builds one kernel of `source`.
    pub fn kernel(&self, source: &str, name: &str, options: &str) -> Result<Kernel> {
        let program = Program::create_and_build_from_source(&self.context, source, options)?;
        Ok(Kernel::create(&program, name)?)
    }

    /// A candidate that enqueues `work` back to back, and waits once.
    pub fn queued<'a>(
        &'a self,
        mut work: impl FnMut() -> Result + 'a,
    ) -> impl FnMut(usize) -> Result + 'a {
        move |repeats| {
            (0..repeats).try_for_each(|_| work())?;
            Ok(self.queue.finish()?)
        }
    }
}
