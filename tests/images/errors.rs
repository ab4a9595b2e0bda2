//! Bad sizes, formats and data.

use clkern::{
    ChannelOrder, ChannelType, Error, Float4, Image2d, Image3d, ImageFormat, Queue, Result,
};

use crate::RGBA_INT;
use crate::support::{assert_mentions, get_error_message};

#[test]
fn data_must_have_the_right_length_and_type() -> Result<()> {
    let queue = Queue::new()?;
    let short = Image2d::upload(&queue, [3, 2], ImageFormat::RGBA8, &[0_u8; 18]);
    assert_mentions(
        &get_error_message(short),
        &["3 × 2 pixels of Rgba UNorm8 take 24 values of `u8`, but there are 18"],
    );

    let mut image = Image2d::zeros(&queue, [3, 1], ImageFormat::RGBA8)?;
    assert_mentions(
        &get_error_message(queue.write_image(&mut image, &[0.5_f32; 3])),
        &["`f32` cannot hold", "use `u8`"],
    );
    assert_mentions(
        &get_error_message(queue.download_image::<Float4>(&image)),
        &["cannot hold Rgba UNorm8"],
    );
    assert_mentions(
        &get_error_message(queue.download_image::<[u8; 8]>(&image)),
        &["12 bytes", "no whole number"],
    );
    assert!(queue.download_image::<[u8; 0]>(&image).is_err());
    assert_mentions(
        &get_error_message(queue.read_image(&image, &mut [0_u8; 13])),
        &["take 12", "there are 13"],
    );
    assert_mentions(
        &get_error_message(queue.copy_to_image(&mut image, &queue.zeros::<u8>(11)?)),
        &["there are 11"],
    );
    queue.finish()
}

#[test]
fn an_unsupported_format_names_others() -> Result<()> {
    let rgb = ImageFormat::new(ChannelOrder::Rgb, ChannelType::UNorm8);
    let error = get_error_message(Image2d::zeros(&Queue::new()?, [1, 1], rgb));
    assert_mentions(
        &error,
        &["no `Image2d` of the format Rgb UNorm8", "Rgba UNorm8"],
    );
    Ok(())
}

#[test]
fn a_size_that_the_device_lacks_is_an_error_and_the_queue_stays_usable() -> Result<()> {
    let queue = Queue::new()?;
    let limits = queue.device().info().images.unwrap();
    let [width, height] = limits.max_2d;
    for size in [[0, 1], [width + 1, 1], [usize::MAX; 2]] {
        let error = get_error_message(Image2d::zeros(&queue, size, RGBA_INT));
        assert_mentions(&error, &[&format!("from 1 to {width} × {height} pixels")]);
    }
    assert!(matches!(
        Image3d::zeros(&queue, limits.max_3d, RGBA_INT),
        Err(Error::OutOfMemory { .. })
    ));
    assert_eq!(
        queue.download_image::<i32>(&Image2d::zeros(&queue, [1, 1], RGBA_INT)?)?,
        [0; 4]
    );
    Ok(())
}

#[test]
fn a_copy_needs_one_format_and_a_region_that_fits() -> Result<()> {
    let queue = Queue::new()?;
    let image = |size, format| Image2d::zeros(&queue, size, format);
    let (mut large, small) = (image([4, 4], RGBA_INT)?, image([2, 2], RGBA_INT)?);
    let floats = image([4, 4], ImageFormat::RGBA32F)?;
    assert_mentions(
        &get_error_message(queue.copy_image(&mut large, &floats)),
        &["Rgba Float", "Rgba Int32"],
    );
    assert_mentions(
        &get_error_message(queue.copy_image(&mut large, &small)),
        &["2 × 2", "4 × 4"],
    );
    let past_target = queue.copy_image_region(&mut large, [3, 0], &small, [0, 0], [2, 2]);
    assert_mentions(
        &get_error_message(past_target),
        &["2 × 2 pixels at [3, 0] do not fit an image of 4 × 4"],
    );
    assert!(
        queue
            .copy_image_region(&mut large, [0, 0], &small, [usize::MAX, 0], [2, 2])
            .is_err()
    );
    queue.finish()
}
