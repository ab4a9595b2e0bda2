//! Flat numbers to vectors and back, and rectangles.

use std::borrow::Cow;

use clkern::convert::{to_scalars, to_vectors};
use clkern::{Double2, Float2, Float3, Float4, Rect, Result};

#[test]
fn aligned_numbers_are_borrowed_and_others_copied() -> Result<()> {
    let vectors = [
        Float4::new(0.0, 1.0, 2.0, 3.0),
        Float4::new(4.0, 5.0, 6.0, 7.0),
    ];
    let Cow::Borrowed(scalars) = to_scalars(&vectors) else {
        panic!("flattening made a copy");
    };
    assert_eq!(scalars, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);

    let aligned = to_vectors::<Float2>(&scalars[2..6])?;
    assert_eq!(aligned.as_ptr().cast(), scalars[2..].as_ptr());
    assert_eq!(*aligned, [Float2::new(2.0, 3.0), Float2::new(4.0, 5.0)]);
    let misaligned = to_vectors::<Float2>(&scalars[1..5])?;
    assert_eq!(*misaligned, [Float2::new(1.0, 2.0), Float2::new(3.0, 4.0)]);
    assert!(to_vectors::<Double2>(&[])?.is_empty());
    Ok(())
}

#[test]
fn three_lanes_take_three_numbers() -> Result<()> {
    // Twelve aligned numbers would also pass for the bytes of three vectors.
    let storage = [Float4::new(1.0, 2.0, 3.0, 4.0); 3];
    let scalars = to_scalars(&storage);
    let vectors = to_vectors::<Float3>(&scalars)?;
    assert_eq!((vectors.len(), vectors[1]), (4, Float3::new(4.0, 1.0, 2.0)));
    assert_eq!(to_scalars(&vectors), scalars);
    Ok(())
}

#[test]
fn a_length_that_does_not_divide_is_an_error() {
    assert_eq!(
        to_vectors::<Double2>(&[0.0; 5]).unwrap_err().to_string(),
        "cannot group 5 `f64` values into vectors of 2 lanes: 1 would be left over"
    );
}

#[test]
fn a_rectangle_must_fit_its_row_plane_and_buffer() -> Result<()> {
    let error = |rect: Rect, len| rect.range(len).unwrap_err().to_string();
    let cube = |origin| Rect::new_3d(origin, [2, 2, 2], 4, 12);
    assert_eq!(cube([2, 1, 1]).range(36)?, 18..36);
    assert_eq!(
        error(cube([3, 1, 1]), 99),
        "the rectangle needs a row of 5 elements, but it has 4"
    );
    assert!(error(cube([2, 2, 1]), 99).contains("a plane of 16 elements, but it has 12"));
    assert!(error(cube([2, 1, 1]), 35).contains("a buffer of 36 elements, but it has 35"));
    assert!(
        Rect::new_2d([0, usize::MAX], [1, usize::MAX], usize::MAX)
            .range(usize::MAX)
            .is_err()
    );
    assert_eq!(Rect::new_2d([9, 9], [0, 5], 1).range(0)?, 0..0);
    Ok(())
}
