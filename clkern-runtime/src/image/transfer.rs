//! Moving pixels between an image and the host.

use super::Image;
use super::shape::{Axes, Shape};
use crate::driver::{self, HostTarget, ImageRegion};
use crate::trace::span;
use crate::types::to_bytes;
use crate::{ClType, Queue, Result};

impl Queue {
    /// Replaces the pixels of `image` with `data`, and clears its fault.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Float4, Image1d, ImageFormat, Queue};
    ///
    /// let queue = Queue::new()?;
    /// let mut palette = Image1d::zeros(&queue, 2, ImageFormat::RGBA32F)?;
    /// queue.write_image(&mut palette, &[Float4::splat(0.25), Float4::splat(0.75)])?;
    /// let mut channels = [0.0_f32; 8];
    /// queue.read_image(&palette, &mut channels)?;
    /// assert_eq!(channels[3..5], [0.25, 0.75]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `data` is of the wrong type or length, or [`Error::WrongContext`](crate::Error::WrongContext).
    pub fn write_image<T: ClType, S: Shape>(&self, image: &mut Image<S>, data: &[T]) -> Result<()> {
        self.write_image_region(image, Image::<S>::origin(), image.size(), data)
    }

    /// Replaces the box of `size` pixels at `origin` with `data`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Image2d, ImageFormat, Queue};
    ///
    /// let queue = Queue::new()?;
    /// let mut atlas = Image2d::zeros(&queue, [64, 64], ImageFormat::RGBA8)?;
    /// queue.write_image_region(&mut atlas, [8, 8], [2, 2], &[[9_u8; 4]; 4])?;
    /// let mut edge = [[1_u8; 4]; 2];
    /// queue.read_image_region(&atlas, [7, 8], [2, 1], &mut edge)?;
    /// assert_eq!(edge, [[0; 4], [9; 4]]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the box leaves the image, and as for [`Queue::write_image`].
    pub fn write_image_region<T: ClType, S: Shape>(
        &self,
        image: &mut Image<S>,
        origin: S::Size,
        size: S::Size,
        data: &[T],
    ) -> Result<()> {
        span!(DEBUG, "write image", bytes = size_of_val(data));
        image
            .format
            .check_data::<T>(size.pad_to_3d(1), data.len())?;
        let bytes = to_bytes(data);
        image.overwrite(origin, size, |region| {
            self.submit_transfer(
                image.memory().write_access(),
                true,
                region.bytes(),
                |queue, mode| queue.write_image(region, &bytes, mode),
            )
        })
    }

    /// Waits for the work that writes `image`, and copies its pixels into `data`.
    ///
    /// # Errors
    ///
    /// The fault of a launch that the pixels came from, and as for [`Queue::write_image`].
    pub fn read_image<T: ClType, S: Shape>(&self, image: &Image<S>, data: &mut [T]) -> Result<()> {
        self.read_image_region(image, Image::<S>::origin(), image.size(), data)
    }

    /// Like [`Queue::read_image`], for the box of `size` pixels at `origin`.
    ///
    /// # Errors
    ///
    /// If the box leaves the image, and as for [`Queue::read_image`].
    pub fn read_image_region<T: ClType, S: Shape>(
        &self,
        image: &Image<S>,
        origin: S::Size,
        size: S::Size,
        data: &mut [T],
    ) -> Result<()> {
        image
            .format
            .check_data::<T>(size.pad_to_3d(1), data.len())?;
        let region = image.region(origin, size)?;
        region.map_or(Ok(()), |region| {
            HostTarget::new(data).fill_or_zero(|target| self.read_pixels(image, region, target))
        })
    }

    /// Waits for the work that writes `image`, and returns its pixels.
    ///
    /// # Errors
    ///
    /// As for [`Queue::read_image`].
    #[expect(unsafe_code, reason = "the vector is not zeroed first")]
    pub fn download_image<T: ClType>(&self, image: &Image<impl Shape>) -> Result<Vec<T>> {
        let len = image.format.elements::<T>(image.extent())?;
        // SAFETY: `read_pixels` fills its target or fails.
        unsafe {
            driver::allocate_filled_vec(len, |mut target| {
                self.read_pixels(image, image.whole(), &mut target)
            })
        }
    }

    fn read_pixels<S: Shape>(
        &self,
        image: &Image<S>,
        region: ImageRegion<'_>,
        target: &mut HostTarget<'_>,
    ) -> Result<()> {
        span!(DEBUG, "read image", bytes = target.len());
        let memory = image.memory();
        memory.tracker().check_faults_after(self.timeline(), || {
            self.submit_transfer(memory.read_access(), true, region.bytes(), |queue, mode| {
                queue.read_image(region, target, mode)
            })
        })
    }
}
