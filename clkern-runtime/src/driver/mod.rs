//! The OpenCL calls.
//!
//! Handles are owned and released without panicking, host memory outlives the transfers that use
//! it, and a command's result is read from its event. The layers above decide what may run and in
//! which order.
//!
//! The calls go straight to the loader's entry points. The wrappers of `opencl3` make an event for
//! every command and panic in `Drop`.

#![expect(unsafe_code, reason = "this is the layer that calls the driver")]

/// Calls an OpenCL function and evaluates to its return value.
macro_rules! entry_point {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::library::get_entry_points().and_then(|entry_points| {
            let function = entry_points.$function.ok_or_else(|| {
                let code = opencl3::error_codes::DLOPEN_FUNCTION_NOT_AVAILABLE;
                $crate::Error::from_code(stringify!($function), code)
            })?;
            Ok(function($($argument),*))
        })
    };
}

/// Calls an OpenCL function that returns its status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        entry_point!($function($($argument),*))
            .and_then(|code| $crate::driver::check(stringify!($function), code))
    };
}

/// Calls an OpenCL function that returns an object, and its status in a last parameter.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 0;
        entry_point!($function($($argument,)* &raw mut code))
            .and_then(|raw| $crate::driver::check(stringify!($function), code).map(|()| raw))
    }};
}

/// Calls a `clGet…Info` function for a value of any length, and evaluates to its bytes.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {{
        let (mut size, null) = (0, std::ptr::null_mut());
        call!($function($($argument,)* 0, null, &raw mut size)).and_then(|()| {
            let mut bytes = vec![0_u8; size];
            if size > 0 {
                call!($function($($argument,)* size, bytes.as_mut_ptr().cast(), null.cast()))?;
            }
            Ok($crate::driver::Info(bytes))
        })
    }};
}

/// Declares a type that owns one reference to an OpenCL object.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $release:ident) => {
        $(#[$doc])*
        pub(crate) struct $name(pub(super) *mut std::ffi::c_void);

        // SAFETY: since OpenCL 1.1 any thread may use any object. The exception,
        // `clSetKernelArg`, takes `&mut self` here.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this releases the one reference that `self` owns.
                if let Err(error) = unsafe { call!($release(self.0)) } {
                    log::warn!("{error}");
                }
            }
        }
    };
}

mod completion;
mod context;
mod cross_context;
mod device;
mod event;
mod foreign;
mod host;
mod image;
mod kernel;
mod library;
mod mapping;
mod memory;
mod process;
mod program;
mod queue;
mod recorder;
mod rect;
mod resident;
mod sampler;
mod staging;

pub(crate) use completion::{Completion, TransferMemory};
pub(crate) use context::Context;
pub(crate) use device::{DeviceId, PlatformId};
pub(crate) use event::{Event, InFlight, WaitMode};
pub use foreign::Raw;
pub(crate) use foreign::{SubDevice, Wraps};
pub(crate) use host::{HostTarget, allocate_filled_vec, allocate_zeroed_vec, try_to_bytes};
pub(crate) use image::{FormatCode, ImagePlan, ImageRegion};
pub(crate) use kernel::Kernel;
pub(crate) use mapping::{BorrowedMapping, MapMode, Mapping};
pub(crate) use memory::Mem;
#[cfg(unix)]
pub(crate) use process::get_user_id;
pub(crate) use process::{get_default_stack_size, run_while_loading};
pub(crate) use program::{Build, Program};
pub(crate) use queue::Queue;
pub(crate) use recorder::Recorder;
pub(crate) use rect::Placement;
pub(crate) use resident::HostAllocation;
pub(crate) use sampler::Sampler;
pub(crate) use staging::Staging;

use crate::{Error, Result};

#[inline]
fn check(call: &'static str, code: i32) -> Result<()> {
    match code {
        opencl3::error_codes::CL_SUCCESS => Ok(()),
        _ => Err(Error::from_code(call, code)),
    }
}

/// The result of a `clGet…Info` call.
pub(crate) struct Info(Vec<u8>);

impl Info {
    /// The value as text. Drivers put NULs and invalid UTF-8 into names and logs.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0)
            .replace('\0', "")
            .trim()
            .to_owned()
    }

    /// The value as an array.
    pub fn list<T: bytemuck::Pod>(&self) -> Vec<T> {
        self.0
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect()
    }

    /// The value as an unsigned number of any width, a bit field or a `cl_bool`.
    pub fn number(&self) -> u64 {
        match self.0.len() {
            4 => bytemuck::pod_read_unaligned::<u32>(&self.0).into(),
            8 => bytemuck::pod_read_unaligned(&self.0),
            _ => 0,
        }
    }
}
