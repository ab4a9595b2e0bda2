//! Platform and device identifiers.

use std::ffi::c_void;

use std::ptr::null_mut;

use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR};

use super::Info;
use crate::{Error, Result};

/// A `cl_platform_id`. Platforms live as long as the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PlatformId(pub(super) usize);

/// The `cl_device_id` of a device that lives as long as the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DeviceId(pub(super) usize);

impl PlatformId {
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: `list_handles` passes a list of `capacity` handles.
        let ids = list_handles(|capacity, ids, count| unsafe {
            call!(clGetPlatformIDs(capacity, ids, count))
        })?;
        Ok(ids.into_iter().map(|id| Self(id as usize)).collect())
    }

    pub fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    pub fn info(self, name: u32) -> Result<Info> {
        // SAFETY: the platform came from the driver.
        unsafe { query!(clGetPlatformInfo(self.raw(), name)) }
    }

    pub fn devices(self) -> Result<Vec<DeviceId>> {
        // SAFETY: the platform came from the driver, and `list_handles` passes a list of `capacity`
        // handles.
        let ids = list_handles(|capacity, ids, count| unsafe {
            call!(clGetDeviceIDs(
                self.raw(),
                CL_DEVICE_TYPE_ALL,
                capacity,
                ids,
                count
            ))
        })?;
        Ok(ids.into_iter().map(|id| DeviceId(id as usize)).collect())
    }
}

impl DeviceId {
    pub fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    pub fn info(self, name: u32) -> Result<Info> {
        // SAFETY: the device came from the driver and is never released.
        unsafe { query!(clGetDeviceInfo(self.raw(), name)) }
    }

    pub fn platform(self) -> Result<PlatformId> {
        let id = self.info(opencl3::device::CL_DEVICE_PLATFORM)?.number();
        Ok(PlatformId(id as usize))
    }
}

/// Calls `query` with a capacity, a list and a count: first for the count, then for the handles.
fn list_handles(
    query: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    match query(0, null_mut(), &raw mut count) {
        Err(Error::Driver {
            code: CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND,
            ..
        }) => count = 0,
        result => result?,
    }
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        query(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles)
}
