//! Generated code compiles under strict lints and conflicting names.

#![forbid(unsafe_code)]
#![deny(
    clippy::pedantic,
    clippy::nursery,
    unused,
    missing_docs,
    rust_2018_idioms
)]

mod conflicting {
    #![no_implicit_prelude]
    #![allow(dead_code, non_camel_case_types, clippy::redundant_pub_crate)]

    use ::clkern as renamed;

    struct Option;
    struct Result;
    struct Some;
    struct Into;
    struct Slice;
    struct Queue;
    struct u8;
    struct u64;
    struct usize;
    mod core {}
    mod clkern {}
    const KERNEL: ::core::primitive::usize = 2;

    #[derive(::core::clone::Clone, ::core::marker::Copy, renamed::ClType)]
    #[clkern(crate = renamed)]
    #[repr(C)]
    pub struct Field {
        pub bytes: [i32; KERNEL],
    }

    /// Its parameters have the names of those that the launch function gains.
    #[renamed::kernel(
        source = "
            typedef struct { int bytes[2]; } Field;
            kernel void loop(global int (*queue)[2], Field grid) { queue[0][1] = grid.bytes[0]; }
        ",
        crate = renamed
    )]
    pub fn r#loop(queue: &mut renamed::Buffer<[i32; KERNEL]>, grid: Field);
}

#[derive(Clone, Copy, clkern::ClType)]
#[repr(C)]
union Number<T: Copy> {
    one: T,
    other: T,
}

struct Kernels;

impl Kernels {
    #[clkern::kernel(source = "
        typedef union { T one, other; } Number;
        kernel void store(global T *out, Number value, int a, int b, int c, int d, int e) {
            *out = value.other + N;
        }
    ")]
    fn store<T: clkern::ClType, const N: usize>(
        out: &mut clkern::Buffer<T>,
        value: Number<T>,
        a: i32,
        b: i32,
        c: i32,
        d: i32,
        _e: i32,
    );
}

#[test]
fn names_do_not_collide() -> clkern::Result<()> {
    let queue = clkern::Queue::new()?;
    let mut out = queue.zeros(1)?;
    conflicting::r#loop(&queue, 1, &mut out, conflicting::Field { bytes: [5, 0] })?;
    assert_eq!(queue.download(&out)?, [[0, 5]]);
    Ok(())
}

#[test]
fn a_kernel_can_be_an_associated_function() -> clkern::Result<()> {
    let queue = clkern::Queue::new()?;
    let mut out = queue.zeros(1)?;
    Kernels::store::<i32, 1>(&queue, 1, &mut out, Number { one: 2 }, 0, 0, 0, 0, 0)?;
    assert_eq!(queue.download(&out)?, [3]);
    Ok(())
}
