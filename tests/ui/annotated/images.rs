use clkern::{Buffer, Image2d, Image3d, Sampler, kernel};

#[kernel(source = "kernel void dimensions(read_only image2d_t picture) {}")]
fn dimensions(picture: &Image3d);
//                     ^^^^^^^^ E0080: parameter `picture` is `read_only image2d_t` in OpenCL C but `&Image3d` in Rust; declare it as `&Image2d`

#[kernel(source = "kernel void written(write_only image2d_t canvas) {}")]
fn written(canvas: &Image2d);
//                 ^^^^^^^^ E0080: parameter `canvas` is `write_only image2d_t` in OpenCL C but `&Image2d` in Rust; declare it as `&mut Image2d`

#[kernel(source = "kernel void buffer(read_only image2d_t picture, sampler_t how) {}")]
fn buffer(picture: &Buffer<f32>, how: &Sampler);
//                 ^^^^^^^^^^^^ E0080: parameter `picture` is `read_only image2d_t` in OpenCL C but `&Buffer<f32>` in Rust; declare it as `&Image2d`

#[kernel(source = "kernel void sampler(sampler_t how) {}")]
fn sampler(how: u32);
//              ^^^ E0080: parameter `how` is `sampler_t` in OpenCL C but `u32` in Rust; declare it as `&Sampler`

fn main() {}
