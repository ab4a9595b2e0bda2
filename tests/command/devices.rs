//! `clkern devices`.

use clkern::Device;
use serde_json::{Value, json};

use crate::{expect_success, run_clkern};

#[test]
fn the_text_describes_each_platform_and_device() {
    let (text, best) = (
        expect_success(run_clkern(".", &["devices"])),
        Device::best().unwrap(),
    );
    let platform = best.platform().unwrap().info();
    for part in [
        "Device 0",
        " (default)",
        best.name(),
        &platform.version,
        "work-group",
        "format Rgba",
    ] {
        assert!(text.contains(part), "`{part}` is missing from: {text}");
    }
}

#[test]
fn the_json_has_the_same_facts() {
    let report: Value =
        serde_json::from_str(&expect_success(run_clkern(".", &["devices", "--json"]))).unwrap();
    let platforms = report["platforms"].as_array().unwrap();
    let devices: Vec<_> = platforms
        .iter()
        .flat_map(|platform| platform["devices"].as_array().unwrap())
        .collect();
    assert!(
        devices
            .iter()
            .enumerate()
            .all(|(index, device)| device["index"] == index)
    );

    let (default, best) = (
        devices
            .iter()
            .find(|device| device["default"] == true)
            .unwrap(),
        Device::best().unwrap(),
    );
    assert_eq!(
        (&default["name"], &default["max_group_size"]),
        (&json!(best.name()), &json!(best.max_group_size()))
    );
    let rgba8 = json!({ "order": "Rgba", "channel": "UNorm8" });
    assert!(
        default["image_formats"]
            .as_array()
            .unwrap()
            .contains(&rgba8)
    );
}
