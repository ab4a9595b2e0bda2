//! Listing, describing and choosing devices.

use clkern::{Context, Device, DeviceKind, Error, Platform, Queue, Result};

use crate::TestResult;
use crate::support::{
    assert_mentions, expect_test_passed, get_error_message, is_child, make_child_command,
};

#[test]
fn the_properties_match_those_that_opencl3_reads() -> TestResult {
    for device in Device::all()? {
        let (info, foreign) = (device.info(), opencl3::device::Device::new(device.as_raw()));
        assert_eq!(
            (info.name.as_str(), info.vendor.as_str()),
            (foreign.name()?.trim(), foreign.vendor()?.trim())
        );
        assert_eq!(
            (info.max_allocation, info.local_memory),
            (foreign.max_mem_alloc_size()?, foreign.local_mem_size()?)
        );
        assert_eq!(info.max_work_item_sizes, foreign.max_work_item_sizes()?);
        assert_eq!(
            info.max_work_item_sizes.len(),
            foreign.max_work_item_dimensions()? as usize
        );
        assert_eq!(info.max_group_size, foreign.max_work_group_size()?);
        assert_eq!(info.doubles, foreign.double_fp_config()? != 0);
        assert_eq!(info.halves, foreign.extensions()?.contains("cl_khr_fp16"));
        assert!(
            info.has_extension("cl_khr_byte_addressable_store") && !info.has_extension("cl_khr")
        );
        let images = info.images.unwrap();
        assert_eq!(
            images.max_2d,
            [foreign.image2d_max_width()?, foreign.image2d_max_height()?]
        );
        assert_eq!(
            (images.max_3d[2], images.max_layers),
            (
                foreign.image3d_max_depth()?,
                foreign.image_max_array_size()?
            )
        );
        assert_mentions(
            &info.to_string(),
            &[&info.name, &info.driver_version, "GiB", "doubles"],
        );

        let (info, foreign) = (
            device.platform()?.info(),
            opencl3::platform::Platform::new(foreign.platform()?),
        );
        assert_eq!(
            (&info.profile, &info.vendor),
            (&foreign.profile()?, &foreign.vendor()?)
        );
        assert_mentions(
            &info.to_string(),
            &[foreign.version()?.trim(), &foreign.name()?, "cl_khr_icd"],
        );
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn the_properties_round_trip_through_serde() -> TestResult {
    let device = Device::best()?;
    let json = serde_json::to_value(device.info())?;
    assert_eq!(json["kind"], device.kind().to_string().to_lowercase());
    assert_eq!(
        serde_json::from_value::<clkern::DeviceInfo>(json)?,
        *device.info()
    );
    let platform = device.platform()?.info();
    assert_eq!(
        serde_json::from_value::<clkern::PlatformInfo>(serde_json::to_value(platform)?)?,
        *platform
    );
    Ok(())
}

#[test]
fn a_device_is_found_by_kind_name_index_or_predicate() -> Result<()> {
    let (all, best) = (Device::all()?, Device::best()?);
    assert_eq!(
        all.len(),
        Platform::all()?
            .iter()
            .map(|platform| platform.devices().len())
            .sum::<usize>()
    );
    assert_eq!(Device::of_kind(best.kind())?.kind(), best.kind());
    assert_eq!(
        Device::select(&best.kind().to_string())?.kind(),
        best.kind()
    );
    assert_eq!(
        Device::select(&best.name()[1..].to_uppercase())?.name(),
        best.name()
    );
    assert_eq!(
        Device::select(&(all.len() - 1).to_string())?,
        all[all.len() - 1]
    );
    assert_eq!(Device::find(|device| *device == best)?, best);
    for miss in [
        Device::select("99"),
        Device::of_kind(DeviceKind::Other),
        Device::find(|_| false),
    ] {
        assert_mentions(
            &get_error_message(miss),
            &["no OpenCL device matches", "0: ", best.name()],
        );
    }
    Ok(())
}

#[test]
fn the_environment_chooses_the_default() -> Result<()> {
    if is_child() {
        assert_eq!(Some(Queue::new()?.device()), Device::all()?.first());
    } else {
        expect_test_passed(
            make_child_command("devices::the_environment_chooses_the_default")
                .env("CLKERN_DEVICE", " 0 ")
                .output(),
        );
    }
    Ok(())
}

#[test]
fn a_context_needs_devices_and_keeps_its_events() -> Result<()> {
    assert_mentions(
        &get_error_message(Context::new(&[])),
        &["at least one device"],
    );
    let (shared, device) = (Queue::new()?, Device::best()?);
    let context = Context::new(&[device.clone(), device.clone()])?;
    assert_eq!(context.devices(), std::slice::from_ref(&device));
    assert!(matches!(
        context.queue(&device)?.wait_for(&shared.marker()?),
        Err(Error::WrongContext)
    ));
    Ok(())
}
