//! The properties that a platform or device reports.

use std::fmt;

use opencl3::device as cl;
use opencl3::platform::platform as platform_cl;

use super::{DeviceKind, Limits};
use crate::Result;
use crate::driver::{DeviceId, Info, PlatformId};

/// The properties of a [`Platform`](crate::Platform). `Display` prints them all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PlatformInfo {
    /// Its name.
    pub name: String,
    /// Who made it.
    pub vendor: String,
    /// Its OpenCL version, with vendor-specific text.
    pub version: String,
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub profile: String,
    /// The extensions that all of its devices have.
    pub extensions: Vec<String>,
}

/// The properties of a [`Device`](crate::Device). `Display` prints them all. Memory sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// Its type of processor.
    pub kind: DeviceKind,
    /// Who made it.
    pub vendor: String,
    /// Its OpenCL version, with vendor-specific text.
    pub version: String,
    /// The version of its driver.
    pub driver_version: String,
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub profile: String,
    /// Whether clkern can use it: it is available, and has a compiler, OpenCL 1.2 and 64-bit integers.
    pub usable: bool,
    /// Its cores or multiprocessors.
    pub compute_units: usize,
    /// Its highest clock rate in MHz.
    pub clock_mhz: u32,
    /// The width of its `size_t`.
    pub address_bits: u32,
    /// Whether it works in the host's memory.
    pub shares_host_memory: bool,
    /// All of its memory.
    pub global_memory: u64,
    /// The largest single buffer or image.
    pub max_allocation: u64,
    /// The `local` memory of one work-group.
    pub local_memory: u64,
    /// The largest `constant` buffer.
    pub constant_memory: u64,
    /// The maximum number of work-items in one work-group.
    pub max_group_size: usize,
    /// The maximum work-group size along each of its dimensions.
    pub max_work_item_sizes: Vec<usize>,
    /// Whether kernels can compute with `double`.
    pub doubles: bool,
    /// Whether kernels can compute with `half`. Any device can load and store it.
    pub halves: bool,
    /// The largest images; `None` if it has none. [`Image::formats`](crate::Image::formats) lists the formats.
    pub images: Option<ImageLimits>,
    /// Its extensions.
    pub extensions: Vec<String>,
}

/// The largest images of a device, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ImageLimits {
    /// The width and height of a 2-D image. The width holds for 1-D images too.
    pub max_2d: [usize; 2],
    /// The width, height and depth of a 3-D image.
    pub max_3d: [usize; 3],
    /// The layers of an array.
    pub max_layers: usize,
    /// The width of an [`Image1dBuffer`](crate::Image1dBuffer); 0 if the driver has none that work.
    pub max_buffer_width: usize,
}

impl PlatformInfo {
    pub(super) fn of(platform: PlatformId) -> Result<Self> {
        let text = |name| platform.info(name).map(|info| info.text());
        Ok(Self {
            name: text(platform_cl::CL_PLATFORM_NAME)?,
            vendor: text(platform_cl::CL_PLATFORM_VENDOR)?,
            version: text(platform_cl::CL_PLATFORM_VERSION)?,
            profile: text(platform_cl::CL_PLATFORM_PROFILE)?,
            extensions: split_words(&platform.info(platform_cl::CL_PLATFORM_EXTENSIONS)?),
        })
    }
}

impl DeviceInfo {
    pub(super) fn of(device: DeviceId, kind: DeviceKind, limits: &Limits) -> Result<Self> {
        let text = |name| device.info(name).map(|info| info.text());
        let extensions = split_words(&device.info(cl::CL_DEVICE_EXTENSIONS)?);
        let has = |expected: &str| extensions.iter().any(|name| name == expected);
        Ok(Self {
            name: text(cl::CL_DEVICE_NAME)?,
            kind,
            vendor: text(cl::CL_DEVICE_VENDOR)?,
            version: text(cl::CL_DEVICE_VERSION)?,
            driver_version: text(cl::CL_DRIVER_VERSION)?,
            profile: text(cl::CL_DEVICE_PROFILE)?,
            usable: limits.is_usable(),
            compute_units: limits.compute_units as usize,
            clock_mhz: device.info(cl::CL_DEVICE_MAX_CLOCK_FREQUENCY)?.number() as u32,
            address_bits: limits.address_bits,
            shares_host_memory: limits.shares_host_memory,
            global_memory: limits.global_memory,
            max_allocation: limits.largest_buffer,
            local_memory: limits.local_memory,
            constant_memory: limits.constant_memory,
            max_group_size: limits.group_items as usize,
            max_work_item_sizes: device.info(cl::CL_DEVICE_MAX_WORK_ITEM_SIZES)?.list(),
            doubles: has("cl_khr_fp64"),
            halves: has("cl_khr_fp16"),
            images: ImageLimits::of(device, limits)?,
            extensions,
        })
    }

    /// Whether the device has an extension, such as `cl_khr_subgroups`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|known| known == name)
    }
}

impl ImageLimits {
    fn of(device: DeviceId, limits: &Limits) -> Result<Option<Self>> {
        let number = |name| device.info(name).map(|info| info.number() as usize);
        let since_1_2 = |name| {
            if limits.version >= 120 {
                number(name)
            } else {
                Ok(0)
            }
        };
        if number(cl::CL_DEVICE_IMAGE_SUPPORT)? == 0 {
            return Ok(None);
        }
        Ok(Some(Self {
            max_2d: [
                number(cl::CL_DEVICE_IMAGE2D_MAX_WIDTH)?,
                number(cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT)?,
            ],
            max_3d: [
                number(cl::CL_DEVICE_IMAGE3D_MAX_WIDTH)?,
                number(cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT)?,
                number(cl::CL_DEVICE_IMAGE3D_MAX_DEPTH)?,
            ],
            max_layers: since_1_2(cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)?,
            max_buffer_width: since_1_2(cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)?,
        }))
    }
}

fn split_words(info: &Info) -> Vec<String> {
    info.text().split_whitespace().map(str::to_owned).collect()
}

impl fmt::Display for PlatformInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(
            f,
            &[
                ("name", &self.name),
                ("vendor", &self.vendor),
                ("version", &self.version),
                ("profile", &self.profile),
                ("extensions", &self.extensions.join(" ")),
            ],
        )
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_flag = |flag| if flag { "yes" } else { "no" };
        let images = self
            .images
            .map_or("no".to_owned(), |limits| limits.to_string());
        write_table(
            f,
            &[
                ("name", &self.name),
                ("kind", &self.kind),
                ("vendor", &self.vendor),
                ("version", &self.version),
                ("driver", &self.driver_version),
                ("profile", &self.profile),
                ("usable", &format_flag(self.usable)),
                (
                    "compute units",
                    &format!("{} at {} MHz", self.compute_units, self.clock_mhz),
                ),
                ("address bits", &self.address_bits),
                ("host's memory", &format_flag(self.shares_host_memory)),
                ("global memory", &format_bytes(self.global_memory)),
                ("largest buffer", &format_bytes(self.max_allocation)),
                ("local memory", &format_bytes(self.local_memory)),
                ("constant memory", &format_bytes(self.constant_memory)),
                (
                    "work-group",
                    &format!(
                        "{} items, within {}",
                        self.max_group_size,
                        format_sizes(&self.max_work_item_sizes)
                    ),
                ),
                ("doubles", &format_flag(self.doubles)),
                ("halves", &format_flag(self.halves)),
                ("images", &images),
                ("extensions", &self.extensions.join(" ")),
            ],
        )
    }
}

impl fmt::Display for ImageLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} in 2-D, {} in 3-D, {} layers, {} over a buffer",
            format_sizes(&self.max_2d),
            format_sizes(&self.max_3d),
            self.max_layers,
            self.max_buffer_width
        )
    }
}

fn write_table(f: &mut fmt::Formatter<'_>, rows: &[(&str, &dyn fmt::Display)]) -> fmt::Result {
    let lines = rows
        .iter()
        .map(|(label, value)| format!("{label:<17}{value}"));
    f.write_str(&lines.collect::<Vec<_>>().join("\n"))
}

fn format_sizes(sizes: &[usize]) -> String {
    sizes
        .iter()
        .map(usize::to_string)
        .collect::<Vec<_>>()
        .join(" × ")
}

fn format_bytes(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let tenths = (bytes as f64 * 10.0 / 1024_f64.powi(power as i32)).round();
    format!(
        "{} {}",
        tenths / 10.0,
        ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize]
    )
}
