//! One kernel with different grid widths on several queues, which aborts PoCL before version 7.

use std::thread;
use std::time::Duration;

use clkern::{Buffer, Grid, Queue, Result, kernel};

use crate::support::{create_private_queue, expect_test_passed, is_child, make_child_command};
use crate::{add, spin};

/// Runs `test` in a process where PoCL has a thread for each concurrent launch.
fn run_with_many_driver_threads(test: impl FnOnce() -> Result<()>) -> Result<()> {
    if is_child() {
        return test();
    }
    let mut command = make_child_command(thread::current().name().unwrap());
    let cache = tempfile::tempdir().unwrap();
    command.env("CLKERN_CACHE", cache.path());
    expect_test_passed(command.env("POCL_MAX_PTHREAD_COUNT", "8").output());
    Ok(())
}

fn start_spin(queue: &Queue, width: usize, iteration_count: i32) -> Result<()> {
    spin(
        queue,
        Grid::new(width).local(1),
        &mut queue.zeros(1)?,
        iteration_count,
    )?;
    queue.flush()
}

/// Starts a launch of width 2 on one queue while long ones of width 1 run on three others.
fn overlap_widths(
    create_queue: fn() -> Result<Queue>,
    prepare: impl FnOnce(&Queue) -> Result<()>,
) -> Result<()> {
    let queues = (0..4).map(|_| create_queue()).collect::<Result<Vec<_>>>()?;
    for queue in &queues {
        start_spin(queue, 1, 1)?;
        queue.finish()?;
    }
    prepare(&queues[0])?;
    (queues[1..].iter()).try_for_each(|queue| start_spin(queue, 1, 100_000_000))?;
    thread::sleep(Duration::from_millis(20));
    start_spin(&queues[0], 2, 1)?;
    queues.iter().try_for_each(Queue::finish)
}

#[test]
fn a_grid_may_grow_while_its_kernel_runs_on_other_queues() -> Result<()> {
    run_with_many_driver_threads(|| overlap_widths(Queue::new, |_| Ok(())))
}

#[test]
fn a_grid_may_grow_while_its_kernel_runs_in_other_contexts() -> Result<()> {
    run_with_many_driver_threads(|| overlap_widths(create_private_queue, |_| Ok(())))
}

#[test]
fn grid_widths_may_differ_after_the_driver_has_evicted_the_kernel() -> Result<()> {
    let evict = |queue: &Queue| {
        start_spin(queue, 2, 1)?;
        // Each wider grid takes one more of the 128 entries in PoCL's cache.
        let mut buffer = queue.zeros(200)?;
        (1..=200).try_for_each(|width| add(queue, Grid::new(width).local(1), &mut buffer, 1))?;
        queue.finish()
    };
    run_with_many_driver_threads(|| overlap_widths(Queue::new, evict))
}

#[test]
fn threads_with_a_context_each_run_one_kernel_on_growing_grids() -> Result<()> {
    let run_growing_grids = || {
        let queue = create_private_queue()?;
        let mut buffer = queue.zeros(300)?;
        (1..=300).try_for_each(|width| add(&queue, Grid::new(width).local(1), &mut buffer, 1))?;
        assert!(queue.download(&buffer)?.into_iter().eq((1..=300).rev()));
        Ok(())
    };
    run_with_many_driver_threads(|| {
        thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(run_growing_grids));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    })
}

#[kernel(source = "
    kernel __attribute__((reqd_work_group_size(1, 1, 1))) void spin_alone(global uint *x, int iteration_count) {
        uint state = *x;
        for (int i = 0; i < iteration_count; i++) state = state * state * 2 + 3;
        *x = state;
    }
")]
fn spin_alone(x: &mut Buffer<u32>, iteration_count: i32);

#[test]
fn a_queue_may_be_dropped_while_its_kernel_with_a_required_group_runs_on_another() -> Result<()> {
    run_with_many_driver_threads(|| {
        // The queue that compiles a kernel saves its binary when it is dropped.
        let (compiling, running) = (Queue::new()?, Queue::new()?);
        spin_alone(&compiling, 1, &mut compiling.zeros(1)?, 1)?;
        compiling.finish()?;
        spin_alone(&running, 1, &mut running.zeros(1)?, 1_000_000_000)?;
        running.flush()?;
        thread::sleep(Duration::from_millis(20));
        drop(compiling);
        running.finish()
    })
}
