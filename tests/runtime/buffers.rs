//! Buffers and their views.

use clkern::{Access, Error, Int4, Queue, Result};

use crate::{assert_mentions, get_error_message, successor};

#[test]
fn a_view_at_any_offset_reaches_only_its_elements() -> Result<()> {
    let queue = Queue::new()?;
    let (next, input) = (successor(&queue)?, queue.upload(&[0, 10, 20, 30, 40, 50])?);
    for start in 0..4 {
        let mut out = queue.zeros(6)?;
        next.launch(
            &queue,
            2,
            (&mut out.slice_mut(start..start + 2)?, &input.slice(1..)?),
        )?;
        let mut expected = [0; 6];
        expected[start..start + 2].copy_from_slice(&[11, 21]);
        assert_eq!(queue.download(&out)?, expected);
    }
    Ok(())
}

#[test]
fn one_launch_takes_both_halves_of_a_buffer() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2, 3, 0, 0, 0])?;
    let (front, mut back) = buffer.split_at_mut(3)?;
    successor(&queue)?.launch(&queue, 3, (&mut back, &front))?;
    assert_eq!(queue.download(&buffer)?, [1, 2, 3, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_range_outside_the_buffer_is_an_error() -> Result<()> {
    let buffer = Queue::new()?.zeros::<u8>(4)?;
    assert!(matches!(
        buffer.slice(2..5),
        Err(Error::Range {
            start: 2,
            end: 5,
            len: 4
        })
    ));
    assert!(buffer.slice(5..).is_err() && buffer.slice(..=usize::MAX).is_err());
    assert!(buffer.slice(1..3)?.slice(..3).is_err());
    assert!(buffer.slice(4..)?.is_empty());
    Ok(())
}

#[test]
fn a_cast_needs_whole_aligned_elements() -> Result<()> {
    let buffer = Queue::new()?.zeros::<i32>(9)?;
    assert_mentions(
        &get_error_message(buffer.cast::<Int4>()),
        &["36 bytes", "Int4"],
    );
    assert_mentions(
        &get_error_message(buffer.slice(1..)?.cast::<Int4>()),
        &["alignment of 16"],
    );
    assert_eq!(buffer.slice(4..8)?.cast::<Int4>()?.len(), 1);
    Ok(())
}

#[test]
fn empty_buffers_transfers_and_grids_do_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let (mut a, b) = (queue.zeros::<i32>(0)?, queue.upload::<i32>(&[])?);
    queue.write(&mut a, &[])?;
    queue.copy(&mut a, &b)?;
    successor(&queue)?.launch(&queue, 0, (&mut a, &b))?;
    successor(&queue)?.launch(&queue, [5, 0], (&mut a, &b))?;
    assert!(queue.download(&a)?.is_empty());
    queue.finish()
}

#[test]
fn a_buffer_too_large_is_an_error_and_the_queue_stays_usable() -> Result<()> {
    let queue = Queue::new()?;
    for len in [usize::MAX, usize::MAX / 8, 1 << 40] {
        assert!(matches!(
            queue.zeros::<u32>(len),
            Err(Error::OutOfMemory { .. })
        ));
        assert!(matches!(
            queue.pinned::<u32>(len),
            Err(Error::OutOfMemory { .. })
        ));
    }
    assert_eq!(queue.download(&queue.upload(&[7])?)?, [7]);
    Ok(())
}

#[test]
fn access_limits_hold_for_kernels_and_not_for_the_host() -> Result<()> {
    let queue = Queue::new()?;
    let next = successor(&queue)?;
    let mut input = queue.upload_with(&[1], Access::ReadOnly)?;
    let mut output = queue.zeros_with(1, Access::WriteOnly)?;
    queue.write(&mut input, &[5])?;
    next.launch(&queue, 1, (&mut output, &input))?;
    assert_eq!(queue.download(&output)?, [6]);

    let mut plain = queue.zeros(1)?;
    assert_mentions(
        &get_error_message(next.launch(&queue, 1, (&mut input, &plain))),
        &["write `out`", "ReadOnly"],
    );
    assert_mentions(
        &get_error_message(next.launch(&queue, 1, (&mut plain, &output))),
        &["read `in`", "WriteOnly"],
    );
    Ok(())
}
