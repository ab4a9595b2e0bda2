//! Drivers that are broken, old or unusual, simulated by `fake_driver.c` in front of the real one.

use std::sync::Barrier;
use std::thread;

use clkern::{
    Addressing, Buffer, Context, Coordinates, Device, Error, Filter, Grid, Image2d, ImageFormat,
    Platform, Program, Queue, Result, Sampler, Source,
};

use crate::fake_driver::{rerun_with_quirk, run_with_quirk};
use crate::support::{assert_mentions, create_private_queue, get_error_message, is_child};
use crate::{check_queue_works, measure, next};

fn create_sampler(context: &Context) -> Result<Sampler> {
    Sampler::new(
        context,
        Coordinates::Pixels,
        Addressing::ClampToEdge,
        Filter::Nearest,
    )
}

#[test]
fn a_broken_platform_hides_no_other() -> Result<()> {
    run_with_quirk("broken platform", &["skipping an OpenCL platform"], || {
        check_queue_works(&Queue::new()?)
    })
}

#[test]
fn a_discrete_gpu_is_the_default_and_one_too_old_is_rejected() -> Result<()> {
    run_with_quirk("three gpus", &[], || {
        assert_eq!(Device::find(|_| true)?.name(), "Discrete");
        let [old, integrated, _] = Platform::all()?[0].devices() else {
            panic!("there should be three")
        };
        assert!(integrated.info().usable && integrated.shares_host_memory() && !old.info().usable);
        assert_mentions(
            &get_error_message(Queue::on(old)),
            &["older than OpenCL 1.2"],
        );
        Ok(())
    })
}

#[test]
fn threads_that_each_open_a_device_share_one_discovery() -> Result<()> {
    if !is_child() {
        let output = rerun_with_quirk(tempfile::tempdir().unwrap().path(), "opencl 1.2");
        let platforms = output.matches("found a platform").count();
        assert_eq!(
            output.matches("asked for devices").count(),
            platforms,
            "{output}"
        );
        return Ok(());
    }
    let start = Barrier::new(16);
    let open = || {
        start.wait();
        Queue::new().and_then(|queue| check_queue_works(&queue).map(|()| queue.context().clone()))
    };
    let contexts = thread::scope(|scope| {
        [(); 16]
            .map(|()| scope.spawn(open))
            .map(|thread| thread.join().unwrap())
    });
    for context in contexts {
        assert_eq!(context?, *Queue::new()?.context());
    }
    Platform::all()?
        .iter()
        .for_each(|_| println!("found a platform"));
    Ok(())
}

#[test]
fn an_opencl_1_2_driver_gets_no_newer_call() -> Result<()> {
    run_with_quirk("opencl 1.2", &[], || {
        let queue = Queue::new()?;
        assert_eq!(queue.device().info().version, "OpenCL 1.2");
        let image = Image2d::zeros(&queue, [1, 1], ImageFormat::RGBA8)?;
        assert_eq!(queue.download_image::<u8>(&image)?, [0; 4]);
        create_sampler(queue.context())?;
        pollster::block_on(
            queue.download_async(&queue.host_buffer(vec![1], clkern::Access::ReadOnly)?)?,
        )?;
        queue.time(check_queue_works).map(drop)
    })
}

#[test]
fn a_device_without_images_gives_a_clear_error() -> Result<()> {
    run_with_quirk("no images", &[], || {
        let queue = Queue::new()?;
        assert_mentions(
            &get_error_message(Image2d::zeros(&queue, [1, 1], ImageFormat::RGBA8)),
            &["has no images"],
        );
        assert_mentions(
            &get_error_message(create_sampler(queue.context())),
            &["has no images"],
        );
        check_queue_works(&queue)
    })
}

#[test]
fn the_drivers_messages_go_to_the_log() -> Result<()> {
    run_with_quirk(
        "context callback",
        &["[clkern::driver] the fan is loud \u{fffd}\n"],
        || Queue::new().map(drop),
    )
}

#[test]
fn a_device_that_lays_vectors_out_differently_fails_the_build() -> Result<()> {
    run_with_quirk("other layout", &[], || {
        let queue = Queue::new()?;
        let error = get_error_message(measure(&queue, 1, &mut queue.zeros(1)?));
        assert_mentions(
            &error,
            &[
                "could not build kernel `measure`",
                "Segment",
                "the size and offsets",
            ],
        );
        check_queue_works(&queue)
    })
}

#[test]
fn a_log_with_a_nul_and_bad_utf_8_is_readable() -> Result<()> {
    run_with_quirk("invalid log bytes", &[], || {
        let queue = Queue::new()?;
        let source =
            Source::new("kernel void k(global int *x) {\n\n    *x = nowhere;\n}").name("mine.cl");
        let kernel =
            Program::new(queue.context(), &source)?.unsafe_kernel::<&mut Buffer<i32>>("k")?;
        // SAFETY: it cannot be built, so it never runs.
        let error = get_error_message(unsafe { kernel.launch(&queue, 1, &mut queue.zeros(1)?) });
        assert_mentions(&error, &["\u{fffd}", "mine.cl:3", "nowhere"]);
        assert!(!error.contains('\0'));
        Ok(())
    })
}

#[test]
fn a_driver_upgrade_rebuilds_from_source() -> Result<()> {
    if is_child() {
        return check_queue_works(&Queue::new()?);
    }
    let directory = tempfile::tempdir().unwrap();
    let builds = |quirk| rerun_with_quirk(directory.path(), quirk).contains("built from source");
    assert_eq!(
        ["none", "none", "upgraded"].map(builds),
        [true, false, true]
    );
    Ok(())
}

#[test]
fn running_out_of_device_memory_leaves_the_queue_working() -> Result<()> {
    run_with_quirk("full", &[], || {
        let queue = Queue::new()?;
        let mut small = queue.upload(&[1_u8, 2])?;
        assert!(matches!(
            queue.zeros::<u8>(8 << 20),
            Err(Error::OutOfMemory { .. })
        ));
        assert_eq!(queue.context().pooled_bytes(), 0);
        assert!(matches!(
            queue.resize(&mut small, 8 << 20),
            Err(Error::OutOfMemory { .. })
        ));
        assert_eq!(queue.download(&small)?, [1, 2]);
        check_queue_works(&queue)
    })
}

#[test]
fn a_failed_release_is_logged_and_no_drop_panics() -> Result<()> {
    let releases = [
        "CommandQueue",
        "Context",
        "Event",
        "Kernel",
        "MemObject",
        "Program",
        "Sampler",
    ];
    let failures = releases.map(|object| format!("clRelease{object} failed"));
    run_with_quirk(
        "no release",
        &failures.each_ref().map(String::as_str),
        || {
            let queue = create_private_queue()?;
            create_sampler(queue.context())?;
            queue.marker()?.wait()?;
            check_queue_works(&queue)
        },
    )
}

#[test]
fn an_embedded_device_without_64_bit_integers_is_not_usable() -> Result<()> {
    run_with_quirk("embedded", &[], || {
        let device = &Device::all()?[0];
        assert!(!device.info().usable);
        assert_mentions(&get_error_message(Queue::on(device)), &["cles_khr_int64"]);
        assert_mentions(
            &get_error_message(Queue::new()),
            &["no OpenCL device", "cles_khr_int64"],
        );
        Ok(())
    })
}

#[test]
fn arguments_beyond_the_device_limits_are_rejected() -> Result<()> {
    run_with_quirk("small limits", &[], || {
        let queue = Queue::new()?;
        let source = Source::new(
            "kernel void tables(constant int *a, constant int *b) {}
             kernel void large(global int *x, long4 value) { *x = value.x; }",
        );
        let (program, mut x) = (
            Program::new(queue.context(), &source)?,
            queue.zeros::<i32>(2)?,
        );
        let tables = program.kernel::<(&Buffer<i32>, &Buffer<i32>)>("tables")?;
        assert_mentions(
            &get_error_message(tables.launch(&queue, 1, (&x, &x))),
            &["2 `constant` parameters", "allows 1"],
        );
        let large = program.kernel::<(&mut Buffer<i32>, clkern::Long4)>("large")?;
        assert_mentions(
            &get_error_message(large.launch(&queue, 1, (&mut x, clkern::Long4::splat(0)))),
            &["40 bytes", "allows 32"],
        );
        // Two pointers fit, until checks add their lengths and the fault record.
        let (grid, mut output) = (Grid::new(1).local(1), queue.zeros(1)?);
        next(&queue, grid, &mut output, &x)?;
        assert_mentions(
            &get_error_message(next(&queue.checking_all(), grid, &mut output, &x)),
            &["16 bytes, plus", "allows 32"],
        );
        queue.finish()
    })
}

#[test]
fn a_read_write_image_needs_a_format_that_supports_it() -> Result<()> {
    run_with_quirk("one read-write format", &[], || {
        let queue = Queue::new()?;
        let source = Source::new(
            "kernel void k(read_write image2d_t x) { write_imagef(x, (int2)(0), read_imagef(x, (int2)(0)) + 1); }",
        );
        let kernel = Program::new(queue.context(), &source.options("-cl-std=CL3.0"))?
            .kernel::<&mut Image2d>("k")?;
        let mut supported = Image2d::zeros(&queue, [1, 1], ImageFormat::RGBA32F)?;
        kernel.launch(&queue, 1, &mut supported)?;
        assert_eq!(queue.download_image::<f32>(&supported)?, [1.0; 4]);
        let mut unsupported = Image2d::zeros(&queue, [1, 1], ImageFormat::RGBA8)?;
        assert_mentions(
            &get_error_message(kernel.launch(&queue, 1, &mut unsupported)),
            &["`x` is a `read_write` image", "Rgba UNorm8"],
        );
        Ok(())
    })
}

#[test]
fn a_binary_whose_kernel_cannot_be_created_is_not_cached() -> Result<()> {
    if is_child() {
        println!("{:?}", check_queue_works(&Queue::new()?));
        return Ok(());
    }
    let directory = tempfile::tempdir().unwrap();
    assert_mentions(
        &rerun_with_quirk(directory.path(), "no kernels"),
        &["CL_INVALID_KERNEL_NAME"],
    );
    assert_mentions(
        &rerun_with_quirk(directory.path(), "none"),
        &["built from source", "Ok(())"],
    );
    Ok(())
}
