//! Copies between an image and another, or a buffer.

use clkern_frontend::ImageShape;
use opencl3::error_codes::CL_INVALID_VALUE;

use super::Image;
use super::shape::{Axes, Shape};
use crate::driver::ImageRegion;
use crate::memory::Span;
use crate::{ClType, Error, Queue, Result, Slice};

impl Queue {
    /// Copies `source` over `target` on the device. A fault on `source` passes to `target`.
    ///
    /// # Errors
    ///
    /// If the sizes or formats differ, or [`Error::WrongContext`].
    pub fn copy_image<S: Shape>(&self, target: &mut Image<S>, source: &Image<S>) -> Result<()> {
        if target.size() != source.size() {
            return Err(Error::Shape {
                reason: format!(
                    "cannot copy {source:?} over {target:?}; use `copy_image_region` for a part"
                ),
            });
        }
        let origin = Image::<S>::origin();
        self.copy_image_region(target, origin, source, origin, source.size())
    }

    /// Copies a box of `size` pixels from one image to another.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Image2d, ImageFormat, Queue};
    ///
    /// let queue = Queue::new()?;
    /// let stamp = Image2d::upload(&queue, [1, 1], ImageFormat::RGBA8, &[[7_u8; 4]])?;
    /// let mut page = Image2d::zeros(&queue, [2, 1], ImageFormat::RGBA8)?;
    /// queue.copy_image_region(&mut page, [1, 0], &stamp, [0, 0], stamp.size())?;
    /// assert_eq!(queue.download_image::<[u8; 4]>(&page)?, [[0; 4], [7; 4]]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the box leaves either image, if the formats differ, or [`Error::WrongContext`].
    pub fn copy_image_region<S: Shape>(
        &self,
        target: &mut Image<S>,
        target_origin: S::Size,
        source: &Image<S>,
        source_origin: S::Size,
        size: S::Size,
    ) -> Result<()> {
        if target.format != source.format {
            return Err(Error::Invalid(format!(
                "cannot copy {} pixels to an image of {}; convert them in a kernel",
                source.format, target.format
            )));
        }
        let touches = [
            source.memory().read_access(),
            target.memory().write_access(),
        ];
        let from = source.region(source_origin, size)?;
        target.overwrite(target_origin, size, |to| {
            from.map_or(Ok(()), |from| {
                self.submit(&touches, |command| command.queue().copy_image(from, to))
            })
        })
    }

    /// Copies a buffer's contents over the pixels of `target`, on the device.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Image2d, ImageFormat, Queue};
    ///
    /// let queue = Queue::new()?;
    /// let mut image = Image2d::zeros(&queue, [2, 2], ImageFormat::RGBA32F)?;
    /// queue.copy_to_image(&mut image, &queue.upload(&[0.5_f32; 16])?)?;
    /// let mut channels = queue.zeros::<f32>(16)?;
    /// queue.copy_from_image(&mut channels, &image)?;
    /// assert_eq!(queue.download(&channels)?, [0.5; 16]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `source` is of the wrong type or length, or [`Error::WrongContext`].
    pub fn copy_to_image<T: ClType, S: Shape>(
        &self,
        target: &mut Image<S>,
        source: &Slice<T>,
    ) -> Result<()> {
        target
            .format
            .check_data::<T>(target.extent(), source.len())?;
        let span = source.span();
        target.memory().overwrite(|| {
            self.span_to_image(target, span).or_else(|error| {
                self.retry_by_layers(error, target, span, |single, layer, part| {
                    self.span_to_image(single, part)?;
                    let touches = [
                        single.memory().read_access(),
                        target.memory().write_access(),
                    ];
                    self.submit(&touches, |command| {
                        command.queue().copy_image(single.whole(), layer)
                    })
                })
            })
        })
    }

    /// Copies the pixels of `source` over a buffer's contents, on the device.
    ///
    /// # Errors
    ///
    /// If `target` is of the wrong type or length, or [`Error::WrongContext`].
    pub fn copy_from_image<T: ClType, S: Shape>(
        &self,
        target: &mut Slice<T>,
        source: &Image<S>,
    ) -> Result<()> {
        source
            .format
            .check_data::<T>(source.extent(), target.len())?;
        let span = target.span();
        span.overwrite(|| {
            self.image_to_span(span, source).or_else(|error| {
                self.retry_by_layers(error, source, span, |single, layer, part| {
                    let touches = [
                        source.memory().read_access(),
                        single.memory().write_access(),
                    ];
                    self.submit(&touches, |command| {
                        command.queue().copy_image(layer, single.whole())
                    })?;
                    self.image_to_span(part, single)
                })
            })
        })
    }

    /// NVIDIA's driver copies only the first layer of a 1-D array to or from a buffer. If `error` is
    /// its rejection of more, `copy` moves each layer through a one-layer array. It receives that
    /// array, the layer's region of `image`, and the layer's part of `span`.
    fn retry_by_layers<S: Shape>(
        &self,
        error: Error,
        image: &Image<S>,
        span: &Span,
        copy: impl Fn(&Image<S>, ImageRegion<'_>, &Span) -> Result<()>,
    ) -> Result<()> {
        let is_invalid = matches!(
            error,
            Error::Driver {
                code: CL_INVALID_VALUE,
                ..
            }
        );
        if !is_invalid || S::SHAPE != ImageShape::Image1dArray {
            return Err(error);
        }
        let [width, layers, _] = image.extent();
        let (size, bytes) = ([width, 1, 1], span.size / layers);
        let single = Image::zeros_with(self, S::Size::narrow(size), image.format, image.access())?;
        (0..layers).try_for_each(|layer| {
            let region = ImageRegion {
                origin: [0, layer, 0],
                size,
                ..image.whole()
            };
            copy(&single, region, &span.part(layer * bytes, bytes))
        })
    }

    fn span_to_image<S: Shape>(&self, target: &Image<S>, span: &Span) -> Result<()> {
        let touches = [span.memory.read_access(), target.memory().write_access()];
        self.submit(&touches, |command| {
            command
                .queue()
                .copy_to_image((span.mem(), span.offset), target.whole())
        })
    }

    fn image_to_span<S: Shape>(&self, span: &Span, source: &Image<S>) -> Result<()> {
        let touches = [source.memory().read_access(), span.memory.write_access()];
        self.submit(&touches, |command| {
            command
                .queue()
                .copy_from_image(source.whole(), (span.mem(), span.offset))
        })
    }
}
