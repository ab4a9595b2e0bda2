//! Extension macros and overloads agree with the driver's own compiler.

use clkern::{Buffer, Device, Program, Queue, Result, Source};

use crate::{ITEMS, launch};

/// The names of the kernels that the driver itself finds in `text`, unless it rejects `text`.
fn build_with_driver(text: &str, options: &str) -> Option<Vec<String>> {
    let device = opencl3::device::Device::new(Device::best().unwrap().as_raw());
    let context = opencl3::context::Context::from_device(&device).unwrap();
    let program =
        opencl3::program::Program::create_and_build_from_source(&context, text, options).ok()?;
    Some(
        program
            .kernel_names()
            .split(';')
            .map(str::to_owned)
            .collect(),
    )
}

#[test]
fn extension_macros_are_those_of_the_drivers_compiler() -> Result<()> {
    let queue = Queue::new()?;
    let mut names = queue.device().info().extensions.clone();
    names.extend(["cl_khr_subgroups", "cl_khr_depth_images", "cl_khr_fp16"].map(str::to_owned));
    names.sort();
    names.dedup();
    let mut text = "kernel void always(global int *x) {}\n".to_owned();
    for name in &names {
        text += &format!("#ifdef {name}\nkernel void has_{name}(global int *x) {{}}\n#endif\n");
    }
    let has_version_3 = queue.device().info().version.starts_with("OpenCL 3");
    for options in &["-cl-std=CL1.2", "-cl-std=CL3.0"][..=usize::from(has_version_3)] {
        let expected = build_with_driver(&text, options).unwrap();
        let program = Program::new(queue.context(), &Source::new(text.clone()).options(options))?;
        for name in &names {
            let kernel = format!("has_{name}");
            let is_defined = program.kernel::<&Buffer<i32>>(&kernel).is_ok();
            assert_eq!(is_defined, expected.contains(&kernel), "{name} {options}");
        }
    }
    Ok(())
}

#[test]
fn narrow_sub_group_operands_select_the_drivers_overload() -> Result<()> {
    let queue = Queue::new()?;
    if !queue.device().info().has_extension("cl_intel_subgroups") {
        return Ok(());
    }
    for call in [
        "sub_group_reduce_add((uchar)200)",
        "sub_group_scan_exclusive_min((short)1)",
        "sub_group_broadcast((char)1, 0)",
        "sub_group_shuffle((ushort)1, 0)",
        "intel_sub_group_shuffle((uchar)1, 0)",
    ] {
        let body = format!("a[i] = sizeof({call});");
        let size = launch(&queue, "-cl-std=CL3.0", ("", &body), 0)?[0];
        let text = format!("kernel void k() {{ int same[sizeof({call}) == {size} ? 1 : -1]; }}");
        assert!(
            build_with_driver(&text, "-cl-std=CL3.0").is_some(),
            "{call} has {size} bytes"
        );
    }
    let body = "#ifdef cl_khr_subgroup_extended_types
        uchar expected = 200 * get_sub_group_size();
        #else
        int expected = 200 * get_sub_group_size();
        #endif
        a[i] = sub_group_reduce_add((uchar)200) - expected;";
    assert_eq!(
        launch(&queue, "-cl-std=CL3.0", ("", body), 0)?,
        [0; ITEMS as usize]
    );
    Ok(())
}
