//! Host memory as the destination of device data.

use std::alloc::{Layout, alloc_zeroed};
use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

use crate::types::{as_bytes, copy_bytes};
use crate::{ClType, Error, Result};

/// Bytes that may not be initialized yet, and that accept only initialized ones.
pub(crate) struct HostTarget<'a>(&'a mut [MaybeUninit<u8>]);

impl<'a> HostTarget<'a> {
    pub fn new<T: ClType>(values: &'a mut [T]) -> Self {
        // SAFETY: only initialized bytes are written through `Self`, and any such bytes are a `T`.
        Self(unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn chunks(&mut self, size: usize) -> impl Iterator<Item = HostTarget<'_>> + Send {
        self.0.chunks_mut(size).map(HostTarget)
    }

    /// Fills all of `self` from the start of `bytes`.
    pub fn copy_from(&mut self, bytes: &[u8]) {
        copy_bytes(&bytes[..self.0.len()], self.0);
    }

    /// Calls `read`, and zeroes all bytes if the data that it left may be invalid.
    pub fn fill_or_zero(mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        read(&mut self).inspect_err(|error| {
            if !matches!(error, Error::WrongContext) {
                self.zero(0..self.len());
            }
        })
    }

    pub fn zero(&mut self, range: Range<usize>) {
        self.0[range].fill(MaybeUninit::new(0));
    }

    pub(super) fn as_mut_ptr(&mut self) -> *mut [u8] {
        ptr::from_mut(self.0) as *mut [u8]
    }
}

/// Like [`to_bytes`](crate::convert::to_bytes), but fails if the copy cannot be allocated.
pub(crate) fn try_to_bytes<T: ClType>(values: &[T]) -> Result<Cow<'_, [u8]>> {
    if let Some(bytes) = as_bytes(values) {
        return Ok(Cow::Borrowed(bytes));
    }
    let mut bytes = allocate_zeroed_vec::<u8>(size_of_val(values))?;
    copy_bytes(values, HostTarget::new(&mut bytes).0);
    Ok(Cow::Owned(bytes))
}

/// Returns a vector of `len` elements that is not zeroed before `fill` writes it.
///
/// # Safety
///
/// If `fill` succeeds, it has written every byte of its target.
pub(crate) unsafe fn allocate_filled_vec<T: ClType>(
    len: usize,
    fill: impl FnOnce(HostTarget<'_>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut values = Vec::<T>::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| out_of_host_memory(len))?;
    let spare = &mut values.spare_capacity_mut()[..len];
    // SAFETY: these are the bytes of `spare`, as uninitialized as it is.
    let bytes = unsafe { slice::from_raw_parts_mut(spare.as_mut_ptr().cast(), size_of_val(spare)) };
    prefer_huge_pages(bytes);
    fill(HostTarget(bytes))?;
    // SAFETY: `fill` wrote every byte, and any bytes are a `T`.
    unsafe { values.set_len(len) };
    Ok(values)
}

/// A vector of `len` elements whose bytes are zero. A large one gets its pages only when it is written.
pub(crate) fn allocate_zeroed_vec<T: ClType>(len: usize) -> Result<Vec<T>> {
    let layout = Layout::array::<T>(len).map_err(|_| out_of_host_memory(len))?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the layout is not empty.
    let start = unsafe { alloc_zeroed(layout) };
    if start.is_null() {
        return Err(out_of_host_memory(len));
    }
    // SAFETY: these are the bytes of the allocation.
    prefer_huge_pages(unsafe { slice::from_raw_parts_mut(start.cast(), layout.size()) });
    // SAFETY: the global allocator made it for `len` values of `T`, and any bytes are a `T`.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), len, len) })
}

fn out_of_host_memory(len: usize) -> Error {
    Error::OutOfMemory {
        reason: format!("the host cannot allocate {len} elements"),
    }
}

/// Most of the time of filling fresh memory goes to page faults, one for each 4 KiB by default.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skip = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.len());
    let pages = &mut bytes[skip..];
    if pages.len() >= HUGE_PAGE {
        let size = pages.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the caller owns the range, and the advice changes no contents. A failure is harmless.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), size, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [MaybeUninit<u8>]) {}

/// Copies between slices of equal length, with non-temporal stores.
#[cfg(target_arch = "x86_64")]
pub(super) fn copy_non_temporal(source: &[u8], target: &mut [u8]) {
    const LINE: usize = 64;
    let head = target.as_ptr().align_offset(LINE).min(target.len());
    let end = head + (target.len() - head) / LINE * LINE;
    target[..head].copy_from_slice(&source[..head]);
    target[end..].copy_from_slice(&source[end..]);
    if head == end {
        return;
    }
    // In assembly, the loop is as fast in a debug build.
    // SAFETY: it stays within `head..end` of both slices, which is whole aligned lines of `target`,
    // and the fence orders its stores before any later use.
    unsafe {
        std::arch::asm!(
            "2:",
            ".irp part, 0, 16, 32, 48",
            "movups {value}, [{source} + {at} + \\part]",
            "movntps [{target} + {at} + \\part], {value}",
            ".endr",
            "add {at}, 64",
            "cmp {at}, {end}",
            "jb 2b",
            "sfence",
            source = in(reg) source.as_ptr(),
            target = in(reg) target.as_mut_ptr(),
            at = inout(reg) head => _,
            end = in(reg) end,
            value = out(xmm_reg) _,
            options(nostack),
        );
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn copy_non_temporal(source: &[u8], target: &mut [u8]) {
    target.copy_from_slice(source);
}
