//! Platforms and devices.

mod info;
mod limits;
mod platform;
mod quirks;
mod select;

use std::fmt;
use std::sync::{Arc, OnceLock};

use opencl3::device as cl;
use opencl3::platform::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION};

pub use info::{DeviceInfo, ImageLimits, PlatformInfo};
pub(crate) use limits::Limits;
pub use platform::Platform;
use quirks::Quirks;

use crate::driver::{DeviceId, SubDevice};
use crate::{Error, Result};

/// A GPU, a CPU or another processor that runs kernels. Cloning it is cheap.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Device, Queue};
///
/// for device in Device::all()? {
///     println!("{device}");
/// }
/// let queue = Queue::on(&Device::best()?)?;
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<DeviceData>);

struct DeviceData {
    id: DeviceId,
    info: DeviceInfo,
    limits: Limits,
    sub_device: Option<SubDevice>,
    identity: String,
    quirks: Quirks,
    works_in_place: OnceLock<bool>,
}

/// The type of processor that a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum DeviceKind {
    /// A graphics processor, discrete or integrated.
    Gpu,
    /// The host's own processor.
    Cpu,
    /// A dedicated compute device, such as an FPGA.
    Accelerator,
    /// Anything else.
    Other,
}

impl Device {
    pub(crate) fn describe(id: DeviceId, sub_device: Option<SubDevice>) -> Result<Self> {
        let bits = id.info(cl::CL_DEVICE_TYPE)?.number();
        // A simulator claims every type, and runs on the CPU.
        let kind = [
            (cl::CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
            (cl::CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
            (cl::CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
        ]
        .into_iter()
        .find(|(bit, _)| bits & bit != 0)
        .map_or(DeviceKind::Other, |(_, kind)| kind);
        let limits = Limits::of(id, kind)?;
        let mut info = DeviceInfo::of(id, kind, &limits)?;
        let platform = id.platform()?;
        let platform_name = platform.info(CL_PLATFORM_NAME)?.text();
        let quirks = Quirks::detect(&platform_name, &info, &limits);
        if let Some(images) = info
            .images
            .as_mut()
            .filter(|_| quirks.aborts_on_buffer_images)
        {
            images.max_buffer_width = 0;
        }
        let identity = [
            platform_name.clone(),
            platform.info(CL_PLATFORM_VERSION)?.text(),
            info.name.clone(),
            info.version.clone(),
            info.driver_version.clone(),
        ];
        Ok(Self(Arc::new(DeviceData {
            identity: identity.join("\n"),
            quirks,
            works_in_place: OnceLock::new(),
            id,
            info,
            limits,
            sub_device,
        })))
    }

    /// All the properties that the device reports.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let device = clkern::Device::find(|device| device.info().global_memory >= 1 << 20)?;
    /// println!("doubles: {}", device.info().doubles);
    /// println!("{}", device.info());
    /// # Ok::<(), clkern::Error>(())
    /// ```
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Its type of processor.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// Whether the device works in the host's memory, as CPUs and integrated GPUs do.
    pub fn shares_host_memory(&self) -> bool {
        self.0.limits.shares_host_memory
    }

    /// How many compute units it has: cores on a CPU, multiprocessors on a GPU.
    pub fn compute_units(&self) -> usize {
        self.0.limits.compute_units as usize
    }

    /// The maximum number of work-items in one work-group.
    pub fn max_group_size(&self) -> usize {
        self.0.limits.group_items as usize
    }

    /// The platform that offers it.
    ///
    /// # Errors
    ///
    /// If the driver's query fails.
    pub fn platform(&self) -> Result<Platform> {
        let id = self.id().platform()?;
        let mut platforms = Platform::all()?.into_iter();
        platforms
            .find(|platform| platform.id() == id)
            .ok_or(Error::NoDriver)
    }

    pub(crate) fn id(&self) -> DeviceId {
        self.0.id
    }

    /// The names and versions of the device and its driver: all that a binary depends on.
    pub(crate) fn identity(&self) -> &str {
        &self.0.identity
    }

    pub(crate) fn image_limits(&self) -> Result<&ImageLimits> {
        (self.info().images.as_ref()).ok_or_else(|| Error::Unsupported {
            reason: format!("{self} has no images; use buffers, or another device"),
        })
    }

    /// Its reference, if it is a sub-device.
    pub(crate) fn sub_device(&self) -> Option<&SubDevice> {
        self.0.sub_device.as_ref()
    }

    pub(crate) fn check_usable(&self) -> Result<()> {
        match self.limits().get_unusable_reason() {
            Some(reason) => Err(Error::Unsupported {
                reason: format!("{self} {reason}"),
            }),
            None => Ok(()),
        }
    }

    pub(crate) fn quirks(&self) -> &Quirks {
        &self.0.quirks
    }

    /// Whether it uses a buffer over host memory without a copy of its own.
    pub(crate) fn works_in_place(&self) -> bool {
        let probe = || self.id().works_in_place().unwrap_or(false);
        self.quirks().may_use_host_memory_in_place && *self.0.works_in_place.get_or_init(probe)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.kind())
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Cpu => "CPU",
            Self::Accelerator => "accelerator",
            Self::Other => "other",
        })
    }
}
