//! Very large fills, and very many launches.

use clkern::kernels::fill;
use clkern::{Error, Queue, Result};

use crate::next;
use crate::support::{expect_test_passed, is_child, make_child_command};

#[test]
fn zeros_and_fills_are_right_past_2_gib_and_past_2_to_the_32_elements() -> Result<()> {
    let (queue, len) = (Queue::new()?, (1 << 32) + 4099);
    if len as u64 > queue.device().info().max_allocation {
        assert!(matches!(
            queue.zeros::<u8>(len),
            Err(Error::OutOfMemory { .. })
        ));
        return Ok(());
    }
    let mut buffer = queue.zeros::<u8>(len)?;
    let mut random = fastrand::Rng::with_seed(2);
    let mut starts = vec![3, (1 << 31) - 2048, (1 << 32) - 2048, len - 4096 - 2];
    starts.extend((0..60).map(|_| random.usize(3..len - 4098)));
    let contains_only = |buffer: &clkern::Slice<u8>, value| {
        starts.iter().all(|&start| {
            queue
                .download(&buffer.slice(start..start + 4096).unwrap())
                .unwrap()
                == [value; 4096]
        })
    };
    assert!(contains_only(&buffer, 0));
    fill(&queue, &mut buffer.slice_mut(3..len - 2)?, 0xa5)?;
    assert!(contains_only(&buffer, 0xa5));
    assert_eq!(queue.download(&buffer.slice(..4)?)?, [0, 0, 0, 0xa5]);
    assert_eq!(queue.download(&buffer.slice(len - 3..)?)?, [0xa5, 0, 0]);
    Ok(())
}

/// The peak resident memory of this process, in KiB.
#[cfg(target_os = "linux")]
pub fn get_peak_memory_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    line.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_over_a_million_launches() -> Result<()> {
    if !is_child() {
        expect_test_passed(
            make_child_command("scale::memory_stays_flat_over_a_million_launches").output(),
        );
        return Ok(());
    }
    let queue = Queue::new()?;
    let (checking, mut out, input) = (
        queue.checking_all(),
        queue.zeros(1)?,
        queue.upload(&[1, 2])?,
    );
    // Every other launch could fault, and none is waited for.
    let mut launch = |count| {
        [&queue, &checking]
            .into_iter()
            .cycle()
            .take(count)
            .try_for_each(|queue| next(queue, 1, &mut out, &input))
    };
    launch(50_000)?;
    let before = get_peak_memory_kib();
    launch(1_000_000)?;
    assert_eq!(queue.download(&out)?, [2]);
    // The smallest allocation, leaked at each launch, would add twice as much.
    assert!(
        get_peak_memory_kib() - before < 16_000,
        "from {before} to {} KiB",
        get_peak_memory_kib()
    );
    Ok(())
}
