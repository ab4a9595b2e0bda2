use clkern::{Buffer, ClType, kernel};

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Pair {
    tag: u8,
    value: f32,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Outer {
    pairs: [Pair; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Underived {
    value: f32,
}

#[kernel(source = "typedef struct { uchar tag; int value; } P; kernel void ty(P p) {}")]
fn ty(p: Pair);
//       ^^^^ E0080: parameter `p` is `P` in OpenCL C but `Pair` in Rust: field `value` of `Pair` is `int` in OpenCL C but `f32` in Rust; declare it as `i32`

#[kernel(source = "typedef struct { uchar value; float tag; } P; kernel void order(P p) {}")]
fn order(p: Pair);
//          ^^^^ E0080: parameter `p` is `P` in OpenCL C but `Pair` in Rust: `Pair` has the field `tag` where OpenCL C has `value`; put the fields in the same order

#[kernel(source = "typedef struct { uchar tag; float value, w; } P; kernel void lacking(P p) {}")]
fn lacking(p: Pair);
//            ^^^^ E0080: parameter `p` is `P` in OpenCL C but `Pair` in Rust: `Pair` lacks the field `float w`; add `w: f32`

#[kernel(source = "typedef struct { uchar tag; } P; kernel void extra(P p) {}")]
fn extra(p: Pair);
//          ^^^^ E0080: parameter `p` is `P` in OpenCL C but `Pair` in Rust: field `value` of `Pair` is not in the C type `P`; remove it

#[kernel(source = "typedef union { uchar tag; float value; } P; kernel void overlap(P p) {}")]
fn overlap(p: Pair);
//            ^^^^ E0080: parameter `p` is `P` in OpenCL C but `Pair` in Rust: `Pair` must be a union

#[kernel(source = "
    typedef struct __attribute__((packed)) { uchar tag; float value; } P;
    kernel void packed(global const P *p) {}
")]
fn packed(p: &Buffer<Pair>);
//           ^^^^^^^^^^^^^ E0080: parameter `p` is `global const P *` in OpenCL C but `&Buffer<Pair>` in Rust: field `value` of `Pair` is at byte 1 in OpenCL C but at byte 4 in Rust; give both the same `packed`, `align` or padding

#[kernel(source = "
    typedef struct { uchar tag; float value; } __attribute__((aligned(16))) P;
    kernel void size(global const P *p) {}
")]
fn size(p: &Buffer<Pair>);
//         ^^^^^^^^^^^^^ E0080: parameter `p` is `global const P *` in OpenCL C but `&Buffer<Pair>` in Rust: `P` has 16 bytes in OpenCL C but 8 in Rust; give both the same `packed` or `align`

#[kernel(source = "
    typedef struct { uchar tag; float value; } __attribute__((aligned(8))) P;
    kernel void aligned(global const P *p) {}
")]
fn aligned(p: &Buffer<Pair>);
//            ^^^^^^^^^^^^^ E0080: parameter `p` is `global const P *` in OpenCL C but `&Buffer<Pair>` in Rust: `P` is aligned to 8 bytes in OpenCL C but to 4 in Rust; give it `#[repr(C, align(8))]`

#[kernel(source = "
    typedef struct { struct { char tag; float value; } pairs[2]; } O;
    kernel void nested(O o) {}
")]
fn nested(o: Outer);
//           ^^^^^ E0080: parameter `o` is `O` in OpenCL C but `Outer` in Rust: field `tag` of `Pair` is `char` in OpenCL C but `u8` in Rust; declare it as `i8`

#[kernel(source = "typedef struct { float value; } U; kernel void underived(global const U *u) {}")]
fn underived(u: &Buffer<Underived>);
//              ^^^^^^^^^^^^^^^^^^ E0080: parameter `u` is `global const U *` in OpenCL C but `&Buffer<Underived>` in Rust; declare it as `&Buffer<U>`, with `#[repr(C)]` and `#[derive(ClType)]` on the struct

fn main() {}
