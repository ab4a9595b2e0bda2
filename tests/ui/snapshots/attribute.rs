use clkern::kernel;

#[kernel(source = "kernel void both() {}", file = "files/three.cl")]
fn both();

#[kernel(source = "kernel void twice() {}", name = "a", name = "b")]
fn twice();

#[kernel(src = "kernel void unknown() {}")]
fn unknown();

#[kernel(source = include_str!("files/three.cl"))]
fn not_literal();

#[kernel(file = "files/absent.cl")]
fn no_file();

#[kernel(source = "kernel void no_directory() {}", include = "absent")]
fn no_directory();

#[kernel(source = "kernel void option() {}", options = "-fplugin=x")]
fn option();

#[kernel(source = "kernel void include_option() {}", options = "-I files")]
fn include_option();

#[kernel(source = "kernel void redefined() {}", define(N = 1, N = 2))]
fn redefined();

#[kernel(source = "kernel void generic_too() {}", define(N = 1))]
fn generic_too<const N: usize>();

#[kernel(source = "kernel void bare_define() {}", define = "N=1")]
fn bare_define();

#[kernel(source = "kernel void rust_constant() {}", define(N = N))]
fn rust_constant();

#[kernel("files/three.cl")]
fn no_key();

fn main() {}
