//! Errors that a caller would handle have their own variants.

use std::assert_matches;

use clkern::{Error, Image2d, ImageFormat, Loader, Queue, Rect, Result};

#[test]
fn each_kind_of_invalid_data_has_its_own_variant() -> Result<()> {
    let queue = Queue::new()?;
    let (buffer, format) = (queue.zeros::<u8>(6)?, ImageFormat::RGBA8);
    let image = Image2d::zeros(&queue, [2, 2], format)?;
    let rect = |size| Rect::new_2d([0, 0], size, 3);

    assert_matches!(buffer.cast::<u32>(), Err(Error::Cast { .. }));
    assert_matches!(queue.download_image::<f32>(&image), Err(Error::Cast { .. }));
    assert_matches!(
        queue.read_rect(&buffer, rect([3, 3]), &mut [0; 9], rect([3, 3])),
        Err(Error::Region { .. })
    );
    assert_matches!(
        queue.read_image_region(&image, [2, 0], [1, 1], &mut [0_u8; 4]),
        Err(Error::Region { .. })
    );
    assert_matches!(
        queue.read_rect(&buffer, rect([3, 1]), &mut [0; 9], rect([3, 2])),
        Err(Error::Shape { .. })
    );
    assert_matches!(
        queue.read_image(&image, &mut [0_u8; 4]),
        Err(Error::Shape { .. })
    );
    assert_matches!(
        Loader::<u8>::from_rows([&[1, 2][..], &[3]]),
        Err(Error::Shape { .. })
    );
    assert_matches!(
        Image2d::zeros(&queue, [1 << 30, 1], format),
        Err(Error::Unsupported { .. })
    );
    Ok(())
}
