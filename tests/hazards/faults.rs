//! A fault is an error, and stays with the data that it poisoned.

use std::{mem, thread};

use clkern::{Buffer, Error, Queue, Result, kernel};

const FIRST_LINE: u32 = line!() + 2;
#[kernel(
    source = "kernel void shift(global int *to, global const int *from, int by) {
    size_t i = get_global_id(0);
    to[i] = from[i + by] + 1;
}"
)]
fn shift(to: &mut Buffer<i32>, from: &Buffer<i32>, by: i32);

/// A buffer that a faulty launch has written, perhaps not yet finished.
fn make_poisoned_buffer(queue: &Queue) -> Result<Buffer<i32>> {
    let mut to = queue.zeros(4)?;
    _ = shift(queue, 4, &mut to, &queue.upload(&[1, 2, 3, 4])?, 1);
    Ok(to)
}

#[track_caller]
fn assert_spoiled(queue: &Queue, buffer: &Buffer<i32>) {
    let read = queue.download(buffer);
    assert!(matches!(read, Err(Error::OutOfBounds { .. })), "{read:?}");
}

#[test]
fn the_error_names_the_access_and_the_queue_lives_on() -> Result<()> {
    let queue = Queue::new()?;
    let (mut to, from) = (queue.zeros(4)?, queue.upload(&[1, 2, 3, 4])?);
    let result = shift(&queue, 4, &mut to, &from, 1).and(queue.finish());
    let Err(Error::OutOfBounds {
        kernel,
        object,
        index,
        len,
        file,
        line,
    }) = result
    else {
        panic!("{result:?}")
    };
    assert_eq!(
        (&*kernel, &*object, index, len, line),
        ("shift", "from", 4, 4, FIRST_LINE + 2)
    );
    assert!(file.ends_with("faults.rs"), "{file}");

    let mut other = queue.zeros(4)?;
    shift(&queue, 4, &mut other, &from, 0)?;
    assert_eq!(queue.download(&other)?, [2, 3, 4, 5]);
    queue.finish()
}

#[test]
fn the_fault_stays_until_the_buffer_is_wholly_overwritten_or_cleared() -> Result<()> {
    let queue = Queue::new()?;
    let (mut rewritten, mut cleared) =
        (make_poisoned_buffer(&queue)?, make_poisoned_buffer(&queue)?);
    _ = queue.finish();
    queue.write(&mut rewritten.slice_mut(..3)?, &[0; 3])?;
    assert_spoiled(&queue, &rewritten);
    queue.write(&mut rewritten, &[9; 4])?;
    assert_eq!(queue.download(&rewritten)?, [9; 4]);

    assert_spoiled(&queue, &cleared);
    cleared.clear_fault();
    assert_eq!(queue.download(&cleared)?[..3], [3, 4, 5]);
    Ok(())
}

#[test]
fn the_fault_follows_the_data_to_other_buffers_and_queues() -> Result<()> {
    let (first, second) = (Queue::new()?, Queue::new()?);
    let source = make_poisoned_buffer(&first)?;
    let (mut computed, mut copied) = (second.zeros(4)?, second.zeros(4)?);
    if shift(&second, 4, &mut computed, &source, 0).is_ok() {
        assert_spoiled(&second, &computed);
    }
    if second.copy(&mut copied, &source).is_ok() {
        assert_spoiled(&second, &copied);
    }
    thread::scope(|scope| _ = scope.spawn(|| assert_spoiled(&second, &source)));
    Ok(())
}

#[test]
fn order_and_faults_do_not_depend_on_a_destructor() -> Result<()> {
    let (first, second) = (Queue::new()?, Queue::new()?);
    let (mut a, mut b) = (first.zeros(64)?, first.zeros(64)?);
    for _ in 0..20 {
        let mut view = b.slice_mut(..)?;
        shift(&first, 64, &mut view, &a, 0)?;
        mem::forget(view);
        shift(&second, 64, &mut a, &b, 0)?;
    }
    assert_eq!(first.download(&a)?, [40; 64]);

    let bad = make_poisoned_buffer(&first)?;
    mem::forget(first);
    assert_spoiled(&second, &bad);
    Ok(())
}
