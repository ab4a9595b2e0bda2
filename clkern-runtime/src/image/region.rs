//! Boxes of pixels in an image.

use super::Image;
use super::format::DisplaySize;
use super::shape::{Axes, Shape};
use crate::driver::ImageRegion;
use crate::{Error, Result};

impl<S: Shape> Image<S> {
    pub(super) fn origin() -> S::Size {
        S::Size::narrow([0; 3])
    }

    pub(super) fn whole(&self) -> ImageRegion<'_> {
        ImageRegion {
            image: self.memory().mem(),
            pixel_size: self.format.pixel_size(),
            origin: [0; 3],
            size: self.extent(),
        }
    }

    /// `None` if the region is empty.
    pub(super) fn region(&self, origin: S::Size, size: S::Size) -> Result<Option<ImageRegion<'_>>> {
        let region = ImageRegion {
            origin: origin.pad_to_3d(0),
            size: size.pad_to_3d(1),
            ..self.whole()
        };
        let fits = |axis: usize| {
            region.origin[axis].saturating_add(region.size[axis]) <= self.extent()[axis]
        };
        if !(0..3).all(fits) {
            return Err(Error::Region {
                reason: format!(
                    "{} pixels at {origin:?} do not fit an image of {}",
                    DisplaySize(region.size),
                    DisplaySize(self.extent())
                ),
            });
        }
        Ok((!region.size.contains(&0)).then_some(region))
    }

    /// Runs `write`, which replaces a region. If that is the whole image, its faults are cleared.
    pub(super) fn overwrite(
        &self,
        origin: S::Size,
        size: S::Size,
        write: impl FnOnce(ImageRegion<'_>) -> Result<()>,
    ) -> Result<()> {
        match self.region(origin, size)? {
            Some(region) if size == self.size() => self.memory().overwrite(|| write(region)),
            Some(region) => write(region),
            None => Ok(()),
        }
    }
}
