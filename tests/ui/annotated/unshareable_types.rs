use clkern::{Buffer, ClType, kernel};

#[kernel(source = "kernel void size(size_t n) {}")]
fn size(n: usize);
//         ^^^^^ E0080: parameter `n` is `size_t`; the host cannot share `size_t` with a device: use `ulong` or `uint`

#[kernel(source = "kernel void flag(bool on) {}")]
fn flag(on: bool);
//          ^^^^ E0080: parameter `on` is `bool`; the host cannot share `bool` with a device: use `uchar`

#[kernel(source = "kernel void flags(global const bool *on) {}")]
fn flags(on: &Buffer<u8>);
//           ^^^^^^^^^^^ E0080: parameter `on` is `global const bool *`; the host cannot share `bool` with a device: use `uchar`

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Node {
    next: u64,
}

#[kernel(source = "typedef struct { bool next; } Node; kernel void in_struct(Node n) {}")]
fn in_struct(n: Node);
//              ^^^^ E0080: parameter `n` is `Node`, which has the field `next`; the host cannot share `bool` with a device: use `uchar`

#[kernel(source = "struct Node { global int *next; }; kernel void linked(global const struct Node *n) {}")]
fn linked(n: &Buffer<Node>);
//           ^^^^^^^^^^^^^ E0080: parameter `n` is `global const struct Node *`, which has the field `next`; the host cannot share `global int *` with a device: pass the buffer as a `global` parameter of its own, and keep a `ulong` index here

#[kernel(source = "kernel void no_space(float *x) {}")]
fn no_space(x: &mut Buffer<f32>);
//             ^^^^^^^^^^^^^^^^ E0080: parameter `x` is `float *`; the host cannot share `float *` with a device: put `global`, `constant` or `local` before it

fn main() {}
