//! Data that is described before any context exists, and loaded later.

use std::fmt;
use std::sync::Arc;

use crate::shape::{Axes, D2, Shape};
use crate::types::to_bytes;
use crate::{Access, Buffer, ClType, Error, Image, ImageFormat, Queue, Result};

/// The contents of a buffer, to be loaded into any number of contexts. Cloning it is cheap.
///
/// Kernels may only read what it loads, unless [`Loader::access`] says otherwise.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Device, Loader, Queue};
///
/// let weights = Loader::from_rows([[1.0_f32, 2.0], [3.0, 4.0]])?;
/// let buffer = weights.load(&Queue::on(&Device::best()?)?)?;
/// assert_eq!(buffer.len(), 4);
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader<T> {
    data: Arc<[T]>,
    access: Access,
}

impl<T: ClType> Loader<T> {
    /// Takes a slice, an array or a `Vec`, or shares an `Arc<[T]>`.
    pub fn new(data: impl Into<Arc<[T]>>) -> Self {
        Self {
            data: data.into(),
            access: Access::ReadOnly,
        }
    }

    /// Concatenates rows of equal length.
    ///
    /// # Errors
    ///
    /// If there is no row, or one is empty or differs in length from the first.
    pub fn from_rows(rows: impl IntoIterator<Item = impl AsRef<[T]>>) -> Result<Self> {
        let (mut data, mut width) = (Vec::new(), None);
        for (index, row) in rows.into_iter().enumerate() {
            let row = row.as_ref();
            let problem = match (row.len(), *width.get_or_insert(row.len())) {
                (_, 0) => "row 0 has 0 elements, but a row needs at least 1".to_owned(),
                (len, width) if len != width => {
                    format!("row {index} has {len} elements, but row 0 has {width}")
                }
                _ => {
                    data.extend_from_slice(row);
                    continue;
                }
            };
            return Err(Error::Shape { reason: problem });
        }
        if width.is_none() {
            return Err(Error::Shape {
                reason: "there are 0 rows, but a loader needs at least 1".to_owned(),
            });
        }
        Ok(Self::new(data))
    }

    /// Sets what kernels may do with the buffers that it loads.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// The elements that it loads.
    pub fn data(&self) -> &[T] {
        &self.data
    }

    /// A new buffer with the data, in the context of `queue`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit.
    pub fn load(&self, queue: &Queue) -> Result<Buffer<T>> {
        queue.upload_with(&self.data, self.access)
    }
}

impl<T: ClType> fmt::Debug for Loader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Loader([{}; {}], {:?})",
            T::TYPE.rust_name(),
            self.data.len(),
            self.access
        )
    }
}

/// The contents of an image, to be loaded into any number of contexts. Cloning it is cheap.
///
/// Kernels may only read what it loads, unless [`ImageLoader::access`] says otherwise.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{ChannelOrder, ChannelType, ImageFormat, ImageLoader, Queue};
///
/// let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::UNorm8);
/// let flag: ImageLoader = ImageLoader::new([2, 1], format, &[255_u8, 0, 0, 255, 0, 0, 255, 255])?;
/// assert_eq!(flag.load(&Queue::new()?)?.size(), [2, 1]);
/// # Ok::<(), clkern::Error>(())
/// ```
pub struct ImageLoader<S: Shape = D2> {
    bytes: Arc<[u8]>,
    size: S::Size,
    format: ImageFormat,
    access: Access,
}

impl<S: Shape> ImageLoader<S> {
    /// Copies `pixels`, which are as [`Image::upload`] takes them.
    ///
    /// # Errors
    ///
    /// If there are none, or they are of the wrong type or number.
    pub fn new<T: ClType>(size: S::Size, format: ImageFormat, pixels: &[T]) -> Result<Self> {
        if size.pad_to_3d(1).contains(&0) {
            return Err(Error::Shape {
                reason: format!("an image needs at least one pixel, but its size is {size:?}"),
            });
        }
        format.check_data::<T>(size.pad_to_3d(1), pixels.len())?;
        Ok(Self {
            bytes: to_bytes(pixels).into(),
            size,
            format,
            access: Access::ReadOnly,
        })
    }

    /// Sets what kernels may do with the images that it loads.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// A new image with the pixels, in the context of `queue`.
    ///
    /// # Errors
    ///
    /// As for [`Image::zeros`].
    pub fn load(&self, queue: &Queue) -> Result<Image<S>> {
        Image::upload_with(queue, self.size, self.format, &self.bytes, self.access)
    }
}

impl<S: Shape> Clone for ImageLoader<S> {
    fn clone(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            ..*self
        }
    }
}

impl<S: Shape> fmt::Debug for ImageLoader<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ImageLoader({:?}, {}, {:?})",
            self.size, self.format, self.access
        )
    }
}
