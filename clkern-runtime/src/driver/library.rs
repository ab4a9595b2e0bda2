//! The entry points of the OpenCL loader.
//!
//! `cl3` declares them with the Rust ABI, which differs from OpenCL's on 32-bit Windows and is
//! unspecified elsewhere.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;
use std::{env, mem};

use dlopen2::raw::Library;
use opencl3::memory::{cl_image_desc, cl_image_format};

use crate::{Error, Result};

/// Any OpenCL object.
type Handle = *mut c_void;
/// A wait list.
type Events = *const Handle;
/// An origin or a size in three dimensions.
type Sizes = *const usize;
type Status = i32;

type ContextCallback = unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void);
type EventCallback = unsafe extern "system" fn(Handle, Status, *mut c_void);
type ObjectCallback = unsafe extern "system" fn(Handle, *mut c_void);

macro_rules! entry_points {
    ($($($name:ident)|+ : $parameters:tt -> $result:ty;)*) => {
        /// Each function that clkern calls, or `None` if the loader lacks it.
        #[expect(non_snake_case, reason = "the fields have OpenCL's names")]
        pub(super) struct EntryPoints {
            $($(pub $name: Option<unsafe extern "system" fn $parameters -> $result>,)+)*
        }

        impl EntryPoints {
            /// # Safety
            ///
            /// `library` is an OpenCL loader that is never unloaded.
            unsafe fn resolve(library: &Library) -> Self {
                // SAFETY: each field has the signature that OpenCL specifies for its name.
                unsafe { Self { $($($name: library.symbol(stringify!($name)).ok(),)+)* } }
            }
        }
    };
}

entry_points! {
    clGetPlatformIDs: (u32, *mut Handle, *mut u32) -> Status;
    clGetDeviceIDs: (Handle, u64, u32, *mut Handle, *mut u32) -> Status;
    clGetSupportedImageFormats: (Handle, u64, u32, u32, *mut cl_image_format, *mut u32) -> Status;
    clGetPlatformInfo | clGetDeviceInfo | clGetContextInfo | clGetCommandQueueInfo | clGetMemObjectInfo
        | clGetImageInfo | clGetProgramInfo | clGetEventInfo | clGetEventProfilingInfo:
        (Handle, u32, usize, *mut c_void, *mut usize) -> Status;
    clGetProgramBuildInfo | clGetKernelWorkGroupInfo: (Handle, Handle, u32, usize, *mut c_void, *mut usize) -> Status;

    clRetainDevice | clRetainContext | clRetainCommandQueue | clRetainMemObject | clRetainEvent
        | clReleaseDevice | clReleaseContext | clReleaseCommandQueue | clReleaseMemObject | clReleaseEvent
        | clReleaseSampler | clReleaseProgram | clReleaseKernel | clFlush | clFinish: (Handle) -> Status;

    clCreateContext: (*const isize, u32, *const Handle, Option<ContextCallback>, *mut c_void, *mut Status) -> Handle;
    clCreateCommandQueue: (Handle, Handle, u64, *mut Status) -> Handle;
    clCreateBuffer: (Handle, u64, usize, *mut c_void, *mut Status) -> Handle;
    clCreateImage: (Handle, u64, *const cl_image_format, *const cl_image_desc, *mut c_void, *mut Status) -> Handle;
    clCreateSampler: (Handle, u32, u32, u32, *mut Status) -> Handle;
    clCreateProgramWithSource: (Handle, u32, *const *const c_char, *const usize, *mut Status) -> Handle;
    clCreateProgramWithBinary:
        (Handle, u32, *const Handle, *const usize, *const *const u8, *mut Status, *mut Status) -> Handle;
    clCreateKernel: (Handle, *const c_char, *mut Status) -> Handle;
    clCreateUserEvent: (Handle, *mut Status) -> Handle;

    clBuildProgram: (Handle, u32, *const Handle, *const c_char, Option<ObjectCallback>, *mut c_void) -> Status;
    clSetKernelArg: (Handle, u32, usize, *const c_void) -> Status;
    clSetMemObjectDestructorCallback: (Handle, Option<ObjectCallback>, *mut c_void) -> Status;
    clSetEventCallback: (Handle, Status, Option<EventCallback>, *mut c_void) -> Status;
    clSetUserEventStatus: (Handle, Status) -> Status;
    clWaitForEvents: (u32, Events) -> Status;

    clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList: (Handle, u32, Events, *mut Handle) -> Status;
    clEnqueueNDRangeKernel: (Handle, Handle, u32, Sizes, Sizes, Sizes, u32, Events, *mut Handle) -> Status;
    clEnqueueFillBuffer: (Handle, Handle, *const c_void, usize, usize, usize, u32, Events, *mut Handle) -> Status;
    clEnqueueCopyBuffer: (Handle, Handle, Handle, usize, usize, usize, u32, Events, *mut Handle) -> Status;
    clEnqueueReadBuffer: (Handle, Handle, u32, usize, usize, *mut c_void, u32, Events, *mut Handle) -> Status;
    clEnqueueWriteBuffer: (Handle, Handle, u32, usize, usize, *const c_void, u32, Events, *mut Handle) -> Status;
    clEnqueueMapBuffer: (Handle, Handle, u32, u64, usize, usize, u32, Events, *mut Handle, *mut Status) -> *mut c_void;
    clEnqueueUnmapMemObject: (Handle, Handle, *mut c_void, u32, Events, *mut Handle) -> Status;
    clEnqueueCopyBufferRect:
        (Handle, Handle, Handle, Sizes, Sizes, Sizes, usize, usize, usize, usize, u32, Events, *mut Handle) -> Status;
    clEnqueueReadBufferRect:
        (Handle, Handle, u32, Sizes, Sizes, Sizes, usize, usize, usize, usize, *mut c_void, u32, Events, *mut Handle)
        -> Status;
    clEnqueueWriteBufferRect:
        (Handle, Handle, u32, Sizes, Sizes, Sizes, usize, usize, usize, usize, *const c_void, u32, Events, *mut Handle)
        -> Status;
    clEnqueueFillImage: (Handle, Handle, *const c_void, Sizes, Sizes, u32, Events, *mut Handle) -> Status;
    clEnqueueCopyImage: (Handle, Handle, Handle, Sizes, Sizes, Sizes, u32, Events, *mut Handle) -> Status;
    clEnqueueCopyBufferToImage: (Handle, Handle, Handle, usize, Sizes, Sizes, u32, Events, *mut Handle) -> Status;
    clEnqueueCopyImageToBuffer: (Handle, Handle, Handle, Sizes, Sizes, usize, u32, Events, *mut Handle) -> Status;
    clEnqueueReadImage: (Handle, Handle, u32, Sizes, Sizes, usize, usize, *mut c_void, u32, Events, *mut Handle) -> Status;
    clEnqueueWriteImage:
        (Handle, Handle, u32, Sizes, Sizes, usize, usize, *const c_void, u32, Events, *mut Handle) -> Status;
}

/// Returns the entry points, after loading the library at the first call.
#[inline]
pub(super) fn get_entry_points() -> Result<&'static EntryPoints> {
    static ENTRY_POINTS: LazyLock<Result<EntryPoints>> = LazyLock::new(|| {
        let library = open_library()?;
        // SAFETY: the library is the loader, and it is never closed.
        let entry_points = unsafe { EntryPoints::resolve(&library) };
        mem::forget(library);
        Ok(entry_points)
    });
    ENTRY_POINTS.as_ref().map_err(Clone::clone)
}

/// Opens the library that `opencl3` would, so that both can share handles.
fn open_library() -> Result<Library> {
    let default_name = cfg_select! {
        windows => "OpenCL.dll",
        target_os = "macos" => "/System/Library/Frameworks/OpenCL.framework/OpenCL",
        _ => "libOpenCL.so.1",
    };
    let paths = env::var("OPENCL_DYLIB_PATH").unwrap_or_default();
    let mut paths = paths.split(';').filter(|path| !path.is_empty());
    let library = paths.find_map(|path| Library::open(path).ok());
    library
        .map_or_else(|| Library::open(default_name), Ok)
        .map_err(|error| Error::NoLoader {
            reason: error.to_string(),
        })
}
