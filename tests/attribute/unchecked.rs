//! `unsafe fn` runs a body that cannot be made safe.

use clkern::{Buffer, Queue, Result, kernel};

#[kernel(source = "
    kernel void through_integer(global int *out) {
        *(global int *)((ulong)out + sizeof(int)) = 7;
    }
")]
unsafe fn through_integer(out: &mut Buffer<i32>);

#[test]
fn an_unsafe_kernel_sees_the_start_of_its_view() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(3)?;
    // SAFETY: the kernel writes the second element of a view that has two.
    unsafe { through_integer(&queue, 1, &mut out.slice_mut(1..)?) }?;
    assert_eq!(queue.download(&out)?, [0, 0, 7]);
    Ok(())
}
