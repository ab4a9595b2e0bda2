//! Handles that come from other code, or go to it.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use super::{Context, DeviceId, Event, Info, Mem, Queue};
use crate::{Error, Result};

/// An OpenCL handle from other code, to be passed to the `from_raw` function of `T`.
///
/// | `T` | Handle | The caller also promises |
/// | --- | --- | --- |
/// | [`Device`](crate::Device) | `cl_device_id` | |
/// | [`Context`](crate::Context) | `cl_context` | |
/// | [`Queue`](crate::Queue) | `cl_command_queue` | |
/// | [`Event`](crate::Event) | `cl_event` | its queue has been flushed |
/// | [`Buffer`](crate::Buffer) | `cl_mem` | every byte is written before it is read; no second `Buffer` stands for any of the same memory; other code uses it only as `&` and `&mut` would allow, and in order with clkern's commands: on the same in-order queue, or with a wait between |
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Queue, Raw};
///
/// # let theirs = Queue::new()?;
/// # let cl_queue = theirs.as_raw();
/// // SAFETY: `cl_queue` is a live `cl_command_queue`.
/// let queue = Queue::from_raw(unsafe { Raw::borrow(cl_queue) })?;
/// assert_eq!(queue.as_raw(), cl_queue);
/// # Ok::<(), clkern::Error>(())
/// ```
#[must_use = "pass it to `from_raw`"]
pub struct Raw<T> {
    handle: *mut c_void,
    is_adopted: bool,
    object: PhantomData<fn() -> T>,
}

impl<T> Raw<T> {
    /// The caller keeps its reference, and clkern adds one of its own.
    ///
    /// # Safety
    ///
    /// `handle` is null, which is an error, or is of the kind that [the table](Raw) gives for `T` and
    /// stays live until `from_raw` returns. The table's other conditions hold.
    pub unsafe fn borrow(handle: *mut c_void) -> Self {
        Self {
            handle,
            is_adopted: false,
            object: PhantomData,
        }
    }

    /// clkern takes over the caller's reference, and releases it even if `from_raw` fails.
    ///
    /// # Safety
    ///
    /// As for [`Raw::borrow`], and the caller owns a reference that it will not release.
    pub unsafe fn adopt(handle: *mut c_void) -> Self {
        Self {
            handle,
            is_adopted: true,
            object: PhantomData,
        }
    }

    /// Returns the handle, with one reference that the caller owns.
    fn own(self, retain: impl FnOnce(*mut c_void) -> Result<()>) -> Result<*mut c_void> {
        if self.handle.is_null() {
            return Err(Error::Invalid("the OpenCL handle is null".to_owned()));
        }
        if !self.is_adopted {
            retain(self.handle)?;
        }
        Ok(self.handle)
    }
}

impl<T> fmt::Debug for Raw<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Raw").field(&self.handle).finish()
    }
}

/// Marks that a `Raw<Self>` holds a handle of the kind that `H` owns.
pub(crate) trait Wraps<H> {}

/// Implements conversion from a [`Raw`], sharing and queries for a handle type.
macro_rules! exchange {
    ($($name:ident, $own:path, $retain:ident, $info:ident;)*) => {$(
        impl $name {
            pub fn from_raw(raw: Raw<impl Wraps<Self>>) -> Result<Self> {
                // SAFETY: the creator of `raw` guarantees that it is a live handle of this kind.
                unsafe { raw.own(|handle| call!($retain(handle))).map(|handle| $own(handle)) }
            }

            /// The handle, with a new reference that the caller must release.
            pub fn share(&self) -> Result<*mut c_void> {
                // SAFETY: the handle is live.
                unsafe { call!($retain(self.raw())) }.map(|()| self.raw())
            }

            pub fn info(&self, name: u32) -> Result<Info> {
                // SAFETY: the handle is live.
                unsafe { query!($info(self.raw(), name)) }
            }
        }
    )*};
}

exchange! {
    Context, Self, clRetainContext, clGetContextInfo;
    Queue, Self, clRetainCommandQueue, clGetCommandQueueInfo;
    Event, Self, clRetainEvent, clGetEventInfo;
    Mem, Self::own, clRetainMemObject, clGetMemObjectInfo;
}

/// Implements the context query for a handle type.
macro_rules! context_of {
    ($($name:ident, $query:expr;)*) => {$(
        impl $name {
            pub fn context<T: Wraps<Context>>(&self) -> Result<Raw<T>> {
                // SAFETY: an object keeps its context alive, and callers use the result at once.
                Ok(unsafe { Raw::borrow(self.info($query)?.number() as usize as *mut c_void) })
            }
        }
    )*};
}

context_of! {
    Queue, opencl3::command_queue::CL_QUEUE_CONTEXT;
    Event, opencl3::event::CL_EVENT_CONTEXT;
    Mem, opencl3::memory::CL_MEM_CONTEXT;
}

impl Context {
    pub fn devices<T: Wraps<DeviceId>>(&self) -> Result<Vec<Raw<T>>> {
        let ids = self
            .info(opencl3::context::context::CL_CONTEXT_DEVICES)?
            .list::<usize>();
        // SAFETY: a context keeps its devices alive, and callers use the result at once.
        Ok(ids
            .into_iter()
            .map(|id| unsafe { Raw::borrow(id as *mut c_void) })
            .collect())
    }
}

handle!(
    /// One reference to a sub-device, which no platform lists.
    SubDevice,
    clReleaseDevice
);

impl<T> Raw<T> {
    /// Only for comparison. Root devices are not reference-counted.
    pub(crate) fn id(&self) -> DeviceId
    where
        T: Wraps<DeviceId>,
    {
        DeviceId(self.handle as usize)
    }
}

impl SubDevice {
    pub fn from_raw(raw: Raw<impl Wraps<DeviceId>>) -> Result<Self> {
        let id = raw.id();
        // A driver older than OpenCL 1.2 has neither sub-devices nor `clRetainDevice`.
        if !raw.handle.is_null() && id.info(opencl3::device::CL_DEVICE_PARENT_DEVICE)?.number() == 0
        {
            return Err(Error::Invalid(
                "the device belongs to no working platform".to_owned(),
            ));
        }
        // SAFETY: the creator of `raw` guarantees that it is a live device.
        raw.own(|handle| unsafe { call!(clRetainDevice(handle)) })
            .map(Self)
    }

    pub fn share(&self) -> Result<*mut c_void> {
        // SAFETY: the device is live.
        unsafe { call!(clRetainDevice(self.0)) }.map(|()| self.0)
    }
}
