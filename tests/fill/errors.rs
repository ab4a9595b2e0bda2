//! A fill and its host version reject the same arguments with the same message.

use clkern::kernels::{
    fill, fill_at, fill_masked, fill_pattern, fill_rect, fill_strided, host, iota, linspace,
};
use clkern::{Error, Queue, Rect, Result};

#[test]
fn bad_arguments_change_nothing() -> Result<()> {
    let queue = &Queue::new()?;
    let (buffer, slice) = (&mut queue.zeros(6)?, &mut [0.0_f32; 6]);
    let (rect, mask) = (Rect::new_2d([1, 1], [2, 2], 3), [1_u8; 5]);
    for (on_device, on_host, message) in [
        (
            fill_pattern(queue, buffer, &[]),
            host::fill_pattern(slice, &[]),
            "an empty pattern cannot fill 6 elements",
        ),
        (
            fill_strided(queue, buffer, 0, 1.0),
            host::fill_strided(slice, 0, 1.0),
            "a stride must be at least 1",
        ),
        (
            fill_rect(queue, buffer, rect, 1.0),
            host::fill_rect(slice, rect, 1.0),
            "the rectangle needs a buffer of 9 elements, but it has 6",
        ),
        (
            fill_masked(queue, buffer, &queue.upload(&mask)?, 1.0),
            host::fill_masked(slice, &mask, 1.0),
            "the mask has 5 elements, but the target has 6",
        ),
        (
            linspace(queue, buffer, 0.0, f32::NAN),
            host::linspace(slice, 0.0, f32::NAN),
            "`linspace` needs finite ends",
        ),
    ] {
        assert_eq!(on_device.unwrap_err().to_string(), message);
        assert_eq!(on_host.unwrap_err().to_string(), message);
    }
    assert_eq!(queue.download(buffer)?, [0.0; 6]);
    assert_eq!(*slice, [0.0; 6]);
    Ok(())
}

#[test]
fn a_listed_index_outside_the_view_is_a_fault() -> Result<()> {
    let queue = Queue::new()?;
    for bad in [-1, 4, i64::MAX] {
        let mut buffer = queue.zeros::<u32>(6)?;
        let on_device = fill_at(
            &queue,
            &mut buffer.slice_mut(1..5)?,
            &queue.upload(&[0, bad])?,
            7,
        );
        for result in [
            on_device.and_then(|()| queue.finish()),
            host::fill_at(&mut [0; 4], &[0, bad], 7),
        ] {
            let Err(Error::OutOfBounds {
                kernel,
                object,
                index,
                len,
                ..
            }) = result
            else {
                panic!("index {bad} gave {result:?}");
            };
            assert_eq!(
                (&*kernel, &*object, index, len),
                ("fill_at", "target", bad.into(), 4)
            );
        }
        buffer.clear_fault();
        assert_eq!(queue.download(&buffer)?[2..], [0; 4]);
        assert_eq!(queue.download(&buffer)?[0], 0);
    }
    Ok(())
}

#[test]
fn only_a_fill_of_the_whole_buffer_clears_its_fault() -> Result<()> {
    let queue = Queue::new()?;
    let (mut buffer, outside) = (queue.zeros::<i32>(3)?, queue.upload(&[3])?);
    fill_at(&queue, &mut buffer, &outside, 1)?;
    fill(&queue, &mut buffer.slice_mut(1..)?, 2)?;
    fill_strided(&queue, &mut buffer, 2, 2)?;
    assert!(queue.download(&buffer).is_err());
    fill(&queue, &mut buffer, 2)?;
    assert_eq!(queue.download(&buffer)?, [2, 2, 2]);

    fill_at(&queue, &mut buffer, &outside, 1)?;
    iota(&queue, &mut buffer, 1, 1)?;
    assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
    Ok(())
}
