//! Memory stays within its limits when the host runs ahead of the device, or runs out of address space.

use std::process::Command;
use std::{env, thread};

use clkern::{Access, Buffer, Error, Image2d, ImageFormat, Queue, Result, kernel};

use crate::check_queue_works;
use crate::scale::get_peak_memory_kib;
use crate::support::{create_private_queue, expect_test_passed, is_child, make_child_command};

const MIB: usize = 1 << 20;

#[kernel(source = "kernel void delay(global uchar *x, int iteration_count) {
    uint state = *x;
    for (int i = 0; i < iteration_count; i++) state = state * state * 2 + 3;
    *x = state >> 8 | state >> 24;
}")]
fn delay(x: &mut Buffer<u8>, iteration_count: i32);

#[test]
fn dropped_memory_that_is_in_flight_counts_against_the_pool_limit() -> Result<()> {
    if !is_child() {
        let mut command = make_child_command(thread::current().name().unwrap());
        // Without this, glibc keeps freed blocks of these sizes.
        expect_test_passed(command.env("MALLOC_MMAP_THRESHOLD_", "65536").output());
        return Ok(());
    }
    let queue = create_private_queue()?;
    queue.context().set_pool_limit(16 * MIB);
    let (data, mut timer) = (vec![1_u8; 20 * MIB], queue.zeros(1)?);
    let use_buffer = |mut buffer: Buffer<u8>| delay(&queue, 1, &mut buffer, 1);
    use_buffer(queue.upload(&data)?)?;
    queue.finish()?;
    let baseline_kib = get_peak_memory_kib();

    type Allocate<'a> = &'a dyn Fn(usize) -> Result<()>;
    let cases: [(usize, Allocate<'_>); 6] = [
        (MIB / 4, &|size| use_buffer(queue.upload(&data[..size])?)),
        (7 * MIB, &|size| use_buffer(queue.upload(&data[..size])?)),
        (8 * MIB, &|size| use_buffer(queue.upload(&data[..size])?)),
        (20 * MIB, &|size| use_buffer(queue.upload(&data[..size])?)),
        (4 * MIB, &|size| {
            use_buffer(queue.host_buffer(data[..size].to_vec(), Access::ReadWrite)?)
        }),
        (4 * MIB, &|size| {
            let mut image =
                Image2d::upload(&queue, [1024, 1024], ImageFormat::RGBA8, &data[..size])?;
            queue.fill_pixels(&mut image, Some(([0, 0], [1, 1])), [0.0; 4])
        }),
    ];
    for (size, allocate) in cases {
        // The host could allocate all 200 MiB while this runs.
        delay(&queue, 1, &mut timer, 200_000_000)?;
        (0..200 * MIB / size).try_for_each(|_| allocate(size))?;
        queue.finish()?;
        let growth_mib = (get_peak_memory_kib() - baseline_kib) / 1024;
        assert!(
            growth_mib < 80,
            "{growth_mib} MiB with objects of {size} bytes"
        );
    }
    Ok(())
}

#[test]
fn an_address_space_limit_gives_out_of_memory_and_the_queue_still_works() -> Result<()> {
    if !is_child() {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"ulimit -v 3000000; exec "$0" "$@""#])
            .arg(env::current_exe().unwrap());
        shell.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
        // Each thread reserves address space, and a GPU's driver far more.
        shell
            .env("POCL_MAX_PTHREAD_COUNT", "2")
            .env("MALLOC_ARENA_MAX", "2")
            .env("CLKERN_DEVICE", "cpu");
        expect_test_passed(shell.env("CLKERN_TEST_CHILD", "1").output());
        return Ok(());
    }
    let queue = Queue::new()?;
    let is_out_of_memory = |result: Result<()>| matches!(result, Err(Error::OutOfMemory { .. }));
    assert!(is_out_of_memory(queue.zeros::<u8>(4000 * MIB).map(drop)));

    // This leaves less than 600 MiB of address space, without touching any page.
    let mut reservations = Vec::new();
    while let mut reservation = Vec::<u8>::new()
        && reservation.try_reserve_exact(100 * MIB).is_ok()
    {
        reservations.push(reservation);
    }
    reservations.truncate(reservations.len() - 5);
    assert!(is_out_of_memory(queue.zeros::<u8>(700 * MIB).map(drop)));
    assert!(is_out_of_memory(queue.pinned::<u8>(700 * MIB).map(drop)));
    assert!(is_out_of_memory(
        Image2d::zeros(&queue, [8192, 6000], ImageFormat::RGBA32F).map(drop)
    ));

    let mut buffers = Vec::new();
    let result = (0..100).try_for_each(|_| {
        queue
            .zeros::<u8>(10 * MIB)
            .map(|buffer| buffers.push(buffer))
    });
    assert!(is_out_of_memory(result) && !buffers.is_empty());
    check_queue_works(&queue)
}
