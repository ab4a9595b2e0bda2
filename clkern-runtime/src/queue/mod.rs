//! Queues.

mod event;
mod options;
mod staging_ring;

pub use event::Event;
pub(crate) use options::LaunchOptions;
pub(crate) use staging_ring::StagingRing;

use std::fmt;
use std::sync::{Arc, Mutex};

use opencl3::command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

use crate::driver::{self, InFlight, WaitMode};
use crate::hazards::{Command, QueueProperties, ResourceAccess, ResourceAccesses, Timeline};
use crate::launch::Launchers;
use crate::program::DeferredSaves;
use crate::{Context, Device, Error, Result, grid_guard};

/// A transfer of up to this many bytes takes microseconds.
const MAX_BLOCKING_SIZE: usize = 64 << 10;

/// A stream of work for one device. Launches and transfers on it run in order.
///
/// A queue may be shared between threads, and a clone is the same queue. When the last clone is
/// dropped it waits for its work, and logs any fault that [`Queue::finish`] has not reported.
///
/// ```
/// # use clkern_runtime as clkern;
/// let queue = clkern::Queue::new()?;
/// let mut buffer = queue.zeros::<i32>(3)?;
/// queue.write(&mut buffer, &[1, 2, 3])?;
/// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue {
    shared: Arc<Shared>,
    launch_options: LaunchOptions,
}

struct Shared {
    timeline: Arc<Timeline>,
    device: Device,
    launchers: Launchers,
    deferred_saves: DeferredSaves,
    staging_ring: StagingRing,
    /// A second queue with profiling enabled, kept between calls of [`Queue::time`].
    profiling_queue: Mutex<Option<Queue>>,
    /// Whether other code created the driver's queue, and continues to use it.
    is_foreign: bool,
    context: Context,
}

impl Context {
    /// A new queue on one of the context's devices.
    ///
    /// # Errors
    ///
    /// If the device is not in the context.
    pub fn queue(&self, device: &Device) -> Result<Queue> {
        Queue::with_properties(self, device, 0)
    }
}

impl Queue {
    /// A new queue on [the best device](Device::best), in the context that the process shares.
    ///
    /// # Errors
    ///
    /// If there is no OpenCL loader, no driver or no matching device; the error says which.
    pub fn new() -> Result<Self> {
        Self::on(&Device::best()?)
    }

    /// A new queue on `device`, in [the context that the process shares](Context::shared) for it.
    ///
    /// # Errors
    ///
    /// If the device is unavailable.
    pub fn on(device: &Device) -> Result<Self> {
        Context::shared(device)?.queue(device)
    }

    /// A new queue with these `cl_command_queue_properties`.
    pub(crate) fn with_properties(
        context: &Context,
        device: &Device,
        properties: u64,
    ) -> Result<Self> {
        if !context.devices().contains(device) {
            return Err(Error::Invalid(format!(
                "{device} is not one of the context's devices"
            )));
        }
        let raw = driver::Queue::new(context.raw(), device.id(), properties)?;
        Self::wrap(context, device, raw, properties, false)
    }

    /// The context, device and properties are those of `raw`.
    pub(crate) fn wrap(
        context: &Context,
        device: &Device,
        raw: driver::Queue,
        properties: u64,
        is_foreign: bool,
    ) -> Result<Self> {
        let properties = QueueProperties {
            is_out_of_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
            has_sticky_errors: device.quirks().has_sticky_errors,
        };
        let shared = Arc::new(Shared {
            timeline: Timeline::new(context.context_tracker(), raw, properties),
            device: device.clone(),
            launchers: Launchers::default(),
            deferred_saves: DeferredSaves::default(),
            staging_ring: StagingRing::default(),
            profiling_queue: Mutex::default(),
            is_foreign,
            context: context.clone(),
        });
        Ok(Self {
            shared,
            launch_options: LaunchOptions::from_environment()?,
        })
    }

    /// Another handle of the same queue.
    pub(crate) fn with_launch_options(&self, launch_options: LaunchOptions) -> Self {
        Self {
            shared: self.shared.clone(),
            launch_options,
        }
    }

    /// The device that does the work.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// The context that the queue's buffers belong to.
    pub fn context(&self) -> &Context {
        &self.shared.context
    }

    /// Submits the work enqueued so far to the device, without waiting for it.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn flush(&self) -> Result<()> {
        self.timeline().queue().flush()
    }

    /// Waits for all the work enqueued so far.
    ///
    /// # Errors
    ///
    /// The first failed command ([`Error::CommandFailed`]) or fault (such as [`Error::OutOfBounds`])
    /// since the last call. The queue stays usable, unless the driver has lost the context.
    pub fn finish(&self) -> Result<()> {
        self.timeline().finish()
    }

    pub(crate) fn launch_options(&self) -> &LaunchOptions {
        &self.launch_options
    }

    #[inline]
    pub(crate) fn launchers(&self) -> &Launchers {
        &self.shared.launchers
    }

    pub(crate) fn deferred_saves(&self) -> &DeferredSaves {
        &self.shared.deferred_saves
    }

    pub(crate) fn staging_ring(&self) -> &StagingRing {
        &self.shared.staging_ring
    }

    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.shared.timeline
    }

    /// Enqueues a command that uses `accesses`; see [`Timeline::submit`].
    #[inline]
    pub(crate) fn submit<'t, R>(
        &self,
        accesses: impl ResourceAccesses<'t>,
        enqueue: impl FnOnce(&mut Command<'_>) -> Result<R>,
    ) -> Result<R> {
        self.timeline().submit(accesses, enqueue)
    }

    /// Enqueues a command on borrowed host memory, and waits for it with the queue unlocked. `is_whole`
    /// says that the caller has borrowed all of the device's memory object.
    ///
    /// `enqueue` is told to block wherever it can, because drivers do that faster. A failed write
    /// poisons its target.
    pub(crate) fn submit_transfer<'a>(
        &self,
        access: ResourceAccess<'_>,
        is_whole: bool,
        bytes: usize,
        enqueue: impl FnOnce(&driver::Queue, WaitMode) -> Result<InFlight<'a>>,
    ) -> Result<()> {
        let timeline = self.timeline();
        let blocking = if timeline.properties().has_sticky_errors {
            WaitMode::Blocking
        } else {
            WaitMode::BlockingWithEvent
        };
        let transfer = || {
            if is_whole {
                return timeline.submit_blocking(access, |queue| enqueue(queue, blocking)?.wait());
            }
            // A small transfer on an idle queue locks it only briefly.
            let is_small = bytes <= MAX_BLOCKING_SIZE && !self.shared.is_foreign;
            let (transfer, mode, sequence_number) = self.submit([access], |command| {
                let mode = if is_small && command.is_queue_idle() {
                    blocking
                } else {
                    WaitMode::Event
                };
                Ok((enqueue(timeline.queue(), mode)?, mode, command.checkpoint()))
            })?;
            transfer.wait()?;
            // Without an event, a blocking write may return before the device has the data.
            if !(mode == WaitMode::Blocking && access.writes) {
                timeline.complete(sequence_number);
            }
            Ok(())
        };
        transfer().inspect_err(|error| access.poison_if_written(error))
    }

    /// Runs `attempt`, and once more after emptying the pool if memory ran out.
    #[inline]
    pub(crate) fn retry_after_trim<R>(&self, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
        let mut has_trimmed = false;
        loop {
            match attempt() {
                Err(error) if error.is_out_of_memory() && !has_trimmed => self.free_memory()?,
                Err(error) => return Err(error),
                Ok(value) => return Ok(value),
            }
            has_trimmed = true;
        }
    }

    #[cold]
    fn free_memory(&self) -> Result<()> {
        self.context().trim();
        // A driver frees released memory only when the commands that use it have ended.
        self.context().pool().wait_for_released()?;
        self.timeline().synchronize()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Drivers crash if the process exits while their threads run commands.
        if (!self.is_foreign || self.timeline.has_unresolved_launches())
            && let Err(error) = self.timeline.finish()
        {
            log::warn!("a dropped queue had an unreported error: {error}");
        }
        if self.device.quirks().needs_grid_guard {
            grid_guard::remove_queue(&self.timeline);
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", self.device())
            .finish()
    }
}
