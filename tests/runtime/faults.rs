//! Faults are returned as errors, and poison the buffers that depend on them.

use std::{mem, thread};

use clkern::{Error, Queue, Result};

use crate::{Ints, kernel, scatter, successor};

/// A buffer of four elements that a faulting launch has written.
fn poisoned(queue: &Queue) -> Result<Ints> {
    let mut out = queue.zeros(4)?;
    scatter(queue)?.launch(queue, 2, (&mut out, &queue.upload(&[1, 9])?))?;
    Ok(out)
}

#[track_caller]
fn assert_index<T>(result: Result<T>, expected: i128) {
    match result.map(drop) {
        Err(Error::OutOfBounds { index, .. }) => assert_eq!(index, expected),
        other => panic!("expected index {expected} to be out of bounds: {other:?}"),
    }
}

#[test]
fn finish_reports_the_access_once_and_the_queue_stays_usable() -> Result<()> {
    let queue = Queue::new()?;
    poisoned(&queue)?;
    assert_eq!(
        queue.finish().unwrap_err().to_string(),
        "test.cl:2: kernel `k` used index 9 of `out`, whose length is 4"
    );
    queue.finish()?;
    // The pool reuses the same memory, without its fault.
    assert_eq!(queue.download(&queue.zeros::<i32>(4)?)?, [0; 4]);
    Ok(())
}

#[test]
fn a_write_outside_a_view_is_dropped_even_inside_its_buffer() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(6)?;
    let at = queue.upload(&[-1, 0, 2])?;
    scatter(&queue)?.launch(&queue, 3, (&mut out.slice_mut(2..4)?, &at))?;
    assert!(queue.finish().is_err());
    out.clear_fault();
    assert_eq!(queue.download(&out)?, [0, 0, 1, 0, 0, 0]);
    assert_eq!(queue.download(&at)?, [-1, 0, 2]);
    Ok(())
}

#[test]
fn the_fault_stays_until_the_whole_buffer_is_overwritten() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = poisoned(&queue)?;
    assert_index(queue.download(&out), 9);
    assert_index(queue.finish(), 9);
    assert_index(queue.read(&out.slice(..1)?, &mut [0]), 9);
    queue.write(&mut out.slice_mut(1..)?, &[1, 2, 3])?;
    assert_index(queue.download(&out), 9);
    queue.write(&mut out, &[0, 1, 2, 3])?;
    assert_eq!(queue.download(&out)?, [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_fault_propagates_to_dependent_buffers_on_any_queue_and_no_further() -> Result<()> {
    let (first, second) = (Queue::new()?, Queue::new()?);
    let next = successor(&first)?;
    let (mut computed, mut unrelated) = (second.zeros(4)?, first.zeros(4)?);
    let bad = poisoned(&first)?;
    scatter(&first)?.launch(&first, 1, (&mut unrelated, &first.upload(&[3])?))?;
    next.launch(&second, 4, (&mut computed, &bad))?;
    let copied = second.duplicate(&computed)?;
    mem::forget(bad);

    let read_elsewhere = thread::spawn(move || Queue::new()?.download(&copied));
    assert_index(read_elsewhere.join().unwrap(), 9);
    assert_index(second.download(&computed), 9);
    assert_eq!(second.download(&unrelated)?, [0, 0, 0, 1]);
    second.finish()?;
    assert_index(first.finish(), 9);
    Ok(())
}

#[test]
fn a_fault_outlives_its_queue() -> Result<()> {
    let bad = poisoned(&Queue::new()?)?;
    assert_index(Queue::new()?.download(&bad), 9);
    Ok(())
}

#[test]
fn one_fault_among_thousands_of_launches_poisons_only_its_own_buffer() -> Result<()> {
    let queue = Queue::new()?;
    let (scatter, at) = (scatter(&queue)?, queue.upload(&[0, 77])?);
    let (mut good, mut bad) = (queue.zeros(1)?, queue.zeros(1)?);
    for launch in 0..7000 {
        scatter.launch(&queue, 1, (&mut good, &at))?;
        if launch == 1500 {
            scatter.launch(&queue, 1, (&mut bad, &at.slice(1..)?))?;
        }
    }
    assert_eq!(queue.download(&good)?, [1]);
    assert_index(queue.download(&bad), 77);
    assert_index(queue.finish(), 77);
    Ok(())
}

#[test]
fn using_a_null_pointer_or_an_empty_buffer_is_a_fault() -> Result<()> {
    let queue = Queue::new()?;
    let copy = kernel::<(Option<&mut Ints>, Option<&Ints>)>(
        &queue,
        "kernel void k(global int *out, global const int *in) { *out = *in; }",
    )?;
    let (mut one, empty) = (queue.zeros(1)?, queue.zeros(0)?);
    copy.launch(&queue, 1, (None, Some(&one)))?;
    assert_index(queue.finish(), 0);
    for input in [None, Some(&*empty)] {
        copy.launch(&queue, 1, (Some(&mut one), input))?;
        assert_index(queue.finish(), 0);
    }
    Ok(())
}
