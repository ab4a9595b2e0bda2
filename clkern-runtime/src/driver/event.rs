//! Events, and the borrows that last until one completes.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use opencl3::event as cl;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use crate::{Error, Result};

handle!(
    /// A `cl_event`.
    Event,
    clReleaseEvent
);

impl Event {
    /// Calls `enqueue` with the output parameter for a command's event, and owns that event.
    pub(super) fn of(enqueue: impl FnOnce(*mut *mut c_void) -> Result<()>) -> Result<Self> {
        let mut event = ptr::null_mut();
        enqueue(&raw mut event)?;
        Ok(Self(event))
    }

    pub fn raw(&self) -> *mut c_void {
        self.0
    }

    /// Returns another reference to the same event.
    pub fn retain(&self) -> Result<Self> {
        self.share().map(Self)
    }

    /// Queries a fixed-size property without allocating.
    fn get_info<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: the event is live, and the size is that of `value`, for which any bytes are valid.
        unsafe {
            call!(clGetEventInfo(
                self.0,
                name,
                size_of::<T>(),
                (&raw mut value).cast(),
                ptr::null_mut()
            ))
        }
        .map(|()| value)
    }

    /// Returns the command's result, or `None` if it is not known to have ended.
    pub fn get_result(&self) -> Option<Result<()>> {
        match self.get_info(cl::CL_EVENT_COMMAND_EXECUTION_STATUS).ok()? {
            cl::CL_COMPLETE => Some(Ok(())),
            status @ ..0 => Some(Err(Error::from_status(self.describe_command(), status))),
            _ => None,
        }
    }

    /// Whether the command has ended, successfully or not.
    pub fn has_ended(&self) -> bool {
        self.get_result().is_some()
    }

    #[cold]
    fn describe_command(&self) -> &'static str {
        match self.get_info(cl::CL_EVENT_COMMAND_TYPE).unwrap_or(0) {
            cl::CL_COMMAND_NDRANGE_KERNEL => "a launch",
            cl::CL_COMMAND_FILL_BUFFER | cl::CL_COMMAND_FILL_IMAGE => "a fill",
            cl::CL_COMMAND_COPY_BUFFER
            | cl::CL_COMMAND_COPY_BUFFER_RECT
            | cl::CL_COMMAND_COPY_IMAGE
            | cl::CL_COMMAND_COPY_BUFFER_TO_IMAGE
            | cl::CL_COMMAND_COPY_IMAGE_TO_BUFFER => "a copy",
            cl::CL_COMMAND_READ_BUFFER
            | cl::CL_COMMAND_READ_BUFFER_RECT
            | cl::CL_COMMAND_READ_IMAGE => "a read",
            cl::CL_COMMAND_WRITE_BUFFER
            | cl::CL_COMMAND_WRITE_BUFFER_RECT
            | cl::CL_COMMAND_WRITE_IMAGE => "a write",
            cl::CL_COMMAND_MAP_BUFFER => "a map",
            cl::CL_COMMAND_UNMAP_MEM_OBJECT => "an unmap",
            cl::CL_COMMAND_BARRIER | cl::CL_COMMAND_MARKER => "a wait for earlier commands",
            _ => "a command",
        }
    }

    /// Returns the command's end time in nanoseconds of the device's clock. Its queue has profiling enabled.
    pub fn get_end_time(&self) -> Result<u64> {
        // NVIDIA's driver may finish a queue before it has marked its events as complete.
        self.wait()?;
        // SAFETY: the event is live.
        Ok(unsafe {
            query!(clGetEventProfilingInfo(
                self.0,
                cl::CL_PROFILING_COMMAND_END
            ))
        }?
        .number())
    }

    /// Blocks until the command has ended, and returns its result.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        let waited = unsafe { call!(clWaitForEvents(1, &raw const self.0)) };
        if waited.is_err() && !self.has_ended() {
            self.finish_queue();
        }
        self.get_result().unwrap_or(Ok(())).and(waited)
    }

    /// The fallback for a failed wait, since the command may be using borrowed host memory.
    #[cold]
    fn finish_queue(&self) {
        if let Ok(queue @ 1..) = self.get_info::<usize>(cl::CL_EVENT_COMMAND_QUEUE) {
            // SAFETY: a queue stays live until its commands have ended.
            _ = unsafe { call!(clFinish(queue as *mut c_void)) };
        }
    }
}

/// How the host learns that a transfer has ended, and its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitMode {
    /// The call returns at once, with an event.
    Event,
    /// The call blocks, and an event holds the result.
    BlockingWithEvent,
    /// The call blocks and returns the result. Only for a driver with sticky errors.
    Blocking,
}

/// A command that uses borrowed host memory. Dropping it waits, so it must never be forgotten or
/// handed to a user.
#[must_use]
pub(crate) struct InFlight<'a> {
    event: Option<Event>,
    memory: PhantomData<&'a mut [u8]>,
}

impl InFlight<'_> {
    /// Calls `enqueue` with a command's blocking flag and the output parameter for its event.
    pub(super) fn of(
        mode: WaitMode,
        enqueue: impl FnOnce(u32, *mut *mut c_void) -> Result<()>,
    ) -> Result<Self> {
        let event = match mode {
            WaitMode::Event => Event::of(|event| enqueue(CL_NON_BLOCKING, event)).map(Some),
            WaitMode::BlockingWithEvent => Event::of(|event| enqueue(CL_BLOCKING, event)).map(Some),
            WaitMode::Blocking => enqueue(CL_BLOCKING, ptr::null_mut()).map(|()| None),
        }?;
        Ok(Self {
            event,
            memory: PhantomData,
        })
    }

    pub fn wait(mut self) -> Result<()> {
        self.event.take().map_or(Ok(()), |event| event.wait())
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if let Some(event) = &self.event {
            _ = event.wait();
        }
    }
}
