//! The types of other crates, each behind its cargo feature.

#[cfg(feature = "glam")]
mod glam {
    use clkern::{Buffer, Float3, Queue, Result, UChar4, kernel};
    use glam::{IVec2, U8Vec4, Vec2, Vec3, Vec3A, Vec4};

    #[test]
    fn vectors_convert_both_ways() {
        let ours = Float3::new(1.0, 2.0, 3.0);
        assert_eq!(Float3::from(Vec3::new(1.0, 2.0, 3.0)), ours);
        assert_eq!(Vec3A::from(ours), Vec3A::new(1.0, 2.0, 3.0));
        assert_eq!(
            U8Vec4::from(UChar4::new(1, 2, 3, 4)),
            U8Vec4::new(1, 2, 3, 4)
        );
    }

    #[kernel(source = "
        kernel void join(global float4 *out, global const float (*point)[3], int2 weight) {
            *out = (float4)(point[1][0], point[1][1], point[1][2], weight.y);
        }
    ")]
    fn join(out: &mut Buffer<Vec4>, point: &Buffer<Vec3>, weight: IVec2);

    #[test]
    fn vectors_go_to_a_kernel_as_they_are() -> Result<()> {
        let queue = Queue::new()?;
        let mut out = queue.zeros(1)?;
        let points = queue.upload(&[Vec3::ZERO, Vec3::new(1.0, 2.0, 3.0)])?;
        join(&queue, 1, &mut out, &points, IVec2::new(0, 4))?;
        assert_eq!(queue.download(&out)?, [Vec4::new(1.0, 2.0, 3.0, 4.0)]);
        Ok(())
    }

    #[test]
    fn a_cast_needs_the_alignment_of_the_device() -> Result<()> {
        let floats = Queue::new()?.zeros::<f32>(4)?;
        assert!(floats.slice(2..4)?.cast::<Vec2>().is_ok());
        assert!(floats.slice(1..3)?.cast::<Vec2>().is_err());
        Ok(())
    }
}

#[cfg(feature = "half")]
mod half {
    use clkern::{Buffer, Half2, Queue, Result, kernel};
    use half::f16;

    #[kernel(source = "
        kernel void halve(global half *x) {
            vstore_half(vload_half(get_global_id(0), x) / 2, get_global_id(0), x);
        }
    ")]
    fn halve(x: &mut Buffer<f16>);

    #[test]
    fn a_buffer_of_halves_needs_no_extension() -> Result<()> {
        let queue = Queue::new()?;
        let mut x = queue.upload(&[3.0, -1.0].map(f16::from_f32))?;
        halve(&queue, 2, &mut x)?;
        let expected = Half2::from([1.5, -0.5].map(f16::from_f32));
        assert_eq!(queue.download(&x.cast::<Half2>()?)?, [expected]);
        Ok(())
    }
}

#[cfg(feature = "mint")]
#[test]
fn mint_vectors_and_points_convert_both_ways() {
    use clkern::{Float3, Int2};

    let point = mint::Point3 {
        x: 1.0,
        y: 2.0,
        z: 3.0,
    };
    assert_eq!(Float3::from(point), Float3::new(1.0, 2.0, 3.0));
    assert_eq!(
        mint::Vector2::from(Int2::new(4, 5)),
        mint::Vector2 { x: 4, y: 5 }
    );
}

#[cfg(feature = "ndarray")]
mod ndarray {
    use clkern::{Error, Queue, Result};
    use ndarray::{Array, Array3, ShapeBuilder, arr0, arr1, s};

    #[test]
    fn any_layout_transfers_in_row_major_order() -> Result<()> {
        let queue = Queue::new()?;
        let cube = Array::from_shape_fn((3, 4, 5), |(z, y, x)| {
            100 * z as i32 + 10 * y as i32 + x as i32
        });
        let row = arr1(&[1, 2]);
        for view in [
            cube.view(),
            cube.t(),
            cube.view().permuted_axes([1, 0, 2]),
            cube.slice(s![..;-1, 1..;2, ..;-3]),
            cube.slice(s![.., ..0, ..]),
            row.broadcast((2, 3, 2)).unwrap(),
        ] {
            let mut buffer = queue.upload_array(&view)?;
            assert!(queue.download(&buffer)?.iter().eq(view));
            assert_eq!(queue.download_array(&buffer, view.dim())?, view);

            queue.write_array(&mut buffer, &view.slice(s![.., ..;-1, ..]))?;
            for column_major in [false, true] {
                let mut array = Array3::zeros(view.dim().set_f(column_major));
                queue.read_array(&buffer, &mut array)?;
                assert_eq!(array.slice(s![.., ..;-1, ..]), view);
            }
        }
        Ok(())
    }

    #[test]
    fn a_shape_that_does_not_fit_is_an_error() -> Result<()> {
        let queue = Queue::new()?;
        let buffer = queue.zeros::<u8>(6)?;
        assert_eq!(
            queue
                .download_array(&buffer, (2, 4))
                .unwrap_err()
                .to_string(),
            "a buffer of 6 elements cannot have the shape [2, 4]"
        );
        assert!(queue.download_array(&buffer, (usize::MAX, 6)).is_err());
        let error = queue.read_array(&buffer, &mut Array::zeros((2, 2).f()));
        assert!(matches!(error, Err(Error::Length { from: 6, to: 4 })));
        let error = queue.upload_array(&arr0(0_u32).broadcast(isize::MAX as usize).unwrap());
        assert!(matches!(error, Err(Error::OutOfMemory { .. })));
        Ok(())
    }
}

#[cfg(feature = "num-complex")]
mod num_complex {
    use clkern::{Buffer, Float2, Queue, Result, kernel};
    use num_complex::Complex32;

    #[kernel(source = "
        kernel void multiply(global float2 *z, float2 by) {
            *z = z->x * by + z->y * (float2)(-by.y, by.x);
        }
    ")]
    fn multiply(z: &mut Buffer<Complex32>, by: Complex32);

    #[test]
    fn a_complex_number_is_two_lanes() -> Result<()> {
        let queue = Queue::new()?;
        let (a, b) = (
            Complex32::new(1.0, 2.0),
            Complex32::from(Float2::new(3.0, -4.0)),
        );
        let mut z = queue.upload(&[a])?;
        multiply(&queue, 1, &mut z, b)?;
        assert_eq!(queue.download(&z)?, [a * b]);
        assert_eq!(Float2::from(a), Float2::new(1.0, 2.0));
        Ok(())
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_sees_the_array_of_lanes() {
    use clkern::Int3;

    let vector = Int3::new(1, -2, 3);
    assert_eq!(serde_json::to_string(&vector).unwrap(), "[1,-2,3]");
    assert_eq!(serde_json::from_str::<Int3>("[1,-2,3]").unwrap(), vector);
    assert!(serde_json::from_str::<Int3>("[1,2,3,4]").is_err());
}
