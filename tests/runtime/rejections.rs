//! Launches that would crash a driver are errors before anything runs.

use clkern::{Error, Grid, Local, Queue, Result};

use crate::{Ints, assert_mentions, create_private_queue, get_error_message, kernel, successor};

#[test]
fn a_group_that_does_not_fit() -> Result<()> {
    let queue = Queue::new()?;
    let wait = kernel::<()>(&queue, "kernel void k() { barrier(CLK_LOCAL_MEM_FENCE); }")?;
    let maximum = queue.device().max_group_size();
    let cases: [(Grid, &[&str]); 6] = [
        (
            Grid::new([345, 912]).local([13, 3]),
            &["dimension 0", "345", "13"],
        ),
        (
            Grid::new([16, 10]).local([4, 4]),
            &["dimension 1", "10", "4"],
        ),
        (Grid::new(8).local(0), &["at least 1"]),
        (Grid::new([8, 8]).local(8), &["8 × 8", "dimensions"]),
        (Grid::new([maximum, 2]).local([maximum, 2]), &["allows"]),
        (Grid::new([usize::MAX; 2]), &["too large"]),
    ];
    for (grid, parts) in cases {
        assert_mentions(&get_error_message(wait.launch(&queue, grid, ())), parts);
    }
    wait.launch(&queue, Grid::new([16, 12]).local([4, 4]), ())?;
    queue.finish()
}

#[test]
fn too_much_local_memory() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(1)?;
    let passed = kernel::<(&mut Ints, Local<i32>)>(
        &queue,
        "kernel void k(global int *out, local int *tile) { tile[0] = 3; *out = tile[0]; }",
    )?;
    for len in [1 << 28, usize::MAX] {
        assert_mentions(
            &get_error_message(passed.launch(&queue, 1, (&mut out, Local::new(len)))),
            &["`local`", "allows"],
        );
    }
    let declared = kernel::<&mut Ints>(
        &queue,
        "kernel void k(global int *out) { local int tile[1 << 26]; tile[*out] = 3; *out = tile[0]; }",
    )?;
    assert_mentions(
        &get_error_message(declared.launch(&queue, 1, &mut out)),
        &["`local`", "allows"],
    );
    passed.launch(&queue, 1, (&mut out, Local::new(1)))?;
    assert_eq!(queue.download(&out)?, [3]);
    Ok(())
}

#[test]
fn too_much_private_memory() -> Result<()> {
    let queue = Queue::new()?;
    let with_array = |len: usize| {
        let source = format!(
            "kernel void k(global int *x) {{
                 int own[{len}];
                 own[x[get_global_id(0)]] = 1;
                 barrier(CLK_LOCAL_MEM_FENCE);
                 x[get_global_id(0)] = own[0];
             }}"
        );
        kernel::<&mut Ints>(&queue, &source)
    };
    let mut x = queue.zeros(256)?;
    assert_mentions(
        &get_error_message(with_array(1 << 24)?.launch(&queue, 1, &mut x)),
        &["`private`", "allows"],
    );

    // 64 KiB for each of 256 work-items overflows the stack of a CPU's thread, and suits a GPU.
    let large = with_array(1 << 14)?;
    if queue.device().kind() == clkern::DeviceKind::Cpu {
        assert_mentions(
            &get_error_message(large.launch(&queue, Grid::new(256).local(256), &mut x)),
            &["`private`", "256"],
        );
    }
    large.launch(&queue, 256, &mut x)?;
    assert_eq!(queue.download(&x)?, [1; 256]);
    Ok(())
}

#[test]
fn too_much_constant_memory_though_a_small_view_of_it_works() -> Result<()> {
    let queue = Queue::new()?;
    let look_up = kernel::<(&mut Ints, &Ints)>(
        &queue,
        "kernel void k(global int *out, constant int *table) { *out = table[1]; }",
    )?;
    let (mut out, mut table) = (queue.zeros(1)?, queue.zeros(1 << 24)?);
    assert_mentions(
        &get_error_message(look_up.launch(&queue, 1, (&mut out, &table))),
        &["`constant`", "`table`", "67108864"],
    );
    let end = table.len() - 2;
    queue.write(&mut table.slice_mut(end..)?, &[4, 5])?;
    look_up.launch(&queue, 1, (&mut out, &table.slice(end..)?))?;
    assert_eq!(queue.download(&out)?, [5]);
    Ok(())
}

#[test]
fn a_buffer_of_another_context() -> Result<()> {
    let queue = Queue::new()?;
    let (mut own, mut foreign) = (queue.zeros(1)?, create_private_queue()?.zeros(1)?);
    let results = [
        successor(&queue)?.launch(&queue, 1, (&mut own, &foreign)),
        queue.copy(&mut own, &foreign),
        queue.write(&mut foreign, &[1]),
        queue.read(&foreign, &mut [0]),
    ];
    assert!(
        results
            .iter()
            .all(|result| matches!(result, Err(Error::WrongContext))),
        "{results:?}"
    );
    assert_eq!(queue.download(&own)?, [0]);
    Ok(())
}

/// Bisects for the largest size from 1 to `maximum` that `run` accepts.
fn find_largest_accepted(
    maximum: usize,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<usize> {
    let (mut accepted, mut rejected) = (0, maximum + 1);
    while rejected - accepted > 1 {
        let size = accepted.midpoint(rejected);
        match run(size) {
            Ok(()) => accepted = size,
            Err(Error::Launch { .. }) => rejected = size,
            Err(error) => return Err(error),
        }
    }
    Ok(accepted)
}

#[test]
fn the_most_local_memory_that_is_accepted_runs() -> Result<()> {
    let queue = Queue::new()?;
    let sum = kernel::<(&mut Ints, Local<u8>, Local<u8>, Local<u8>, u32)>(
        &queue,
        "kernel void k(global int *out, local uchar *a, local uchar *b, local uchar *c, uint last) {
             local uchar own[3];
             own[*out % 3] = a[0] = b[0] = c[last] = 1;
             barrier(CLK_LOCAL_MEM_FENCE);
             *out = own[0] + a[0] + b[0] + c[last];
         }",
    )?;
    let largest = find_largest_accepted(1 << 26, |len| {
        let (mut out, one) = (queue.zeros(1)?, Local::new(1));
        sum.launch(
            &queue,
            1,
            (&mut out, one, one, Local::new(len), len as u32 - 1),
        )?;
        assert_eq!(queue.download(&out)?, [4]);
        Ok(())
    })?;
    assert!(largest >= 30_000, "{largest}");
    Ok(())
}

#[test]
fn the_most_private_memory_that_is_accepted_runs() -> Result<()> {
    let queue = Queue::new()?;
    // A GPU reserves private memory forevery work-item that it could hold at once.
    let is_cpu = queue.device().kind() == clkern::DeviceKind::Cpu;
    for (group, barrier) in [(1, ""), (64, ""), (64, "barrier(0);")] {
        let largest = find_largest_accepted(if is_cpu { 63 } else { 1 }, |units| {
            let len = units * (32 << 10) / group - 20;
            let source = format!(
                "kernel void k(global int *x) {{
                     int own[{len}];
                     own[x[get_global_id(0)]] = 1;
                     {barrier}
                     x[get_global_id(0)] = own[x[get_global_id(0)] / 2];
                 }}"
            );
            let mut x = queue.zeros(64)?;
            kernel::<&mut Ints>(&queue, &source)?.launch(
                &queue,
                Grid::new(64).local(group),
                &mut x,
            )?;
            assert_eq!(queue.download(&x)?, [1; 64]);
            Ok(())
        })?;
        assert!(largest >= 1);
    }
    Ok(())
}
