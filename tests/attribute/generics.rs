//! Type parameters become typedefs, and const parameters constants.

use std::ops::Add;

use clkern::{Buffer, ClType, Double2, Float4, Queue, Result, kernel};

#[kernel(source = "kernel void add(global T *x, T y) { x[get_global_id(0)] += y; }")]
fn add<T: ClType>(x: &mut Buffer<T>, y: T);

#[test]
fn each_instance_has_its_own_type() -> Result<()> {
    let queue = Queue::new()?;
    let mut bytes = queue.upload(&[250u8, 1])?;
    let mut vectors = queue.upload(&[Double2::new(1.0, 2.0)])?;
    add(&queue, 2, &mut bytes, 10)?;
    add(&queue, 1, &mut vectors, Double2::splat(0.5))?;
    assert_eq!(queue.download(&bytes)?, [4, 11]);
    assert_eq!(queue.download(&vectors)?, [Double2::new(1.5, 2.5)]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
#[repr(C)]
struct Body {
    local: u8,
    velocity: Float4,
    mass: f32,
}

#[test]
fn a_type_that_the_body_cannot_use_fails_at_launch() -> Result<()> {
    let queue = Queue::new()?;
    let body = Body {
        local: 0,
        velocity: Float4::default(),
        mass: 0.0,
    };
    let error = add(&queue, 1, &mut queue.upload(&[body])?, body)
        .unwrap_err()
        .to_string();
    assert!(error.contains("+=") && error.contains(file!()), "{error}");
    Ok(())
}

#[kernel(source = "kernel void weigh(global T *x, U by) { x->mass *= by; x->local_ = 1; }")]
fn weigh<T: ClType, U>(x: &mut Buffer<T>, by: U)
where
    U: ClType;

#[kernel(source = "kernel void sneak(global T *x) { x->mass = 1; }")]
fn sneak<T: ClType>(x: &Buffer<T>);

#[test]
fn a_body_that_needs_fields_is_checked_at_launch() -> Result<()> {
    let queue = Queue::new()?;
    let body = Body {
        local: 0,
        velocity: Float4::splat(1.0),
        mass: 2.0,
    };
    let mut bodies = queue.upload(&[body])?;
    weigh(&queue, 1, &mut bodies, 3u8)?;
    let error = sneak(&queue, 1, &bodies).unwrap_err().to_string();
    assert!(error.contains("`&mut Buffer<Body>`"), "{error}");
    assert_eq!(
        queue.download(&bodies)?,
        [Body {
            local: 1,
            mass: 6.0,
            ..body
        }]
    );
    Ok(())
}

#[kernel(source = "
    kernel void sum_rows(global int *out, global const int (*rows)[N]) {
        int sum = START;
        for (int i = 0; i < N; i++) sum += rows[0][i];
        *out = NEGATE ? -sum : sum;
    }
")]
fn sum_rows<const N: usize, const START: i8, const NEGATE: bool>(
    out: &mut Buffer<i32>,
    rows: &Buffer<[i32; N]>,
);

#[test]
fn const_parameters_are_constants() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(2)?;
    sum_rows::<2, -10, false>(&queue, 1, &mut out, &queue.upload(&[[1, 2]])?)?;
    sum_rows::<3, 0, true>(
        &queue,
        1,
        &mut out.slice_mut(1..)?,
        &queue.upload(&[[1, 2, 3]])?,
    )?;
    assert_eq!(queue.download(&out)?, [-7, -6]);
    Ok(())
}

type Column<T> = Buffer<T>;

#[kernel(source = "kernel void copy(global T *to, global const T *from) { *to = *from; }")]
fn copy<T: ClType>(to: &mut Column<T>, from: &Column<T>);

#[test]
fn a_generic_alias_takes_buffers_and_views() -> Result<()> {
    let queue = Queue::new()?;
    let (mut to, from) = (queue.zeros(1)?, queue.upload(&[1_u8, 2])?);
    copy(&queue, 1, &mut to, &from.slice(1..)?)?;
    assert_eq!(queue.download(&to)?, [2]);
    Ok(())
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Tagged<T> {
    tag: u8,
    value: T,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Pair<T: Add>(T, T);

#[kernel(source = "
    typedef struct { uchar tag; T value; } Tagged;
    constant T one = 1;
    kernel void untag(global T *out, Tagged tagged) { *out = tagged.value + one; }
")]
fn untag<T: ClType>(out: &mut Buffer<T>, tagged: Tagged<T>);

#[kernel(source = "
    typedef struct { T a, b; } Pair;
    kernel void total(global T *out, Pair pair) { *out = pair.a + pair.b; }
")]
fn total<T: ClType + Add>(out: &mut Buffer<T>, pair: Pair<T>);

#[test]
fn generic_structs() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros::<i64>(2)?;
    untag(
        &queue,
        1,
        &mut out,
        Tagged {
            tag: 0,
            value: 1 << 40,
        },
    )?;
    total(&queue, 1, &mut out.slice_mut(1..)?, Pair(3, 4))?;
    assert_eq!(queue.download(&out)?, [(1 << 40) + 1, 7]);
    Ok(())
}

#[kernel(
    source = "kernel void layout(global uint *out, global const T *x) { out[0] = sizeof(T); out[1] = x[1]._1; }"
)]
fn layout<T: ClType>(out: &mut Buffer<u32>, x: &Buffer<T>);

#[test]
fn typedefs_keep_packing_and_alignment() -> Result<()> {
    fn check<T: ClType>(value: T) -> Result<()> {
        let queue = Queue::new()?;
        let mut out = queue.zeros(2)?;
        layout(&queue, 1, &mut out, &queue.upload(&[value; 2])?)?;
        assert_eq!(queue.download(&out)?, [size_of::<T>() as u32, 77]);
        Ok(())
    }

    #[derive(Clone, Copy, ClType)]
    #[repr(C, packed(2))]
    struct Packed(u8, u32, u8);

    #[derive(Clone, Copy, ClType)]
    #[repr(C, align(32))]
    struct Aligned([Packed; 3], u16);

    check(Packed(0, 77, 0))?;
    check(Aligned([Packed(0, 0, 0); 3], 77))
}
