//! The fills that leave some elements alone.

use clkern::kernels::{Integer, fill_at, fill_masked, fill_rect, fill_strided, host};
use clkern::{ClType, Int4, Queue, Rect, Result};
use fastrand::Rng;

use crate::{Ray, Rgb, assert_matches_host, generate_elements, generate_len};

const ROUNDS: usize = 40;

fn check_rectangles<T: ClType>(queue: &Queue, rng: &mut Rng) -> Result<()> {
    for _ in 0..ROUNDS {
        let size = [generate_len(rng, 9), rng.usize(..8), rng.usize(1..4)];
        let [x, y, z, spare_x, spare_y, spare_z] = [(); 6].map(|()| generate_len(rng, 2));
        let row_pitch = x + size[0] + spare_x;
        let plane_pitch = (y + size[1]) * row_pitch + spare_y;
        let rect = match size {
            [width, height, 1] => Rect::new_2d([x, y], [width, height], row_pitch),
            _ => Rect::new_3d([x, y, z], size, row_pitch, plane_pitch),
        };
        let (len, value) = (
            rect.range(usize::MAX)?.end + spare_z,
            generate_elements::<T>(rng, 1)[0],
        );
        assert_matches_host(
            queue,
            rng,
            len,
            |view| fill_rect(queue, view, rect, value),
            |view| host::fill_rect(view, rect, value),
        )?;
    }
    Ok(())
}

#[test]
fn a_rectangle_in_two_or_three_dimensions() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(3));
    check_rectangles::<u8>(queue, rng)?;
    check_rectangles::<Ray>(queue, rng)
}

#[test]
fn a_box_is_where_its_coordinates_say() -> Result<()> {
    let mut cells = [b'.'; 21];
    host::fill_rect(&mut cells, Rect::new_3d([1, 0, 1], [2, 2, 2], 3, 7), b'#')?;
    assert_eq!(cells, *b"........##.##..##.##.");
    Ok(())
}

fn check_strides<T: ClType>(queue: &Queue, rng: &mut Rng) -> Result<()> {
    for round in 0..ROUNDS {
        let stride = if round == 0 {
            usize::MAX
        } else {
            1 + generate_len(rng, 8)
        };
        let (len, value) = (generate_len(rng, 14), generate_elements::<T>(rng, 1)[0]);
        assert_matches_host(
            queue,
            rng,
            len,
            |view| fill_strided(queue, view, stride, value),
            |view| host::fill_strided(view, stride, value),
        )?;
    }
    Ok(())
}

#[test]
fn any_stride() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(4));
    check_strides::<Rgb>(queue, rng)?;
    check_strides::<[f64; 2]>(queue, rng)
}

fn check_masks<T: ClType, I: Integer>(queue: &Queue, rng: &mut Rng, flags: &[I]) -> Result<()> {
    for _ in 0..ROUNDS {
        let (len, value) = (generate_len(rng, 14), generate_elements::<T>(rng, 1)[0]);
        let mask: Vec<_> = (0..len).map(|_| *rng.choice(flags).unwrap()).collect();
        let on_device = queue.upload(&mask)?;
        assert_matches_host(
            queue,
            rng,
            len,
            |view| fill_masked(queue, view, &on_device, value),
            |view| host::fill_masked(view, &mask, value),
        )?;
    }
    Ok(())
}

#[test]
fn any_nonzero_flag_selects() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(5));
    check_masks::<f32, u8>(queue, rng, &[0, 1, 128])?;
    check_masks::<Rgb, i64>(queue, rng, &[0, -1, 1 << 40])
}

fn check_indexes<T: ClType, I: Integer + From<u16>>(queue: &Queue, rng: &mut Rng) -> Result<()> {
    for _ in 0..ROUNDS {
        let (len, value) = (1 + generate_len(rng, 14), generate_elements::<T>(rng, 1)[0]);
        let indexes: Vec<I> = (0..generate_len(rng, 12))
            .map(|_| rng.u16(..len as u16).into())
            .collect();
        let on_device = queue.upload(&indexes)?;
        assert_matches_host(
            queue,
            rng,
            len,
            |view| fill_at(queue, view, &on_device, value),
            |view| host::fill_at(view, &indexes, value),
        )?;
    }
    Ok(())
}

#[test]
fn listed_indexes_in_any_order_and_repeated() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(6));
    check_indexes::<Int4, i32>(queue, rng)?;
    check_indexes::<u8, u64>(queue, rng)
}
