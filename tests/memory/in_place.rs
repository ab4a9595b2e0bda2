//! Mappings, and buffers over host memory.

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use clkern::kernels::fill;
use clkern::{Access, Error, Queue, Result};

use crate::support::create_private_queue;
use crate::{CLEAN, create_dirty_padding, double_each, is_fault, poisoned};

#[test]
fn each_kind_of_mapping_is_ordered_with_kernels_on_another_queue() -> Result<()> {
    let (queue, other) = (Queue::new()?, Queue::new()?);
    let mut buffer = queue.zeros::<i32>(5)?;
    queue.map_write(&mut buffer, 1.., |i| i as i32 + 1)?;
    double_each(&other, 5, &mut buffer)?;
    assert_eq!(
        queue.map_mut(&mut buffer, 2..4, |values| std::mem::replace(
            &mut values[1],
            50
        ))?,
        6
    );
    double_each(&other, 5, &mut buffer)?;
    assert_eq!(queue.map(&buffer, .., <[i32]>::to_vec)?, [0, 4, 8, 100, 16]);
    Ok(())
}

#[test]
fn a_buffer_can_be_read_while_it_is_mapped_for_reading() -> Result<()> {
    let queue = Queue::new()?;
    let buffer = queue.upload(&[1, 2, 3])?;
    let sum = queue.map(&buffer, .., |all| {
        assert_eq!(queue.download(&queue.duplicate(&buffer)?)?, all);
        queue.map(&buffer, 2.., |last| all[0] + last[0])
    })??;
    assert_eq!(sum, 4);
    Ok(())
}

#[test]
fn threads_map_one_buffer_from_busy_and_idle_queues_at_once() -> Result<()> {
    let shared = Queue::new()?.upload(&[7; 512])?;
    let work = |launches| {
        let queue = Queue::new()?;
        let mut own = queue.zeros(1 << 14)?;
        (0..300).try_for_each(|_| {
            (0..launches).try_for_each(|_| double_each(&queue, 1 << 14, &mut own))?;
            queue.map(&shared, .., |values| assert_eq!(values, [7; 512]))
        })
    };
    thread::scope(|scope| {
        let threads = [0, 0, 4, 4].map(|launches| scope.spawn(move || work(launches)));
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn empty_bad_and_foreign_ranges() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2])?;
    assert_eq!(queue.map(&buffer, 2.., <[i32]>::len)?, 0);
    assert_eq!(
        queue.map_mut(&mut queue.zeros::<u8>(0)?, .., |values| values.len())?,
        0
    );
    queue.map_write(&mut buffer, 1..1, |_| unreachable!())?;
    assert!(matches!(
        queue.map(&buffer, ..3, |_| ()),
        Err(Error::Range { end: 3, len: 2, .. })
    ));
    assert!(matches!(
        create_private_queue()?.map(&buffer, .., |_| ()),
        Err(Error::WrongContext)
    ));
    Ok(())
}

#[test]
fn poisoned_contents_are_never_mapped() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = poisoned(&queue)?;
    assert!(is_fault(queue.map(&buffer, .., |_| unreachable!())));
    assert!(is_fault(queue.map_mut(
        &mut buffer,
        ..1,
        |_| unreachable!()
    )));
    queue.map_write(&mut buffer, 1.., |_| 7)?;
    assert!(is_fault(queue.download(&buffer)));
    queue.map_write(&mut buffer, .., |_| 8)?;
    assert_eq!(queue.download(&buffer)?, [8; 4]);
    Ok(())
}

#[test]
fn a_panic_unmaps_and_leaves_no_undefined_byte() -> Result<()> {
    let queue = Queue::new()?;
    let mut buffer = queue.upload(&[1, 2, 3, 4])?;
    let panic_halfway = |i| if i == 1 { panic!("half-way") } else { 9 };
    assert!(
        panic::catch_unwind(AssertUnwindSafe(|| queue.map_write(
            &mut buffer,
            1..,
            panic_halfway
        )))
        .is_err()
    );
    double_each(&queue, 4, &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [2, 0, 0, 0]);
    Ok(())
}

#[test]
fn padding_reaches_the_device_as_zeros() -> Result<()> {
    let queue = Queue::new()?;
    let values = create_dirty_padding(&queue, 3)?;
    let mut buffer = queue.host_buffer(values.clone(), Access::ReadWrite)?;
    queue.map_mut(&mut buffer, 1..2, |elements| {
        elements.copy_from_slice(&values[..1])
    })?;
    queue.map_write(&mut buffer, 2.., |i| values[i])?;
    assert_eq!(queue.download(&buffer.cast::<[u64; 2]>()?)?, [CLEAN; 3]);
    Ok(())
}

#[test]
fn a_host_buffer_works_like_any_other_at_any_size() -> Result<()> {
    let queue = Queue::new()?;
    for len in [0, 1, 3, 1000, 3 << 20] {
        let mut buffer = queue.host_buffer((0..len as i32).collect(), Access::ReadWrite)?;
        double_each(&queue, len, &mut buffer)?;
        assert!(queue.map(&buffer, .., |values| {
            values.iter().copied().eq((0..len as i32).map(|i| 2 * i))
        })?);
        fill(&queue, &mut buffer, 5)?;
        buffer.truncate(len / 3);
        queue.resize(&mut buffer, len)?;
        let values = queue.download(&buffer)?;
        assert!(
            values
                .iter()
                .enumerate()
                .all(|(i, &value)| value == if i < len / 3 { 5 } else { 0 })
        );
    }
    Ok(())
}

#[test]
fn a_host_buffer_is_not_copied_and_outlives_its_last_command() -> Result<()> {
    let queue = Queue::new()?;
    let data = vec![3; 16 << 20];
    let address = data.as_ptr();
    let mut buffer = queue.host_buffer(data, Access::ReadWrite)?;
    assert_eq!(queue.map(&buffer, .., <[i32]>::as_ptr)?, address);
    double_each(&queue, buffer.len(), &mut buffer)?;
    let copy = queue.duplicate(&buffer)?;
    // Memory of this size goes back to the system when it is freed, so using it too late would crash.
    drop(buffer);
    assert!(queue.download(&copy)?.iter().all(|&value| value == 6));
    Ok(())
}
