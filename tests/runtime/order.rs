//! Commands run in the order of the borrows, whichever queue and thread they come from.

use std::{mem, thread};

use clkern::{Context, Device, Kernel, Queue, Result};

use crate::{Ints, expect_test_passed, kernel, make_child_command, successor};

/// `out[0] = in[0] + 1`, reading and writing only after a long wait.
fn slow_successor(queue: &Queue) -> Result<Kernel<(&'static mut Ints, &'static Ints)>> {
    kernel(
        queue,
        "kernel void k(global int *out, global const int *in) {
        uint state = 1;
        for (int i = 0; i < 200000; i++) state = state * state * 2 + 3;
        out[0] = in[state == 0] + 1;
    }",
    )
}

#[test]
fn reads_and_writes_wait_for_slow_work_on_another_queue() -> Result<()> {
    let (slow, fast) = (Queue::new()?, Queue::new()?);
    let next = slow_successor(&slow)?;
    let (mut input, mut out) = (fast.zeros(1)?, fast.zeros(1)?);
    for value in 0..5 {
        fast.write(&mut input, &[value])?;
        let mut view = out.slice_mut(..)?;
        next.launch(&slow, 1, (&mut view, &input))?;
        mem::forget(view);
        fast.write(&mut input, &[-100])?;
        assert_eq!(fast.download(&out)?, [value + 1]);

        next.launch(&slow, 1, (&mut out, &input))?;
        fast.write(&mut out, &[value])?;
        assert_eq!(slow.download(&out)?, [value]);
    }
    Ok(())
}

#[test]
fn a_completed_queue_is_awaited_again_after_new_commands() -> Result<()> {
    let (slow, fast) = (Queue::new()?, Queue::new()?);
    let next = slow_successor(&slow)?;
    let (mut input, mut out, unrelated) = (slow.zeros(1)?, slow.zeros(1)?, slow.zeros::<i32>(1)?);
    let wait_methods: [&dyn Fn() -> Result<()>; 3] = [
        &|| slow.finish(),
        &|| slow.time(|_| Ok(())).map(drop),
        &|| slow.download(&slow.duplicate(&unrelated)?).map(drop),
    ];
    for (value, wait) in (1..).zip(wait_methods) {
        slow.write(&mut input, &[value])?;
        next.launch(&slow, 1, (&mut slow.zeros(1)?, &input))?;
        slow.copy(&mut out, &unrelated)?;
        wait()?;
        next.launch(&slow, 1, (&mut out, &input))?;
        fast.write(&mut input, &[-100])?;
        assert_eq!(fast.download(&out)?, [value + 1]);
    }
    Ok(())
}

#[test]
fn the_host_overwrites_nothing_that_a_launch_has_yet_to_read() -> Result<()> {
    let queue = crate::create_private_queue()?;
    let (next, mut out) = (slow_successor(&queue)?, queue.zeros(1)?);
    for value in 0..5 {
        let mut input = queue.upload(&[value])?;
        next.launch(&queue, 1, (&mut out, &input))?;
        queue.write(&mut input, &[-100])?;
        assert_eq!(queue.download(&out)?, [value + 1]);

        // This one returns to the pool, where an upload looks for memory.
        let mut pooled = queue.zeros(1)?;
        queue.write(&mut pooled, &[value])?;
        next.launch(&queue, 1, (&mut out, &pooled))?;
        drop(pooled);
        let later = queue.upload(&[-100])?;
        assert_eq!(queue.download(&out)?, [value + 1]);
        assert_eq!(queue.download(&later)?, [-100]);
    }
    Ok(())
}

#[test]
fn memory_that_a_queue_still_uses_is_not_reused() -> Result<()> {
    let slow = crate::create_private_queue()?;
    let fast = slow.context().queue(slow.device())?;
    let (next, input) = (slow_successor(&slow)?, slow.zeros(1)?);
    for _ in 0..5 {
        next.launch(&slow, 1, (&mut slow.zeros(1)?, &input))?;
        let fresh = fast.zeros::<i32>(1)?;
        slow.finish()?;
        assert_eq!(fast.download(&fresh)?, [0]);
    }
    Ok(())
}

#[test]
fn threads_share_a_kernel_and_each_launch_gets_its_own_arguments() -> Result<()> {
    let shared = Queue::new()?;
    let add = kernel::<(&mut Ints, i32)>(
        &shared,
        "kernel void k(global int *x, int by) { *x += by; }",
    )?;
    let work = |by: i32| {
        let queue = if by % 2 == 0 {
            shared.clone()
        } else {
            Queue::new()?
        };
        let mut x = queue.zeros(1)?;
        (0..200).try_for_each(|_| add.launch(&queue, 1, (&mut x, by)))?;
        assert_eq!(queue.download(&x)?, [200 * by]);
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|by| scope.spawn(move || work(by))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn a_buffer_passes_among_all_devices_of_a_platform() -> Result<()> {
    let context = Context::new(Device::best()?.platform()?.devices())?;
    println!("{} devices", context.devices().len());
    let queues = context.devices().iter().map(|device| context.queue(device));
    let queues = queues.collect::<Result<Vec<_>>>()?;
    let next = successor(&queues[0])?;
    let (mut from, mut to) = (queues[0].zeros(100)?, queues[0].zeros(100)?);
    for queue in queues.iter().cycle().take(20) {
        next.launch(queue, 100, (&mut to, &from))?;
        mem::swap(&mut from, &mut to);
    }
    assert_eq!(queues[0].download(&from)?, [20; 100]);
    Ok(())
}

/// Other drivers ignore the variable, and offer the devices that they have.
#[test]
fn a_buffer_passes_between_two_pocl_devices_with_a_cold_and_a_warm_cache() {
    let cache = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let mut command =
            make_child_command("order::a_buffer_passes_among_all_devices_of_a_platform");
        expect_test_passed(
            command
                .env("POCL_DEVICES", "pthread pthread")
                .env("CLKERN_CACHE", cache.path())
                .output(),
        );
    }
}
