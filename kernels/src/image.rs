//! Fills of images. The driver does them, since an image's memory layout is opaque.

use clkern_runtime::shape::Shape;
use clkern_runtime::{Image, Queue, Result};

/// Sets every pixel to `color`: red, green, blue and alpha, as a kernel would read them.
///
/// So a normalized channel takes 0 to 1, and an integer channel whole numbers. It clears the
/// image's fault.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// use clkern::{Image2d, ImageFormat};
///
/// let queue = clkern::Queue::new()?;
/// let mut canvas = Image2d::zeros(&queue, [2, 2], ImageFormat::RGBA8)?;
/// clkern::kernels::fill_image(&queue, &mut canvas, [1.0, 0.2, 0.0, 1.0])?;
/// assert_eq!(queue.download_image::<[u8; 4]>(&canvas)?, [[255, 51, 0, 255]; 4]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the channels cannot hold `color`, or the image belongs to another context.
pub fn fill_image<S: Shape>(
    queue: &Queue,
    image: &mut Image<S>,
    color: [impl Into<f64>; 4],
) -> Result<()> {
    queue.fill_pixels(image, None, color.map(Into::into))
}

/// Like [`fill_image`], for the box of `size` pixels at `origin`.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// use clkern::{Image2d, ImageFormat};
///
/// let queue = clkern::Queue::new()?;
/// let mut canvas = Image2d::zeros(&queue, [2, 1], ImageFormat::RGBA8)?;
/// clkern::kernels::fill_image_region(&queue, &mut canvas, [1, 0], [1, 1], [1.0; 4])?;
/// assert_eq!(queue.download_image::<[u8; 4]>(&canvas)?, [[0; 4], [255; 4]]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the box leaves the image, and as for [`fill_image`].
pub fn fill_image_region<S: Shape>(
    queue: &Queue,
    image: &mut Image<S>,
    origin: S::Size,
    size: S::Size,
    color: [impl Into<f64>; 4],
) -> Result<()> {
    queue.fill_pixels(image, Some((origin, size)), color.map(Into::into))
}
