use clkern::{Buffer, Local, kernel};

#[kernel(source = "kernel void element(global const float *x) {}")]
fn element(x: &Buffer<f64>);
//            ^^^^^^^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `&Buffer<f64>` in Rust; declare it as `&Buffer<f32>`

#[kernel(source = "kernel void value_for_pointer(global float *x) { *x = 1; }")]
fn value_for_pointer(x: f32);
//                      ^^^ E0080: parameter `x` is `global float *` in OpenCL C but `f32` in Rust; declare it as `&mut Buffer<f32>`

#[kernel(source = "kernel void pointer_for_value(float x) {}")]
fn pointer_for_value(x: &Buffer<f32>);
//                      ^^^^^^^^^^^^ E0080: parameter `x` is `float` in OpenCL C but `&Buffer<f32>` in Rust; declare it as `f32`

#[kernel(source = "kernel void buffer_for_local(local float *tile) {}")]
fn buffer_for_local(tile: &mut Buffer<f32>);
//                        ^^^^^^^^^^^^^^^^ E0080: parameter `tile` is `local float *` in OpenCL C but `&mut Buffer<f32>` in Rust; declare it as `Local<f32>`

#[kernel(source = "kernel void local_for_buffer(constant float *x) {}")]
fn local_for_buffer(x: Local<f32>);
//                     ^^^^^^^^^^ E0080: parameter `x` is `constant float *` in OpenCL C but `Local<f32>` in Rust; declare it as `&Buffer<f32>`

#[kernel(source = "kernel void owned(global const float *x) {}")]
fn owned(x: Buffer<f32>);
//          ^^^^^^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `Buffer<f32>` in Rust; declare it as `&Buffer<f32>`

#[kernel(source = "kernel void host_memory(global const float *x, global const int *y) {}")]
fn host_memory(x: &[f32], y: &Vec<i32>);
//                ^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `&[f32]` in Rust; declare it as `&Buffer<f32>`
//                           ^^^^^^^^^ E0080: parameter `y` is `global const int *` in OpenCL C but `&Vec<i32>` in Rust; declare it as `&Buffer<i32>`

#[kernel(source = "kernel void row(global const float (*m)[4]) {}")]
fn row(m: &Buffer<[f32; 3]>);
//        ^^^^^^^^^^^^^^^^^ E0080: parameter `m` is `global const float[4] *` in OpenCL C but `&Buffer<[f32; 3]>` in Rust; declare it as `&Buffer<[f32; 4]>`

#[kernel(source = "kernel void image(read_only image2d_t picture, sampler_t how) {}")]
fn image(picture: &Buffer<f32>, how: u32);
//                ^^^^^^^^^^^^ E0080: parameter `picture` is `read_only image2d_t` in OpenCL C but `&Buffer<f32>` in Rust; declare it as `&Image2d`
//                                   ^^^ E0080: parameter `how` is `sampler_t` in OpenCL C but `u32` in Rust; declare it as `&Sampler`

type Doubles = Buffer<f64>;

#[kernel(source = "kernel void alias(global const float *x) {}")]
fn alias(x: &Doubles);
//          ^^^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `&Buffer<f64>` in Rust; declare it as `&Buffer<f32>`

#[kernel(source = "kernel void not_a_buffer(global const float *x) {}")]
fn not_a_buffer(x: &String);
//                 ^^^^^^^ E0080: parameter `x` is `global const float *` in OpenCL C but `&String` in Rust; declare it as `&Buffer<f32>`

fn main() {}
