use clkern::{Buffer, Float4, kernel};

#[kernel(source = "kernel void narrow(global ulong *out, ulong n) { *out = n; }")]
fn narrow(out: &mut Buffer<u64>, n: u32);
//                                  ^^^ E0080: parameter `n` is `ulong` in OpenCL C but `u32` in Rust; declare it as `u64`

#[kernel(source = "kernel void signedness(uint n) {}")]
fn signedness(n: i32);
//               ^^^ E0080: parameter `n` is `uint` in OpenCL C but `i32` in Rust; declare it as `u32`

#[kernel(source = "kernel void lanes(float3 v) {}")]
fn lanes(v: Float4);
//          ^^^^^^ E0080: parameter `v` is `float3` in OpenCL C but `Float4` in Rust; declare it as `Float3`

#[kernel(source = "kernel void array(float4 v) {}")]
fn array(v: [f32; 4]);
//          ^^^^^^^^ E0080: parameter `v` is `float4` in OpenCL C but `[f32; 4]` in Rust; declare it as `Float4`

#[kernel(source = "kernel void pointer_sized(ulong n) {}")]
fn pointer_sized(n: usize);
//                  ^^^^^ E0080: parameter `n` is `ulong` in OpenCL C but `usize` in Rust; declare it as `u64`

#[kernel(source = "enum Mode { A, B }; kernel void mode(enum Mode m) {}")]
fn mode(m: u8);
//         ^^ E0080: parameter `m` is `Mode` in OpenCL C but `u8` in Rust; declare it as `i32`

mod shadowed {
    #[allow(non_camel_case_types)]
    type f32 = f64;

    #[clkern::kernel(source = "kernel void scale(float a) {}")]
    fn scale(a: f32);
    //          ^^^ E0080: parameter `a` is `float` in OpenCL C but `f64` in Rust; declare it as `f32`
}

fn main() {}
