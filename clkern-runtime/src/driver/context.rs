//! Contexts.

use std::ffi::{CStr, c_char, c_void};
use std::{panic, ptr};

use opencl3::context::context::CL_CONTEXT_PLATFORM;

use super::{DeviceId, PlatformId};
use crate::Result;

handle!(
    /// A `cl_context`.
    Context,
    clReleaseContext
);

impl Context {
    pub fn new(platform: PlatformId, devices: &[DeviceId]) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM, platform.raw() as isize, 0];
        let devices: Vec<_> = devices.iter().map(|device| device.raw()).collect();
        // SAFETY: the properties end in 0, the count is the list's, and the callback needs no data.
        unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                devices.len() as u32,
                devices.as_ptr(),
                Some(log_message),
                ptr::null_mut(),
            ))
        }
        .map(Self)
    }

    pub fn raw(&self) -> *mut c_void {
        self.0
    }
}

unsafe extern "system" fn log_message(
    text: *const c_char,
    _: *const c_void,
    _: usize,
    _: *mut c_void,
) {
    if !text.is_null() {
        // SAFETY: the driver passes a string that ends in NUL and lasts for this call.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        // A logger that panics must not unwind into the driver.
        _ = panic::catch_unwind(|| log::warn!(target: "clkern::driver", "{}", text.trim()));
    }
}
