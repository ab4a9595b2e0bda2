use clkern::{Buffer, kernel};

#[kernel(source = "kernel void written(global int *x) { *x = 1; }")]
fn written(x: &Buffer<i32>);
//            ^^^^^^^^^^^^ E0080: parameter `x` is `global int *` in OpenCL C but `&Buffer<i32>` in Rust, and the kernel may write to it; declare it as `&mut Buffer<i32>`

#[kernel(source = "kernel void optional(global int *x) { if (x) *x = 1; }")]
fn optional(x: Option<&Buffer<i32>>);
//             ^^^^^^^^^^^^^^^^^^^^ E0080: parameter `x` is `global int *` in OpenCL C but `&Buffer<i32>` in Rust, and the kernel may write to it; declare it as `&mut Buffer<i32>`

#[kernel(source = "kernel void cast(global const int *x) { *(global int *)x = 1; }")]
fn cast(x: &Buffer<i32>);
//         ^^^^^^^^^^^^ E0080: parameter `x` is `global const int *` in OpenCL C but `&Buffer<i32>` in Rust, and the kernel may write to it; declare it as `&mut Buffer<i32>`

#[kernel(source = "kernel void never_written(constant int *x) {}")]
fn never_written(x: &mut Buffer<i32>);
//                  ^^^^^^^^^^^^^^^^ E0080: parameter `x` is `constant int *` in OpenCL C but `&mut Buffer<i32>` in Rust, and the kernel only reads it; declare it as `&Buffer<i32>`

#[kernel(source = "kernel void unchecked(global int *x) { *x = 1; }")]
unsafe fn unchecked(x: &Buffer<i32>);
//                     ^^^^^^^^^^^^ E0080: parameter `x` is `global int *` in OpenCL C but `&Buffer<i32>` in Rust, and the kernel may write to it; declare it as `&mut Buffer<i32>`

fn main() {}
