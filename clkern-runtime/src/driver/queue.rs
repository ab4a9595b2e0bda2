//! Command queues, and the commands on buffers. The driver checks each range against its buffer.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl3::types::CL_NON_BLOCKING;

use super::{Context, DeviceId, Event, HostTarget, InFlight, Mem, WaitMode};
use crate::Result;

handle!(
    /// A `cl_command_queue`.
    Queue,
    clReleaseCommandQueue
);

impl Queue {
    pub fn new(context: &Context, device: DeviceId, properties: u64) -> Result<Self> {
        // SAFETY: both handles are live.
        unsafe {
            create!(clCreateCommandQueue(
                context.raw(),
                device.raw(),
                properties
            ))
        }
        .map(Self)
    }

    /// Another reference to the same queue.
    pub fn retain(&self) -> Result<Self> {
        // SAFETY: the queue is live, and the result owns the new reference.
        unsafe { call!(clRetainCommandQueue(self.0)) }.map(|()| Self(self.0))
    }

    pub fn raw(&self) -> *mut c_void {
        self.0
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.0)) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.0)) }
    }

    /// An event that completes after everything enqueued so far.
    pub fn marker(&self) -> Result<Event> {
        // SAFETY: the wait list is empty, and `event` is the output parameter for one event.
        Event::of(|event| unsafe { call!(clEnqueueMarkerWithWaitList(self.0, 0, null(), event)) })
    }

    /// Delays later commands until all earlier ones have ended.
    pub fn barrier(&self) -> Result<()> {
        // SAFETY: the wait list is empty.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.0, 0, null(), null_mut())) }
    }

    pub fn write<'a>(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: &'a [u8],
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        InFlight::of(mode, |blocking, event| {
            // SAFETY: the result keeps `bytes` borrowed until the command no longer needs them.
            unsafe { self.enqueue_write(mem, offset, bytes, blocking, event) }
        })
    }

    pub fn read<'a>(
        &self,
        mem: &Mem,
        offset: usize,
        target: &'a mut HostTarget<'_>,
        mode: WaitMode,
    ) -> Result<InFlight<'a>> {
        InFlight::of(mode, |blocking, event| {
            // SAFETY: the result keeps `target` borrowed until the command ends.
            unsafe { self.enqueue_read(mem, offset, target.as_mut_ptr(), blocking, event) }
        })
    }

    /// # Safety
    ///
    /// `bytes` stays valid and unchanged until the event completes.
    pub(super) unsafe fn start_write(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: *const [u8],
    ) -> Result<Event> {
        // SAFETY: the caller guarantees that the memory is valid.
        Event::of(|event| unsafe { self.enqueue_write(mem, offset, bytes, CL_NON_BLOCKING, event) })
    }

    /// # Safety
    ///
    /// `bytes` stays unchanged until the command ends, and `event` is null or valid for writing one
    /// event.
    unsafe fn enqueue_write(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: *const [u8],
        blocking: u32,
        event: *mut *mut c_void,
    ) -> Result<()> {
        // SAFETY: the caller guarantees that the memory is valid, and the size is that of `bytes`.
        unsafe {
            call!(clEnqueueWriteBuffer(
                self.0,
                mem.raw(),
                blocking,
                offset,
                bytes.len(),
                bytes.cast(),
                0,
                null(),
                event,
            ))
        }
    }

    /// # Safety
    ///
    /// `bytes` stays valid, and nothing else uses it, until the event completes.
    pub(super) unsafe fn start_read(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<Event> {
        // SAFETY: the caller guarantees that the memory is valid.
        Event::of(|event| unsafe { self.enqueue_read(mem, offset, bytes, CL_NON_BLOCKING, event) })
    }

    /// # Safety
    ///
    /// Nothing else uses `bytes` until the command ends, and `event` is null or valid for writing one
    /// event.
    unsafe fn enqueue_read(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: *mut [u8],
        blocking: u32,
        event: *mut *mut c_void,
    ) -> Result<()> {
        // SAFETY: the caller guarantees that the memory is valid, and the size is that of `bytes`.
        unsafe {
            call!(clEnqueueReadBuffer(
                self.0,
                mem.raw(),
                blocking,
                offset,
                bytes.len(),
                bytes.cast(),
                0,
                null(),
                event,
            ))
        }
    }
}
