use clkern::ClType;

#[derive(Clone, Copy, ClType)]
struct NoRepr {
    a: u8,
    b: u32,
}

#[derive(Clone, Copy, ClType)]
#[repr(u32)]
enum Mode {
    A,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Empty;

#[derive(Clone, Copy, ClType)]
#[repr(C)]
#[clkern(krate = clkern)]
struct UnknownKey(u8);

fn main() {}
