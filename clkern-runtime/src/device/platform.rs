//! Platforms, and the discovery of everything on them.

use std::fmt;
use std::sync::OnceLock;

use super::{Device, PlatformInfo};
use crate::driver::PlatformId;
use crate::{Error, Result};

/// One installed OpenCL driver.
///
/// ```
/// # use clkern_runtime as clkern;
/// for platform in clkern::Platform::all()? {
///     println!("{}: {} devices", platform.name(), platform.devices().len());
/// }
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Platform(&'static PlatformData);

struct PlatformData {
    id: PlatformId,
    info: PlatformInfo,
    devices: Vec<Device>,
}

impl Platform {
    /// Every platform. The drivers are queried once for the whole process.
    ///
    /// # Errors
    ///
    /// [`Error::NoLoader`] or [`Error::NoDriver`]. A broken platform or device is only logged, so
    /// that it does not hide the others.
    pub fn all() -> Result<Vec<Self>> {
        static ALL: OnceLock<Result<Vec<PlatformData>>> = OnceLock::new();
        let all = ALL
            .get_or_init(discover_platforms)
            .as_ref()
            .map_err(Clone::clone)?;
        Ok(all.iter().map(Self).collect())
    }

    /// All the properties that the platform reports.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let info = clkern::Device::best()?.platform()?.info();
    /// assert!(info.version.starts_with("OpenCL"));
    /// println!("{info}");
    /// # Ok::<(), clkern::Error>(())
    /// ```
    pub fn info(&self) -> &'static PlatformInfo {
        &self.0.info
    }

    /// The platform's name.
    pub fn name(&self) -> &'static str {
        &self.0.info.name
    }

    /// Its devices.
    pub fn devices(&self) -> &'static [Device] {
        &self.0.devices
    }

    pub(crate) fn id(&self) -> PlatformId {
        self.0.id
    }
}

fn discover_platforms() -> Result<Vec<PlatformData>> {
    let platforms = describe_all(PlatformId::all()?, "platform", |id| {
        let info = PlatformInfo::of(id)?;
        let devices = describe_all(id.devices()?, "device", |id| Device::describe(id, None));
        Ok(PlatformData { id, info, devices })
    });
    if platforms.is_empty() {
        return Err(Error::NoDriver);
    }
    Ok(platforms)
}

/// Calls `describe` on each of `ids`, and logs and skips those that fail.
fn describe_all<I, T>(ids: Vec<I>, object_kind: &str, describe: impl Fn(I) -> Result<T>) -> Vec<T> {
    let skip = |error: &Error| log::warn!("skipping an OpenCL {object_kind}: {error}");
    ids.into_iter()
        .filter_map(|id| describe(id).inspect_err(skip).ok())
        .collect()
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Platform {}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Platform").field(&self.name()).finish()
    }
}
