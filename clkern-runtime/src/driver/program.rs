//! Programs, each built for one device.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use opencl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG};

use super::{Context, DeviceId};
use crate::{Error, Result};

handle!(
    /// A `cl_program` that has been built.
    Program,
    clReleaseProgram
);

/// What a program is built for.
#[derive(Clone, Copy)]
pub(crate) struct Build<'a> {
    pub context: &'a Context,
    pub device: DeviceId,
    pub options: &'a str,
    /// The kernel that an error names.
    pub kernel: &'a str,
}

impl Program {
    pub fn from_source(build: Build<'_>, text: &str) -> Result<Self> {
        let text = to_c_string(text)?;
        let texts = [text.as_ptr()];
        // SAFETY: the list is one string, which ends in NUL as it has no length.
        let raw = unsafe {
            create!(clCreateProgramWithSource(
                build.context.raw(),
                1,
                texts.as_ptr(),
                null()
            ))
        };
        Self(raw?).build(build)
    }

    /// # Safety
    ///
    /// `binary` is exactly what [`Self::binary`] returned on this driver. Drivers crash on any other.
    pub unsafe fn from_binary(build: Build<'_>, binary: &[u8]) -> Result<Self> {
        let (devices, sizes, binaries) = ([build.device.raw()], [binary.len()], [binary.as_ptr()]);
        // SAFETY: each list has one entry, and the driver copies the binary during the call.
        let raw = unsafe {
            create!(clCreateProgramWithBinary(
                build.context.raw(),
                1,
                devices.as_ptr(),
                sizes.as_ptr(),
                binaries.as_ptr(),
                null_mut(),
            ))
        };
        Self(raw?).build(build)
    }

    fn build(self, build: Build<'_>) -> Result<Self> {
        let (devices, options) = ([build.device.raw()], to_c_string(build.options)?);
        // SAFETY: the list is one device of the context, and without a callback the call blocks.
        let built = unsafe {
            call!(clBuildProgram(
                self.0,
                1,
                devices.as_ptr(),
                options.as_ptr(),
                None,
                null_mut()
            ))
        };
        match built {
            Err(Error::Driver {
                code: CL_BUILD_PROGRAM_FAILURE,
                ..
            }) => {
                // SAFETY: both handles are live.
                let log = unsafe {
                    query!(clGetProgramBuildInfo(
                        self.0,
                        devices[0],
                        CL_PROGRAM_BUILD_LOG
                    ))
                };
                Err(Error::Build {
                    kernel: build.kernel.to_owned(),
                    log: log?.text(),
                })
            }
            built => built.map(|()| self),
        }
    }

    /// The compiled program; empty if the driver offers none.
    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the program is live.
        let sizes = unsafe { query!(clGetProgramInfo(self.0, CL_PROGRAM_BINARY_SIZES)) }?;
        // There is one output pointer for each device of the context, and only one device has a binary.
        let mut binaries: Vec<_> = sizes
            .list()
            .into_iter()
            .map(|size| vec![0_u8; size])
            .collect();
        let mut outputs: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (size, outputs) = (size_of_val(&*outputs), outputs.as_mut_ptr().cast());
        // SAFETY: each output buffer has the size that the driver reported.
        unsafe {
            call!(clGetProgramInfo(
                self.0,
                CL_PROGRAM_BINARIES,
                size,
                outputs,
                null_mut()
            ))
        }?;
        Ok(binaries
            .into_iter()
            .max_by_key(Vec::len)
            .unwrap_or_default())
    }

    pub(super) fn raw(&self) -> *mut c_void {
        self.0
    }
}

pub(super) fn to_c_string(text: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| Error::Invalid("the text for the driver contains a NUL byte".to_owned()))
}
