//! Layouts, bounds and host memory.

use std::mem;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};

use clkern::kernels::{fill, iota};
use clkern::{Error, Float3, Queue, Result};

use crate::{Segment, measure, next};

#[test]
fn a_struct_of_two_float3_and_a_float_has_48_bytes_on_both_sides() -> Result<()> {
    let queue = Queue::new()?;
    let segment = |x, c| Segment {
        a: Float3::new(x, 0.0, 0.0),
        b: Float3::new(0.0, 10.0, 0.0),
        c,
    };
    let mut segments = queue.upload(&[segment(1.0, 0.5); 3])?;
    fill(&queue, &mut segments.slice_mut(1..)?, segment(4.0, 0.25))?;
    measure(&queue, 3, &mut segments)?;
    assert_eq!(size_of::<Segment>(), 48);
    assert_eq!(
        queue.download(&segments)?,
        [segment(1.0, 9.5), segment(4.0, 6.25), segment(4.0, 6.25)]
    );
    Ok(())
}

#[test]
fn an_empty_fill_does_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2])?;
    fill(&queue, &mut queue.zeros(0)?, 9)?;
    fill(&queue, &mut buffer.slice_mut(1..1)?, 9)?;
    iota(&queue, &mut buffer.slice_mut(2..)?, 9, 9)?;
    assert_eq!(queue.download(&buffer)?, [1, 2]);
    Ok(())
}

#[test]
fn a_read_one_past_the_end_is_reported_and_the_queue_stays_usable() -> Result<()> {
    let queue = Queue::new()?;
    let (mut out, input) = (queue.zeros(3)?, queue.upload(&[1, 2, 3])?);
    let error = next(&queue, 3, &mut out, &input)
        .and_then(|()| queue.finish())
        .unwrap_err();
    assert!(
        matches!(&error, Error::OutOfBounds { kernel, object, index: 3, len: 3, file, .. }
        if kernel == "next" && object == "in" && file.ends_with("main.rs")),
        "{error}"
    );

    let mut out = queue.zeros(2)?;
    next(&queue, 2, &mut out, &input)?;
    assert_eq!(queue.download(&out)?, [2, 3]);
    queue.finish()
}

static FREED: AtomicUsize = AtomicUsize::new(0);

/// Host memory that is zeroed before it is freed.
struct ZeroedOnDrop(Vec<u32>);

impl Deref for ZeroedOnDrop {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0
    }
}

impl Drop for ZeroedOnDrop {
    fn drop(&mut self) {
        self.0.iter_mut().rev().for_each(|value| *value = 0);
        std::hint::black_box(&self.0);
        FREED.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_transfer_that_is_dropped_or_forgotten_keeps_its_memory_to_the_end() -> Result<()> {
    const LEN: usize = 4 << 20;
    let queue = Queue::new()?;
    let mut buffer = queue.zeros(LEN)?;
    drop(queue.write_async(&mut buffer, ZeroedOnDrop(vec![1; LEN]))?);
    assert_eq!(FREED.load(Ordering::Relaxed), 1);
    assert_eq!(queue.download(&buffer)?, vec![1; LEN]);

    mem::forget(queue.write_async(&mut buffer, ZeroedOnDrop(vec![2; LEN]))?);
    mem::forget(queue.download_async(&buffer)?);
    drop(queue.download_async(&buffer)?);
    assert_eq!(queue.download(&buffer)?, vec![2; LEN]);
    assert_eq!(FREED.load(Ordering::Relaxed), 1);
    Ok(())
}
