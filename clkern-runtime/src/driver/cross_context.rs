//! Waiting for an event of another context, which no wait list may hold.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use opencl3::command_queue::CL_QUEUE_CONTEXT;
use opencl3::event::CL_COMPLETE;

use super::{Event, Queue, Recorder};
use crate::Result;

impl Queue {
    /// Delays later commands until `event` ends, through a user event that its callback completes.
    pub fn wait_across_contexts(&self, event: &Event) -> Result<()> {
        let context = self.info(CL_QUEUE_CONTEXT)?.number() as usize as *mut c_void;
        // SAFETY: the queue keeps its context live.
        let proxy = Event(unsafe { create!(clCreateUserEvent(context)) }?);
        Recorder::new(self, false).wait_for(&proxy)?;
        let proxy = ManuallyDrop::new(proxy).raw();
        // SAFETY: the event is live, and exactly one call of `complete_proxy` takes the reference.
        unsafe {
            if call!(clSetEventCallback(
                event.raw(),
                CL_COMPLETE,
                Some(complete_proxy),
                proxy
            ))
            .is_err()
            {
                _ = event.wait();
                complete_proxy(event.raw(), CL_COMPLETE, proxy);
            }
        }
        Ok(())
    }
}

/// # Safety
///
/// `proxy` is a user event, and this takes one reference to it.
unsafe extern "system" fn complete_proxy(_: *mut c_void, _: i32, proxy: *mut c_void) {
    let proxy = Event(proxy);
    // SAFETY: the event is live.
    _ = unsafe { call!(clSetUserEventStatus(proxy.raw(), CL_COMPLETE)) };
}
