//! Transfers preserve every pixel and its position.

use clkern::shape::{D1, D1Array, D1Buffer, D2, D2Array, D3, Shape};
use clkern::{Access, Image, Image2d, Queue, Result};

use crate::{RGBA_INT, make_distinct_pixels};

/// Transfers pixels in every direction. `inside` lists the pixels of the box of `part` at `origin`.
fn check_transfers<S: Shape>(
    size: S::Size,
    count: usize,
    origin: S::Size,
    part: S::Size,
    inside: &[usize],
) -> Result<()> {
    let (queue, other) = (Queue::new()?, Queue::new()?);
    let pixels = make_distinct_pixels(count);
    let source = Image::<S>::upload(&queue, size, RGBA_INT, &pixels)?;
    assert_eq!((source.size(), source.format()), (size, RGBA_INT));
    assert_eq!(other.download_image::<[i32; 4]>(&source)?, pixels);

    let mut boxed = vec![[0; 4]; inside.len()];
    queue.read_image_region(&source, origin, part, &mut boxed)?;
    assert!(inside.iter().map(|&index| &pixels[index]).eq(&boxed));

    let only_inside = |index| {
        if inside.contains(&index) {
            pixels[index]
        } else {
            [0; 4]
        }
    };
    let expected: Vec<_> = (0..count).map(only_inside).collect();
    let mut written = Image::<S>::zeros(&queue, size, RGBA_INT)?;
    other.write_image_region(&mut written, origin, part, &boxed)?;
    assert_eq!(queue.download_image::<[i32; 4]>(&written)?, expected);

    let mut copied = Image::<S>::zeros(&queue, size, RGBA_INT)?;
    queue.copy_image_region(&mut copied, origin, &source, origin, part)?;
    assert_eq!(other.download_image::<[i32; 4]>(&copied)?, expected);
    queue.copy_image(&mut copied, &source)?;

    let mut buffer = queue.zeros::<[i32; 4]>(count + 1)?;
    other.copy_from_image(&mut buffer.slice_mut(1..)?, &copied)?;
    queue.copy_to_image(&mut written, &buffer.slice(1..)?)?;
    assert_eq!(queue.download(&buffer)?, [&[[0; 4]], &pixels[..]].concat());
    assert_eq!(
        other.download_image::<i32>(&written)?,
        pixels.as_flattened()
    );
    Ok(())
}

#[test]
fn in_one_dimension() -> Result<()> {
    check_transfers::<D1>(7, 7, 2, 3, &[2, 3, 4])
}

#[test]
fn test_buffer_backed_image() -> Result<()> {
    crate::test_buffer_backed_image(|| check_transfers::<D1Buffer>(7, 7, 2, 3, &[2, 3, 4]))
}

#[test]
fn in_an_array_of_rows() -> Result<()> {
    check_transfers::<D1Array>([5, 3], 15, [2, 1], [2, 2], &[7, 8, 12, 13])
}

#[test]
fn in_two_dimensions() -> Result<()> {
    check_transfers::<D2>([5, 3], 15, [2, 1], [2, 2], &[7, 8, 12, 13])
}

#[test]
fn in_an_array_of_planes() -> Result<()> {
    check_transfers::<D2Array>([5, 3, 4], 60, [4, 1, 2], [1, 2, 2], &[39, 44, 54, 59])
}

#[test]
fn in_three_dimensions() -> Result<()> {
    check_transfers::<D3>([5, 3, 4], 60, [4, 1, 2], [1, 2, 2], &[39, 44, 54, 59])
}

#[test]
fn every_format_starts_as_zeros_and_keeps_its_bytes() -> Result<()> {
    let (queue, mut random) = (Queue::new()?, fastrand::Rng::with_seed(1));
    for access in [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite] {
        let formats = Image2d::formats(queue.context(), access)?;
        assert!(formats.len() >= 11, "OpenCL demands more than {formats:?}");
        for format in formats {
            let mut bytes = vec![0_u8; 13 * 5 * format.pixel_size()];
            let mut image = Image2d::zeros_with(&queue, [13, 5], format, access)?;
            assert_eq!(queue.download_image::<u8>(&image)?, bytes, "{format}");
            random.fill(&mut bytes);
            queue.write_image(&mut image, &bytes)?;
            assert_eq!(queue.download_image::<u8>(&image)?, bytes, "{format}");
        }
    }
    Ok(())
}

#[test]
fn an_empty_region_does_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let source = Image2d::zeros(&queue, [2, 2], RGBA_INT)?;
    let mut image = Image2d::upload(&queue, [2, 2], RGBA_INT, &make_distinct_pixels(4))?;
    queue.write_image_region::<i32, _>(&mut image, [2, 0], [0, 2], &[])?;
    queue.read_image_region::<i32, _>(&image, [0, 0], [2, 0], &mut [])?;
    queue.copy_image_region(&mut image, [0, 0], &source, [0, 0], [0, 0])?;
    clkern::kernels::fill_image_region(&queue, &mut image, [1, 1], [0, 1], [0; 4])?;
    assert_eq!(
        queue.download_image::<[i32; 4]>(&image)?,
        make_distinct_pixels(4)
    );
    Ok(())
}
