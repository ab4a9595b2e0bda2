//! The program of a crate that calls clkern `gpu`. `scripts/test-packaging` builds it, deletes its
//! sources, and runs it.

#![forbid(unsafe_code)]

use gpu::{Buffer, ClType, Error, Int2, Queue, kernel, kernels::fill};

#[derive(Clone, Copy, ClType)]
#[clkern(crate = gpu)]
#[repr(C)]
struct Point {
    at: Int2,
}

#[kernel(crate = gpu, file = "kernels/move.cl")]
fn move_points(points: &mut Buffer<Point>, by: Int2);

fn main() -> gpu::Result<()> {
    let queue = Queue::new()?;
    let mut points = queue.zeros(2)?;
    let at = Int2::new(1, 2);
    fill(&queue, &mut points, Point { at })?;
    move_points(&queue, 2, &mut points, Int2::new(10, 20))?;
    assert_eq!(queue.download(&points)?[1].at, Int2::new(11, 22));

    let too_many = move_points(&queue, 3, &mut points, at).and_then(|()| queue.finish());
    assert!(matches!(too_many, Err(Error::OutOfBounds { line: 4, .. })));
    Ok(())
}
