//! The device limits that allocations and launches need, queried once.

use opencl3::device as cl;

use super::DeviceKind;
use crate::driver::DeviceId;
use crate::{Error, Result};

/// A device's limits. Sizes are in bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    /// The OpenCL version, such as 120 for 1.2.
    pub version: u32,
    /// Whether it is available and has a compiler.
    pub is_ready: bool,
    /// Whether it has `long`, which the embedded profile makes optional and checks need.
    pub has_int64: bool,
    pub shares_host_memory: bool,
    pub address_bits: u32,
    pub compute_units: u64,
    /// The maximum number of work-items in a group, in total and along each dimension.
    pub group_items: u64,
    pub group_shape: [u64; 3],
    pub global_memory: u64,
    pub largest_buffer: u64,
    pub local_memory: u64,
    pub constant_memory: u64,
    /// The maximum number of `constant` parameters of a kernel.
    pub constant_parameter_count: u64,
    /// The maximum total size of a kernel's arguments.
    pub argument_bytes: u64,
    /// A power of two that divides the address of every buffer.
    pub buffer_align: u64,
}

impl Limits {
    pub(super) fn of(device: DeviceId, kind: DeviceKind) -> Result<Self> {
        let number = |name| device.info(name).map(|info| info.number());
        let shape = device
            .info(cl::CL_DEVICE_MAX_WORK_ITEM_SIZES)?
            .list::<usize>();
        // OpenCL 2.0 deprecates this query, so a driver may reject it.
        let unified = number(cl::CL_DEVICE_HOST_UNIFIED_MEMORY).is_ok_and(|value| value != 0);
        let get_text = |name| device.info(name).map(|info| info.text());
        Ok(Self {
            version: parse_version(&get_text(cl::CL_DEVICE_VERSION)?).unwrap_or(0),
            is_ready: number(cl::CL_DEVICE_AVAILABLE)? != 0
                && number(cl::CL_DEVICE_COMPILER_AVAILABLE)? != 0,
            has_int64: get_text(cl::CL_DEVICE_PROFILE)? != "EMBEDDED_PROFILE"
                || get_text(cl::CL_DEVICE_EXTENSIONS)?
                    .split(' ')
                    .any(|name| name == "cles_khr_int64"),
            shares_host_memory: unified || kind == DeviceKind::Cpu,
            address_bits: number(cl::CL_DEVICE_ADDRESS_BITS)? as u32,
            compute_units: number(cl::CL_DEVICE_MAX_COMPUTE_UNITS)?.max(1),
            group_items: number(cl::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.max(1),
            group_shape: [0, 1, 2]
                .map(|axis| shape.get(axis).map_or(1, |&size| size.max(1) as u64)),
            global_memory: number(cl::CL_DEVICE_GLOBAL_MEM_SIZE)?,
            largest_buffer: number(cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            local_memory: number(cl::CL_DEVICE_LOCAL_MEM_SIZE)?,
            constant_memory: number(cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
            constant_parameter_count: number(cl::CL_DEVICE_MAX_CONSTANT_ARGS)?,
            argument_bytes: number(cl::CL_DEVICE_MAX_PARAMETER_SIZE)?,
            buffer_align: 1
                << (number(cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8)
                    .max(1)
                    .trailing_zeros(),
        })
    }

    /// Fails unless one object, which `description` names, may have `size` bytes.
    pub fn check_allocation(&self, description: &str, size: usize) -> Result<()> {
        if size as u64 <= self.largest_buffer {
            return Ok(());
        }
        Err(Error::OutOfMemory {
            reason: format!(
                "{description} of {size} bytes exceeds the {} bytes that the device allows for one",
                self.largest_buffer
            ),
        })
    }

    /// Whether clkern can run kernels on the device.
    pub fn is_usable(&self) -> bool {
        self.get_unusable_reason().is_none()
    }

    /// Returns why clkern cannot use the device, as the rest of a sentence about it.
    pub fn get_unusable_reason(&self) -> Option<&'static str> {
        if !self.is_ready {
            Some("is unavailable or has no compiler")
        } else if self.version < 120 {
            Some("is older than OpenCL 1.2")
        } else if !self.has_int64 {
            Some("has no 64-bit integers (`cles_khr_int64`)")
        } else {
            None
        }
    }
}

/// Reads `OpenCL 1.2 …` or `OpenCL C 1.2 …` as 120.
pub(crate) fn parse_version(text: &str) -> Option<u32> {
    let (major, minor) = text.split(' ').find_map(|word| word.split_once('.'))?;
    Some(u32::from(major.parse::<u8>().ok()?) * 100 + minor.chars().next()?.to_digit(10)? * 10)
}
