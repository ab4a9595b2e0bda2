//! Commands that the driver rejects at enqueue, or accepts and then fails to run.

use std::ffi::CStr;
use std::fmt::Debug;
use std::{env, fs};

use clkern::kernels::fill;
use clkern::{
    Buffer, Error, Event, Grid, Image2d, ImageFormat, Program, Queue, Raw, Rect, Result, Source,
};
use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use opencl3::event::{create_user_event, set_user_event_status};

use crate::fake_driver::{Stage, inject_failure, run_with_quirk};
use crate::support::{
    assert_mentions, create_private_queue, expect_test_passed, get_error_message, is_child,
    make_child_command,
};
use crate::{check_queue_works, next};

/// `CL_INVALID_OPERATION`, which clkern never retries.
const STATUS: i32 = -59;
const FORMAT: ImageFormat = ImageFormat::RGBA8;
const RECT: Rect = Rect::new_2d([0, 0], [2, 2], 2);

#[track_caller]
fn assert_injected<T: Debug>(result: Result<T>, case: impl Debug) {
    assert!(
        matches!(
            result,
            Err(Error::CommandFailed { status: STATUS, .. } | Error::Driver { code: STATUS, .. })
        ),
        "{case:?}: {result:?}"
    );
}

/// Returns `[1, 2, 3, 4]` in a buffer that the host can reach only through commands.
fn create_buffer(queue: &Queue) -> Result<Buffer<i32>> {
    queue.host_buffer(vec![1, 2, 3, 4], clkern::Access::ReadWrite)
}

fn create_image(queue: &Queue) -> Result<Image2d> {
    Image2d::upload(queue, [2, 2], FORMAT, &[1_u8; 16])
}

/// Whether the caller of an operation waits for the command, and so gets its failure at once.
const BLOCKING: bool = true;
const QUEUED: bool = false;

type Write<T> = (&'static CStr, bool, fn(&Queue, &mut T) -> Result<()>);

const BUFFER_WRITES: [Write<Buffer<i32>>; 11] = [
    (c"clEnqueueNDRangeKernel", QUEUED, |queue, x| {
        next(queue, 4, x, &queue.upload(&[0; 5])?)
    }),
    (c"clEnqueueNDRangeKernel", QUEUED, |queue, x| {
        next(&queue.checking_all(), 4, x, &queue.upload(&[0; 5])?)
    }),
    (c"clEnqueueFillBuffer", QUEUED, |queue, x| {
        queue.driver_fill(&mut x.cast_mut()?, &[7])
    }),
    (c"clEnqueueCopyBuffer", QUEUED, |queue, x| {
        queue.copy(x, &create_buffer(queue)?)
    }),
    (c"clEnqueueCopyBufferRect", QUEUED, |queue, x| {
        queue.copy_rect(x, RECT, &create_buffer(queue)?, RECT)
    }),
    (c"clEnqueueCopyImageToBuffer", QUEUED, |queue, x| {
        queue.copy_from_image(&mut x.cast_mut::<u8>()?, &create_image(queue)?)
    }),
    (c"clEnqueueWriteBuffer", QUEUED, |queue, x| {
        queue.write(x, &[7; 4])
    }),
    (c"clEnqueueWriteBuffer", QUEUED, |queue, x| {
        queue.write_async(x, vec![7; 4]).map(drop)
    }),
    (c"clEnqueueWriteBufferRect", BLOCKING, |queue, x| {
        queue.write_rect(x, RECT, &[7; 4], RECT)
    }),
    (c"clEnqueueMapBuffer", BLOCKING, |queue, x| {
        queue.map_mut(x, .., |values| values.fill(7))
    }),
    (c"clEnqueueUnmapMemObject", QUEUED, |queue, x| {
        queue.map_mut(x, .., |values| values.fill(7))
    }),
];

const IMAGE_WRITES: [Write<Image2d>; 4] = [
    (c"clEnqueueFillImage", QUEUED, |queue, x| {
        queue.fill_pixels(x, None, [0.5; 4])
    }),
    (c"clEnqueueCopyImage", QUEUED, |queue, x| {
        queue.copy_image(x, &create_image(queue)?)
    }),
    (c"clEnqueueCopyBufferToImage", QUEUED, |queue, x| {
        queue.copy_to_image(x, &queue.upload(&[7_u8; 16])?)
    }),
    (c"clEnqueueWriteImage", BLOCKING, |queue, x| {
        queue.write_image(x, &[7_u8; 16])
    }),
];

/// Fails a write on the device, and checks that the caller or `finish` gets the error exactly once.
fn fail_on_device<T>(
    queue: &Queue,
    target: &mut T,
    (call, is_blocking, write): Write<T>,
) -> Result<()> {
    inject_failure(call, 0, STATUS, Stage::Device);
    let result = write(queue, target);
    assert_injected(
        if is_blocking {
            result
        } else {
            result.map(|()| queue.finish())?
        },
        call,
    );
    queue.finish()
}

#[test]
fn a_write_that_fails_on_the_device_is_reported_and_poisons_its_buffer() -> Result<()> {
    run_with_quirk("none", &[], || {
        let (queue, other_queue) = (Queue::new()?, Queue::new()?);
        for write @ (call, ..) in BUFFER_WRITES {
            let (mut target, unrelated) = (create_buffer(&queue)?, queue.zeros::<i32>(4)?);
            fail_on_device(&queue, &mut target, write)?;
            assert_injected(queue.download(&target), call);
            assert_injected(queue.download_async(&target)?.wait(), call);
            assert_injected(queue.map(&target, .., |_| unreachable!()), call);
            assert_injected(queue.read_rect(&target, RECT, &mut [0; 4], RECT), call);
            assert_injected(other_queue.download(&other_queue.duplicate(&target)?), call);
            assert_eq!(queue.download(&unrelated)?, [0; 4]);
            queue.write(&mut target, &[9; 4])?;
            assert_eq!(queue.download(&target)?, [9; 4]);
        }
        Ok(())
    })
}

#[test]
fn a_write_that_fails_on_the_device_is_reported_and_poisons_its_image() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        for write @ (call, ..) in IMAGE_WRITES {
            let (mut target, mut copy) = (create_image(&queue)?, queue.zeros::<u8>(16)?);
            fail_on_device(&queue, &mut target, write)?;
            assert_injected(queue.download_image::<u8>(&target), call);
            queue.copy_from_image(&mut copy, &target)?;
            assert_injected(queue.download(&copy), call);
            target.clear_fault();
            assert_eq!(queue.download_image::<u8>(&target)?, [1; 16]);
        }
        Ok(())
    })
}

#[test]
fn a_write_that_is_rejected_at_enqueue_fails_at_once() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        for (call, is_blocking, write) in BUFFER_WRITES {
            let mut target = create_buffer(&queue)?;
            inject_failure(call, 0, STATUS, Stage::Enqueue);
            assert_injected(write(&queue, &mut target), call);
            // A blocking call or an unmap may have changed the contents before it failed.
            if is_blocking || call == c"clEnqueueUnmapMemObject" {
                assert_injected(queue.download(&target), call);
            } else {
                assert_eq!(queue.download(&target)?, [1, 2, 3, 4], "{call:?}");
            }
        }
        for (call, _, write) in IMAGE_WRITES {
            inject_failure(call, 0, STATUS, Stage::Enqueue);
            assert_injected(write(&queue, &mut create_image(&queue)?), call);
        }
        check_queue_works(&queue)
    })
}

#[test]
fn a_copy_that_is_rejected_halfway_poisons_its_target() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        // Planes that are not whole rows take one command each.
        let planes = Rect::new_3d([0; 3], [1, 1, 2], 2, 3);
        let mut target = create_buffer(&queue)?;
        inject_failure(c"clEnqueueCopyBufferRect", 1, STATUS, Stage::Enqueue);
        assert_injected(
            queue.copy_rect(&mut target, planes, &queue.zeros(4)?, planes),
            "copy",
        );
        assert_injected(queue.download(&target), "download");
        Ok(())
    })
}

#[test]
fn a_failed_read_is_an_error_and_leaves_its_source_valid() -> Result<()> {
    type Read<'a> = (&'a CStr, &'a dyn Fn() -> Result<()>);
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        let (buffer, image) = (create_buffer(&queue)?, create_image(&queue)?);
        let reads: [Read<'_>; 8] = [
            (c"clEnqueueReadBuffer", &|| {
                queue.download(&buffer).map(drop)
            }),
            (c"clEnqueueReadBuffer", &|| {
                queue.read(&buffer.slice(1..)?, &mut [0; 3])
            }),
            (c"clEnqueueReadBuffer", &|| {
                queue.download_async(&buffer)?.wait().map(drop)
            }),
            (c"clEnqueueReadBuffer", &|| {
                pollster::block_on(queue.download_async(&buffer)?).map(drop)
            }),
            (c"clEnqueueReadBufferRect", &|| {
                queue.read_rect(&buffer, RECT, &mut [0; 4], RECT)
            }),
            (c"clEnqueueMapBuffer", &|| queue.map(&buffer, .., |_| ())),
            (c"clEnqueueReadImage", &|| {
                queue.download_image::<u8>(&image).map(drop)
            }),
            (c"clEnqueueReadImage", &|| {
                queue.read_image(&image, &mut [0_u8; 16])
            }),
        ];
        for stage in [Stage::Enqueue, Stage::Device] {
            for (call, read) in reads {
                inject_failure(call, 0, STATUS, stage);
                assert_injected(read(), (call, stage));
                read()?;
            }
        }
        assert_eq!(queue.download(&buffer)?, [1, 2, 3, 4]);
        Ok(())
    })
}

#[test]
fn every_kind_of_wait_reports_a_failed_launch_by_name() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        let (mut output, input) = (queue.zeros(1)?, queue.upload(&[1, 2])?);
        let mut launch = |queue: &Queue| {
            inject_failure(c"clEnqueueNDRangeKernel", 0, STATUS, Stage::Device);
            next(queue, 1, &mut output, &input)
        };
        assert_injected(queue.time(&mut launch), "time");
        launch(&queue)?;
        assert_injected(queue.marker()?.wait(), "marker");
        assert_injected(pollster::block_on(queue.marker()?), "future");
        assert_mentions(
            &get_error_message(queue.finish()),
            &["kernel `next` failed on the device", "CL_INVALID_OPERATION"],
        );
        queue.marker()?.wait()?;
        output.clear_fault();
        assert_eq!(queue.download(&output)?, [0]);
        Ok(())
    })
}

#[test]
fn one_failure_among_thousands_of_launches_poisons_only_its_own_buffer() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        let (mut valid, mut invalid, input) =
            (queue.zeros(1)?, queue.zeros(1)?, queue.upload(&[1, 2])?);
        inject_failure(c"clEnqueueNDRangeKernel", 1500, STATUS, Stage::Device);
        for index in 0..7000 {
            next(
                &queue,
                1,
                if index == 1500 {
                    &mut invalid
                } else {
                    &mut valid
                },
                &input,
            )?;
        }
        assert_eq!(queue.download(&valid)?, [2]);
        assert_injected(queue.download(&invalid), "download");
        assert_injected(queue.finish(), "finish");
        Ok(())
    })
}

#[test]
fn memory_whose_zeroing_failed_never_shows_its_old_contents() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = create_private_queue()?;
        queue.write(&mut queue.zeros(4)?, &[0x5ec; 4])?;
        inject_failure(c"clEnqueueFillBuffer", 0, STATUS, Stage::Device);
        let mut reused = queue.zeros::<i32>(4)?;
        assert_eq!(queue.context().pooled_bytes(), 0);
        let mut copy = queue.duplicate(&reused)?;
        for buffer in [&mut reused, &mut copy] {
            buffer.clear_fault();
            let mut data = [[1; 4]; 2];
            assert_injected(queue.read(buffer, &mut data[0]), "read");
            assert_injected(
                queue.read_rect(buffer, RECT, &mut data[1], RECT),
                "read_rect",
            );
            assert_eq!(data, [[0; 4]; 2]);
        }

        // An overwrite that fails or writes nothing exposes nothing either.
        inject_failure(c"clEnqueueCopyBuffer", 0, STATUS, Stage::Device);
        queue.copy(&mut copy, &create_buffer(&queue)?)?;
        copy.clear_fault();
        assert_injected(queue.download(&copy), "download");
        reused.overwrite(|_| Ok(()))?;
        assert_eq!(queue.download(&reused)?, [0; 4]);
        fill(&queue, &mut copy, 3)?;
        assert_eq!(queue.download(&copy)?, [3; 4]);
        Ok(())
    })
}

#[test]
fn a_failure_to_initialize_an_image_or_a_grown_buffer_cannot_be_cleared() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        inject_failure(c"clEnqueueFillImage", 0, STATUS, Stage::Device);
        let mut image = Image2d::zeros(&queue, [2, 2], FORMAT)?;
        image.clear_fault();
        assert_injected(queue.download_image::<u8>(&image), "image");

        let mut buffer = create_buffer(&queue)?;
        buffer.truncate(1);
        inject_failure(c"clEnqueueFillBuffer", 0, STATUS, Stage::Device);
        queue.resize(&mut buffer, 4)?;
        buffer.clear_fault();
        assert_injected(queue.download(&buffer), "buffer");
        Ok(())
    })
}

#[test]
fn an_allocation_that_fails_on_the_device_is_out_of_memory() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        inject_failure(
            c"clEnqueueFillBuffer",
            0,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Stage::Device,
        );
        let buffer = queue.zeros::<u8>(64)?;
        assert!(matches!(
            queue.download(&buffer),
            Err(Error::OutOfMemory { .. })
        ));
        assert!(matches!(queue.finish(), Err(Error::OutOfMemory { .. })));
        check_queue_works(&queue)
    })
}

#[test]
fn staging_memory_is_not_reused_after_a_failed_wait_until_its_transfer_ends() -> Result<()> {
    run_with_quirk("none", &[], || {
        let queue = Queue::new()?;
        let mut buffer = queue.host_buffer(vec![0; 40], clkern::Access::ReadWrite)?;
        // The writes queue up behind this fill, until one needs the first one's memory.
        let _delay = queue.zeros::<u8>(200 << 20)?;
        inject_failure(c"clWaitForEvents", 0, STATUS, Stage::Enqueue);
        for index in 0..40 {
            queue.write(&mut buffer.slice_mut(index..=index)?, &[index as i32])?;
        }
        assert!(queue.download(&buffer)?.into_iter().eq(0..40));
        Ok(())
    })
}

#[test]
fn zeros_behind_a_failed_user_event_never_shows_a_dropped_buffer() -> Result<()> {
    let queue = create_private_queue()?;
    queue.write(&mut queue.zeros(4)?, &[0x5ec; 4])?;
    queue.finish()?;
    let raw = create_user_event(queue.context().as_raw()).unwrap();
    // SAFETY: the event is new, and belongs to no queue.
    let gate = Event::from_raw(unsafe { Raw::adopt(raw) })?;
    queue.wait_for(&gate)?;
    let zeros = queue.zeros::<i32>(4);
    set_user_event_status(gate.as_raw(), STATUS).unwrap();
    assert!(queue.finish().is_err());
    assert!(queue.wait_for(&gate).is_err());
    // A driver may run the commands after the failed one.
    match queue.download(&zeros?) {
        Ok(values) => assert_eq!(values, [0; 4]),
        Err(error) => assert!(
            matches!(error, Error::CommandFailed { .. } | Error::Driver { .. }),
            "{error}"
        ),
    }
    Ok(())
}

/// PoCL compiles for each work-group size when the launch starts. From version 7 on, a failure
/// there ends the launch with a negative status; older versions abort.
#[test]
fn a_launch_that_pocl_cannot_compile_is_an_error() -> Result<()> {
    if !is_child() {
        let directory = tempfile::tempdir().unwrap();
        let mut command =
            make_child_command("failed_commands::a_launch_that_pocl_cannot_compile_is_an_error");
        command.env("POCL_CACHE_DIR", directory.path().join("pocl"));
        expect_test_passed(command.env("CLKERN_CACHE", "off").output());
        return Ok(());
    }
    let queue = Queue::new()?;
    let source =
        Source::new("kernel void k(global int *x) { x[get_global_id(0)] = get_local_size(0); }");
    let kernel = Program::new(queue.context(), &source)?.kernel::<&mut Buffer<i32>>("k")?;
    let mut buffer = queue.zeros(8)?;
    kernel.launch(&queue, Grid::new(8).local(2), &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [2; 8]);

    let major_version = queue
        .device()
        .info()
        .driver_version
        .split('.')
        .next()
        .unwrap()
        .parse::<u32>();
    if queue.device().platform()?.name() == "Portable Computing Language"
        && major_version.unwrap() >= 7
    {
        let cache = env::var_os("POCL_CACHE_DIR").unwrap();
        fs::remove_dir_all(&cache).unwrap();
        fs::write(&cache, "").unwrap();
        kernel.launch(&queue, Grid::new(8).local(4), &mut buffer)?;
        for result in [
            queue.download(&buffer).map(drop),
            queue.finish(),
            queue.download(&buffer).map(drop),
        ] {
            assert_mentions(
                &get_error_message(result),
                &["kernel `k` failed on the device"],
            );
        }
        kernel.launch(&queue, Grid::new(8).local(2), &mut buffer)?;
        buffer.clear_fault();
        assert_eq!(queue.download(&buffer)?, [2; 8]);
    }
    Ok(())
}

#[test]
fn a_driver_with_sticky_errors_gets_no_launch_event_and_still_reports_faults() -> Result<()> {
    run_with_quirk("sticky errors", &[], || {
        let queue = Queue::new()?;
        let (mut output, input) = (queue.zeros(4)?, create_buffer(&queue)?);
        next(&queue.checking_all(), 3, &mut output, &input)?;
        queue.finish()?;
        assert_eq!(queue.download(&output.slice(1..)?)?, [3, 4, 0]);
        next(&queue, 4, &mut output, &input)?;
        assert!(matches!(
            queue.finish(),
            Err(Error::OutOfBounds { index: 4, .. })
        ));
        assert!(matches!(
            queue.download(&output),
            Err(Error::OutOfBounds { index: 4, .. })
        ));

        // Fault records that cannot be read are no proof of success.
        let mut output = queue.zeros(1)?;
        next(&queue.checking_all(), 1, &mut output, &input)?;
        inject_failure(c"clEnqueueReadBuffer", 0, STATUS, Stage::Enqueue);
        assert_injected(queue.finish(), "finish");
        assert_injected(queue.download(&output), "download");
        Ok(())
    })
}

/// clkern makes no event for a command on NVIDIA's driver, and relies on this.
#[test]
#[ignore = "needs an NVIDIA GPU, and destroys its context"]
fn a_failed_launch_on_nvidia_fails_every_later_wait_and_read() -> Result<()> {
    let queue = create_private_queue()?;
    assert_eq!(queue.device().platform()?.name(), "NVIDIA CUDA");
    let other_queue = queue.context().queue(queue.device())?;
    let source = Source::new(r#"kernel void k(global int *x) { asm volatile("trap;"); *x = 1; }"#);
    let kernel = Program::new(queue.context(), &source)?.unsafe_kernel::<&mut Buffer<i32>>("k")?;
    let mut buffer = queue.zeros(1)?;
    // SAFETY: the kernel traps before it accesses memory.
    unsafe { kernel.launch(&queue, 1, &mut buffer) }?;
    for _ in 0..2 {
        assert!(queue.download(&buffer).is_err() && other_queue.download(&buffer).is_err());
        assert!(
            queue
                .download_async(&buffer)
                .and_then(|transfer| transfer.wait())
                .is_err()
        );
        assert!(queue.map(&buffer, .., |_| ()).is_err());
        assert!(queue.marker().and_then(|marker| marker.wait()).is_err());
        assert!(queue.finish().is_err());
    }
    Ok(())
}
