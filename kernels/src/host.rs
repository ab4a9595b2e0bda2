//! The same fills on the host's slices, with the same results and the same errors.
//!
//! ```
//! # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
//! let mut letters = [0; 5];
//! clkern::kernels::host::fill_pattern(&mut letters, b"ab")?;
//! assert_eq!(&letters, b"ababa");
//! # Ok::<(), clkern::Error>(())
//! ```

use std::panic::Location;

use clkern_runtime::{Error, Rect, Result};

use crate::repeat::check_pattern;
use crate::select::{check_mask, check_stride};
use crate::sequence::Ramp;
use crate::{Float, Integer, Number};

/// The host version of [`fill`](crate::fill).
pub fn fill<T: Copy>(target: &mut [T], value: T) {
    target.fill(value);
}

/// The host version of [`fill_pattern`](crate::fill_pattern).
///
/// # Errors
///
/// If `pattern` is empty and `target` is not.
pub fn fill_pattern<T: Copy>(target: &mut [T], pattern: &[T]) -> Result<()> {
    check_pattern(pattern.len(), target.len())?;
    for (element, &value) in target.iter_mut().zip(pattern.iter().cycle()) {
        *element = value;
    }
    Ok(())
}

/// The host version of [`fill_rect`](crate::fill_rect).
///
/// # Errors
///
/// If the rectangle does not fit.
pub fn fill_rect<T: Copy>(target: &mut [T], rect: Rect, value: T) -> Result<()> {
    let range = rect.range(target.len())?;
    if range.is_empty() {
        return Ok(());
    }
    let [width, height, _] = rect.size();
    for plane in target[range].chunks_mut(rect.plane_pitch()) {
        for row in plane.chunks_mut(rect.row_pitch()).take(height) {
            row[..width].fill(value);
        }
    }
    Ok(())
}

/// The host version of [`fill_strided`](crate::fill_strided).
///
/// # Errors
///
/// If `stride` is 0.
pub fn fill_strided<T: Copy>(target: &mut [T], stride: usize, value: T) -> Result<()> {
    check_stride(stride)?;
    for element in target.iter_mut().step_by(stride) {
        *element = value;
    }
    Ok(())
}

/// The host version of [`fill_masked`](crate::fill_masked).
///
/// # Errors
///
/// If the mask is not as long as `target`.
pub fn fill_masked<T: Copy, I: Integer>(target: &mut [T], mask: &[I], value: T) -> Result<()> {
    check_mask(mask.len(), target.len())?;
    for (element, &flag) in target.iter_mut().zip(mask) {
        if flag.into() != 0 {
            *element = value;
        }
    }
    Ok(())
}

/// The host version of [`fill_at`](crate::fill_at).
///
/// # Errors
///
/// [`Error::OutOfBounds`], at the caller's line, for the first index outside `target`.
#[track_caller]
pub fn fill_at<T: Copy, I: Integer>(target: &mut [T], indexes: &[I], value: T) -> Result<()> {
    let (len, caller) = (target.len() as u64, Location::caller());
    for index in indexes.iter().map(|&index| index.into()) {
        let element = usize::try_from(index)
            .ok()
            .and_then(|index| target.get_mut(index));
        *element.ok_or_else(|| Error::OutOfBounds {
            kernel: "fill_at".to_owned(),
            object: "target".to_owned(),
            index,
            len,
            file: caller.file().to_owned(),
            line: caller.line(),
        })? = value;
    }
    Ok(())
}

/// The host version of [`iota`](crate::iota).
pub fn iota<T: Number>(target: &mut [T], start: T, step: T) {
    for (index, element) in target.iter_mut().enumerate() {
        *element = start.advance(index, step);
    }
}

/// The host version of [`linspace`](crate::linspace).
///
/// # Errors
///
/// If an end is infinite or NaN.
pub fn linspace<T: Float>(target: &mut [T], first: T, last: T) -> Result<()> {
    let Ramp {
        step, from_first, ..
    } = Ramp::between(first, last, target.len())?;
    let (front, back) = target.split_at_mut(from_first);
    iota(front, first, step);
    for (index, element) in back.iter_mut().rev().enumerate() {
        *element = last.advance(index, -step);
    }
    Ok(())
}
