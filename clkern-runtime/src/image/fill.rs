//! Filling images, for the fill library and for new ones.

use super::Image;
use super::shape::{Axes, Shape};
use crate::driver::ImageRegion;
use crate::{Queue, Result};

/// The size of a tile, which stays in a core's cache while it is copied.
const TILE_BYTES: usize = 64 << 10;

impl Queue {
    /// The runtime's part of the fill library's image fills. `region` is an origin and a size.
    #[doc(hidden)]
    pub fn fill_pixels<S: Shape>(
        &self,
        image: &mut Image<S>,
        region: Option<(S::Size, S::Size)>,
        color: [f64; 4],
    ) -> Result<()> {
        let (origin, size) = region.unwrap_or((Image::<S>::origin(), image.size()));
        let mut bits = [0; 4];
        for (bits, value) in bits.iter_mut().zip(color) {
            *bits = image.format.channel.encode(value)?;
        }
        image.overwrite(origin, size, |region| {
            let [width, height, _] = region.size;
            let rows = (TILE_BYTES / (width * region.pixel_size)).clamp(1, height);
            let is_large_enough = region.bytes() >= 2 * TILE_BYTES.max(width * region.pixel_size)
                && width * rows * region.pixel_size >= TILE_BYTES / 16;
            if is_large_enough && self.device().quirks().fills_images_slowly {
                return self.fill_by_tiles(image, region, rows, color);
            }
            self.submit(&[image.memory().write_access()], |command| {
                command.queue().fill_image(region, bits)
            })
        })
    }

    /// Fills a tile of `rows` rows, and copies it repeatedly over `region`.
    fn fill_by_tiles<S: Shape>(
        &self,
        image: &Image<S>,
        region: ImageRegion<'_>,
        rows: usize,
        color: [f64; 4],
    ) -> Result<()> {
        let ([x, top, front], [width, height, depth]) = (region.origin, region.size);
        let fill = |tile: &mut Image<S>| self.fill_pixels(tile, None, color);
        let tile = Image::new(
            self,
            S::Size::narrow([width, rows, 1]),
            image.format,
            image.access(),
            None,
            fill,
        )?;
        self.submit(
            &[tile.memory().read_access(), image.memory().write_access()],
            |command| {
                for z in front..front + depth {
                    for y in (top..top + height).step_by(rows) {
                        let size = [width, rows.min(top + height - y), 1];
                        let to = ImageRegion {
                            origin: [x, y, z],
                            size,
                            ..region
                        };
                        command.queue().copy_image(
                            ImageRegion {
                                size,
                                ..tile.whole()
                            },
                            to,
                        )?;
                    }
                }
                Ok(())
            },
        )
    }
}
