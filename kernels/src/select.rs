//! Fills that write some elements and leave the rest.

use clkern_macros::kernel;
use clkern_runtime::{ClType, Error, Opaque, Queue, Rect, Result, Slice};

use crate::each::launch_each;
use crate::{Integer, fill};

/// Sets the elements inside a 2-D or 3-D rectangle to `value`.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut matrix = queue.zeros::<u8>(9)?;
/// let rect = clkern::Rect::new_2d([1, 1], [2, 2], 3);
/// clkern::kernels::fill_rect(&queue, &mut matrix, rect, 7)?;
/// assert_eq!(queue.download(&matrix)?, [0, 0, 0, 0, 7, 7, 0, 7, 7]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the rectangle does not fit, or the launch fails.
pub fn fill_rect<T: ClType>(
    queue: &Queue,
    target: &mut Slice<T>,
    rect: Rect,
    value: T,
) -> Result<()> {
    let mut target = target.slice_mut(rect.range(target.len())?)?;
    let [width, height, depth] = rect.size();
    if target.is_empty() || target.len() == width * height * depth {
        return fill(queue, &mut target, value);
    }
    let [row_pitch, plane_pitch] = [rect.row_pitch(), rect.plane_pitch()].map(|pitch| pitch as u64);
    let (target, value) = (&mut target.cast_mut()?, Opaque(value));
    launch_each!(rows::<Opaque<T>>(
        queue,
        [width, height, depth],
        target,
        width as u64,
        row_pitch,
        plane_pitch,
        value
    ))
}

/// Sets every `stride`-th element to `value`, starting with the first.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut pixels = queue.zeros::<u8>(8)?;
/// clkern::kernels::fill_strided(&queue, &mut pixels.slice_mut(3..)?, 4, 255)?;
/// assert_eq!(queue.download(&pixels)?, [0, 0, 0, 255, 0, 0, 0, 255]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If `stride` is 0, or the launch fails.
pub fn fill_strided<T: ClType>(
    queue: &Queue,
    target: &mut Slice<T>,
    stride: usize,
    value: T,
) -> Result<()> {
    check_stride(stride)?;
    if stride == 1 {
        return fill(queue, target, value);
    }
    let count = target.len().div_ceil(stride);
    let target = &mut target.cast_mut()?;
    launch_each!(strided::<Opaque<T>>(
        queue,
        [count],
        target,
        count as u64,
        stride as u64,
        Opaque(value)
    ))
}

/// Sets an element to `value` wherever `mask` is not zero.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut x = queue.upload(&[1.0, 2.0, 3.0])?;
/// clkern::kernels::fill_masked(&queue, &mut x, &queue.upload(&[1_u8, 0, 1])?, 0.0)?;
/// assert_eq!(queue.download(&x)?, [0.0, 2.0, 0.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the mask is not as long as `target`, or the launch fails.
pub fn fill_masked<T: ClType, I: Integer>(
    queue: &Queue,
    target: &mut Slice<T>,
    mask: &Slice<I>,
    value: T,
) -> Result<()> {
    let len = target.len();
    check_mask(mask.len(), len)?;
    let target = &mut target.cast_mut()?;
    launch_each!(masked::<Opaque<T>, I>(
        queue,
        [len],
        target,
        mask,
        len as u64,
        Opaque(value)
    ))
}

/// Sets the elements at `indexes` to `value`. An index may repeat.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut seen = queue.zeros::<u8>(4)?;
/// clkern::kernels::fill_at(&queue, &mut seen, &queue.upload(&[3, 0, 3])?, 1)?;
/// assert_eq!(queue.download(&seen)?, [1, 0, 0, 1]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the launch fails. An index outside `target` is an [`Error::OutOfBounds`] from the next
/// [`Queue::finish`] or read of `target`, as in any kernel.
pub fn fill_at<T: ClType, I: Integer>(
    queue: &Queue,
    target: &mut Slice<T>,
    indexes: &Slice<I>,
    value: T,
) -> Result<()> {
    let count = indexes.len();
    let target = &mut target.cast_mut()?;
    launch_each!(at::<Opaque<T>, I>(
        queue,
        [count],
        target,
        indexes,
        count as u64,
        Opaque(value)
    ))
}

pub(crate) fn check_stride(stride: usize) -> Result<()> {
    match stride {
        0 => Err(Error::Invalid("a stride must be at least 1".to_owned())),
        _ => Ok(()),
    }
}

pub(crate) fn check_mask(mask: usize, target: usize) -> Result<()> {
    if mask == target {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the mask has {mask} elements, but the target has {target}"
    )))
}

#[kernel(file = "spaced.cl", name = "fill_rect", crate = clkern_runtime)]
fn rows<T: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    width: u64,
    row_pitch: u64,
    plane_pitch: u64,
    value: T,
);

#[kernel(file = "spaced.cl", name = "fill_strided", crate = clkern_runtime)]
fn strided<T: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    count: u64,
    stride: u64,
    value: T,
);

#[kernel(file = "chosen.cl", name = "fill_masked", crate = clkern_runtime)]
fn masked<T: ClType, I: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    mask: &Slice<I>,
    len: u64,
    value: T,
);

#[kernel(file = "chosen.cl", name = "fill_at", crate = clkern_runtime)]
fn at<T: ClType, I: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    indexes: &Slice<I>,
    count: u64,
    value: T,
);
