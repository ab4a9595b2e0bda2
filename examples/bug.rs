//! Faults: a kernel with a bug gets an error that names the line, and the program continues.

use clkern::{Buffer, Error, Queue, kernel};

#[kernel(source = r#"
    kernel void gaps(global int *gaps, global const int *times) {
        size_t i = get_global_id(0);
        gaps[i] = times[i + 1] - times[i];
    }
"#)]
fn gaps(gaps: &mut Buffer<i32>, times: &Buffer<i32>);

fn main() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let times = queue.upload(&[1, 3, 7, 15])?;

    // Four times have only three gaps, so the last work-item reads past the end.
    let mut result = queue.zeros(4)?;
    let error = gaps(&queue, 4, &mut result, &times)
        .and_then(|()| queue.finish())
        .unwrap_err();
    println!("{error}");
    assert!(matches!(
        error,
        Error::OutOfBounds {
            index: 4,
            len: 4,
            ..
        }
    ));

    // The buffer that the launch wrote is poisoned, so reading it fails too.
    assert!(queue.download(&result).is_err());

    let mut result = queue.zeros(3)?;
    gaps(&queue, 3, &mut result, &times)?;
    assert_eq!(queue.download(&result)?, [2, 4, 8]);
    println!("with three work-items: {:?}", queue.download(&result)?);
    Ok(())
}
