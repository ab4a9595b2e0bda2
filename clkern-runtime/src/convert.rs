//! Conversions between flat numbers, vectors, bytes and a device's sizes.
//!
//! These work on the host. On a device, [`Slice::cast`](crate::Slice::cast) changes the element
//! type without a copy.

use std::any::type_name;
use std::borrow::Cow;
use std::fmt::Display;

pub use crate::types::to_bytes;
use crate::vector::Vector;
use crate::{Device, Error, Result};

/// Groups numbers into vectors. It copies only if they are not aligned as `V` is, or if `V` has
/// three lanes and so a gap after them.
///
/// ```
/// # use clkern_runtime as clkern;
/// use clkern::{Float2, convert};
///
/// let points = convert::to_vectors::<Float2>(&[1.0, 2.0, 3.0, 4.0])?;
/// assert_eq!(points[1], Float2::new(3.0, 4.0));
/// assert_eq!(*convert::to_scalars(&points), [1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If the number of lanes does not divide the length.
pub fn to_vectors<V: Vector>(scalars: &[V::Lane]) -> Result<Cow<'_, [V]>> {
    let groups = scalars.chunks_exact(V::LANES);
    if !groups.remainder().is_empty() {
        return Err(Error::Cast {
            reason: format!(
                "cannot group {} `{}` values into vectors of {} lanes: {} would be left over",
                scalars.len(),
                type_name::<V::Lane>(),
                V::LANES,
                groups.remainder().len(),
            ),
        });
    }
    if is_dense::<V>()
        && let Ok(vectors) = bytemuck::try_cast_slice(scalars)
    {
        return Ok(Cow::Borrowed(vectors));
    }
    let vectors = groups.map(|lanes| {
        let mut vector = V::zeroed();
        vector.as_mut().copy_from_slice(lanes);
        vector
    });
    Ok(vectors.collect())
}

/// The lanes of all the vectors, one after another. It copies only if `V` has three lanes.
pub fn to_scalars<V: Vector>(vectors: &[V]) -> Cow<'_, [V::Lane]> {
    if is_dense::<V>() {
        return Cow::Borrowed(bytemuck::cast_slice(vectors));
    }
    let mut scalars = Vec::with_capacity(vectors.len() * V::LANES);
    for vector in vectors {
        scalars.extend_from_slice(vector.as_ref());
    }
    Cow::Owned(scalars)
}

fn is_dense<V: Vector>() -> bool {
    V::LANES.is_power_of_two()
}

/// Any integer as a value that fits the `size_t` of `device`, which is 32 or 64 bits wide.
///
/// A kernel takes the result as a `ulong`, and can index with it without losing bits.
///
/// ```
/// # use clkern_runtime as clkern;
/// let device = clkern::Device::best()?;
/// assert_eq!(clkern::convert::to_size_t(&device, 4096)?, 4096);
/// assert!(clkern::convert::to_size_t(&device, -1).is_err());
/// # Ok::<(), clkern::Error>(())
/// ```
///
/// # Errors
///
/// If `size` is negative or too large.
pub fn to_size_t(device: &Device, size: impl TryInto<u64> + Display + Copy) -> Result<u64> {
    fit_size_t(size, device.limits().address_bits)
}

fn fit_size_t(size: impl TryInto<u64> + Display + Copy, bits: u32) -> Result<u64> {
    let fits = |size: &u64| u64::BITS - size.leading_zeros() <= bits;
    size.try_into()
        .ok()
        .filter(fits)
        .ok_or_else(|| Error::Cast {
            reason: format!(
                "{size} does not fit the device's `size_t`, which has {bits} bits and no sign"
            ),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_must_fit_the_address_width() {
        assert_eq!(fit_size_t(u32::MAX, 32).unwrap(), u32::MAX.into());
        assert_eq!(fit_size_t(u64::MAX, 64).unwrap(), u64::MAX);
        assert!(fit_size_t(1_u128 << 64, 64).is_err());
        assert_eq!(
            fit_size_t(1_u64 << 32, 32).unwrap_err().to_string(),
            "4294967296 does not fit the device's `size_t`, which has 32 bits and no sign"
        );
    }
}
