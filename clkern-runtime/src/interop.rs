//! Sharing OpenCL objects with other code.

use std::ffi::c_void;

use opencl3::command_queue::{CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES};
use opencl3::memory as cl;

use crate::driver::{self, DeviceId, Mem, SubDevice, Wraps};
use crate::memory::{Memory, Span};
use crate::shape::Shape;
use crate::{
    Access, Buffer, ClType, Context, Device, Error, Event, Image, Queue, Raw, Result, Slice,
};

impl Wraps<DeviceId> for Device {}
impl Wraps<driver::Context> for Context {}
impl Wraps<driver::Queue> for Queue {}
impl Wraps<driver::Event> for Event {}
impl<T> Wraps<Mem> for Buffer<T> {}

impl Device {
    /// The device behind a `cl_device_id`, which may be a sub-device.
    ///
    /// # Errors
    ///
    /// If the handle is null, or a query on it fails.
    pub fn from_raw(raw: Raw<Self>) -> Result<Self> {
        let id = raw.id();
        match Self::all()?.into_iter().find(|device| device.id() == id) {
            Some(device) => Ok(device),
            None => Self::describe(id, Some(SubDevice::from_raw(raw)?)),
        }
    }

    /// The `cl_device_id`. It is valid for as long as `self`.
    pub fn as_raw(&self) -> *mut c_void {
        self.id().raw()
    }

    /// The `cl_device_id`, with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.sub_device()
            .map_or(Ok(self.as_raw()), SubDevice::share)
    }
}

impl Context {
    /// The context behind a `cl_context`. If a `Context` already wraps the handle, this returns that
    /// one.
    ///
    /// # Errors
    ///
    /// If the handle is null, or one of its devices is older than OpenCL 1.2.
    pub fn from_raw(raw: Raw<Self>) -> Result<Self> {
        let raw = driver::Context::from_raw(raw)?;
        let devices = raw
            .devices()?
            .into_iter()
            .map(Device::from_raw)
            .collect::<Result<Vec<_>>>()?;
        devices.iter().try_for_each(Device::check_usable)?;
        Ok(Self::wrap(raw, devices))
    }

    /// The `cl_context`. It is valid for as long as `self`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw().raw()
    }

    /// The `cl_context`, with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.raw().share()
    }
}

impl Queue {
    /// The queue behind a `cl_command_queue`, in-order or out-of-order. Launches are enqueued directly
    /// on it, between the commands of its other users.
    ///
    /// Keep the result: it holds the built kernels and the faults that [`Queue::finish`] reports.
    ///
    /// # Errors
    ///
    /// As for [`Context::from_raw`].
    pub fn from_raw(raw: Raw<Self>) -> Result<Self> {
        let raw = driver::Queue::from_raw(raw)?;
        let context = Context::from_raw(raw.context()?)?;
        let id = raw.info(CL_QUEUE_DEVICE)?.number();
        let device = context
            .devices()
            .iter()
            .find(|device| device.as_raw() as u64 == id);
        let device = device.ok_or_else(|| {
            Error::Invalid("the queue's device is not among those of its context".to_owned())
        })?;
        let properties = raw.info(CL_QUEUE_PROPERTIES)?.number();
        Self::wrap(&context, device, raw, properties, true)
    }

    /// The `cl_command_queue`. It is valid for as long as `self`.
    pub fn as_raw(&self) -> *mut c_void {
        self.timeline().queue().raw()
    }

    /// The `cl_command_queue`, with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.timeline().queue().share()
    }
}

impl Event {
    /// The event behind a `cl_event`.
    ///
    /// # Errors
    ///
    /// As for [`Context::from_raw`].
    pub fn from_raw(raw: Raw<Self>) -> Result<Self> {
        let raw = driver::Event::from_raw(raw)?;
        Ok(Self::new(Context::from_raw(raw.context()?)?, raw))
    }

    /// The `cl_event`. It is valid for as long as `self`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw().raw()
    }

    /// The `cl_event`, with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.raw().share()
    }
}

impl<T: ClType> Buffer<T> {
    /// The buffer behind a `cl_mem`, with its context, size and access mode.
    ///
    /// # Errors
    ///
    /// If the handle is null or an image, or its bytes are not whole, aligned values of `T`.
    pub fn from_raw(raw: Raw<Self>) -> Result<Self> {
        let mem = Mem::from_raw(raw)?;
        let number = |name| mem.info(name).map(|info| info.number());
        if number(cl::CL_MEM_TYPE)? != cl::CL_MEM_OBJECT_BUFFER.into() {
            return Err(Error::Invalid(
                "the memory object is not a buffer".to_owned(),
            ));
        }
        let context = Context::from_raw(mem.context()?)?;
        let (size, flags) = (number(cl::CL_MEM_SIZE)? as usize, number(cl::CL_MEM_FLAGS)?);
        let mut limits = [Access::ReadOnly, Access::WriteOnly].into_iter();
        let access = limits
            .find(|access| flags & access.flags() != 0)
            .unwrap_or_default();
        // A sub-buffer starts at its offset, and a device may use the host pointer directly.
        let address = number(cl::CL_MEM_OFFSET)? | number(cl::CL_MEM_HOST_PTR)?;
        let span = Span::whole(Memory::wrap_foreign(&context, mem, size, access, address));
        span.check_element_type::<T>().map(|()| Self::new(span))
    }
}

impl<T> Slice<T> {
    /// The `cl_mem` of the whole buffer, in which `self` starts at [`Slice::byte_offset`]. It is valid
    /// until the buffer is dropped or grows.
    ///
    /// Other code must respect the borrows and the order of clkern's commands: use the same queue, or
    /// wait in between. It sees no fault, so call [`Queue::finish`] first.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let buffer = clkern::Queue::new()?.zeros::<f32>(8)?;
    /// let tail = buffer.slice(6..)?;
    /// assert_eq!((tail.as_raw(), tail.byte_offset()), (buffer.as_raw(), 24));
    /// # Ok::<(), clkern::Error>(())
    /// ```
    pub fn as_raw(&self) -> *mut c_void {
        self.exposed().raw()
    }

    /// Like [`Slice::as_raw`], with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.exposed().share()
    }

    /// Other code may retain the memory, and use it without the access tracker's knowledge.
    fn exposed(&self) -> &Mem {
        self.span().memory.expose();
        self.span().mem()
    }
}

impl<S: Shape> Image<S> {
    /// The `cl_mem`, under the conditions of [`Slice::as_raw`].
    pub fn as_raw(&self) -> *mut c_void {
        self.memory().mem().raw()
    }

    /// The `cl_mem`, with a new reference for the caller to release.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn to_raw(&self) -> Result<*mut c_void> {
        self.memory().mem().share()
    }
}
