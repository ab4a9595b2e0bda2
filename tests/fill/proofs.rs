//! Every access of a fill is proved on the host, so none is checked on the device.

use clkern::kernels::{fill, fill_masked, fill_pattern, fill_rect, fill_strided, iota, linspace};
use clkern::{Queue, Rect, Result};

#[test]
fn no_access_is_checked_on_the_device() -> Result<()> {
    let queue = Queue::new()?;
    let (mut buffer, mask) = (queue.zeros::<f32>(100_003)?, queue.zeros::<u8>(100_003)?);
    let launches = queue.explain(|queue| {
        fill(queue, &mut buffer, 1.0)?;
        fill(queue, &mut *buffer.slice_mut(1..)?, 1.0)?;
        fill_pattern(queue, &mut *buffer.slice_mut(1..)?, &[1.0; 31])?;
        fill_pattern(queue, &mut *buffer.slice_mut(1..)?, &[1.0; 1001])?;
        fill_rect(
            queue,
            &mut buffer,
            Rect::new_3d([1; 3], [37, 5, 3], 41, 999),
            1.0,
        )?;
        fill_strided(queue, &mut buffer, 7, 1.0)?;
        fill_masked(queue, &mut buffer, &mask, 1.0)?;
        iota(queue, &mut *buffer.cast_mut()?, 0_u8, 1)?;
        linspace(queue, &mut buffer, 0.0, 1.0)
    })?;
    assert_eq!(launches.len(), 9);
    let accesses = launches.iter().flat_map(|launch| &launch.accesses);
    let checked: Vec<_> = accesses
        .filter(|access| !access.proved)
        .map(ToString::to_string)
        .collect();
    assert!(checked.is_empty(), "{checked:#?}");
    Ok(())
}
