//! Transfers that do not block.

use std::sync::Arc;
use std::thread;

use clkern::{Error, Queue, Result};

use crate::support::create_private_queue;
use crate::{CLEAN, create_dirty_padding, double_each, is_fault, poisoned};

#[test]
fn they_keep_the_order_of_the_borrows_across_queues() -> Result<()> {
    let [up, compute, down] = [Queue::new()?, Queue::new()?, Queue::new()?];
    let mut buffer = up.zeros(100_000)?;
    let mut transfers = Vec::new();
    for value in 0..8 {
        let sending = up.write_async(&mut buffer, vec![value; 100_000])?;
        double_each(&compute, 100_000, &mut buffer)?;
        transfers.push((value, sending, down.download_async(&buffer)?));
    }
    drop(buffer);
    for (value, sending, receiving) in transfers.into_iter().rev() {
        assert!(receiving.wait()?.iter().all(|&seen| seen == 2 * value));
        assert!(sending.is_complete());
        assert_eq!(sending.wait()?[0], value);
    }
    Ok(())
}

#[test]
fn any_owner_of_a_slice_is_accepted_and_returned() -> Result<()> {
    let queue = Queue::new()?;
    let (shared, mut buffer) = (Arc::<[i32]>::from([1, 2, 3]), queue.zeros(4)?);
    let sending = queue.write_async(&mut buffer.slice_mut(1..)?, shared.clone())?;
    let pinned = queue.read_async(&buffer, queue.pinned(4)?)?;
    let boxed = queue.read_async(&buffer.slice(3..)?, Box::<[i32]>::from([0]))?;
    assert_eq!(
        *thread::spawn(|| pollster::block_on(pinned))
            .join()
            .unwrap()?,
        [0, 1, 2, 3]
    );
    assert_eq!(*boxed.wait()?, [3]);
    drop(sending);
    assert_eq!(Arc::strong_count(&shared), 1);
    Ok(())
}

#[test]
fn a_fault_comes_at_the_end_and_a_whole_write_clears_it() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = poisoned(&queue)?;
    let (waited, awaited) = (
        queue.download_async(&buffer)?,
        queue.download_async(&buffer)?,
    );
    let _sending = queue.write_async(&mut buffer, vec![5; 4])?;
    assert!(is_fault(pollster::block_on(awaited)) && is_fault(waited.wait()));
    assert_eq!(queue.download_async(&buffer)?.wait()?, [5; 4]);
    Ok(())
}

#[test]
fn empty_padded_mismatched_and_foreign_data() -> Result<()> {
    let queue = Queue::new()?;
    let mut empty = queue.zeros::<u8>(0)?;
    assert!(pollster::block_on(queue.write_async(&mut empty, Vec::new())?)?.is_empty());
    assert!(queue.download_async(&empty)?.wait()?.is_empty());

    let mut padded = queue.zeros(2)?;
    queue
        .write_async(&mut padded, create_dirty_padding(&queue, 2)?)?
        .wait()?;
    assert_eq!(queue.download(&padded.cast::<[u64; 2]>()?)?, [CLEAN; 2]);

    assert!(matches!(
        queue.write_async(&mut empty, vec![1]),
        Err(Error::Length { from: 1, to: 0 })
    ));
    assert!(matches!(
        queue.read_async(&padded, Vec::new()),
        Err(Error::Length { from: 2, to: 0 })
    ));
    assert!(matches!(
        create_private_queue()?.download_async(&padded),
        Err(Error::WrongContext)
    ));
    Ok(())
}
