//! Every kind of parameter reaches the kernel.

use clkern::{Buffer, Float3, Grid, Local, Queue, Result, Slice, UChar16, kernel};

#[kernel(source = "
    kernel void numbers(global double *out, char a, uchar b, short c, ushort d, int e, uint f,
                        long g, ulong h, float i, double j, float3 k, uchar16 l) {
        double all[] = { a, b, c, d, e, f, g, h, i, j, k.z, l.sf };
        out[get_global_id(0)] = all[get_global_id(0)];
    }
")]
fn numbers(
    out: &mut Buffer<f64>,
    a: i8,
    b: u8,
    c: i16,
    d: u16,
    e: i32,
    f: u32,
    g: i64,
    h: u64,
    i: f32,
    j: f64,
    k: Float3,
    l: UChar16,
);

#[test]
fn numbers_and_vectors_infer_from_literals() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(12)?;
    let (k, l) = (Float3::new(0.0, 0.0, 11.0), UChar16::splat(12));
    numbers(
        &queue, 12, &mut out, -1, 2, -3, 4, -5, 6, -7, 8, 9.5, 10.5, k, l,
    )?;
    let expected = [
        -1.0, 2.0, -3.0, 4.0, -5.0, 6.0, -7.0, 8.0, 9.5, 10.5, 11.0, 12.0,
    ];
    assert_eq!(queue.download(&out)?, expected);
    Ok(())
}

#[kernel(source = "
    enum Sign { PLUS, MINUS };
    kernel void pointers(global int *out, global int *unwritten, constant int *table,
                         global const void *bytes, global const int (*rows)[2], local int *shared,
                         enum Sign sign, enum Sign unsigned_sign) {
        shared[0] = unwritten[0] + table[1] + ((global const uchar *)bytes)[1] + rows[1][0];
        out[0] = sign == MINUS && unsigned_sign == MINUS ? -shared[0] : 0;
    }
")]
fn pointers(
    out: &mut Buffer<i32>,
    unwritten: &Buffer<i32>,
    table: &Slice<i32>,
    bytes: &Buffer<u8>,
    rows: &Buffer<[i32; 2]>,
    shared: Local<i32>,
    sign: i32,
    unsigned_sign: u32,
);

#[test]
fn each_kind_of_pointer() -> Result<()> {
    let queue = Queue::new()?;
    let mut out = queue.zeros(2)?;
    let (ints, bytes) = (queue.upload(&[1, 20])?, queue.upload(&[0, 100])?);
    let rows = queue.upload(&[[0, 0], [4000, 0]])?;
    let (grid, target) = (Grid::new(1).local(1), &mut out.slice_mut(1..)?);
    pointers(
        &queue,
        grid,
        target,
        &ints,
        &ints,
        &bytes,
        &rows,
        Local::new(1),
        1,
        1,
    )?;
    assert_eq!(queue.download(&out)?, [0, -4121]);
    Ok(())
}

#[kernel(source = "
    kernel void optional(global int *out, global const int *in) {
        if (out) *out = in ? *in : -1;
    }
")]
fn optional(out: Option<&mut Buffer<i32>>, r#in: Option<&Buffer<i32>>);

#[test]
fn none_is_a_null_pointer() -> Result<()> {
    let queue = Queue::new()?;
    let (mut out, input) = (queue.zeros(1)?, queue.upload(&[5, 7])?);
    optional(&queue, 1, None, None)?;
    optional(&queue, 1, Some(&mut out), None)?;
    assert_eq!(queue.download(&out)?, [-1]);
    optional(&queue, 1, Some(&mut out), Some(&input.slice(1..)?))?;
    assert_eq!(queue.download(&out)?, [7]);
    Ok(())
}

type Real = f32;
type Reals = Buffer<Real>;
type Output<'a> = &'a mut Reals;
type Scratch = Local<Real>;

#[kernel(source = "
    kernel void aliases(global float *out, global const float *a, global const float *b,
                        global const float *c, local float *scratch, float d) {
        *out = *a + (b ? *b : 0) + *c + d;
    }
")]
fn aliases<'a>(
    out: Output<'a>,
    a: &Reals,
    b: Option<&Reals>,
    c: &'a Buffer<Real>,
    _: Scratch,
    d: Real,
);

#[test]
fn aliases_take_buffers_and_views() -> Result<()> {
    let queue = Queue::new()?;
    let (mut out, x) = (queue.zeros(2)?, queue.upload(&[1.0, 20.0])?);
    let view = x.slice(1..)?;
    aliases(&queue, 1, &mut out, &x, None, &x, Local::new(1), 0.5)?;
    aliases(
        &queue,
        1,
        &mut out.slice_mut(1..)?,
        &view,
        Some(&view),
        &view,
        Local::new(1),
        0.5,
    )?;
    assert_eq!(queue.download(&out)?, [2.5, 60.5]);
    Ok(())
}

macro_rules! sum_of {
    ($ty:ty: $($name:ident)*) => {
        #[kernel(source = "
            #define SIX(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5)
            #define ALL(f) SIX(f, a) SIX(f, b) SIX(f, c) SIX(f, d) SIX(f, e) SIX(f, f_)
            #define DECLARE(name) , int name
            #define APPEND(name) *out = *out * 3 + name;
            kernel void many(global long *out ALL(DECLARE)) { ALL(APPEND) }
        ")]
        fn many(out: $ty $(, $name: i32)*);

        #[test]
        fn thirty_seven_parameters_keep_their_order() -> Result<()> {
            let queue = Queue::new()?;
            let mut out = queue.zeros(1)?;
            let mut next = 0..;
            $(let $name = next.next().unwrap();)*
            many(&queue, 1, &mut out $(, $name)*)?;
            assert_eq!(queue.download(&out)?, [(0..36).fold(0, |sum, n| sum * 3 + n)]);
            Ok(())
        }
    };
}

sum_of!(&mut Buffer<i64>:
    a0 a1 a2 a3 a4 a5 b0 b1 b2 b3 b4 b5 c0 c1 c2 c3 c4 c5
    d0 d1 d2 d3 d4 d5 e0 e1 e2 e3 e4 e5 f0 f1 f2 f3 f4 f5);
