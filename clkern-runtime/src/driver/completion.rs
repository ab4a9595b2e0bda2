//! Polling an event, and host memory that a transfer owns until its event completes.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use opencl3::event::CL_COMPLETE;

use super::try_to_bytes;
use super::{Event, HostTarget, Mem, Queue, Recorder};
use crate::sync::lock;
use crate::{ClType, Error, Result};

/// An event that can wake a task.
pub(crate) struct Completion {
    pub event: Event,
    /// Shared with the driver's callback, from the first poll on.
    signal: Option<Arc<Mutex<Signal>>>,
}

#[derive(Default)]
struct Signal {
    has_ended: bool,
    waker: Option<Waker>,
}

impl Completion {
    pub fn new(event: Event) -> Self {
        Self {
            event,
            signal: None,
        }
    }

    /// The event's queue must have been flushed.
    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<()>> {
        let signal = match &self.signal {
            Some(signal) => signal,
            None if self.event.has_ended() => return Poll::Ready(self.event.wait()),
            None => self.signal.insert(self.subscribe()?),
        };
        let mut signal = lock(signal);
        if signal.has_ended {
            drop(signal);
            // PoCL passes `CL_COMPLETE` to the callback of a failed command too.
            return Poll::Ready(self.event.wait());
        }
        let _previous = signal.waker.replace(waker.clone());
        drop(signal);
        Poll::Pending
    }

    fn subscribe(&self) -> Result<Arc<Mutex<Signal>>> {
        let signal = Arc::new(Mutex::new(Signal::default()));
        let callback_data = Arc::into_raw(Arc::clone(&signal)).cast_mut();
        // SAFETY: the event is live. The callback runs once, perhaps immediately, and takes
        // `callback_data`.
        unsafe {
            call!(clSetEventCallback(
                self.event.raw(),
                CL_COMPLETE,
                Some(wake_task),
                callback_data.cast()
            ))
        }?;
        Ok(signal)
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        // The last waker may own its task, whose destructors must not run on the driver's thread.
        let _waker = self
            .signal
            .as_ref()
            .and_then(|signal| lock(signal).waker.take());
    }
}

unsafe extern "system" fn wake_task(_: *mut c_void, _: i32, callback_data: *mut c_void) {
    // SAFETY: `subscribe` made this pointer for this one call.
    let signal = unsafe { Arc::from_raw(callback_data.cast::<Mutex<Signal>>()) };
    let waker = {
        let signal = &mut *lock(&signal);
        signal.has_ended = true;
        signal.waker.take()
    };
    // A waker that panics must not unwind into the driver.
    _ = panic::catch_unwind(AssertUnwindSafe(|| waker.map(Waker::wake)));
}

/// Host memory that belongs to a transfer until that ends. It owns the memory and never moves it, so
/// forgetting it only leaks.
pub(crate) struct TransferMemory<H> {
    /// From `Box::leak`; `None` once it has been returned.
    host: Option<NonNull<H>>,
    /// The copy that is sent instead of values that have padding.
    padded: Vec<u8>,
    /// The memory that the driver uses, which belongs to `host` or `padded`.
    bytes: *mut [u8],
    is_target: bool,
    /// `None` if the transfer is empty.
    completion: Option<Completion>,
}

// SAFETY: it owns an `H`, like a box.
unsafe impl<H: Send> Send for TransferMemory<H> {}
// SAFETY: `&self` does not reach the `H`.
unsafe impl<H> Sync for TransferMemory<H> {}

impl<H: 'static> TransferMemory<H> {
    fn new(host: H, is_target: bool) -> (Self, NonNull<H>) {
        let host = NonNull::from(Box::leak(Box::new(host)));
        let bytes = ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0);
        (
            Self {
                host: Some(host),
                padded: Vec::new(),
                bytes,
                is_target,
                completion: None,
            },
            host,
        )
    }

    /// Memory that a buffer will be written from.
    pub fn source<T: ClType>(host: H) -> Result<Self>
    where
        H: Deref<Target = [T]>,
    {
        let (mut transfer_memory, host) = Self::new(host, false);
        // SAFETY: `transfer_memory` owns the box, and nothing else refers to it.
        let values: &[T] = unsafe { host.as_ref() };
        let bytes = match try_to_bytes(values)? {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(padded) => {
                transfer_memory.padded = padded;
                &transfer_memory.padded
            }
        };
        transfer_memory.bytes = ptr::from_ref(bytes).cast_mut();
        Ok(transfer_memory)
    }

    /// Memory that a buffer will be read into.
    pub fn target<T: ClType>(host: H) -> Self
    where
        H: DerefMut<Target = [T]>,
    {
        let (mut transfer_memory, mut host) = Self::new(host, true);
        // SAFETY: `transfer_memory` owns the box, and nothing else refers to it.
        transfer_memory.bytes = HostTarget::new::<T>(unsafe { host.as_mut() }).as_mut_ptr();
        transfer_memory
    }
}

impl<H> TransferMemory<H> {
    /// The size of the memory in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Starts the one transfer, of all the memory.
    pub fn start(&mut self, recorder: &mut Recorder<'_>, mem: &Mem, offset: usize) -> Result<()> {
        if self.size() == 0 || self.completion.is_some() || self.host.is_none() {
            return Ok(());
        }
        // SAFETY: `self` does not access the memory until the event completes, and only a target's is
        // written.
        let event = recorder.record_shared(|queue: &Queue| unsafe {
            if self.is_target {
                queue.start_read(mem, offset, self.bytes)
            } else {
                queue.start_write(mem, offset, self.bytes)
            }
        })?;
        self.completion = Some(Completion::new(event));
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        (self.completion.as_ref()).is_none_or(|completion| completion.event.has_ended())
    }

    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<()>> {
        (self.completion.as_mut()).map_or(Poll::Ready(Ok(())), |completion| completion.poll(waker))
    }

    /// Waits for the transfer, and returns the memory if `check` accepts the transfer's result.
    /// Otherwise a target is zeroed, as its destructor could read it.
    pub fn take(&mut self, check: impl FnOnce(Result<()>) -> Result<()>) -> Result<H> {
        let (host, padded) = (self.host.take(), std::mem::take(&mut self.padded));
        let completion = self.completion.take();
        let waited = completion
            .as_ref()
            .map_or(Ok(()), |completion| completion.event.wait());
        if waited.is_err() && completion.is_some_and(|completion| !completion.event.has_ended()) {
            // The driver may still be using the memory, so it leaks.
            std::mem::forget(padded);
            return waited.and(Err(already_taken_error()));
        }
        let waited = check(waited);
        if waited.is_err() && self.is_target && host.is_some() {
            // SAFETY: the bytes belong to `host`, no command uses them, and zeros are valid values.
            unsafe { self.bytes.cast::<u8>().write_bytes(0, self.bytes.len()) };
        }
        // SAFETY: the pointer came from a box, is taken only once, and no command uses it any more.
        let host = host.map(|host| *unsafe { Box::from_raw(host.as_ptr()) });
        waited.and_then(|()| host.ok_or_else(already_taken_error))
    }
}

impl<H> Drop for TransferMemory<H> {
    fn drop(&mut self) {
        if self.host.is_some() {
            _ = self.take(|result| result);
        }
    }
}

fn already_taken_error() -> Error {
    Error::Invalid("the transfer has already returned its memory".to_owned())
}
