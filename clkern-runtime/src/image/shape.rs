//! The dimensions of an [`Image`](crate::Image), as types.
//!
//! Aliases such as [`Image2d`] name them for you. Use [`Shape`] to write one
//! function for several.

use std::fmt::Debug;

use clkern_frontend::ImageShape;
use opencl3::memory as cl;

use crate::ImageLimits;

/// The dimensions of an image.
pub trait Shape: Sealed + Send + Sync + 'static {
    /// A size or a position: `usize`, `[x, y]` or `[x, y, z]`. In an array the layer comes last.
    type Size: Axes + Into<crate::Grid> + Copy + Debug + Eq + Send + Sync;
}

mod sealed {
    pub trait Sealed {
        const SHAPE: super::ImageShape;
        /// Its `cl_mem_object_type`.
        const KIND: u32;

        /// The largest size along each coordinate.
        fn largest(limits: &crate::ImageLimits) -> [usize; 3];
    }

    pub trait Axes {
        /// All three coordinates, with `rest` for those that are unused.
        fn pad_to_3d(self, rest: usize) -> [usize; 3];

        fn narrow(all: [usize; 3]) -> Self;
    }
}

pub(crate) use sealed::{Axes, Sealed};

impl Axes for usize {
    fn pad_to_3d(self, rest: usize) -> [usize; 3] {
        [self, rest, rest]
    }

    fn narrow([x, ..]: [usize; 3]) -> Self {
        x
    }
}

impl<const N: usize> Axes for [usize; N] {
    fn pad_to_3d(self, rest: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(rest))
    }

    fn narrow(all: [usize; 3]) -> Self {
        std::array::from_fn(|axis| all[axis])
    }
}

macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident, $alias:ident, $size:ty, $kind:ident, |$limits:ident| $largest:expr;)*) => {
        $(
            #[doc = concat!("The shape of an [`", stringify!($alias), "`].")]
            #[derive(Clone, Copy, Debug)]
            pub enum $name {}

            impl Shape for $name {
                type Size = $size;
            }

            impl Sealed for $name {
                const SHAPE: ImageShape = ImageShape::$alias;
                const KIND: u32 = cl::$kind;

                fn largest($limits: &ImageLimits) -> [usize; 3] {
                    $largest.pad_to_3d(1)
                }
            }
        )*

        pub(super) mod aliases {
            $(
                $(#[$doc])*
                pub type $alias = crate::Image<super::$name>;
            )*
        }
        #[cfg(doc)]
        use aliases::*;
    };
}

shapes! {
    /// An `image1d_t`. Its size is its width.
    D1, Image1d, usize, CL_MEM_OBJECT_IMAGE1D, |limits| limits.max_2d[0];
    /// An `image1d_array_t`. Its size is `[width, layers]`.
    D1Array, Image1dArray, [usize; 2], CL_MEM_OBJECT_IMAGE1D_ARRAY, |limits| [limits.max_2d[0], limits.max_layers];
    /// An `image1d_buffer_t`, which may be far wider than an `image1d_t` but takes no sampler.
    D1Buffer, Image1dBuffer, usize, CL_MEM_OBJECT_IMAGE1D_BUFFER, |limits| limits.max_buffer_width;
    /// An `image2d_t`. Its size is `[width, height]`.
    D2, Image2d, [usize; 2], CL_MEM_OBJECT_IMAGE2D, |limits| limits.max_2d;
    /// An `image2d_array_t`. Its size is `[width, height, layers]`.
    D2Array, Image2dArray, [usize; 3], CL_MEM_OBJECT_IMAGE2D_ARRAY, |limits| limits.max_2d.pad_to_3d(limits.max_layers);
    /// An `image3d_t`. Its size is `[width, height, depth]`.
    D3, Image3d, [usize; 3], CL_MEM_OBJECT_IMAGE3D, |limits| limits.max_3d;
}
