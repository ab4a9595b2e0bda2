//! Evenly spaced numbers.

use clkern_macros::kernel;
use clkern_runtime::{ClType, Error, Queue, Result, Slice};

use crate::each::launch_each;
use crate::{Float, Number};

/// Sets element `i` to `start + i * step`.
///
/// Integers wrap. A float is rounded once from `i`, so errors do not add up along the buffer.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut countdown = queue.zeros::<i32>(4)?;
/// clkern::kernels::iota(&queue, &mut countdown, 30, -10)?;
/// assert_eq!(queue.download(&countdown)?, [30, 20, 10, 0]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the launch fails, as for `f64` on a device without it.
pub fn iota<T: Number>(queue: &Queue, target: &mut Slice<T>, start: T, step: T) -> Result<()> {
    let len = target.len();
    if T::IS_FLOAT {
        return launch_ramp(
            queue,
            target,
            Ramp {
                first: start,
                last: start,
                step,
                from_first: len,
            },
        );
    }
    target
        .overwrite(|target| launch_each!(count::<T>(queue, [len], target, len as u64, start, step)))
}

/// Spaces the elements evenly from exactly `first` to exactly `last`. A single element gets `first`.
///
/// ```
/// # mod clkern { pub use {clkern_kernels as kernels, clkern_runtime::*}; }
/// let queue = clkern::Queue::new()?;
/// let mut x = queue.zeros::<f32>(5)?;
/// clkern::kernels::linspace(&queue, &mut x, -1.0, 1.0)?;
/// assert_eq!(queue.download(&x)?, [-1.0, -0.5, 0.0, 0.5, 1.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If an end is infinite or NaN, or the launch fails.
pub fn linspace<T: Float>(queue: &Queue, target: &mut Slice<T>, first: T, last: T) -> Result<()> {
    launch_ramp(queue, target, Ramp::between(first, last, target.len())?)
}

/// Steps forwards from `first` for `from_first` elements, and backwards from `last` for the rest.
pub(crate) struct Ramp<T> {
    pub first: T,
    pub last: T,
    pub step: T,
    pub from_first: usize,
}

impl<T: Float> Ramp<T> {
    /// The two halves meet in the middle, so that both ends are exact.
    pub fn between(first: T, last: T, len: usize) -> Result<Self> {
        if !first.is_finite() || !last.is_finite() {
            return Err(Error::Invalid("`linspace` needs finite ends".to_owned()));
        }
        // With two elements or fewer no step is taken, but an infinite one would still give NaN.
        let steps = T::from_index(len.max(3) - 1);
        let step = match last - first {
            distance if distance.is_finite() => distance / steps,
            _ => last / steps - first / steps,
        };
        Ok(Self {
            first,
            last,
            step,
            from_first: len.div_ceil(2),
        })
    }
}

fn launch_ramp<T: ClType>(queue: &Queue, target: &mut Slice<T>, shape: Ramp<T>) -> Result<()> {
    let Ramp {
        first,
        last,
        step,
        from_first,
    } = shape;
    let (len, from_first) = (target.len(), from_first as u64);
    target.overwrite(|target| {
        launch_each!(ramp::<T>(
            queue,
            [len],
            target,
            len as u64,
            first,
            last,
            step,
            from_first
        ))
    })
}

#[kernel(file = "sequence.cl", crate = clkern_runtime)]
fn count<T: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    len: u64,
    start: T,
    step: T,
);

#[kernel(file = "sequence.cl", crate = clkern_runtime)]
fn ramp<T: ClType, const ELEMENTS_PER_ITEM: usize>(
    target: &mut Slice<T>,
    len: u64,
    first: T,
    last: T,
    step: T,
    from_first: u64,
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::each::make_coarsened_grid;

    #[test]
    fn a_coarsened_grid_reaches_every_element() -> Result<()> {
        let queue = Queue::new()?;
        for len in [1, 127, 129, 1024, 1025, 9999] {
            let mut target = queue.zeros(len)?;
            count::<u32, 4>(
                &queue,
                make_coarsened_grid([len], 4),
                &mut target,
                len as u64,
                1,
                1,
            )?;
            assert!(queue.download(&target)?.into_iter().eq(1..=len as u32));
        }
        Ok(())
    }
}
