//! Images and samplers.

#[cfg(feature = "image")]
mod dynamic;
mod fill;
mod format;
mod on_device;
mod region;
mod sampler;
pub mod shape;
mod transfer;

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use clkern_frontend::ImageShape;

pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use sampler::{Addressing, Coordinates, Filter, Sampler};
pub use shape::aliases::*;

use crate::driver::{ImagePlan, Mem};
use crate::launch::{Arg, ImageArg, KernelArg, Value};
use crate::memory::Memory;
use crate::types::Declared;
use crate::types::to_bytes;
use crate::{Access, ClType, Context, Error, Queue, Result};
use format::DisplaySize;
use shape::{Axes, Shape};

/// Pixels in device memory, which kernels reach through `read_image…` and `write_image…`. Name it
/// by an alias such as [`Image2d`].
///
/// A `read_only` parameter takes `&`, and any other `&mut`. Like a buffer, an image may be used on
/// any queue of its context, in the order of the borrows, and keeps the fault of a launch that wrote it.
///
/// On the host, pixels are in row-major order with no padding. Their type is that of the channels (`u8`
/// for `UNorm8`, `f32` for `Float`), or vectors, arrays or structs of it, or `u8` for the raw bytes of
/// any format.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Image2d, ImageFormat, Program, Queue, Source};
///
/// let queue = Queue::new()?;
/// let source = Source::new(
///     "kernel void invert(write_only image2d_t out, read_only image2d_t in) {
///         int2 at = (int2)(get_global_id(0), get_global_id(1));
///         write_imagef(out, at, 1.0f - read_imagef(in, at));
///     }",
/// );
/// let invert = Program::new(queue.context(), &source)?.kernel::<(&mut Image2d, &Image2d)>("invert")?;
///
/// let picture = Image2d::upload(&queue, [2, 1], ImageFormat::RGBA8, &[[0_u8; 4], [255; 4]])?;
/// let mut negative = Image2d::zeros(&queue, picture.size(), picture.format())?;
/// invert.launch(&queue, picture.size(), (&mut negative, &picture))?;
/// assert_eq!(queue.download_image::<[u8; 4]>(&negative)?, [[255; 4], [0; 4]]);
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct Image<S> {
    arg: ImageArg,
    format: ImageFormat,
    /// The buffer behind an [`Image1dBuffer`].
    _storage: Option<Mem>,
    shape: PhantomData<S>,
}

impl<S: Shape> Image<S> {
    /// A new image whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// If the device has no images, or none of this format or size; the error says what it has.
    pub fn zeros(queue: &Queue, size: S::Size, format: ImageFormat) -> Result<Self> {
        Self::zeros_with(queue, size, format, Access::ReadWrite)
    }

    /// Like [`Image::zeros`], with a limit on what kernels may do with the image. Some formats
    /// exist only with such a limit.
    ///
    /// # Errors
    ///
    /// As for [`Image::zeros`].
    pub fn zeros_with(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
        access: Access,
    ) -> Result<Self> {
        Self::new(queue, size, format, access, None, |image| {
            queue.fill_pixels(image, None, [0.0; 4])
        })
    }

    /// A new image that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// If `data` is of the wrong type or length, and as for [`Image::zeros`].
    pub fn upload<T: ClType>(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
        data: &[T],
    ) -> Result<Self> {
        Self::upload_with(queue, size, format, data, Access::ReadWrite)
    }

    /// Like [`Image::upload`], with a limit on what kernels may do with the image.
    ///
    /// # Errors
    ///
    /// As for [`Image::upload`].
    pub fn upload_with<T: ClType>(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
        data: &[T],
        access: Access,
    ) -> Result<Self> {
        format.check_data::<T>(size.pad_to_3d(1), data.len())?;
        Self::new(queue, size, format, access, Some(&to_bytes(data)), |_| {
            Ok(())
        })
    }

    /// The formats in which `context` has images of this shape.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Access, Image2d, ImageFormat, Queue};
    ///
    /// let formats = Image2d::formats(Queue::new()?.context(), Access::ReadOnly)?;
    /// assert!(formats.contains(&ImageFormat::RGBA8));
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn formats(context: &Context, access: Access) -> Result<Vec<ImageFormat>> {
        let codes = context.image_formats(S::KIND, access)?;
        let formats: BTreeSet<_> = (codes.iter().copied())
            .filter_map(ImageFormat::from_code)
            .filter(|format| format.is_supported_in(context))
            .collect();
        Ok(formats.into_iter().collect())
    }

    /// Its size in pixels. It also serves as the grid of a launch with one work-item a pixel.
    pub fn size(&self) -> S::Size {
        S::Size::narrow(self.extent())
    }

    /// How it stores a pixel.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// What kernels may do with it.
    pub fn access(&self) -> Access {
        self.memory().access()
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        self.memory().context()
    }

    /// Makes the pixels readable, although a command that wrote them faulted or failed, or still may. They are then
    /// unspecified.
    pub fn clear_fault(&mut self) {
        self.memory().tracker().take_clearable_taints();
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.arg.memory
    }

    fn extent(&self) -> [usize; 3] {
        self.arg.extent.map(|side| side as usize)
    }

    /// An image that starts as `pixels`, or else all of which `initialize` writes.
    fn new(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
        access: Access,
        pixels: Option<&[u8]>,
        initialize: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let (context, extent) = (queue.context(), size.pad_to_3d(1));
        let bytes = Self::check_size(queue, extent, format)?;
        Self::check_format(queue, format, access)?;
        let supports_read_write = context
            .read_write_image_formats(S::KIND)?
            .contains(&format.code());
        queue.retry_after_trim(|| {
            context.pool().prepare_allocation(bytes)?;
            let flags = context.pool().get_creation_flags(access);
            let storage = (S::SHAPE == ImageShape::Image1dBuffer)
                .then(|| match pixels {
                    Some(pixels) => Mem::copy_of(context.raw(), access.flags(), pixels),
                    None => Mem::buffer(context.raw(), flags, bytes),
                })
                .transpose()?;
            let plan = ImagePlan {
                kind: S::KIND,
                extent,
                format: format.code(),
                pixel_size: format.pixel_size(),
                buffer: storage.as_ref(),
                pixels: pixels.filter(|_| storage.is_none()),
            };
            let mem = Mem::image(context.raw(), flags, &plan)?;
            let arg = ImageArg {
                memory: Memory::wrap(context, mem, bytes, access, 1),
                extent: extent.map(|side| side as u64),
                pixels: format.channel.pixels(),
                format_without_read_write: (!supports_read_write).then(|| format.to_string()),
            };
            let mut image = Self {
                arg,
                format,
                _storage: storage,
                shape: PhantomData,
            };
            image.memory().tracker().set_initializing(true);
            initialize(&mut image)?;
            image.memory().tracker().set_initializing(false);
            Ok(image)
        })
    }

    /// The size in bytes, if the device can hold it.
    fn check_size(queue: &Queue, extent: [usize; 3], format: ImageFormat) -> Result<usize> {
        let device = queue.device();
        let largest = S::largest(device.image_limits()?);
        if largest.contains(&0) {
            return Err(Error::Unsupported {
                reason: format!(
                    "the driver of {device} has no working `{}`; use another shape, or a buffer",
                    S::SHAPE.rust_name()
                ),
            });
        }
        if !(extent.iter().zip(largest)).all(|(side, maximum)| (1..=maximum).contains(side)) {
            return Err(Error::Unsupported {
                reason: format!(
                    "an `{}` on {device} can have from 1 to {} pixels, not {}",
                    S::SHAPE.rust_name(),
                    DisplaySize(largest),
                    DisplaySize(extent)
                ),
            });
        }
        let bytes = format.elements::<u8>(extent)?;
        device.limits().check_allocation("an image", bytes)?;
        Ok(bytes)
    }

    fn check_format(queue: &Queue, format: ImageFormat, access: Access) -> Result<()> {
        let context = queue.context();
        let codes = context.image_formats(S::KIND, access)?;
        if codes.contains(&format.code()) && format.is_supported_in(context) {
            return Ok(());
        }
        let formats = Self::formats(context, access)?;
        let similar = formats
            .iter()
            .filter(|other| other.channel == format.channel);
        let others = match similar
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
        {
            list if list.is_empty() => "nor any other of that channel type".to_owned(),
            list => format!("but it has {list}"),
        };
        Err(Error::Unsupported {
            reason: format!(
                "{} has no `{}` of the format {format} with `Access::{access:?}`, {others}",
                queue.device(),
                S::SHAPE.rust_name(),
            ),
        })
    }
}

impl<S: Shape> fmt::Debug for Image<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}({}, {})",
            S::SHAPE.rust_name(),
            DisplaySize(self.extent()),
            self.format
        )
    }
}

macro_rules! image_args {
    ($mutable:literal $(, $mut:tt)?) => {
        impl<S: Shape> KernelArg for &$($mut)? Image<S> {
            const DECLARED: Declared<'static> = Declared::Image { shape: S::SHAPE, mutable: $mutable };
            type Passed<'a> = &'a $($mut)? Image<S>;

            #[inline]
            fn as_arg(&mut self) -> Arg<'_> {
                Arg::new::<Self>(Value::Image(&self.arg))
            }
        }
    };
}

image_args!(false);
image_args!(true, mut);
