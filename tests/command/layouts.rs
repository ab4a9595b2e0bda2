use clkern::{Buffer, ClType, Float2, Float3, Float4, Image2d, Local, Sampler, kernel};

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Particle {
    pub position: Float3,
    pub velocity: Float3,
    pub mass_kg: f32,
    pub type_: i32,
    pub history: [[i16; 4]; 2],
}

#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
pub struct Wire {
    pub tag: u8,
    pub value: Float4,
    pub crc: u16,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct CellBytesPadded {
    pub value: [u8; 3],
    pub _pad3: [u8; 13],
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Buffer_ {
    pub small: i8,
    pub _pad1: [u8; 3],
    pub large: i32,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub union Cell {
    pub bits: [u32; 4],
    pub bytes: CellBytesPadded,
    pub pair: [Buffer_; 2],
    pub lanes: [Float2; 2],
}

#[derive(Clone, Copy, ClType)]
#[repr(C, align(64))]
pub struct Line {
    pub count: i32,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Line_ {
    pub count: i32,
    pub _pad4: [u8; 60],
}

#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
pub struct FramedPacked {
    pub mark: i8,
    pub body: i32,
    pub last: Line_,
    pub _pad69: [u8; 3],
}

#[derive(Clone, Copy, ClType)]
#[repr(C, align(8))]
pub struct Framed {
    pub packed: FramedPacked,
}

#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
pub struct SpacedPacked {
    pub a: i8,
    pub _pad1: [u8; 15],
    pub b: i32,
    pub c: i64,
    pub _pad28: [u8; 4],
}

#[derive(Clone, Copy, ClType)]
#[repr(C, align(16))]
pub struct Spaced {
    pub packed: SpacedPacked,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub union TaggedUnnamed1 {
    pub i: [i32; 2],
    pub d: f64,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct TaggedRange {
    pub lo: i16,
    pub hi: i16,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Tagged {
    pub tag: i32,
    pub unnamed1: TaggedUnnamed1,
    pub range: TaggedRange,
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Buffer__ {
    pub small: i8,
    pub large: i32,
}

#[kernel(
    file = "layouts.cl",
    name = "moveParticles",
    define(LANES = 4, REAL = "float"),
    options = "\"-DTWICE(x)=(2 * (x))\"",
)]
pub fn move_particles(
    particles: &mut Buffer<Particle>,
    in_: &Buffer<Wire>,
    ref_: Local<Cell>,
    p: i32,
);

#[kernel(
    file = "layouts.cl",
    name = "match",
    define(LANES = 4, REAL = "float"),
    options = "\"-DTWICE(x)=(2 * (x))\"",
)]
pub fn match_(
    self_: Line,
    n: Framed,
    n_: Spaced,
    queue: &Buffer<Tagged>,
    grid: Buffer__,
    raw: &Buffer<u8>,
    rows: &Buffer<[i32; 4]>,
);

#[kernel(
    file = "layouts.cl",
    define(LANES = 4, REAL = "float"),
    options = "\"-DTWICE(x)=(2 * (x))\"",
)]
pub fn copy(from: &Image2d, to: &mut Image2d, sampler: &Sampler);

/// # Safety
///
/// Not checked: layouts.cl:45: a pointer made from an integer cannot be checked
#[kernel(
    file = "layouts.cl",
    define(LANES = 4, REAL = "float"),
    options = "\"-DTWICE(x)=(2 * (x))\"",
)]
pub unsafe fn poke(in_: &Buffer<i32>, address: u64);
