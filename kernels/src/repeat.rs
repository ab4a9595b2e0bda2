//! Fills that write every element. They work on bytes, so all element types are equally fast.

use clkern_runtime::convert::to_bytes;
use clkern_runtime::{Access, ClType, Error, Queue, Result, Slice};

use crate::bytes::{repeat_on_cpu, repeat_on_gpu};
use crate::each::is_cpu;

/// Sets every element to `value`.
///
/// Filling a whole buffer clears its fault.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut y = queue.zeros::<f32>(4)?;
/// clkern::kernels::fill(&queue, &mut y.slice_mut(1..3)?, 1.5)?;
/// assert_eq!(queue.download(&y)?, [0.0, 1.5, 1.5, 0.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the launch fails, as for a buffer of another context or a read-only one.
pub fn fill<T: ClType>(queue: &Queue, target: &mut Slice<T>, value: T) -> Result<()> {
    fill_pattern(queue, target, &[value])
}

/// Sets element `i` to `pattern[i % pattern.len()]`.
///
/// A pattern of more than 128 bytes is uploaded first, which waits for the queue.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut stripes = queue.zeros::<u8>(5)?;
/// clkern::kernels::fill_pattern(&queue, &mut stripes, &[1, 2, 3])?;
/// assert_eq!(queue.download(&stripes)?, [1, 2, 3, 1, 2]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If `pattern` is empty and `target` is not, or the launch fails.
pub fn fill_pattern<T: ClType>(queue: &Queue, target: &mut Slice<T>, pattern: &[T]) -> Result<()> {
    check_pattern(pattern.len(), target.len())?;
    let pattern = to_bytes(&pattern[..pattern.len().min(target.len())]);
    target.cast_mut()?.overwrite(|bytes| match &*pattern {
        [] => Ok(()),
        pattern if is_cpu(queue) && should_use_driver_fill(bytes, pattern.len()) => {
            queue.driver_fill(bytes, pattern)
        }
        pattern if is_cpu(queue) => repeat_on_cpu(queue, bytes, pattern),
        pattern => repeat_on_gpu(queue, bytes, pattern),
    })
}

/// A CPU's driver has filled a few pages within a kernel's launch latency.
fn should_use_driver_fill(bytes: &Slice<u8>, period: usize) -> bool {
    bytes.len() <= 32 << 10
        && 128_usize.is_multiple_of(period)
        && (bytes.len() | bytes.alignment()).is_multiple_of(period)
        && bytes.access() != Access::ReadOnly
}

pub(crate) fn check_pattern(pattern: usize, target: usize) -> Result<()> {
    if pattern == 0 && target > 0 {
        return Err(Error::Invalid(format!(
            "an empty pattern cannot fill {target} elements"
        )));
    }
    Ok(())
}
