//! The smallest clkern program: `y += a * x` on the best device.

use clkern::{Buffer, Queue, kernel};

#[kernel(source = r#"
    kernel void saxpy(global float *y, global const float *x, float a) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }
"#)]
fn saxpy(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32);

fn main() -> clkern::Result<()> {
    let queue = Queue::new()?;
    let x = queue.upload(&[1.0, 2.0, 3.0])?;
    let mut y = queue.zeros::<f32>(3)?;
    saxpy(&queue, 3, &mut y, &x, 2.0)?;
    assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
    println!("y = {:?} on {}", queue.download(&y)?, queue.device());
    Ok(())
}
