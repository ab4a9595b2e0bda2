//! Choosing a device.

use std::env;

use super::{Device, DeviceKind, Platform};
use crate::{Error, Result};

impl Device {
    /// Every device of every platform, in the order that indexes refer to.
    ///
    /// # Errors
    ///
    /// As for [`Platform::all`].
    pub fn all() -> Result<Vec<Self>> {
        Ok(Platform::all()?
            .iter()
            .flat_map(Platform::devices)
            .cloned()
            .collect())
    }

    /// The device that `CLKERN_DEVICE` names as [`Device::select`] reads it, or else the best one:
    /// a discrete GPU, an integrated GPU, an accelerator, then a CPU.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] lists the available devices.
    pub fn best() -> Result<Self> {
        let request = env::var_os("CLKERN_DEVICE").unwrap_or_default();
        match request.to_string_lossy().trim() {
            "" => select_best("OpenCL 1.2 with a compiler and 64-bit integers", |_, _| {
                true
            }),
            text => select_by_name(text, &format!("CLKERN_DEVICE={text}")),
        }
    }

    /// The best device that fits `text`: `gpu`, `cpu`, `accelerator`, an index into
    /// [`Device::all`], or part of a device's or platform's name in any case.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let first = clkern::Device::select("0")?;
    /// assert_eq!(clkern::Device::select(first.name())?.name(), first.name());
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] lists the available devices.
    pub fn select(text: &str) -> Result<Self> {
        select_by_name(text.trim(), &format!("`{text}`"))
    }

    /// The best device of one kind.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] lists the available devices.
    pub fn of_kind(kind: DeviceKind) -> Result<Self> {
        select_best(&format!("the kind {kind}"), |_, device| {
            device.kind() == kind
        })
    }

    /// The best device that `predicate` accepts.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let device = clkern::Device::find(|device| device.max_group_size() >= 64)?;
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] lists the available devices.
    pub fn find(mut predicate: impl FnMut(&Self) -> bool) -> Result<Self> {
        select_best("the predicate", |_, device| predicate(device))
    }
}

fn select_by_name(text: &str, request: &str) -> Result<Device> {
    let text = text.to_lowercase();
    let names_kind = matches!(text.as_str(), "gpu" | "cpu" | "accelerator");
    let is_in = |name: &str| name.to_lowercase().contains(&text);
    select_best(request, |index, device| match text.parse::<usize>() {
        // A number as large as 4090 is part of a name.
        Ok(number) if number < 100 => index == number,
        _ if names_kind => device.kind().to_string().eq_ignore_ascii_case(&text),
        _ => {
            is_in(device.name())
                || device
                    .platform()
                    .is_ok_and(|platform| is_in(platform.name()))
        }
    })
}

fn select_best(request: &str, mut accepts: impl FnMut(usize, &Device) -> bool) -> Result<Device> {
    let devices = Device::all()?;
    let best = (devices.iter().enumerate())
        .filter(|(index, device)| device.limits().is_usable() && accepts(*index, device))
        .min_by_key(|(_, device)| get_rank(device.kind(), device.shares_host_memory()));
    best.map(|(_, device)| device.clone())
        .ok_or_else(|| Error::NoDevice {
            wanted: request.to_owned(),
            available: devices.iter().map(summarize_device).collect(),
        })
}

/// Lower is better.
fn get_rank(kind: DeviceKind, shares_host_memory: bool) -> u8 {
    match kind {
        DeviceKind::Gpu => shares_host_memory.into(),
        DeviceKind::Accelerator => 2,
        DeviceKind::Cpu => 3,
        DeviceKind::Other => 4,
    }
}

fn summarize_device(device: &Device) -> String {
    let platform = device.platform().map_or("", |platform| platform.name());
    let reason = device.limits().get_unusable_reason();
    let note = reason
        .map(|reason| format!(", which {reason}"))
        .unwrap_or_default();
    format!("{device} on {platform}{note}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discrete_gpu_ranks_above_an_integrated_one_and_that_above_a_cpu() {
        assert!(get_rank(DeviceKind::Gpu, false) < get_rank(DeviceKind::Gpu, true));
        assert!(get_rank(DeviceKind::Gpu, true) < get_rank(DeviceKind::Cpu, true));
    }
}
