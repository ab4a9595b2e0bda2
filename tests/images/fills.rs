//! The image fills.

use clkern::kernels::{fill_image, fill_image_region};
use clkern::shape::{D1, D1Array, D1Buffer, D2, D2Array, D3, Shape};
use clkern::{
    Access, Buffer, ChannelOrder, ChannelType, Image, Image2d, ImageFormat, Queue, Result, kernel,
};

use crate::support::{assert_mentions, get_error_message};
use crate::{RGBA_INT, RGBA_UINT8};

fn check_fills<S: Shape>(
    size: S::Size,
    origin: S::Size,
    part: S::Size,
    inside: &[usize],
) -> Result<()> {
    let queue = Queue::new()?;
    let (ground, mark) = ([1, -2, i32::MAX, i32::MIN], [5, 6, 7, 8]);
    let mut image = Image::<S>::zeros(&queue, size, RGBA_INT)?;
    fill_image(&queue, &mut image, ground)?;
    fill_image_region(&queue, &mut image, origin, part, mark)?;
    for (index, pixel) in queue
        .download_image::<[i32; 4]>(&image)?
        .into_iter()
        .enumerate()
    {
        assert_eq!(
            pixel,
            if inside.contains(&index) {
                mark
            } else {
                ground
            },
            "{image:?} at {index}"
        );
    }
    Ok(())
}

#[test]
fn every_shape_in_whole_and_in_part() -> Result<()> {
    check_fills::<D1>(7, 2, 3, &[2, 3, 4])?;
    crate::test_buffer_backed_image(|| check_fills::<D1Buffer>(7, 2, 3, &[2, 3, 4]))?;
    check_fills::<D1Array>([5, 3], [2, 1], [2, 2], &[7, 8, 12, 13])?;
    check_fills::<D2>([5, 3], [2, 1], [2, 2], &[7, 8, 12, 13])?;
    check_fills::<D2Array>([5, 3, 4], [4, 1, 2], [1, 2, 2], &[39, 44, 54, 59])?;
    check_fills::<D3>([5, 3, 4], [4, 1, 2], [1, 2, 2], &[39, 44, 54, 59])
}

#[test]
fn a_large_box_whose_height_is_prime() -> Result<()> {
    let queue = Queue::new()?;
    let (size, origin, part) = ([300, 223, 3], [7, 5, 1], [290, 211, 2]);
    let mut image = Image::<D3>::zeros(&queue, size, RGBA_INT)?;
    fill_image_region(&queue, &mut image, origin, part, [1, 2, 3, 4])?;
    for (index, pixel) in queue
        .download_image::<[i32; 4]>(&image)?
        .into_iter()
        .enumerate()
    {
        let at = [
            index % size[0],
            index / size[0] % size[1],
            index / size[0] / size[1],
        ];
        let is_inside =
            (0..3).all(|axis| (origin[axis]..origin[axis] + part[axis]).contains(&at[axis]));
        assert_eq!(
            pixel,
            if is_inside { [1, 2, 3, 4] } else { [0; 4] },
            "at {at:?}"
        );
    }
    Ok(())
}

#[kernel(
    source = "kernel void peek(global float4 *out, read_only image2d_t image) {
    *out = read_imagef(image, (int2)(2, 1));
}"
)]
fn peek(out: &mut Buffer<clkern::Float4>, image: &Image2d);

#[test]
fn a_kernel_reads_the_color_whatever_the_order_of_the_channels() -> Result<()> {
    use ChannelOrder::{Abgr, Argb, Bgra, Rgba};
    use ChannelType::{Float, Half, SNorm8, SNorm16, UNorm8, UNorm16};
    let (queue, color) = (Queue::new()?, [0.25_f32, 0.5, 0.75, 1.0]);
    let mut seen = queue.zeros(1)?;
    for format in Image2d::formats(queue.context(), Access::ReadWrite)? {
        if [Rgba, Bgra, Argb, Abgr].contains(&format.order)
            && [UNorm8, UNorm16, SNorm8, SNorm16, Half, Float].contains(&format.channel)
        {
            let mut image = Image2d::zeros(&queue, [3, 2], format)?;
            fill_image(&queue, &mut image, color)?;
            peek(&queue, 1, &mut seen, &image)?;
            let seen = queue.download(&seen)?[0];
            assert!(
                (0..4).all(|lane| (seen[lane] - color[lane]).abs() < 0.01),
                "{format}: {seen:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_color_that_the_channels_cannot_hold_is_an_error() -> Result<()> {
    let queue = Queue::new()?;
    let mut picture = Image2d::zeros(&queue, [1, 1], ImageFormat::RGBA8)?;
    assert_mentions(
        &get_error_message(fill_image(&queue, &mut picture, [0, 128, 0, 1])),
        &["UNorm8", "0 to 1, not 128"],
    );
    assert!(fill_image(&queue, &mut picture, [f32::NAN; 4]).is_err());

    let mut counts = Image2d::zeros(&queue, [1, 1], RGBA_UINT8)?;
    for bad in [-1.0, 0.5, 256.0] {
        assert_mentions(
            &get_error_message(fill_image(&queue, &mut counts, [bad; 4])),
            &["whole numbers from 0 to 255"],
        );
    }
    fill_image(&queue, &mut counts, [0, 1, 128, 255])?;
    assert_eq!(queue.download_image::<u8>(&counts)?, [0, 1, 128, 255]);
    Ok(())
}
