//! Objects that pass between clkern and `opencl3`.

use std::ptr::null_mut;

use clkern::kernels::fill;
use clkern::{Access, Buffer, Context, Device, Event, Image2d, ImageFormat, Int4, Queue, Raw};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::context as raw_context;
use opencl3::error_codes::ClError;
use opencl3::memory::{self as cl, ClMem};
use opencl3::types::CL_BLOCKING;

use crate::support::{assert_mentions, get_error_message};
use crate::{TestResult, add};

type InteropResult<T> = Result<T, Box<dyn std::error::Error>>;

fn create_foreign_context() -> InteropResult<opencl3::context::Context> {
    Ok(opencl3::context::Context::from_device(
        &Device::best()?.as_raw().into(),
    )?)
}

fn create_foreign_buffer(
    context: &opencl3::context::Context,
    access: u64,
    data: &[i32],
) -> InteropResult<cl::Buffer<i32>> {
    let (flags, start) = (
        access | cl::CL_MEM_COPY_HOST_PTR,
        data.as_ptr().cast_mut().cast(),
    );
    // SAFETY: the driver only copies `data`.
    Ok(unsafe { cl::Buffer::create(context, flags, data.len(), start) }?)
}

fn read_foreign_buffer<const N: usize>(
    queue: &CommandQueue,
    buffer: &cl::Buffer<i32>,
) -> InteropResult<[i32; N]> {
    let mut data = [0; N];
    // SAFETY: the call blocks.
    unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }?;
    Ok(data)
}

#[test]
fn kernels_and_fills_run_on_a_foreign_queue_in_order_or_out_of_order() -> TestResult {
    let context = create_foreign_context()?;
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        let foreign_queue = CommandQueue::create_default(&context, properties)?;
        let mut foreign = create_foreign_buffer(&context, cl::CL_MEM_READ_WRITE, &[0; 4])?;
        // SAFETY: both are live, and the buffer is used only through this queue.
        let (queue, x) = unsafe { (Raw::borrow(foreign_queue.get()), Raw::borrow(foreign.get())) };
        let (queue, mut x) = (Queue::from_raw(queue)?, Buffer::<i32>::from_raw(x)?);
        assert_eq!(
            (queue.context().as_raw(), queue.device(), x.len()),
            (context.get(), &Device::best()?, 4)
        );

        // SAFETY: the range is that of the buffer.
        unsafe { foreign_queue.enqueue_fill_buffer(&mut foreign, &[5], 0, 16, &[]) }?;
        fill(&queue, &mut x.slice_mut(1..3)?, 7)?;
        (0..50).try_for_each(|_| add(&queue, 4, &mut x, 1))?;
        assert_eq!(
            read_foreign_buffer(&foreign_queue, &foreign)?,
            [55, 57, 57, 55]
        );
    }
    Ok(())
}

#[test]
fn transfers_follow_foreign_commands_on_an_exported_buffer() -> TestResult {
    const LEN: usize = 1 << 20;
    let queue = Queue::new()?;
    let own = queue.upload(&vec![0; LEN])?;
    let foreign_queue = CommandQueue::new(queue.to_raw()?, 3);
    let mut foreign = cl::Buffer::<i32>::new(own.to_raw()?);
    for value in 1..10 {
        // SAFETY: the range is that of the buffer.
        unsafe { foreign_queue.enqueue_fill_buffer(&mut foreign, &[value], 0, LEN * 4, &[]) }?;
        assert_eq!(queue.download(&own.slice(LEN - 1..)?)?, [value]);
    }
    Ok(())
}

/// Checks the reference counts of one kind of object. `count` evaluates to that of `handle`.
macro_rules! check_references {
    ($type:ty, $handle:expr, $count:expr) => {{
        let (count, before) = (|| $count, $count);
        // SAFETY: the handle is live, and nothing else uses it meanwhile.
        let borrowed = <$type>::from_raw(unsafe { Raw::borrow($handle) })?;
        assert_eq!((borrowed.as_raw(), count()), ($handle, before + 1));
        let exported = borrowed.to_raw()?;
        assert_eq!(count(), before + 2);
        drop(borrowed);
        // SAFETY: as above, and the test owns that reference.
        let adopted = <$type>::from_raw(unsafe { Raw::adopt(exported) })?;
        assert_eq!(count(), before + 1);
        drop(adopted);
        assert_eq!(count(), before);
    }};
}

#[test]
fn borrowing_adopting_and_exporting_keep_reference_counts_balanced() -> TestResult {
    let context = create_foreign_context()?;
    check_references!(Context, context.get(), context.reference_count().unwrap());
    let queue = CommandQueue::create_default(&context, 0)?;
    check_references!(Queue, queue.get(), queue.reference_count().unwrap());
    let buffer = create_foreign_buffer(&context, cl::CL_MEM_READ_WRITE, &[0; 4])?;
    check_references!(Buffer<i32>, buffer.get(), buffer.reference_count().unwrap());
    let event = opencl3::event::Event::new(
        opencl3::event::create_user_event(context.get()).map_err(ClError)?,
    );
    opencl3::event::set_user_event_status(event.get(), opencl3::event::CL_COMPLETE)
        .map_err(ClError)?;
    check_references!(Event, event.get(), event.reference_count().unwrap());
    Ok(())
}

#[test]
fn a_device_round_trips_and_a_sub_device_is_reference_counted() -> TestResult {
    let device = Device::best()?;
    // SAFETY: the test owns the reference.
    let raw = unsafe { Raw::adopt(device.to_raw()?) };
    assert_eq!(Device::from_raw(raw)?, device);

    let whole = opencl3::device::Device::new(device.as_raw());
    // GPUs have no parts.
    if whole.partition_max_sub_devices()? > 1 {
        let parts =
            whole.create_sub_devices(&[opencl3::device::CL_DEVICE_PARTITION_EQUALLY as _, 1, 0])?;
        let part = opencl3::device::Device::new(parts[0].id());
        check_references!(Device, part.id(), part.reference_count().unwrap());
        // SAFETY: the part is live.
        let part = Device::from_raw(unsafe { Raw::borrow(part.id()) })?;
        let queue = Context::new(std::slice::from_ref(&part))?.queue(&part)?;
        let mut x = queue.upload(&[1])?;
        add(&queue, 1, &mut x, 2)?;
        assert_eq!((part.compute_units(), queue.download(&x)?), (1, vec![3]));
    }
    Ok(())
}

#[test]
fn one_handle_is_one_context_and_using_it_leaks_no_reference() -> TestResult {
    let context = create_foreign_context()?;
    let count = || {
        raw_context::get_context_info(context.get(), raw_context::CL_CONTEXT_REFERENCE_COUNT)
            .map(u32::from)
    };
    let before = count();
    // SAFETY: the context is live.
    let borrow = || Context::from_raw(unsafe { Raw::borrow(context.get()) });
    let (first, second) = (borrow()?, borrow()?);
    assert_eq!(first, second);
    let queue = first.queue(&first.devices()[0])?;
    let mut x = second.queue(queue.device())?.zeros(2)?;
    assert!(
        add(&queue, 3, &mut x, 1)
            .and_then(|()| queue.finish())
            .is_err()
    );
    queue.time(|queue| fill(queue, &mut x, 1))?;
    drop((first, second, queue, x));
    // A driver's threads release ended commands a little later.
    let is_restored = (0..500).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        count() == before
    });
    assert!(is_restored, "{:?} references, not {before:?}", count());
    Ok(())
}

#[test]
fn exported_objects_stay_valid_and_are_never_reused() -> TestResult {
    let queue = Queue::new()?;
    let mut x = queue.zeros::<i32>(3)?;
    add(&queue, 3, &mut x, 9)?;
    let (foreign, done) = (
        cl::Buffer::<i32>::new(x.to_raw()?),
        opencl3::event::Event::new(queue.marker()?.to_raw()?),
    );
    drop(x);
    fill(&queue, &mut queue.zeros::<i32>(3)?, -1)?;
    done.wait()?;
    // SAFETY: the context is live.
    let foreign_queue = unsafe {
        opencl3::command_queue::create_command_queue(
            queue.context().as_raw(),
            queue.device().as_raw(),
            0,
        )
    };
    let foreign_queue = CommandQueue::new(foreign_queue.map_err(ClError)?, 3);
    queue.finish()?;
    assert_eq!(read_foreign_buffer(&foreign_queue, &foreign)?, [9; 3]);
    Ok(())
}

#[test]
fn a_buffer_keeps_its_access_mode_and_an_invalid_handle_is_rejected() -> TestResult {
    let context = create_foreign_context()?;
    let foreign = create_foreign_buffer(&context, cl::CL_MEM_READ_ONLY, &[0; 3])?;
    let image = Image2d::zeros(&Queue::new()?, [1, 1], ImageFormat::RGBA8)?;
    let before = foreign.reference_count()?;
    // SAFETY: each handle is null or a live `cl_mem`, and one buffer stands for it at a time.
    unsafe {
        assert_eq!(
            Buffer::<i32>::from_raw(Raw::borrow(foreign.get()))?.access(),
            Access::ReadOnly
        );
        assert_mentions(
            &get_error_message(Buffer::<Int4>::from_raw(Raw::borrow(foreign.get()))),
            &["12 bytes"],
        );
        assert_mentions(
            &get_error_message(Buffer::<u8>::from_raw(Raw::adopt(image.to_raw()?))),
            &["not a buffer"],
        );
        assert_mentions(
            &get_error_message(Buffer::<u8>::from_raw(Raw::adopt(null_mut()))),
            &["null"],
        );
        assert_mentions(
            &get_error_message(Queue::from_raw(Raw::borrow(null_mut()))),
            &["null"],
        );
        assert_mentions(
            &get_error_message(Device::from_raw(Raw::borrow(null_mut()))),
            &["null"],
        );
    }
    assert_eq!(foreign.reference_count()?, before);
    Ok(())
}
