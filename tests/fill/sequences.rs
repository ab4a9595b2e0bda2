//! `iota` and `linspace`.

use clkern::kernels::{Float, Number, host, iota, linspace};
use clkern::{Queue, Result};
use fastrand::Rng;

use crate::{assert_matches_host, generate_len};

fn check_iota<T: Number>(queue: &Queue, rng: &mut Rng, number: fn(&mut Rng) -> T) -> Result<()> {
    for _ in 0..30 {
        let (len, start, step) = (generate_len(rng, 17), number(rng), number(rng));
        assert_matches_host(
            queue,
            rng,
            len,
            |view| iota(queue, view, start, step),
            |view| {
                host::iota(view, start, step);
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[test]
fn iota_wraps_and_rounds_as_the_host_does() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(7));
    check_iota(queue, rng, |rng| rng.i8(..))?;
    check_iota(queue, rng, |rng| rng.u32(..))?;
    check_iota(queue, rng, |rng| rng.i64(..))?;
    check_iota(queue, rng, |rng| rng.f32() - 0.5)
}

fn check_linspace<T: Float>(queue: &Queue, rng: &mut Rng, number: fn(&mut Rng) -> T) -> Result<()> {
    for _ in 0..30 {
        let (len, first, last) = (generate_len(rng, 17), number(rng), number(rng));
        assert_matches_host(
            queue,
            rng,
            len,
            |view| linspace(queue, view, first, last),
            |view| host::linspace(view, first, last),
        )?;
    }
    Ok(())
}

#[test]
fn linspace_rounds_as_the_host_does() -> Result<()> {
    let (queue, rng) = (&Queue::new()?, &mut Rng::with_seed(8));
    check_linspace(queue, rng, |rng| (rng.f32() - 0.5) * 2.0 * f32::MAX)?;
    check_linspace(queue, rng, |rng| rng.f64() - 0.5)
}

#[test]
fn linspace_has_exact_ends_and_even_steps() -> Result<()> {
    let queue = Queue::new()?;
    let points = |len, first: f32, last| {
        let mut buffer = queue.zeros(len)?;
        linspace(&queue, &mut buffer, first, last)?;
        queue.download(&buffer)
    };
    assert_eq!(points(1, 3.0, 9.0)?, [3.0]);
    assert_eq!(points(2, f32::MIN, f32::MAX)?, [f32::MIN, f32::MAX]);
    assert_eq!(points(3, f32::MIN, f32::MAX)?, [f32::MIN, 0.0, f32::MAX]);
    assert_eq!(points(4, 9.0, 0.0)?, [9.0, 6.0, 3.0, 0.0]);

    let many = points(1000, 0.1, 0.7)?;
    assert_eq!((many[0], many[999]), (0.1, 0.7));
    assert!(
        many.windows(2)
            .all(|pair| (pair[1] - pair[0] - 0.6 / 999.0).abs() < 2e-7)
    );
    Ok(())
}
