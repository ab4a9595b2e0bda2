//! Images as kernel arguments.

use clkern::kernels::fill_image;
use clkern::{
    Access, Buffer, Error, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    ImageFormat, Int2, Program, Queue, Result, Source, kernel,
};

use crate::support::{assert_mentions, create_private_queue, get_error_message};
use crate::{RGBA_INT, RGBA_UINT8, make_distinct_pixels};

/// Tests a kernel that negates each pixel of one image into another.
macro_rules! negates {
    ($(#[$test:meta])? $name:ident, $image:ident, $size:expr, $count:expr, $source:literal) => {
        $(#[$test])?
        fn $name() -> Result<()> {
            #[kernel(source = $source)]
            fn negate(to: &mut $image, from: &$image);

            let (queue, pixels) = (Queue::new()?, make_distinct_pixels($count));
            let from = $image::upload(&queue, $size, RGBA_INT, &pixels)?;
            let mut to = $image::zeros(&queue, $size, RGBA_INT)?;
            negate(&queue, from.size(), &mut to, &from)?;
            let negated: Vec<_> = pixels
                .as_flattened()
                .iter()
                .map(|channel| -channel)
                .collect();
            assert_eq!(queue.download_image::<i32>(&to)?, negated);
            Ok(())
        }
    };
}

negates!(
    #[test]
    image1d,
    Image1d,
    7,
    7,
    "kernel void negate(write_only image1d_t to, image1d_t from) {
    int at = get_global_id(0);
    write_imagei(to, at, -read_imagei(from, at));
}"
);
negates!(
    image1d_buffer,
    Image1dBuffer,
    7,
    7,
    "kernel void negate(write_only image1d_buffer_t to, image1d_buffer_t from) {
    int at = get_global_id(0);
    write_imagei(to, at, -read_imagei(from, at));
}"
);
negates!(
    #[test]
    image1d_array,
    Image1dArray,
    [5, 3],
    15,
    "kernel void negate(write_only image1d_array_t to, image1d_array_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(to, at, -read_imagei(from, at));
}"
);
negates!(
    #[test]
    image2d,
    Image2d,
    [5, 3],
    15,
    "kernel void negate(write_only image2d_t to, image2d_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(to, at, -read_imagei(from, at));
}"
);
negates!(
    #[test]
    image2d_array,
    Image2dArray,
    [5, 3, 2],
    30,
    "kernel void negate(write_only image2d_array_t to, image2d_array_t from) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(to, at, -read_imagei(from, at));
}"
);
negates!(
    #[test]
    image3d,
    Image3d,
    [5, 3, 2],
    30,
    "kernel void negate(write_only image3d_t to, image3d_t from) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(to, at, -read_imagei(from, at));
}"
);

#[test]
fn image1d_buffer_where_the_driver_has_one() -> Result<()> {
    crate::test_buffer_backed_image(image1d_buffer)
}

#[kernel(
    source = "kernel void poke(write_only image2d_t canvas, int2 at) { write_imagef(canvas, at, 1.0f); }"
)]
fn poke(canvas: &mut Image2d, at: Int2);

#[kernel(
    source = "kernel void peek(global float *red, read_only image2d_t picture, int2 at) {
    *red = read_imagef(picture, at).x;
}"
)]
fn peek(red: &mut Buffer<f32>, picture: &Image2d, at: Int2);

/// The fault of a launch, which may come at once or from the next `finish`.
fn expect_fault(queue: &Queue, launch: Result<()>) -> (String, i128, u64) {
    match launch.and_then(|()| queue.finish()) {
        Err(Error::OutOfBounds {
            object, index, len, ..
        }) => (object, index, len),
        other => panic!("expected a bad index, got {other:?}"),
    }
}

#[test]
fn a_pixel_outside_the_image_is_a_fault_and_is_not_written() -> Result<()> {
    let queue = Queue::new()?;
    let mut canvas = Image2d::zeros(&queue, [4, 3], ImageFormat::RGBA8)?;
    assert_eq!(
        expect_fault(&queue, poke(&queue, 1, &mut canvas, Int2::new(4, 0))),
        ("canvas".to_owned(), 4, 4)
    );
    assert_eq!(
        expect_fault(&queue, poke(&queue, 1, &mut canvas, Int2::new(0, -1))),
        ("canvas".to_owned(), -1, 3)
    );
    canvas.clear_fault();
    assert_eq!(queue.download_image::<u8>(&canvas)?, [0; 48]);
    let read = peek(
        &queue,
        1,
        &mut queue.zeros(1)?,
        &canvas,
        Int2::new(0, 1 << 30),
    );
    assert_eq!(
        expect_fault(&queue, read),
        ("picture".to_owned(), 1 << 30, 3)
    );
    Ok(())
}

#[test]
fn a_fault_follows_the_pixels_until_all_are_replaced() -> Result<()> {
    let (queue, other) = (Queue::new()?, Queue::new()?);
    let is_poisoned = |image: &Image2d| {
        matches!(
            other.download_image::<u8>(image),
            Err(Error::OutOfBounds { .. })
        )
    };
    let mut canvas = Image2d::zeros(&queue, [2, 1], ImageFormat::RGBA8)?;
    let mut copy = Image2d::zeros(&queue, [2, 1], ImageFormat::RGBA8)?;
    let (mut bytes, mut red) = (queue.zeros::<u8>(8)?, queue.zeros(1)?);

    poke(&queue, 1, &mut canvas, Int2::new(9, 9))?;
    other.copy_image(&mut copy, &canvas)?;
    other.copy_from_image(&mut bytes, &copy)?;
    peek(&other, 1, &mut red, &copy, Int2::new(0, 0))?;
    assert!(is_poisoned(&canvas) && is_poisoned(&copy));
    assert!(queue.download(&bytes).is_err() && queue.download(&red).is_err());

    queue.write_image_region(&mut canvas, [0, 0], [1, 1], &[1_u8; 4])?;
    assert!(is_poisoned(&canvas));
    queue.write_image(&mut canvas, &[1_u8; 8])?;
    fill_image(&queue, &mut copy, [0.0; 4])?;
    assert!(!is_poisoned(&canvas) && !is_poisoned(&copy));
    queue.copy_to_image(&mut copy, &bytes)?;
    assert!(is_poisoned(&copy) && queue.finish().is_err());
    Ok(())
}

#[test]
fn the_wrong_function_for_the_channel_type_is_rejected() -> Result<()> {
    let queue = Queue::new()?;
    let (mut red, at) = (queue.zeros(1)?, Int2::new(0, 0));
    let mut counts = Image2d::zeros(&queue, [1, 1], RGBA_UINT8)?;
    assert_mentions(
        &get_error_message(peek(&queue, 1, &mut red, &counts, at)),
        &["`read_imagef` on `picture`", "read_imageui"],
    );
    assert_mentions(
        &get_error_message(poke(&queue, 1, &mut counts, at)),
        &["`write_imagef` on `canvas`", "write_imageui"],
    );
    queue.finish()
}

#[test]
fn access_limits_and_contexts_hold() -> Result<()> {
    let queue = Queue::new()?;
    let (mut red, at) = (queue.zeros(1)?, Int2::new(0, 0));
    let image = |queue, access| Image2d::zeros_with(queue, [1, 1], ImageFormat::RGBA8, access);
    assert_mentions(
        &get_error_message(poke(&queue, 1, &mut image(&queue, Access::ReadOnly)?, at)),
        &["write `canvas`"],
    );
    assert_mentions(
        &get_error_message(peek(
            &queue,
            1,
            &mut red,
            &image(&queue, Access::WriteOnly)?,
            at,
        )),
        &["read `picture`"],
    );

    let elsewhere = create_private_queue()?;
    let foreign = image(&elsewhere, Access::ReadWrite)?;
    assert!(matches!(
        peek(&queue, 1, &mut red, &foreign, at),
        Err(Error::WrongContext)
    ));
    assert!(matches!(
        queue.download_image::<u8>(&foreign),
        Err(Error::WrongContext)
    ));
    queue.finish()
}

#[test]
fn a_program_loaded_at_run_time_checks_shape_and_access() -> Result<()> {
    let queue = Queue::new()?;
    let program = Program::new(
        queue.context(),
        &Source::new("kernel void k(write_only image2d_t out) {}"),
    )?;
    assert_mentions(
        &get_error_message(program.kernel::<&Image2d>("k")),
        &["`out`", "declare it as `&mut Image2d`"],
    );
    assert_mentions(
        &get_error_message(program.kernel::<&mut Image3d>("k")),
        &["`&mut Image3d` in Rust"],
    );
    program.kernel::<&mut Image2d>("k").map(drop)
}

#[test]
fn a_kernel_copies_every_format_unchanged() -> Result<()> {
    use clkern::ChannelOrder::{Sbgra, Srgba};
    use clkern::ChannelType::{Int8, Int16, Int32, UInt8, UInt16, UInt32};
    let queue = Queue::new()?;
    let [floats, signed, unsigned] = ["f", "i", "ui"].map(|kind| {
        let text = format!(
            "kernel void k(write_only image2d_t to, read_only image2d_t from) {{
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_image{kind}(to, at, read_image{kind}(from, at));
            }}"
        );
        let program = Program::new(queue.context(), &Source::new(text)).unwrap();
        program.kernel::<(&mut Image2d, &Image2d)>("k").unwrap()
    });
    for format in Image2d::formats(queue.context(), Access::ReadWrite)? {
        let copy = match format.channel {
            // OpenCL lets these round.
            _ if [Srgba, Sbgra].contains(&format.order) => continue,
            Int8 | Int16 | Int32 => &signed,
            UInt8 | UInt16 | UInt32 => &unsigned,
            _ => &floats,
        };
        // Such bytes make normal numbers of every type, and leave the spare bits of packed ones clear.
        let bytes: Vec<u8> = (0x10..0x3f).cycle().take(6 * format.pixel_size()).collect();
        let (from, mut to) = (
            Image2d::upload(&queue, [3, 2], format, &bytes)?,
            Image2d::zeros(&queue, [3, 2], format)?,
        );
        copy.launch(&queue, [3, 2], (&mut to, &from))?;
        assert_eq!(queue.download_image::<u8>(&to)?, bytes, "{format}");
    }
    Ok(())
}

#[test]
fn a_read_write_image_changes_in_place_where_the_device_has_them() -> Result<()> {
    let queue = Queue::new()?;
    let text = "kernel void k(read_write image2d_t image) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagei(image, at, read_imagei(image, at) * 2);
    }";
    let mut image = Image2d::upload(&queue, [2, 1], RGBA_INT, &[[1, 2, 3, 4], [5, 6, 7, 8]])?;
    let launched = Program::new(queue.context(), &Source::new(text).options("-cl-std=CL3.0"))
        .and_then(|program| {
            program
                .kernel::<&mut Image2d>("k")?
                .launch(&queue, 2, &mut image)
        });
    let most = opencl3::device::Device::new(queue.device().as_raw()).max_read_write_image_args();
    let is_supported =
        queue.device().info().version.starts_with("OpenCL 3") && most.is_ok_and(|most| most > 0);
    assert!(launched.is_ok() || !is_supported, "{launched:?}");
    let factor = if launched.is_ok() { 2 } else { 1 };
    assert_eq!(
        queue.download_image::<i32>(&image)?,
        [1, 2, 3, 4, 5, 6, 7, 8].map(|channel| channel * factor)
    );
    Ok(())
}
