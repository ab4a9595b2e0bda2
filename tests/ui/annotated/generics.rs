use clkern::{Buffer, ClType, kernel};

#[kernel(source = "kernel void concrete(global const T *x) {}")]
fn concrete<T: ClType>(x: &Buffer<i32>);
//                        ^^^^^^^^^^^^ E0080: parameter `x` is `global const T *` in OpenCL C but `&Buffer<i32>` in Rust; declare it as `&Buffer<T>`

#[kernel(source = "kernel void generic(global const float *x) {}")]
fn generic<T: ClType>(x: &Buffer<T>);
//                       ^^^^^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `&Buffer<T>` in Rust; declare it as `&Buffer<f32>`

#[kernel(source = "kernel void crossed(T x, U y) {}")]
fn crossed<T: ClType, U: ClType>(x: T, y: T);
//                                        ^ E0080: parameter `y` is `U` in OpenCL C but `T` in Rust; declare it as `U`

#[kernel(source = "kernel void length(global const float (*rows)[N]) {}")]
fn length<const N: usize>(rows: &Buffer<[f32; 4]>);
//                              ^^^^^^^^^^^^^^^^^ E0080: parameter `rows` is `global const float[48] *` in OpenCL C but `&Buffer<[f32; 4]>` in Rust; declare it as `&Buffer<[f32; 48]>` (checked with `N` = 48)

#[kernel(source = "kernel void written(global T *x) { *x += 1; }")]
fn written<T: ClType>(x: &Buffer<T>);
//                       ^^^^^^^^^^ E0080: parameter `x` is `global T *` in OpenCL C but `&Buffer<T>` in Rust, and the kernel may write to it; declare it as `&mut Buffer<T>`

fn main() {}
