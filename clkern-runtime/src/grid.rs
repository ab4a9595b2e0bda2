//! The work-items of a launch.

use std::fmt;

/// A size in one, two or three dimensions: a `usize`, a `[usize; 2]` or a `[usize; 3]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid",
    label = "expected `usize`, `[usize; 2]` or `[usize; 3]`"
)]
pub trait GridSize: Copy {
    /// The number of dimensions, and the size along each; unused ones are 1.
    #[doc(hidden)]
    fn extent(self) -> Extent;
}

/// The value behind a [`GridSize`]. Users cannot name it, which seals that trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(crate) dimensions: usize,
    pub(crate) size: [u64; 3],
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.size[0])?;
        self.size[1..self.dimensions]
            .iter()
            .try_for_each(|size| write!(f, " × {size}"))
    }
}

impl GridSize for usize {
    #[inline]
    fn extent(self) -> Extent {
        [self].extent()
    }
}

macro_rules! grid_sizes {
    ($($dimensions:literal),*) => {$(
        impl GridSize for [usize; $dimensions] {
            #[inline]
            fn extent(self) -> Extent {
                let size = [0, 1, 2].map(|axis| self.get(axis).map_or(1, |&size| size as u64));
                Extent { dimensions: $dimensions, size }
            }
        }
    )*};
}

grid_sizes!(1, 2, 3);

/// How many work-items a launch has, and optionally how they form work-groups.
///
/// A launch function takes a plain size wherever it takes a `Grid`. Without [`Grid::local`], clkern
/// chooses a group that suits the device. A grid with no work-items launches nothing.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::Grid;
///
/// assert_eq!(Grid::from(1000), Grid::new(1000));
/// let tiled = Grid::new([1920, 1080]).local([16, 8]);
/// let tuned = Grid::new([64, 64, 64]).tuned();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Grid {
    pub(crate) global: Extent,
    pub(crate) group: Group,
    pub(crate) is_coarse: bool,
}

/// Who chooses the work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Group {
    Automatic,
    Given(Extent),
    Tuned,
}

impl Grid {
    /// A grid of this many work-items along each dimension.
    pub fn new(size: impl GridSize) -> Self {
        Self {
            global: size.extent(),
            group: Group::Automatic,
            is_coarse: false,
        }
    }

    /// Sets the size of each work-group.
    ///
    /// It has to divide the grid only if the kernel depends on its work-group: through barriers,
    /// `local` memory or work-group queries. Any other grid is padded invisibly.
    pub fn local(self, size: impl GridSize) -> Self {
        Self {
            group: Group::Given(size.extent()),
            ..self
        }
    }

    /// Makes each device work-item run four logical work-items, unless the kernel depends on its
    /// work-group or uses much `private` memory.
    ///
    /// The kernel sees the same ids and sizes. On a GPU, clkern does this automatically for a
    /// short-running kernel over a large grid with no explicit group.
    pub fn coarse(self) -> Self {
        Self {
            is_coarse: true,
            ..self
        }
    }

    /// Makes the first launch time several work-group sizes and keep the fastest.
    ///
    /// The trials run on copies of the buffers that the kernel writes, so the result is that of one
    /// ordinary launch. The choice is cached for the kernel, the device and grids of similar size. A
    /// kernel is not tuned if trials would be observable: if it depends on its work-group, prints, or
    /// writes an image.
    pub fn tuned(self) -> Self {
        Self {
            group: Group::Tuned,
            ..self
        }
    }
}

impl<S: GridSize> From<S> for Grid {
    fn from(size: S) -> Self {
        Self::new(size)
    }
}

/// What a launch takes after the queue: a [`Grid`], or a plain size.
// Equivalent to `Into<Grid>`, but with its own diagnostic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a grid",
    label = "expected `usize`, `[usize; 2]`, `[usize; 3]` or `Grid`",
    note = "a launch takes the queue, then the number of work-items, then the kernel's arguments"
)]
pub trait IntoGrid: Into<Grid> {}

#[diagnostic::do_not_recommend]
impl<G: Into<Grid>> IntoGrid for G {}
