//! Transfers of every size, by whichever route they take.

use std::thread;

use clkern::{Error, Queue, Result};

fn random_data(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[test]
fn every_byte_arrives_and_no_other_changes() -> Result<()> {
    let queue = Queue::new()?;
    for len in [
        3,
        4097,
        65_537,
        (1 << 20) + 1,
        (8 << 20) + 5,
        (40 << 20) - 1,
    ] {
        let (mut model, middle) = (random_data(len, 1), random_data(len - 2, 2));
        let mut buffer = queue.upload(&model)?;
        assert!(queue.download(&buffer)? == model, "{len}");

        queue.write(&mut buffer.slice_mut(1..len - 1)?, &middle)?;
        model[1..len - 1].copy_from_slice(&middle);
        let mut back = vec![0; len];
        queue.read(&buffer, &mut back)?;
        assert!(back == model, "{len}");
        assert!(queue.download(&buffer.slice(2..)?)? == model[2..], "{len}");
    }
    Ok(())
}

#[test]
fn the_source_may_be_reused_when_a_write_returns() -> Result<()> {
    let queue = Queue::new()?;
    for len in [1, 1000, 1 << 20, 8 << 20] {
        let mut data = vec![0_u32; len];
        let buffers = (0..20).map(|value| {
            data.fill(value);
            let mut buffer = queue.zeros(len)?;
            queue.write(&mut buffer, &data).map(|()| buffer)
        });
        for (buffer, value) in buffers.collect::<Result<Vec<_>>>()?.iter().zip(0..) {
            assert!(queue.download(buffer)? == vec![value; len], "{len}");
        }
    }
    Ok(())
}

#[test]
fn threads_move_large_buffers_at_once() -> Result<()> {
    let shared = Queue::new()?;
    let common = random_data(9 << 20, 0);
    let common_buffer = shared.upload(&common)?;
    let work = |seed: u64| {
        let queue = if seed.is_multiple_of(2) {
            shared.clone()
        } else {
            Queue::new()?
        };
        let own = random_data(9 << 20, seed);
        assert!(queue.download(&queue.upload(&own)?)? == own);
        assert!(queue.download(&common_buffer)? == common);
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (1..=6)
            .map(|seed| scope.spawn(move || work(seed)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn pinned_memory_starts_as_zeros_and_transfers_in_part_or_whole() -> Result<()> {
    let queue = Queue::new()?;
    let data = random_data(9 << 20, 3);
    let mut pinned = queue.pinned::<u8>(data.len())?;
    assert!(*pinned == vec![0; data.len()]);
    pinned.copy_from_slice(&data);
    let buffer = queue.upload(&pinned[1..])?;
    queue.read(&buffer, &mut pinned[..data.len() - 1])?;
    drop((queue, buffer));
    assert!(pinned[..data.len() - 1] == data[1..]);
    Ok(())
}

#[test]
fn lengths_must_agree() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.zeros::<u8>(3)?;
    assert!(matches!(
        queue.write(&mut buffer, &[0; 4]),
        Err(Error::Length { from: 4, to: 3 })
    ));
    assert!(matches!(
        queue.read(&buffer, &mut [0; 2]),
        Err(Error::Length { from: 3, to: 2 })
    ));
    Ok(())
}
