use clkern::ClType;

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Flagged {
    on: bool,
    //  ^^^^ E0277: `bool` has no counterpart in OpenCL C
    //| not a `ClType`
    //| use a number of fixed width, a vector such as `Float4`, an array, or a `#[repr(C)]` struct with `#[derive(ClType)]`
    //| for `bool` use `u8` (`uchar` in OpenCL C), and for `usize` use `u64` (`ulong`)
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Borrowing {
    value: &'static u32,
    //     ^^^^^^^^^^^^ E0277: has no counterpart in OpenCL C
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
union Uneven {
    //^^^^^^ E0080: members `byte` and `word` of `Uneven` fill different bytes, so uninitialized memory could reach the device; make each fill all 4 bytes, as an array or as a struct with `_pad` fields
    byte: u8,
    word: u32,
}

fn main() {}
