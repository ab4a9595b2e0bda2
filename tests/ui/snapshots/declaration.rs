use clkern::kernel;

#[kernel(source = "kernel void body() {}")]
fn body() {}

#[kernel(source = "kernel void returns() {}")]
fn returns() -> u32;

#[kernel(source = "kernel void waits() {}")]
async fn waits();

#[kernel(source = "kernel void constant_() {}")]
const fn constant_();

#[kernel(source = "kernel void foreign() {}")]
extern "C" fn foreign();

#[kernel(source = "kernel void pattern(int n) {}")]
fn pattern((a, b): (i16, i16));

#[kernel(source = "kernel void anonymous(int n) {}")]
fn anonymous(n: impl clkern::ClType);

#[kernel(source = "kernel void conditional(int n) {}")]
fn conditional(#[cfg(unix)] n: i32);

#[kernel(source = "kernel void method() {}")]
struct NotAFunction;

struct Owner;

impl Owner {
    #[kernel(source = "kernel void method() {}")]
    fn method(&self);
}

fn main() {}
