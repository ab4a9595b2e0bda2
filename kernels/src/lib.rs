//! Fills for buffers and views, written as safe `#[kernel]` functions.
//!
//! Each returns once its work is enqueued, and each fill of a buffer has a counterpart in [`host`] that
//! does the same to a slice.
//!
//! ```
//! # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
//! use clkern::kernels::{fill, iota};
//!
//! let queue = clkern::Queue::new()?;
//! let mut numbers = queue.zeros::<f32>(5)?;
//! iota(&queue, &mut numbers, 0.0, 1.0)?;
//! fill(&queue, &mut numbers.slice_mut(2..4)?, 1.5)?;
//! assert_eq!(queue.download(&numbers)?, [0.0, 1.0, 1.5, 1.5, 4.0]);
//! # Ok::<(), clkern::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bytes;
mod each;
pub mod host;
mod image;
mod number;
mod repeat;
mod select;
mod sequence;

pub use image::{fill_image, fill_image_region};
pub use number::{Float, Integer, Number};
pub use repeat::{fill, fill_pattern};
pub use select::{fill_at, fill_masked, fill_rect, fill_strided};
pub use sequence::{iota, linspace};
