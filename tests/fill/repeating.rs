//! `fill` and `fill_pattern`.

use clkern::kernels::{fill, fill_pattern, host};
use clkern::{Access, ClType, Double16, Int2, Int4, Queue, Result};
use fastrand::Rng;

use crate::{Point, Ray, Rgb, assert_matches_host, generate_elements, generate_len};

fn assert_fills_any_view<T: ClType>(queue: &Queue, rng: &mut Rng) -> Result<()> {
    for _ in 0..40 {
        let (len, value) = (
            generate_len(rng, 20 - size_of::<T>().ilog2()),
            generate_elements::<T>(rng, 1)[0],
        );
        assert_matches_host(
            queue,
            rng,
            len,
            |view| fill(queue, view, value),
            |view| {
                host::fill(view, value);
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[test]
fn any_type_fills_any_view() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(1));
    assert_fills_any_view::<u8>(queue, rng)?;
    assert_fills_any_view::<i16>(queue, rng)?;
    assert_fills_any_view::<f32>(queue, rng)?;
    assert_fills_any_view::<Int2>(queue, rng)?;
    assert_fills_any_view::<Int4>(queue, rng)?;
    assert_fills_any_view::<Rgb>(queue, rng)?;
    assert_fills_any_view::<Point>(queue, rng)?;
    assert_fills_any_view::<Ray>(queue, rng)?;
    assert_fills_any_view::<Double16>(queue, rng)?;
    assert_fills_any_view::<[Ray; 200]>(queue, rng)
}

#[test]
fn a_pattern_of_any_length_repeats() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(2));
    for period in (1..=200).chain([256, 1000, 4099, 70_001]) {
        let pattern = &generate_elements::<u8>(rng, period);
        for len in [generate_len(rng, 10), rng.usize(..600_000)] {
            assert_matches_host(
                queue,
                rng,
                len,
                |view| fill_pattern(queue, view, pattern),
                |view| host::fill_pattern(view, pattern),
            )?;
        }
    }
    let pattern = &generate_elements::<Ray>(rng, 5);
    assert_matches_host(
        queue,
        rng,
        1001,
        |view| fill_pattern(queue, view, pattern),
        |view| host::fill_pattern(view, pattern),
    )
}

#[test]
fn a_write_only_buffer_can_be_filled_but_not_a_read_only_one() -> Result<()> {
    let queue = Queue::new()?;
    assert!(fill(&queue, &mut queue.zeros_with(300, Access::ReadOnly)?, 7_u16).is_err());
    let mut buffer = queue.zeros_with(300, Access::WriteOnly)?;
    fill(&queue, &mut buffer, 7_u16)?;
    assert_eq!(queue.download(&buffer)?, [7; 300]);
    Ok(())
}
