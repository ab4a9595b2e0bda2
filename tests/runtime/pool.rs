//! The reuse of device memory.

use clkern::{Error, Result};

use crate::{create_private_queue, expect_test_passed, is_child, make_child_command};

#[test]
fn reused_memory_is_zeroed() -> Result<()> {
    let queue = create_private_queue()?;
    for len in [1, 7, 4096, (1 << 20) + 3] {
        queue.write(&mut queue.zeros(len)?, &vec![0xff_u8; len])?;
        assert_eq!(queue.context().pooled_bytes(), len);
        let zeros = queue.zeros::<u8>(len)?;
        assert_eq!(queue.context().pooled_bytes(), 0);
        assert!(queue.download(&zeros)? == vec![0; len]);
        drop(zeros);
        queue.context().trim();
    }
    Ok(())
}

#[test]
fn the_pool_stays_within_its_limit() -> Result<()> {
    let queue = create_private_queue()?;
    let context = queue.context();
    context.set_pool_limit(2500);
    for len in [1000, 1001, 1002, 3000] {
        queue.zeros::<u8>(len)?;
    }
    assert_eq!(context.pooled_bytes(), 1001 + 1002);
    context.set_pool_limit(0);
    queue.zeros::<u8>(1)?;
    assert_eq!(context.pooled_bytes(), 0);
    Ok(())
}

#[test]
fn the_pool_is_trimmed_before_memory_runs_out_and_the_queue_stays_usable() -> Result<()> {
    if !is_child() {
        let mut command = make_child_command(
            "pool::the_pool_is_trimmed_before_memory_runs_out_and_the_queue_stays_usable",
        );
        // These tell PoCL and Intel's runtime to offer 1 GiB.
        command
            .env("POCL_MEMORY_LIMIT", "1")
            .env("CL_CONFIG_CPU_FORCE_GLOBAL_MEM_SIZE", "1GB");
        expect_test_passed(command.output());
        return Ok(());
    }
    const SIZE: usize = 100 << 20;
    let queue = create_private_queue()?;
    queue.context().set_pool_limit(usize::MAX);
    let maximum = if queue.device().shares_host_memory() {
        20
    } else {
        usize::MAX
    };
    let exhaust = |size| {
        let mut held = Vec::new();
        loop {
            assert!(
                held.len() < maximum,
                "the device must not take the host's memory"
            );
            match queue.zeros::<u8>(size) {
                Ok(buffer) => held.push(buffer),
                Err(Error::OutOfMemory { .. }) => return Ok(held.len()),
                Err(error) => return Err(error),
            }
        }
    };
    let count = exhaust(SIZE)?;
    assert_eq!(queue.context().pooled_bytes(), count.min(256) * SIZE);
    assert!(exhaust(SIZE - 1)? + 1 >= count);
    assert_eq!(queue.download(&queue.zeros::<u8>(1)?)?, [0]);
    Ok(())
}
