//! Draws a picture in a device buffer with the fill library, and checks it against the host versions.

use clkern::kernels::{fill, fill_at, fill_pattern, fill_rect, fill_strided, host, iota};
use clkern::{Queue, Rect};

const WIDTH: usize = 30;
const HEIGHT: usize = 8;
const LAST_ROW: usize = WIDTH * (HEIGHT - 1);

fn main() -> clkern::Result<()> {
    let (house, stars) = (Rect::new_2d([10, 4], [12, 3], WIDTH), [37, 55, 74, 117]);

    let queue = Queue::new()?;
    let mut canvas = queue.zeros::<u8>(WIDTH * HEIGHT)?;
    fill(&queue, &mut canvas, b' ')?;
    fill_strided(&queue, &mut canvas, WIDTH, b'|')?;
    iota(&queue, &mut canvas.slice_mut(2..28)?, b'a', 1)?;
    fill_at(&queue, &mut canvas, &queue.upload(&stars)?, b'*')?;
    fill_rect(&queue, &mut canvas, house, b'#')?;
    fill_pattern(&queue, &mut canvas.slice_mut(LAST_ROW..)?, b"~-_")?;
    let picture = queue.download(&canvas)?;

    let mut expected = [0; WIDTH * HEIGHT];
    host::fill(&mut expected, b' ');
    host::fill_strided(&mut expected, WIDTH, b'|')?;
    host::iota(&mut expected[2..28], b'a', 1);
    host::fill_at(&mut expected, &stars, b'*')?;
    host::fill_rect(&mut expected, house, b'#')?;
    host::fill_pattern(&mut expected[LAST_ROW..], b"~-_")?;
    assert_eq!(picture, expected);

    for row in picture.chunks(WIDTH) {
        println!("{}", row.escape_ascii());
    }
    Ok(())
}
