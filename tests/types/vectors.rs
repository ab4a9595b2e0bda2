//! The vector types on the host, and beside OpenCL's own.

use std::collections::HashSet;

use clkern::vector::*;
use clkern::{Buffer, ClType, Queue, Result, kernel};

macro_rules! for_each_width {
    ($check:ident: $($lane:ty)*) => {$(
        $check::<Vector2<$lane>>();
        $check::<Vector3<$lane>>();
        $check::<Vector4<$lane>>();
        $check::<Vector8<$lane>>();
        $check::<Vector16<$lane>>();
    )*};
}

#[test]
fn size_and_alignment_are_opencls() {
    fn check<V: Vector>() {
        let size = size_of::<V::Lane>() * if V::LANES == 3 { 4 } else { V::LANES };
        assert_eq!((size_of::<V>(), align_of::<V>()), (size, size));
        assert_eq!(V::zeroed().as_ref().len(), V::LANES);
    }
    for_each_width!(check: i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
    #[cfg(feature = "half")]
    for_each_width!(check: half::f16);
}

#[test]
fn fields_indexes_and_arrays_agree() {
    let mut v = Short16::from(std::array::from_fn(|lane| lane as i16));
    assert_eq!(
        [v.x, v.y, v.z, v.w, v.s4, v.sa, v.sf],
        [0, 1, 2, 3, 4, 10, 15]
    );
    v[1] = -1;
    v.s9 = -9;
    assert_eq!((v.y, v[9], &v[14..]), (-1, -9, &[14, 15][..]));
    assert_eq!(<[u8; 3]>::from(UChar3::new(1, 2, 3)), [1, 2, 3]);
    assert_eq!(Int2::new(1, 2).map(f64::from), Double2::new(1.0, 2.0));
    assert_eq!(format!("{:?}", Float3::splat(0.5)), "Float3(0.5, 0.5, 0.5)");
}

#[test]
#[should_panic = "index out of bounds"]
fn the_padding_after_three_lanes_has_no_index() {
    let _ = Int3::default()[3];
}

#[test]
fn the_padding_after_three_lanes_starts_as_zero_and_never_counts() {
    let plain = Int3::new(1, 2, 3);
    let from_device: Int3 = bytemuck::cast([1, 2, 3, 99]);
    assert_eq!(bytemuck::cast::<_, [i32; 4]>(plain), [1, 2, 3, 0]);
    assert_eq!(HashSet::from([plain, from_device]).len(), 1);
    assert_eq!(plain / plain, Int3::splat(1));
    assert_eq!(from_device.extend(4), Int4::new(1, 2, 3, 4));
    assert_eq!(plain.extend(4).truncate().truncate().extend(3), plain);
}

#[test]
fn operators_work_lane_by_lane() {
    let (a, b) = (Int2::new(13, -7), Int2::new(3, 2));
    let results = [
        a + b,
        a - b,
        a * b,
        a / b,
        a % b,
        a & b,
        a | b,
        a ^ b,
        a << b,
        a >> b,
    ];
    assert_eq!(results.map(|v| v.x), [16, 10, 39, 4, 1, 1, 15, 14, 104, 1]);
    assert_eq!(
        results.map(|v| v.y),
        [-5, -9, -14, -3, -1, 0, -5, -5, -28, -2]
    );
    assert_eq!(
        [-a, !a, 2 * a].map(Int2::to_array),
        [[-13, 7], [-14, 6], [26, -14]]
    );

    let mut v = Float2::new(1.0, 2.0);
    v += Float2::splat(1.0);
    v /= 4.0;
    assert_eq!([v, v].into_iter().sum::<Float2>(), Float2::new(1.0, 1.5));
}

#[kernel(source = "
    kernel void double_second(global V *x, V by) {
        x[1] += x[1] + by;
    }
")]
fn double_second<V: ClType>(x: &mut Buffer<V>, by: V);

#[test]
fn a_device_finds_each_lane() -> Result<()> {
    fn check<V: Vector<Lane: From<u8>>>(queue: &Queue) -> Result<()> {
        let multiples = |of: u8| {
            let mut vector = V::zeroed();
            for (lane, count) in vector.as_mut().iter_mut().zip(1..) {
                *lane = (of * count).into();
            }
            vector
        };
        let mut x = queue.upload(&[multiples(1); 3])?;
        double_second(queue, 1, &mut x, multiples(3))?;
        for (actual, of) in queue.download(&x)?.iter().zip([1, 5, 1]) {
            assert_eq!(actual.as_ref(), multiples(of).as_ref());
        }
        Ok(())
    }
    let queue = Queue::new()?;
    check::<UChar3>(&queue)?;
    check::<Short2>(&queue)?;
    check::<Float4>(&queue)?;
    check::<Int8>(&queue)?;
    check::<Double3>(&queue)?;
    check::<ULong16>(&queue)
}
