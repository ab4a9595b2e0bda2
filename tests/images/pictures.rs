//! The `image` feature.

use clkern::{ChannelOrder, ChannelType, Image2d, ImageFormat, Queue, Result};
use image::{DynamicImage, Rgba, RgbaImage};

use crate::support::{assert_mentions, get_error_message};

#[test]
fn every_color_type_comes_back_as_rgba_of_its_own_depth() -> Result<()> {
    let queue = Queue::new()?;
    let pixel = |x, y| Rgba([x as u8 * 50, y as u8 * 90, 33, 200]);
    let original = DynamicImage::from(RgbaImage::from_fn(5, 3, pixel));
    let round_trip =
        |picture: DynamicImage| Image2d::from_image(&queue, &picture)?.to_image(&queue);

    for narrow in [
        original.clone(),
        original.to_rgb8().into(),
        original.to_luma_alpha8().into(),
    ] {
        assert_eq!(
            round_trip(narrow.clone())?.as_rgba8(),
            Some(&narrow.to_rgba8())
        );
    }
    let deep = DynamicImage::from(original.to_luma16());
    assert_eq!(
        round_trip(deep.clone())?.as_rgba16(),
        Some(&deep.to_rgba16())
    );
    let floats = DynamicImage::from(original.to_rgb32f());
    assert_eq!(
        round_trip(floats.clone())?.as_rgba32f(),
        Some(&floats.to_rgba32f())
    );
    Ok(())
}

#[test]
fn other_formats_are_converted_or_rejected() -> Result<()> {
    let queue = Queue::new()?;
    let bgra = ImageFormat::new(ChannelOrder::Bgra, ChannelType::UNorm8);
    let picture = Image2d::upload(&queue, [1, 1], bgra, &[1_u8, 2, 3, 4])?.to_image(&queue)?;
    assert_eq!(picture.as_bytes(), [3, 2, 1, 4]);
    let signed = Image2d::zeros(&queue, [1, 1], crate::RGBA_INT)?;
    assert_mentions(
        &get_error_message(signed.to_image(&queue)),
        &["Rgba Int32", "download_image"],
    );
    Ok(())
}
