//! 2-D images of four bytes a pixel.

use std::hint::black_box;
use std::ptr::null_mut;

use clkern::kernels::fill_image;
use clkern::{Image2d, ImageFormat};
use clkern_benches::Result;
use opencl3::memory::{self as cl, cl_image_desc, cl_image_format};
use opencl3::types::CL_BLOCKING;

use crate::Bench;

/// An empty image, or a copy of `pixels`.
fn create_raw_image(bench: &Bench<'_>, pixels: Option<&[[u8; 4]]>) -> Result<cl::Image> {
    let format = cl_image_format {
        image_channel_order: cl::CL_RGBA,
        image_channel_data_type: cl::CL_UNORM_INT8,
    };
    let description = cl_image_desc {
        image_type: cl::CL_MEM_OBJECT_IMAGE2D,
        image_width: bench.side,
        image_height: bench.side,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let (copy, start) = pixels.map_or((0, null_mut()), |pixels| {
        (cl::CL_MEM_COPY_HOST_PTR, pixels.as_ptr().cast_mut().cast())
    });
    // SAFETY: the driver only copies the pixels, of which there are enough.
    Ok(unsafe {
        cl::Image::create(
            &bench.plain.context,
            cl::CL_MEM_READ_WRITE | copy,
            &format,
            &description,
            start,
        )
    }?)
}

pub fn run(bench: &Bench<'_>) -> Result {
    let (queue, plain, size) = (bench.queue, &bench.plain.queue, [bench.side; 2]);
    let (origin, region) = ([0; 3], [bench.side, bench.side, 1]);
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    let pixels = vec![[1_u8, 2, 3, 4]; bench.len()];
    let upload = || Image2d::upload(queue, size, ImageFormat::RGBA8, &pixels);
    let (mut ours, our_source) = (upload()?, upload()?);
    let (mut theirs, their_source) = (
        create_raw_image(bench, Some(&pixels))?,
        create_raw_image(bench, Some(&pixels))?,
    );
    let their_fill = |image: &mut cl::Image, color: [f32; 4]| {
        // SAFETY: the region is the whole image, and the colour is four floats.
        Ok(
            unsafe { plain.enqueue_fill_image(image, color.as_ptr().cast(), origin, region, &[]) }
                .map(drop)?,
        )
    };
    let their_read = |image: &cl::Image, pixels: &mut [[u8; 4]]| {
        // SAFETY: the call blocks, and the region has as many pixels.
        Ok(unsafe {
            plain.enqueue_read_image(
                image,
                CL_BLOCKING,
                origin,
                region,
                0,
                0,
                pixels.as_mut_ptr().cast(),
                &[],
            )
        }
        .map(drop)?)
    };

    bench.compare(
        "`Image2d::zeros`",
        || Image2d::zeros(queue, size, ImageFormat::RGBA8).map(drop),
        || their_fill(&mut create_raw_image(bench, None)?, [0.0; 4]),
    )?;
    bench.compare(
        "`Image2d::upload`",
        || upload().map(drop),
        || create_raw_image(bench, Some(&pixels)).map(drop),
    )?;
    bench.compare(
        "`write_image`",
        || queue.write_image(&mut ours, &pixels),
        || {
            let start = pixels.as_ptr().cast_mut().cast();
            // SAFETY: the call blocks, and only reads the pixels.
            Ok(unsafe {
                plain.enqueue_write_image(
                    &mut theirs,
                    CL_BLOCKING,
                    origin,
                    region,
                    0,
                    0,
                    start,
                    &[],
                )
            }
            .map(drop)?)
        },
    )?;
    let (mut our_pixels, mut their_pixels) = (pixels.clone(), pixels.clone());
    bench.compare(
        "`read_image`",
        || queue.read_image(&ours, &mut our_pixels),
        || their_read(&theirs, &mut their_pixels),
    )?;
    assert_eq!(our_pixels, their_pixels);
    bench.compare(
        "`download_image`",
        || {
            queue
                .download_image::<[u8; 4]>(&ours)
                .map(|pixels| drop(black_box(pixels)))
        },
        || their_read(&theirs, &mut vec![[0; 4]; bench.len()]),
    )?;
    bench.compare(
        "`copy_image`",
        || queue.copy_image(&mut ours, &our_source),
        || {
            // SAFETY: the region is the whole of both images.
            Ok(unsafe {
                plain.enqueue_copy_image(&their_source, &mut theirs, origin, origin, region, &[])
            }
            .map(drop)?)
        },
    )?;
    let (our_buffer, create_raw_ones) = (
        queue.upload(&pixels)?,
        crate::buffers::create_raw_ones(bench)?,
    );
    bench.compare(
        "`copy_to_image`",
        || queue.copy_to_image(&mut ours, &our_buffer),
        || {
            // SAFETY: the buffer is as large as the image.
            Ok(unsafe {
                plain.enqueue_copy_buffer_to_image(
                    &create_raw_ones,
                    &mut theirs,
                    0,
                    origin,
                    region,
                    &[],
                )
            }
            .map(drop)?)
        },
    )?;
    let color = [1.0, 0.5, 0.0, 1.0];
    bench.compare(
        "`fill_image`",
        || fill_image(queue, &mut ours, color),
        || their_fill(&mut theirs, color),
    )
}
