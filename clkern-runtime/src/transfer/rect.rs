//! Copies of 2-D and 3-D rectangles.

use std::ops::Range;

use crate::driver::{HostTarget, Placement, try_to_bytes};
use crate::memory::Span;

use crate::{ClType, Error, Queue, Rect, Result, Slice};

/// One side of a copy: a rectangle that fits its slice.
struct Side {
    rect: Rect,
    /// From its first element to its last.
    range: Range<usize>,
}

impl Side {
    /// The target's side and the source's, for slices of these lengths.
    fn pair(to: (Rect, usize), from: (Rect, usize)) -> Result<[Self; 2]> {
        if to.0.size() != from.0.size() {
            return Err(Error::Shape {
                reason: format!(
                    "cannot copy a rectangle of {:?} elements to one of {:?}",
                    from.0.size(),
                    to.0.size()
                ),
            });
        }
        let side = |(rect, len): (Rect, usize)| rect.range(len).map(|range| Self { rect, range });
        Ok([side(to)?, side(from)?])
    }

    /// The indexes of each row, counted from the rectangle's first element.
    fn iter_rows(&self) -> impl Iterator<Item = Range<usize>> {
        let (rect, [width, height, depth]) = (self.rect, self.rect.size());
        let row_count = if self.range.is_empty() {
            0
        } else {
            height * depth
        };
        (0..row_count).map(move |row| {
            let start = row / height * rect.plane_pitch() + row % height * rect.row_pitch();
            start..start + width
        })
    }

    /// Whether one command can copy all planes: OpenCL requires a plane to be a whole number of rows.
    fn has_whole_rows(&self) -> bool {
        let [_, height, _] = self.rect.size();
        height > 1
            && self
                .rect
                .plane_pitch()
                .is_multiple_of(self.rect.row_pitch())
    }

    /// The placement of the box of `size` that starts at a `[row, plane]` of the rectangle. An unused
    /// pitch may be huge, so it is omitted.
    fn placement<T>(
        &self,
        span: Option<&Span>,
        [row, plane]: [usize; 2],
        [width, height, depth]: [usize; 3],
    ) -> Placement {
        let bytes = |elements: usize| elements * size_of::<T>();
        let (row_pitch, plane_pitch) = (self.rect.row_pitch(), self.rect.plane_pitch());
        Placement {
            offset: span.map_or(0, |span| span.offset)
                + bytes(row * row_pitch + plane * plane_pitch),
            row_pitch: if height > 1 { bytes(row_pitch) } else { width },
            plane_pitch: if depth > 1 { bytes(plane_pitch) } else { 0 },
        }
    }
}

/// Calls `copy` with the target's and the source's placement and the size of each box that one
/// command can move. `spans` has the range of each side that is a buffer.
fn for_each_box<T>(
    sides: [&Side; 2],
    spans: [Option<&Span>; 2],
    mut copy: impl FnMut(Placement, Placement, [usize; 3]) -> Result<()>,
) -> Result<()> {
    if sides[0].range.is_empty() {
        return Ok(());
    }
    let get_placements =
        |start, size| [0, 1].map(|i| sides[i].placement::<T>(spans[i], start, size));
    // NVIDIA's driver requires the buffer to include the gap after the last row and the last plane.
    let fits = |start, size| {
        let mut boxes = get_placements(start, size).into_iter().zip(spans);
        boxes.all(|(placement, span)| {
            span.is_none_or(|span| placement.padded_end(size) <= span.memory.size())
        })
    };
    let mut copy = |start, size| {
        let [to, from] = get_placements(start, size);
        copy(to, from, size)
    };

    let [width, height, depth] = sides[0].rect.size();
    let width = width * size_of::<T>();
    let mut planes = 0;
    if sides.iter().all(|side| side.has_whole_rows()) {
        planes = depth - usize::from(!fits([0, 0], [width, height, depth]));
    }
    if planes > 0 {
        copy([0, 0], [width, height, planes])?;
    }
    (planes..depth).try_for_each(|plane| {
        if height == 1 || fits([0, plane], [width, height, 1]) {
            return copy([0, plane], [width, height, 1]);
        }
        copy([0, plane], [width, height - 1, 1])?;
        copy([height - 1, plane], [width, 1, 1])
    })
}

impl Queue {
    /// Copies a rectangle of `source` over one of the same size in `target`, on the device.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Queue, Rect};
    ///
    /// let queue = Queue::new()?;
    /// let matrix = queue.upload(&[1, 2, 3, 4, 5, 6])?; // Two rows of three.
    /// let mut column = queue.zeros(2)?;
    /// queue.copy_rect(&mut column, Rect::new_2d([0, 0], [1, 2], 1), &matrix, Rect::new_2d([2, 0], [1, 2], 3))?;
    /// assert_eq!(queue.download(&column)?, [3, 6]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the sizes differ or a rectangle does not fit, or [`Error::WrongContext`].
    pub fn copy_rect<T: ClType>(
        &self,
        target: &mut Slice<T>,
        to: Rect,
        source: &Slice<T>,
        from: Rect,
    ) -> Result<()> {
        let [to, from] = Side::pair((to, target.len()), (from, source.len()))?;
        let (target, source) = (
            target.slice(to.range.clone())?,
            source.slice(from.range.clone())?,
        );
        let (target, mut source) = (target.span(), source.span().clone());
        // Within one buffer OpenCL requires equal pitches, and drivers report overlaps where there are
        // none.
        if target.mem().raw() == source.mem().raw() {
            source = self.duplicate_span(&source)?;
        }
        self.submit(
            &[source.memory.read_access(), target.memory.write_access()],
            |command| {
                for_each_box::<T>(
                    [&to, &from],
                    [Some(target), Some(&source)],
                    |to, from, size| {
                        command
                            .queue()
                            .copy_rect((source.mem(), from), (target.mem(), to), size)
                    },
                )
            },
        )
    }

    /// Copies a rectangle of `data` over one of the same size in `buffer`.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Queue, Rect};
    ///
    /// let queue = Queue::new()?;
    /// let mut grid = queue.zeros::<u8>(9)?;
    /// let (corner, tight) = (Rect::new_2d([1, 1], [2, 2], 3), Rect::new_2d([0, 0], [2, 2], 2));
    /// queue.write_rect(&mut grid, corner, &[1, 2, 3, 4], tight)?;
    /// assert_eq!(queue.download(&grid)?, [0, 0, 0, 0, 1, 2, 0, 3, 4]);
    ///
    /// let mut back = [0; 4];
    /// queue.read_rect(&grid, corner, &mut back, tight)?;
    /// assert_eq!(back, [1, 2, 3, 4]);
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Queue::copy_rect`].
    pub fn write_rect<T: ClType>(
        &self,
        buffer: &mut Slice<T>,
        to: Rect,
        data: &[T],
        from: Rect,
    ) -> Result<()> {
        let [to, from] = Side::pair((to, buffer.len()), (from, data.len()))?;
        let (view, bytes) = (
            buffer.slice(to.range.clone())?,
            try_to_bytes(&data[from.range.clone()])?,
        );
        let span = view.span();
        for_each_box::<T>([&to, &from], [Some(span), None], |to, from, size| {
            self.submit_transfer(
                span.memory.write_access(),
                buffer.span().is_whole(),
                size.iter().product(),
                |queue, mode| queue.write_rect((&bytes, from), (span.mem(), to), size, mode),
            )
        })
    }

    /// Waits for the work that writes `buffer`, and copies a rectangle of it over one of the same
    /// size in `data`.
    ///
    /// # Errors
    ///
    /// The fault of a launch that the contents came from, and as for [`Queue::copy_rect`].
    pub fn read_rect<T: ClType>(
        &self,
        buffer: &Slice<T>,
        from: Rect,
        data: &mut [T],
        to: Rect,
    ) -> Result<()> {
        let [to, from] = Side::pair((to, data.len()), (from, buffer.len()))?;
        let (view, mut target) = (
            buffer.slice(from.range.clone())?,
            HostTarget::new(&mut data[to.range.clone()]),
        );
        let span = view.span();
        let fault_check = span.memory.tracker().start_fault_check();
        let result = for_each_box::<T>([&to, &from], [None, Some(span)], |to, from, size| {
            self.submit_transfer(
                span.memory.read_access(),
                buffer.span().is_whole(),
                size.iter().product(),
                |queue, mode| queue.read_rect((span.mem(), from), (&mut target, to), size, mode),
            )
        });
        let result = fault_check.conclude(result);
        if matches!(&result, Err(error) if !matches!(error, Error::WrongContext)) {
            to.iter_rows()
                .for_each(|row| target.zero(row.start * size_of::<T>()..row.end * size_of::<T>()));
        }
        result
    }
}
