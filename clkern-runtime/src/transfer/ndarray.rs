//! Transfers of ndarray's arrays. A buffer holds their elements in row-major order.

use std::borrow::Cow;

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use super::check_equal_lengths;
use crate::{Buffer, ClType, Error, Queue, Result, Slice};

/// These need the cargo feature `ndarray`.
impl Queue {
    /// A new buffer that holds the elements of `array` in row-major order, whatever its layout.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// let queue = clkern::Queue::new()?;
    /// let matrix = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let buffer = queue.upload_array(&matrix.t())?;
    /// assert_eq!(queue.download(&buffer)?, [1, 4, 2, 5, 3, 6]);
    /// assert_eq!(queue.download_array(&buffer, (3, 2))?, matrix.t());
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::upload`].
    pub fn upload_array<T: ClType, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<Buffer<T>> {
        self.upload(&row_major(array)?)
    }

    /// Replaces the contents of `buffer` with the elements of `array` in row-major order.
    ///
    /// # Errors
    ///
    /// As for [`Queue::write`].
    pub fn write_array<T: ClType, D: Dimension>(
        &self,
        buffer: &mut Slice<T>,
        array: &ArrayRef<T, D>,
    ) -> Result<()> {
        check_equal_lengths(array.len(), buffer.len())?;
        self.write(buffer, &row_major(array)?)
    }

    /// The contents of `buffer` as a row-major array of this `shape`.
    ///
    /// # Errors
    ///
    /// If the shape does not have as many elements as the buffer; else as for [`Queue::download`].
    pub fn download_array<T: ClType, S: IntoDimension>(
        &self,
        buffer: &Slice<T>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let shape = shape.into_dimension();
        let shape_error = || {
            let (len, shape) = (buffer.len(), shape.slice());
            Error::Shape {
                reason: format!("a buffer of {len} elements cannot have the shape {shape:?}"),
            }
        };
        if shape.size_checked() != Some(buffer.len()) {
            return Err(shape_error());
        }
        Array::from_shape_vec(shape.clone(), self.download(buffer)?).map_err(|_| shape_error())
    }

    /// Copies the row-major contents of `buffer` into `array`, whatever its layout.
    ///
    /// # Errors
    ///
    /// As for [`Queue::read`].
    pub fn read_array<T: ClType, D: Dimension>(
        &self,
        buffer: &Slice<T>,
        array: &mut ArrayRef<T, D>,
    ) -> Result<()> {
        if let Some(elements) = array.as_slice_mut() {
            return self.read(buffer, elements);
        }
        check_equal_lengths(buffer.len(), array.len())?;
        array.assign(&self.download_array(buffer, array.raw_dim())?);
        Ok(())
    }
}

fn row_major<T: ClType, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Cow<'_, [T]>> {
    if let Some(elements) = array.as_slice() {
        return Ok(Cow::Borrowed(elements));
    }
    // A broadcast array can be far larger than the memory that it borrows.
    let mut elements = Vec::new();
    elements
        .try_reserve_exact(array.len())
        .map_err(|_| Error::OutOfMemory {
            reason: format!(
                "the host cannot allocate {} elements for a row-major copy",
                array.len()
            ),
        })?;
    array.iter().for_each(|&element| elements.push(element));
    Ok(Cow::Owned(elements))
}
