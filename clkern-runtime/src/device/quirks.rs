//! Driver detection, and the named flags that select each workaround.

use std::ffi::CStr;

use clkern_frontend::Driver as CompilerDriver;

use super::{DeviceInfo, DeviceKind, Limits};
use crate::driver::get_default_stack_size;

/// The OpenCL implementation behind a device.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Driver {
    Pocl { major_version: u32 },
    Nvidia,
    Oclgrind,
    Other,
}

impl Driver {
    fn detect(platform_name: &str, driver_version: &str) -> Self {
        match platform_name {
            "Portable Computing Language" => {
                let major_version = driver_version
                    .split('.')
                    .next()
                    .and_then(|text| text.parse().ok());
                Self::Pocl {
                    major_version: major_version.unwrap_or(0),
                }
            }
            "NVIDIA CUDA" => Self::Nvidia,
            "Oclgrind" => Self::Oclgrind,
            _ => Self::Other,
        }
    }
}

/// How a device's driver differs from the others. No other code of the runtime tests for a vendor.
pub(crate) struct Quirks {
    /// Selects the front end's workarounds.
    pub compiler_driver: CompilerDriver,
    /// A failed command makes every later wait and read in its context fail.
    pub has_sticky_errors: bool,
    /// Kernels read wrong values from an image with a single `half` channel.
    pub misreads_single_half_channel: bool,
    /// The process aborts when a kernel or a fill uses an image over a buffer.
    pub aborts_on_buffer_images: bool,
    /// The process may abort when one kernel runs concurrently with different grid widths.
    pub needs_grid_guard: bool,
    /// A buffer is allocated at its first use, and the process aborts if that fails.
    pub needs_eager_allocation: bool,
    /// Filling an image is far slower than copying one.
    pub fills_images_slowly: bool,
    /// All buffers over host memory are treated alike, so one probe shows whether they are used in place.
    pub may_use_host_memory_in_place: bool,
    /// Most of the compilation happens at launch, when the work-group size is known.
    pub compiles_at_launch: bool,
    /// A library that the driver loads for a process's first program, even for one from a binary.
    pub compiler_library: Option<&'static CStr>,
    /// Options that every build needs, each after a space.
    pub required_build_options: &'static str,
    /// The private bytes that a work-group may use on a CPU, where they are on one thread's stack.
    pub group_stack_bytes: u64,
}

impl Quirks {
    pub(super) fn detect(platform_name: &str, info: &DeviceInfo, limits: &Limits) -> Self {
        let driver = Driver::detect(platform_name, &info.driver_version);
        let pocl_version = match driver {
            Driver::Pocl { major_version } => Some(major_version),
            _ => None,
        };
        let is_pocl_before_7 = matches!(pocl_version, Some(..7));
        let is_pocl_cpu = pocl_version.is_some() && info.kind == DeviceKind::Cpu;
        // Other drivers, and PoCL's single-threaded devices, may run a group on the caller's thread.
        let is_single_threaded = ["basic", "cpu-minimal"]
            .iter()
            .any(|name| info.name.starts_with(name));
        let accepts_inline_ptx = limits.version >= 300 && info.has_extension("cl_nv_create_buffer");
        Self {
            compiler_driver: match pocl_version {
                Some(major_version) => CompilerDriver::Pocl(major_version),
                None if accepts_inline_ptx => CompilerDriver::Nvidia,
                None if info.kind == DeviceKind::Cpu
                    && info.has_extension("cl_intel_vec_len_hint") =>
                {
                    CompilerDriver::IntelCpu
                }
                None => CompilerDriver::Other,
            },
            has_sticky_errors: driver == Driver::Nvidia,
            misreads_single_half_channel: is_pocl_before_7,
            aborts_on_buffer_images: is_pocl_before_7,
            needs_grid_guard: is_pocl_cpu && is_pocl_before_7,
            needs_eager_allocation: is_pocl_cpu,
            fills_images_slowly: is_pocl_cpu,
            may_use_host_memory_in_place: is_pocl_cpu && limits.buffer_align <= 128,
            compiles_at_launch: pocl_version.is_some(),
            compiler_library: (driver == Driver::Nvidia).then_some(c"libnvidia-nvvm.so.4"),
            required_build_options: match driver {
                // Its interpreter lacks LLVM intrinsics that optimization and inlining introduce, and it cannot
                // check an access that was optimized away.
                Driver::Oclgrind => " -cl-opt-disable -Dalways_inline= -D__always_inline__=",
                // Its headers declare the image functions under a macro that it defines only for OpenCL C 3.0.
                Driver::Pocl { major_version: 7.. } if info.images.is_some() => {
                    " -D__opencl_c_images=1"
                }
                _ => "",
            },
            group_stack_bytes: if pocl_version.is_some() && !is_single_threaded {
                (get_default_stack_size() / 2).min(4 << 20)
            } else {
                1 << 20
            },
        }
    }
}
