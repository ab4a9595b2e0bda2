//! Markers on a queue, and device timing.

use std::fmt;
use std::ops::RangeInclusive;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;

use crate::driver::{self, Completion};
use crate::hazards::Timeline;
use crate::sync::lock;
use crate::{Context, Error, Queue, Result};

/// The end of some work, from [`Queue::marker`]. Wait for it, or `.await` it on any executor.
///
/// Buffers and images need no events, since their commands follow the borrows. An event reports a
/// failed command, but no fault: [`Queue::finish`] and any read of the results report both.
///
/// ```
/// # use clkern_runtime as clkern;
/// # pollster::block_on(async {
/// let queue = clkern::Queue::new()?;
/// let buffer = queue.zeros::<f32>(1 << 20)?;
/// queue.marker()?.await?;
/// # Ok::<(), clkern::Error>(())
/// # })?;
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Event {
    completion: Completion,
    /// For a marker: its queue, and the earlier commands whose failures had not been reported.
    commands: Option<(Arc<Timeline>, RangeInclusive<u64>)>,
    context: Context,
}

impl Event {
    /// `raw` belongs to `context`, and its queue has been flushed.
    pub(crate) fn new(context: Context, raw: driver::Event) -> Self {
        Self {
            completion: Completion::new(raw),
            commands: None,
            context,
        }
    }

    /// Whether the work has ended, so that [`Event::wait`] would not block.
    pub fn is_complete(&self) -> bool {
        self.raw().has_ended()
    }

    /// Blocks until the work has ended.
    ///
    /// # Errors
    ///
    /// [`Error::CommandFailed`] if any of the work failed.
    pub fn wait(&self) -> Result<()> {
        self.conclude(self.raw().wait())
    }

    /// Combines the event's own `result` with those of the commands before it.
    fn conclude(&self, result: Result<()>) -> Result<()> {
        if let Some((timeline, range)) = &self.commands {
            timeline.check_commands(range.clone())?;
        }
        result
    }

    pub(crate) fn raw(&self) -> &driver::Event {
        &self.completion.event
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        (self.completion.poll(task.waker())).map(|result| self.conclude(result))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("is_complete", &self.is_complete())
            .finish()
    }
}

impl Queue {
    /// Flushes the queue, and returns an event that completes after all the work enqueued so far.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn marker(&self) -> Result<Event> {
        let commands = Some((
            self.timeline().clone(),
            self.timeline().get_unreported_range(),
        ));
        let marker = self.timeline().queue().marker()?;
        self.flush()?;
        Ok(Event {
            commands,
            ..Event::new(self.context().clone(), marker)
        })
    }

    /// Delays later work on this queue until `event` completes. It does not block.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let (first, second) = (clkern::Queue::new()?, clkern::Queue::new()?);
    /// let event = first.marker()?;
    /// second.wait_for(&event)?;
    /// second.finish()?;
    /// assert!(event.is_complete());
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::WrongContext`], or [`Error::CommandFailed`] if `event` has failed already.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.context != *self.context() {
            return Err(Error::WrongContext);
        }
        self.submit(&[], |command| command.queue().wait_for(event.raw()))
    }

    /// Runs `work`, waits for what it enqueued, and returns its result with the elapsed device time.
    /// Earlier work does not count.
    ///
    /// `work` must use the queue that it is given, which is a second queue with profiling enabled. Time
    /// that the device spends waiting for the host counts too, so launch a kernel once beforehand to
    /// compile it.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let source = queue.zeros::<u8>(1 << 24)?;
    /// let (copy, elapsed) = queue.time(|queue| queue.duplicate(&source))?;
    /// println!("{:.1} GB/s", copy.len() as f64 / elapsed.as_secs_f64() / 1e9);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever `work` returns, or the first fault of its launches.
    pub fn time<R>(&self, work: impl FnOnce(&Self) -> Result<R>) -> Result<(R, Duration)> {
        let cached = lock(&self.shared.profiling_queue).take();
        let create =
            || Self::with_properties(self.context(), self.device(), CL_QUEUE_PROFILING_ENABLE);
        let profiling_queue = cached
            .map_or_else(create, Ok)?
            .with_launch_options(self.launch_options().clone());
        // Once the earlier work has ended, waiting for it cannot count towards the measured time.
        self.timeline().synchronize()?;

        let start = profiling_queue.marker()?;
        let result = work(&profiling_queue);
        let end = profiling_queue.marker();
        let finished = profiling_queue.finish();
        // Another thread may have stored a profiling queue meanwhile; that one is dropped with the lock
        // released.
        let _other = lock(&self.shared.profiling_queue).replace(profiling_queue);
        let (result, (), end) = (result?, finished?, end?);
        let nanoseconds = end
            .raw()
            .get_end_time()?
            .saturating_sub(start.raw().get_end_time()?);
        Ok((result, Duration::from_nanos(nanoseconds)))
    }
}
