//! The output of `clkern devices`.

use std::fmt::Write;

use clkern::{Access, Context, Device, Image2d, ImageFormat, Platform, Result};
use serde_json::{Value, json};

/// A platform with its devices.
struct PlatformEntry {
    platform: Platform,
    devices: Vec<Entry>,
}

struct Entry {
    device: &'static Device,
    /// What `CLKERN_DEVICE` calls it.
    index: usize,
    is_default: bool,
    formats: Vec<ImageFormat>,
}

fn list_platforms() -> Result<Vec<PlatformEntry>> {
    let (default, mut indexes) = (Device::best().ok(), 0..);
    let mut entries = |platform: Platform| {
        let entry = |(device, index)| Entry {
            device,
            index,
            is_default: default.as_ref() == Some(device),
            formats: query_formats(device),
        };
        platform
            .devices()
            .iter()
            .zip(&mut indexes)
            .map(entry)
            .collect()
    };
    let platforms = Platform::all()?.into_iter();
    Ok(platforms
        .map(|platform| PlatformEntry {
            platform,
            devices: entries(platform),
        })
        .collect())
}

/// Only a context knows them. A device whose context cannot be created is still listed.
fn query_formats(device: &Device) -> Vec<ImageFormat> {
    if !device.info().usable || device.info().images.is_none() {
        return Vec::new();
    }
    let context = Context::new(std::slice::from_ref(device));
    let formats = context.and_then(|context| Image2d::formats(&context, Access::ReadOnly));
    formats
        .inspect_err(|error| eprintln!("warning: {device}: {error}"))
        .unwrap_or_default()
}

pub fn render_text() -> Result<String> {
    let mut text = String::new();
    let mut section = |indent: usize, title: &str, body: &str| {
        _ = writeln!(text, "{:indent$}{title}", "");
        body.lines()
            .for_each(|line| _ = writeln!(text, "{:indent$}  {line}", ""));
        text.push('\n');
    };
    for PlatformEntry { platform, devices } in list_platforms()? {
        section(0, "Platform", &platform.info().to_string());
        for entry in devices {
            let note = if entry.is_default { " (default)" } else { "" };
            let mut body = entry.device.info().to_string();
            for group in entry.formats.chunk_by(|a, b| a.order == b.order) {
                let channels: Vec<_> = group
                    .iter()
                    .map(|format| format!("{:?}", format.channel))
                    .collect();
                _ = write!(
                    body,
                    "\n{:<17}{}",
                    format!("format {:?}", group[0].order),
                    channels.join(" ")
                );
            }
            section(2, &format!("Device {}{note}", entry.index), &body);
        }
    }
    text.pop();
    Ok(text)
}

pub fn render_json() -> Result<String> {
    let device = |entry: &Entry| {
        let mut device = json!(entry.device.info());
        device["index"] = entry.index.into();
        device["default"] = entry.is_default.into();
        device["image_formats"] = json!(entry.formats);
        device
    };
    let platform = |listed: PlatformEntry| {
        let mut platform = json!(listed.platform.info());
        platform["devices"] = listed.devices.iter().map(device).collect();
        platform
    };
    let platforms: Value = list_platforms()?.into_iter().map(platform).collect();
    Ok(format!("{:#}\n", json!({ "platforms": platforms })))
}
