use clkern::{Buffer, kernel};

#[kernel(source = r#"
    kernel void syntax(global int *x) {
        x[0] = 1 +;
    }
"#)]
fn syntax(x: &mut Buffer<i32>);

#[kernel(source = r#"
    kernel void undeclared(global int *x) {
        x[0] = count;
    }
"#)]
fn undeclared(x: &mut Buffer<i32>);

#[kernel(source = "#include \"files/broken.h\"\nkernel void in_header() {}")]
fn in_header();

#[kernel(source = "#include \"absent.h\"\nkernel void no_header() {}")]
fn no_header();

#[kernel(source = r#"
    kernel void forged(ulong address) {
        *(global int *)address = 1;
    }
"#)]
fn forged(address: u64);

fn main() {}
