//! Values as the bytes that go to a device, with padding as zeros.

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::slice;

use super::ClType;

/// The bytes of `values`, without a copy; `None` if `T` has padding.
#[inline]
pub fn as_bytes<T: ClType>(values: &[T]) -> Option<&[u8]> {
    // SAFETY: without padding, every byte of a `ClType` is initialized.
    (!T::HAS_PADDING)
        .then(|| unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) })
}

/// The bytes that a device gets for `values`. It copies only if `T` has padding, which becomes zeros.
///
/// ```
/// # use clkern_runtime as clkern;
/// assert_eq!(*clkern::convert::to_bytes(&[0x0101_u16, 0]), [1, 1, 0, 0]);
/// ```
pub fn to_bytes<T: ClType>(values: &[T]) -> Cow<'_, [u8]> {
    as_bytes(values).map_or_else(
        || zero_padding(&mut values.to_vec()).to_vec().into(),
        Cow::Borrowed,
    )
}

/// Zeroes the padding of `values` in place, and gives their bytes.
#[inline]
pub fn zero_padding<T: ClType>(values: &mut [T]) -> &[u8] {
    // SAFETY: these are the bytes of `values`, and only their padding is written.
    let bytes =
        unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) };
    zero_each::<T>(bytes);
    // SAFETY: the numbers were initialized, and now the padding is too.
    unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) }
}

/// Copies `values` to `target`, which needs no alignment, and initializes every byte of it.
///
/// # Panics
///
/// If `target` is not exactly as large as `values`.
#[inline]
pub fn copy_bytes<T: ClType>(values: &[T], target: &mut [MaybeUninit<u8>]) {
    // SAFETY: any memory may be read as `MaybeUninit<u8>`.
    let source = unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
    if !T::HAS_PADDING {
        return target.copy_from_slice(source);
    }
    assert_eq!(source.len(), target.len());
    // A block at a time, so that the second pass finds it in the first-level cache.
    let block = (8192 / size_of::<T>()).max(1) * size_of::<T>();
    for (target, source) in target.chunks_mut(block).zip(source.chunks(block)) {
        target.copy_from_slice(source);
        zero_each::<T>(target);
    }
}

/// Zeroes the padding among the bytes of a run of values.
#[inline]
pub(super) fn zero_each<T: ClType>(bytes: &mut [MaybeUninit<u8>]) {
    if T::HAS_PADDING {
        for value in bytes.chunks_exact_mut(size_of::<T>()) {
            T::zero_padding(value);
        }
    }
}

/// Walks the fields of a struct in order, and zeroes what lies between them.
#[must_use]
pub struct Padding<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    done: usize,
}

impl<'a> Padding<'a> {
    /// Starts on the bytes of one value.
    #[inline]
    pub fn new(bytes: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { bytes, done: 0 }
    }

    /// Zeroes the gap before the next field, and the padding inside it.
    #[inline]
    pub fn field(
        mut self,
        offset: usize,
        size: usize,
        zero_inside: impl FnOnce(&mut [MaybeUninit<u8>]),
    ) -> Self {
        self.bytes[self.done..offset].fill(MaybeUninit::new(0));
        self.done = offset + size;
        zero_inside(&mut self.bytes[offset..self.done]);
        self
    }

    /// Zeroes what follows the last field.
    #[inline]
    pub fn finish(self) {
        self.bytes[self.done..].fill(MaybeUninit::new(0));
    }
}
