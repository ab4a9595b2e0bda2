//! Enqueuing commands that the host does not wait for, so that their results can be read later.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use smallvec::SmallVec;

use super::{Event, Mem, Queue};
use crate::Result;

/// Enqueues commands, and collects their events if the driver reports a failure only there.
pub(crate) struct Recorder<'a> {
    queue: &'a Queue,
    collects_events: bool,
    has_enqueued: bool,
    events: SmallVec<Event, 1>,
}

impl<'a> Recorder<'a> {
    #[inline]
    pub fn new(queue: &'a Queue, collects_events: bool) -> Self {
        Self {
            queue,
            collects_events,
            has_enqueued: false,
            events: SmallVec::new(),
        }
    }

    /// Whether the driver has accepted any command.
    pub fn has_enqueued(&self) -> bool {
        self.has_enqueued
    }

    #[inline]
    pub fn into_events(self) -> SmallVec<Event, 1> {
        self.events
    }

    pub fn flush(&self) -> Result<()> {
        self.queue.flush()
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.queue.raw()
    }

    /// Calls `enqueue` with the queue's handle and the output parameter for an event, which may be null.
    #[inline]
    pub(super) fn record(
        &mut self,
        enqueue: impl FnOnce(*mut c_void, *mut *mut c_void) -> Result<()>,
    ) -> Result<()> {
        let mut event = null_mut();
        let output = if self.collects_events {
            &raw mut event
        } else {
            null_mut()
        };
        enqueue(self.raw(), output)?;
        self.has_enqueued = true;
        if self.collects_events {
            self.events.push(Event(event));
        }
        Ok(())
    }

    /// Like [`Self::record`], for a command whose event the caller needs too.
    pub(super) fn record_shared(
        &mut self,
        enqueue: impl FnOnce(&Queue) -> Result<Event>,
    ) -> Result<Event> {
        let event = enqueue(self.queue)?;
        self.has_enqueued = true;
        if self.collects_events {
            // After an error the caller may free the command's host memory.
            self.events
                .push(event.retain().inspect_err(|_| _ = event.wait())?);
        }
        Ok(event)
    }

    /// Delays later commands until `event` completes. Fails if it has failed already.
    pub fn wait_for(&mut self, event: &Event) -> Result<()> {
        // PoCL 7 ignores such an event, and older versions wait for it forever.
        event.get_result().transpose()?;
        if self.collects_events {
            // On Intel's runtime the barrier succeeds even if `event` fails.
            self.events.push(event.retain()?);
        }
        // SAFETY: the wait list is one live event.
        self.record(|queue, output| unsafe {
            call!(clEnqueueBarrierWithWaitList(
                queue,
                1,
                &raw const event.0,
                output
            ))
        })
    }

    /// Repeats `pattern` over `size` bytes.
    pub fn fill(&mut self, mem: &Mem, offset: usize, size: usize, pattern: &[u8]) -> Result<()> {
        // SAFETY: the driver copies the pattern during the call.
        self.record(|queue, event| unsafe {
            call!(clEnqueueFillBuffer(
                queue,
                mem.raw(),
                pattern.as_ptr().cast(),
                pattern.len(),
                offset,
                size,
                0,
                null(),
                event,
            ))
        })
    }

    /// Copies `size` bytes. `from` and `to` are each a buffer and an offset.
    pub fn copy(&mut self, from: (&Mem, usize), to: (&Mem, usize), size: usize) -> Result<()> {
        // SAFETY: the handles are live, and no host memory is involved.
        self.record(|queue, event| unsafe {
            call!(clEnqueueCopyBuffer(
                queue,
                from.0.raw(),
                to.0.raw(),
                from.1,
                to.1,
                size,
                0,
                null(),
                event,
            ))
        })
    }
}
