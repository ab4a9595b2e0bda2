use clkern::{Queue, Result};

fn outlives_its_mapping(queue: &Queue) -> Result<i32> {
    let buffer = queue.upload(&[1, 2, 3])?;
    let mut kept: &[i32] = &[];
    queue.map(&buffer, .., |values| kept = values)?;
    //~ E0521
    Ok(kept[0])
}

fn written_while_mapped(queue: &Queue) -> Result<()> {
    let mut buffer = queue.upload(&[1, 2, 3])?;
    queue.map(&buffer, .., |_| queue.write(&mut buffer, &[4, 5, 6]))?
    //~ E0502
}

fn main() {}
