//! Each fill against its host version, over seeded random views.

mod errors;
mod proofs;
mod repeating;
mod selecting;
mod sequences;

use clkern::convert::to_bytes;
use clkern::{ClType, Float3, Queue, Result, Slice};
use fastrand::Rng;

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Rgb(u8, u8, u8);

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Point(f32, f32, f32);

/// 48 bytes, of which the last 12 are padding.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Ray(Float3, Float3, f32);

/// `len` elements with random bits.
fn generate_elements<T: ClType>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut bytes = vec![0; len * size_of::<T>()];
    rng.fill(&mut bytes);
    // SAFETY: each chunk is as large as a `T`, and any bytes make a `ClType`.
    let element = |chunk: &[u8]| unsafe { chunk.as_ptr().cast::<T>().read_unaligned() };
    bytes.chunks_exact(size_of::<T>()).map(element).collect()
}

/// A length below `2^bits`, with every order of magnitude as likely as any other.
fn generate_len(rng: &mut Rng, bits: u32) -> usize {
    let limit = 1 << rng.u32(..=bits);
    rng.usize(..limit)
}

/// Runs a fill and its host version on the same view of `len` elements, and compares the whole buffers.
#[track_caller]
fn assert_matches_host<T: ClType>(
    queue: &Queue,
    rng: &mut Rng,
    len: usize,
    on_device: impl FnOnce(&mut Slice<T>) -> Result<()>,
    on_host: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    let (before, after) = (generate_len(rng, 8), generate_len(rng, 8));
    let view = before..before + len;
    let mut expected = generate_elements::<T>(rng, view.end + after);
    let mut buffer = queue.upload(&expected)?;
    on_device(&mut *buffer.slice_mut(view.clone())?)?;
    on_host(&mut expected[view.clone()])?;

    let (actual, expected) = (queue.download(&buffer.cast::<u8>()?)?, to_bytes(&expected));
    if actual != *expected {
        let byte = actual
            .iter()
            .zip(&*expected)
            .position(|(a, b)| a != b)
            .unwrap();
        panic!(
            "`{}` over {view:?} differs in element {}",
            std::any::type_name::<T>(),
            byte / size_of::<T>()
        );
    }
    Ok(())
}
