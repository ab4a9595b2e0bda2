//! Conversions to and from the `image` crate's images.

use std::borrow::Cow;

use image::{DynamicImage, ImageBuffer, Pixel};

use super::{ChannelOrder, ChannelType, Image2d, ImageFormat};
use crate::{ClType, Error, Queue, Result};

impl Image2d {
    /// Uploads a picture as RGBA at its own depth: `UNorm8`, `UNorm16` or `Float`. Kernels read
    /// any of them with `read_imagef`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use image::{Rgb, RgbImage};
    ///
    /// let queue = clkern::Queue::new()?;
    /// let picture = RgbImage::from_pixel(4, 3, Rgb([255, 128, 0]));
    /// let on_device = clkern::Image2d::from_image(&queue, &picture.clone().into())?;
    /// assert_eq!(on_device.to_image(&queue)?.into_rgb8(), picture);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Image2d::zeros`].
    pub fn from_image(queue: &Queue, picture: &DynamicImage) -> Result<Self> {
        let color = picture.color();
        let (channel, rgba) = match color.bytes_per_pixel() / color.channel_count() {
            1 => (
                ChannelType::UNorm8,
                picture
                    .as_rgba8()
                    .is_none()
                    .then(|| picture.to_rgba8().into()),
            ),
            2 => (
                ChannelType::UNorm16,
                picture
                    .as_rgba16()
                    .is_none()
                    .then(|| picture.to_rgba16().into()),
            ),
            _ => (
                ChannelType::Float,
                picture
                    .as_rgba32f()
                    .is_none()
                    .then(|| picture.to_rgba32f().into()),
            ),
        };
        let rgba = rgba.map_or(Cow::Borrowed(picture), Cow::Owned);
        let size = [picture.width(), picture.height()].map(|side| side as usize);
        Self::upload(
            queue,
            size,
            ImageFormat::new(ChannelOrder::Rgba, channel),
            rgba.as_bytes(),
        )
    }

    /// Downloads the pixels as a picture: RGBA from four channels, and gray from one.
    ///
    /// # Errors
    ///
    /// If the `image` crate has no such pixels, and as for [`Queue::read_image`].
    pub fn to_image(&self, queue: &Queue) -> Result<DynamicImage> {
        use ChannelOrder::{Bgra, Intensity, Luminance, R, Rgba, Sbgra, Srgba};
        use ChannelType::{Float, UInt8, UInt16, UNorm8, UNorm16};
        Ok(match (self.format.order, self.format.channel) {
            (Rgba | Srgba, UNorm8 | UInt8) => DynamicImage::ImageRgba8(self.to_buffer(queue)?),
            (Rgba, UNorm16 | UInt16) => DynamicImage::ImageRgba16(self.to_buffer(queue)?),
            (Rgba, Float) => DynamicImage::ImageRgba32F(self.to_buffer(queue)?),
            (Bgra | Sbgra, UNorm8 | UInt8) => {
                let mut pixels: image::RgbaImage = self.to_buffer(queue)?;
                pixels.pixels_mut().for_each(|pixel| pixel.0.swap(0, 2));
                pixels.into()
            }
            (R | Luminance | Intensity, UNorm8 | UInt8) => {
                DynamicImage::ImageLuma8(self.to_buffer(queue)?)
            }
            (R | Luminance | Intensity, UNorm16 | UInt16) => {
                DynamicImage::ImageLuma16(self.to_buffer(queue)?)
            }
            (R | Luminance | Intensity, Float) => self.to_buffer::<image::Luma<f32>>(queue)?.into(),
            _ => return Err(self.unsupported_format_error()),
        })
    }

    fn to_buffer<P: Pixel<Subpixel: ClType>>(
        &self,
        queue: &Queue,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let [width, height] = self.size().map(|side| side as u32);
        ImageBuffer::from_raw(width, height, queue.download_image(self)?)
            .ok_or_else(|| self.unsupported_format_error())
    }

    fn unsupported_format_error(&self) -> Error {
        Error::Unsupported {
            reason: format!(
                "the `image` crate has no {} pixels; use `download_image`",
                self.format
            ),
        }
    }
}
