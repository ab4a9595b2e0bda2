//! Padding reaches a device as zeros, whatever the host's memory held.

use clkern::convert::to_bytes;
use clkern::{Buffer, ClType, Opaque, Queue, Result, kernel};

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Inner(u8, u16, u8);

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Outer([Inner; 2], u8, u32);

/// A buffer's worth of `T`, in memory whose every byte was 0xff, padding too.
fn all_ones<T: ClType>() -> Vec<T> {
    let mut values = Vec::<T>::with_capacity(1);
    // SAFETY: there is room for one value, and any bytes make a `ClType`.
    unsafe {
        values.as_mut_ptr().write_bytes(0xff, 1);
        values.set_len(1);
    }
    values
}

fn shape(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|&byte| if byte == 0 { '.' } else { 'x' })
        .collect()
}

const OUTER: &str = "x.xxx.x.xxx.x...xxxx";

#[test]
fn uploads_and_bytes_have_zeros_for_padding() -> Result<()> {
    #[derive(Clone, Copy, ClType)]
    #[repr(C)]
    struct Hidden(Opaque<Outer>);

    fn check<T: ClType>(queue: &Queue) -> Result<()> {
        let values = all_ones::<T>();
        assert_eq!(shape(&to_bytes(&values)), OUTER);
        assert_eq!(
            shape(&queue.download(&queue.upload(&values)?.cast()?)?),
            OUTER
        );
        Ok(())
    }
    let queue = Queue::new()?;
    check::<Outer>(&queue)?;
    check::<[Outer; 1]>(&queue)?;
    check::<Hidden>(&queue)
}

#[kernel(source = "kernel void store(global T *out, T value) { *out = value; }")]
fn store<T: ClType>(out: &mut Buffer<T>, value: T);

#[test]
fn an_argument_has_zeros_for_padding() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(1)?;
    store(&queue, 1, &mut out, all_ones::<Opaque<Outer>>()[0])?;
    assert_eq!(shape(&queue.download(&out.cast()?)?), OUTER);
    Ok(())
}
