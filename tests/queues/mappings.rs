//! Mappings while the device is behind the host.

use clkern::{Queue, Result};

use crate::spin;

#[test]
fn a_write_only_mapping_waits_for_the_work_before_it() -> Result<()> {
    let queues = [Queue::new()?, Queue::new()?];
    let first = &queues[0];
    let (mut buffer, mut random_data) = (first.zeros(512)?, first.zeros(1)?);
    for second in queues.iter().cycle().take(6) {
        spin(first, 1, &mut random_data, 1_000_000)?;
        first.map_write(&mut buffer, .., |_| 1)?;
        let between = first.download_async(&buffer)?;
        second.map_write(&mut buffer, .., |_| 2)?;
        assert_eq!(between.wait()?, [1; 512]);
        assert_eq!(first.download(&buffer)?, [2; 512]);
    }
    Ok(())
}
