//! Buffers that grow.

use clkern::{Access, Error, Queue, Result};

use crate::support::create_private_queue;
use crate::{double_each, is_fault, poisoned};

#[test]
fn any_sequence_of_operations_agrees_with_a_vec() -> Result<()> {
    let queues = [Queue::new()?, Queue::new()?];
    let mut random = fastrand::Rng::with_seed(4);
    let (mut buffer, mut model) = (queues[0].zeros::<i32>(0)?, Vec::new());
    for step in 0..300 {
        let queue = &queues[random.usize(..2)];
        let data: Vec<_> = (0..random.i32(0..200)).map(|i| step + i).collect();
        let len = random.usize(..model.len() + 100);
        match random.u8(..5) {
            0 => queue
                .extend(&mut buffer, &data)
                .map(|()| model.extend(data))?,
            1 => queue
                .append(&mut buffer, &queue.upload(&data)?)
                .map(|()| model.extend(data))?,
            2 => queue
                .resize(&mut buffer, len)
                .map(|()| model.resize(len, 0))?,
            3 => queue.reserve(&mut buffer, len)?,
            _ => {
                buffer.truncate(len);
                model.truncate(len);
            }
        }
        assert_eq!(queues[0].download(&buffer)?, model, "step {step}");
    }
    Ok(())
}

#[test]
fn growing_by_one_moves_rarely_and_keeps_the_access_mode() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.zeros_with::<u16>(0, Access::ReadOnly)?;
    let mut capacities = Vec::new();
    for value in 0..1000 {
        queue.extend(&mut buffer, &[value])?;
        capacities.push(buffer.capacity());
    }
    capacities.dedup();
    assert_eq!((capacities.len(), buffer.access()), (11, Access::ReadOnly));
    assert!(queue.download(&buffer)?.into_iter().eq(0..1000));
    Ok(())
}

#[test]
fn spare_capacity_is_out_of_bounds() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2, 3, 4])?;
    buffer.truncate(2);
    assert!(buffer.slice(..3).is_err());
    let launched = double_each(&queue, 3, &mut buffer).and_then(|()| queue.finish());
    assert!(matches!(
        launched,
        Err(Error::OutOfBounds {
            index: 2,
            len: 2,
            ..
        })
    ));
    Ok(())
}

#[test]
fn a_fault_survives_reallocation_until_all_elements_are_replaced() -> Result<()> {
    let queue = Queue::new()?;
    let (mut buffer, mut other) = (poisoned(&queue)?, queue.upload(&[0])?);
    queue.extend(&mut buffer, &[5])?;
    queue.append(&mut other, &buffer)?;
    assert!(is_fault(queue.download(&buffer)) && is_fault(queue.download(&other)));

    assert!(buffer.capacity() > buffer.len());
    queue.write(&mut buffer, &[7; 5])?;
    assert_eq!(queue.download(&buffer)?, [7; 5]);
    other.truncate(0);
    queue.extend(&mut other, &[8])?;
    assert_eq!(queue.download(&other)?, [8]);
    Ok(())
}

#[test]
fn a_failure_leaves_the_buffer_as_it_was() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2])?;
    for len in [usize::MAX, usize::MAX / 4, 1 << 40] {
        assert!(matches!(
            queue.resize(&mut buffer, len),
            Err(Error::OutOfMemory { .. })
        ));
        assert!(matches!(
            queue.reserve(&mut buffer, len),
            Err(Error::OutOfMemory { .. })
        ));
    }
    let foreign = create_private_queue()?.upload(&[3])?;
    assert!(matches!(
        queue.append(&mut buffer, &foreign),
        Err(Error::WrongContext)
    ));
    assert_eq!(queue.download(&buffer)?, [1, 2]);
    Ok(())
}
