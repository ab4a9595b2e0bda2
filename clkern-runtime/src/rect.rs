//! Rectangles inside a buffer that holds rows and planes.

use std::ops::Range;

use crate::{Error, Result};

/// A 2-D or 3-D rectangle of elements, in a buffer that is laid out row by row.
///
/// Coordinates are `[x, y]` or `[x, y, z]`, where `x` runs along a row. A pitch is the distance
/// from the start of one row or plane to the start of the next. Everything counts elements.
///
/// ```
/// # use clkern_runtime as clkern;
/// // Columns 1 and 2 of rows 1 to 3, in a matrix that is 10 wide.
/// let rect = clkern::Rect::new_2d([1, 1], [2, 3], 10);
/// assert_eq!(rect.range(100)?, 11..33);
/// # Ok::<(), clkern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    origin: [usize; 3],
    size: [usize; 3],
    row_pitch: usize,
    plane_pitch: usize,
}

impl Rect {
    /// The rectangle of `size` whose first element is at `origin`.
    pub const fn new_2d(origin: [usize; 2], size: [usize; 2], row_pitch: usize) -> Self {
        let ([x, y], [width, height]) = (origin, size);
        let plane_pitch = y.saturating_add(height).saturating_mul(row_pitch);
        Self::new_3d([x, y, 0], [width, height, 1], row_pitch, plane_pitch)
    }

    /// The box of `size` whose first element is at `origin`.
    pub const fn new_3d(
        origin: [usize; 3],
        size: [usize; 3],
        row_pitch: usize,
        plane_pitch: usize,
    ) -> Self {
        Self {
            origin,
            size,
            row_pitch,
            plane_pitch,
        }
    }

    /// The width, height and depth.
    pub const fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The distance from one row to the next.
    pub const fn row_pitch(&self) -> usize {
        self.row_pitch
    }

    /// The distance from one plane to the next.
    pub const fn plane_pitch(&self) -> usize {
        self.plane_pitch
    }

    /// The indexes from its first element to its last, in a buffer of `len` elements.
    ///
    /// An empty rectangle fits anywhere, and gives `0..0`.
    ///
    /// # Errors
    ///
    /// If it runs past the end of a row, of a plane or of the buffer.
    pub fn range(&self, len: usize) -> Result<Range<usize>> {
        if self.size.contains(&0) {
            return Ok(0..0);
        }
        let limits = [
            ("row", self.row_pitch),
            ("plane", self.plane_pitch),
            ("buffer", len),
        ];
        let pitches = [1, self.row_pitch, self.plane_pitch];
        let (mut start, mut end) = (0, 1);
        for (axis, (container, limit)) in limits.into_iter().enumerate() {
            let [origin, size, pitch] =
                [self.origin, self.size, pitches].map(|all| all[axis] as u128);
            end = (origin + size - 1)
                .saturating_mul(pitch)
                .saturating_add(end);
            if end > limit as u128 {
                return Err(Error::Region {
                    reason: format!(
                        "the rectangle needs a {container} of {end} elements, but it has {limit}"
                    ),
                });
            }
            start += origin * pitch;
        }
        Ok(start as usize..end as usize)
    }
}
