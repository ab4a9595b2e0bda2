//! What a launch tells the front end, and what it gets back.

use super::Position;

/// What a kernel's body does, as far as its launch must know.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One entry for each parameter.
    pub params: Vec<ParamUsage>,
    /// Whether the kernel depends on the size of its work-group. If not, its grid may be padded.
    pub depends_on_work_group: bool,
    /// Whether the kernel calls `printf`.
    pub prints: bool,
    /// Whether the kernel has a loop.
    pub loops: bool,
    /// Whether each work-item evaluates a bounded number of expressions, and does not synchronize with others.
    pub is_short_running: bool,
    /// How many reads and writes of memory its source has.
    pub accesses: usize,
    /// An upper bound on the private memory of one work-item, in bytes.
    pub private_bytes: u64,
    /// The `local` variables of one work-group, in bytes, without `local` parameters.
    pub local_bytes: u64,
    /// The `constant` variables that the kernel reaches, in bytes.
    pub constant_bytes: u64,
}

/// What a kernel does with one parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamUsage {
    /// Whether it may read the buffer or image.
    pub read: bool,
    /// Whether it may write the buffer or image.
    pub written: bool,
    /// Whether it calls each family of functions on the image, in the order of [`Pixels`].
    pub pixels: [bool; Pixels::ALL.len()],
}

impl ParamUsage {
    /// The families of functions that it calls on the image.
    pub fn pixels(&self) -> impl Iterator<Item = Pixels> {
        Pixels::ALL
            .into_iter()
            .filter(|&pixels| self.pixels[pixels as usize])
    }
}

/// A family of image functions. Each channel type suits one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pixels {
    /// `read_imagef`, `read_imageh` and their writes.
    Float,
    /// `read_imagei` and `write_imagei`.
    Signed,
    /// `read_imageui` and `write_imageui`.
    Unsigned,
}

impl Pixels {
    const ALL: [Self; 3] = [Self::Float, Self::Signed, Self::Unsigned];
}

/// The shape of one launch. Unused dimensions are 1, and the global offset is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// The grid that the user asked for, before any padding. No dimension is 0.
    pub global: [u64; 3],
    /// The ids that one work-group covers. Beyond bounding the padding, they matter only if [`Usage::depends_on_work_group`].
    pub local: [u64; 3],
}

/// What a proof may assume about one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgFact<'a> {
    /// A buffer, a view or `local` memory. A null pointer has no bytes.
    Memory {
        /// Its size.
        bytes: u64,
        /// A power of two that divides the device address of its first byte.
        align: u64,
    },
    /// The bytes of a value.
    Value(&'a [u8]),
    /// An image's extent along each coordinate, layers included; unused ones are 1.
    Image([u64; 3]),
    /// A sampler.
    Sampler,
}

/// The run-time checks that a launch needs, beyond those that every launch needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CheckSet(pub(crate) u64);

impl CheckSet {
    /// Every check, even where a proof holds. It serves any launch.
    pub const ALL: Self = Self(u64::MAX);

    /// Whether code that makes these checks may serve a launch that needs `needed`.
    pub const fn covers(self, needed: Self) -> bool {
        needed.0 & !self.0 == 0
    }

    /// The checks of both sets.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Some of a kernel's parameters. Those from the 64th on are all in it, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamSet(pub(crate) u64);

impl ParamSet {
    pub(crate) fn of(param: usize) -> Self {
        Self(1 << param.min(63))
    }

    /// Whether it holds the parameter at this position.
    #[inline]
    pub fn contains(self, param: usize) -> bool {
        self.0 >> param.min(63) & 1 == 1
    }
}

/// One way to compile a safe kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The checks that it makes on the device.
    pub checks: CheckSet,
    /// Which work-items past the user's grid return at once. None may if [`Usage::depends_on_work_group`].
    pub padding: Padding,
    /// Whether it takes an [`ImplicitArgument::Offset`] for each buffer. Without, every view starts at byte 0.
    pub has_offsets: bool,
}

/// The guard of a grid that was rounded up to whole groups. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Padding {
    /// How many dimensions are guarded, counted from the first.
    pub dimensions: usize,
    /// Whether an id or a size may need more than 31 bits, with a guard or without.
    pub is_wide: bool,
    /// The guarded axis along which each work-item runs [`Self::COARSENING_FACTOR`] logical ones. The grid is then not wide.
    pub coarse_axis: Option<usize>,
}

impl Padding {
    /// How many of the user's work-items one work-item of a coarse grid stands for.
    pub const COARSENING_FACTOR: u64 = 4;
    /// How often a coarse kernel holds its body, or the start of it.
    pub const COPIES: u64 = 2 * Self::COARSENING_FACTOR + 1;
}

/// OpenCL C for the driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Emitted {
    /// The whole program.
    pub text: String,
    /// The name of the kernel in it.
    pub entry: String,
    /// Unless there are none, these follow the user's arguments as one struct of `ulong`s, since each parameter adds to
    /// the time of a launch. With a [`ImplicitArgument::FaultSlot`], a buffer of zeroed [`FaultRecord`]s comes last.
    pub implicit_arguments: Vec<ImplicitArgument>,
}

/// What the compiler has added to one variant of a kernel, besides the bounds checks of [`AccessReport`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instrumentation {
    /// The run-time checks that all work-items take the same branch.
    pub uniformity_check_count: usize,
    /// The bounds checks that a test before their loop replaces.
    pub hoisted_check_count: usize,
    /// The subtractions of pointers, including those that replace a comparison.
    pub pointer_difference_count: usize,
    /// Whether every failed check ends its work-item, so that even a bad write affects what follows.
    pub returns_at_fault: bool,
    /// Whether it needs the size of the grid before padding.
    pub reads_grid_size: bool,
    /// The variables and `local` parameters that are zero wherever the kernel has not initialized them.
    pub zeroed_variables: Vec<String>,
}

/// A number that the launch adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ImplicitArgument {
    /// The byte at which this parameter's view starts; 0 for a null pointer.
    Offset(usize),
    /// The size of this parameter's view or `local` memory in bytes.
    Size(usize),
    /// The user's grid in this dimension.
    GlobalSize(usize),
    /// Which fault record belongs to this launch, counted from the buffer or from a null pointer. Code without it cannot fault.
    FaultSlot,
}

/// What a launch leaves in its slot of the fault buffer. The first word stays 0 if all went well.
pub type FaultRecord = [u32; 8];

/// A check that failed on the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Where.
    pub position: Position,
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An access outside its object.
    OutOfBounds {
        /// The parameter, array, image or vector.
        object: String,
        /// The index, in elements of the type accessed.
        index: i128,
        /// The object's length, in the same elements.
        len: u64,
    },
    /// An atomic operation on an address that its size does not divide.
    MisalignedAtomic {
        /// The parameter or array.
        object: String,
    },
    /// Only some work-items of a group were about to reach a barrier.
    DivergentBarrier,
    /// The work-items of a group passed different ids to a broadcast.
    NonUniformId {
        /// The built-in function.
        function: String,
    },
}

/// How one memory access is kept safe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccessReport {
    /// The parameter or array that it touches.
    pub object: String,
    /// Whether it writes.
    pub is_write: bool,
    /// Whether it was proved in range. If not, the device checks it.
    pub proved: bool,
    /// Why, in words.
    pub reason: String,
    /// Where it is.
    pub position: Position,
}
