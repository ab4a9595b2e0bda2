//! Images and samplers, on a real driver.

mod errors;
mod fills;
mod kernels;
#[cfg(feature = "image")]
mod pictures;
mod samplers;
#[path = "../common/support.rs"]
mod support;
mod transfers;

use clkern::{ChannelOrder, ChannelType, Device, ImageFormat, Result};

/// Every device with images has these.
const RGBA_INT: ImageFormat = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Int32);
const RGBA_UINT8: ImageFormat = ImageFormat::new(ChannelOrder::Rgba, ChannelType::UInt8);

/// Pixels that all differ.
fn make_distinct_pixels(count: usize) -> Vec<[i32; 4]> {
    (1..).map(|n| [n, -n, 2 * n, 7]).take(count).collect()
}

/// Runs a test of images over buffers. Where the driver has none that work, it must say so.
fn test_buffer_backed_image(test: impl FnOnce() -> Result<()>) -> Result<()> {
    if Device::best()?.info().images.unwrap().max_buffer_width > 0 {
        return test();
    }
    support::assert_mentions(
        &support::get_error_message(test()),
        &["no working `Image1dBuffer`"],
    );
    Ok(())
}
