//! A kernel's parameters, with every typedef resolved.

use std::fmt;

/// A place in the user's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The file, as diagnostics name it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1.
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What a kernel takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The kernel's name in OpenCL C.
    pub name: String,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// The size that `reqd_work_group_size` demands.
    pub required_group: Option<[u64; 3]>,
    /// Where the kernel is defined.
    pub position: Position,
}

/// One kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name in OpenCL C.
    pub name: String,
    /// How it is passed.
    pub kind: ParamKind,
    /// Its type as OpenCL C spells it, such as `global const float *`.
    pub spelling: String,
    /// Where it is declared.
    pub position: Position,
}

/// How a parameter is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// By value.
    Value(DataType),
    /// As a pointer to `global`, `constant` or `local` memory.
    Pointer {
        /// The memory that it points into.
        space: Space,
        /// The element type.
        pointee: DataType,
        /// Whether the elements are `const` or `constant`.
        is_const: bool,
    },
    /// As an image.
    Image(ImageShape, ImageAccess),
    /// As a `sampler_t`.
    Sampler,
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Space {
    /// The keyword, without underscores.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Generic => "generic",
        }
    }
}

/// The type of a value or of a buffer's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    /// `void`, or a struct that is never defined; only behind a pointer.
    Void,
    /// A number.
    Scalar(Scalar),
    /// A vector of 2, 3, 4, 8 or 16 lanes.
    Vector(Scalar, u8),
    /// An enum, by name. It is four bytes wide.
    Enum(String),
    /// An array with its length.
    Array(Box<DataType>, u64),
    /// A struct or union.
    Record(Box<Record>),
    /// A type whose layout the host cannot know, such as `size_t`, `bool` or a pointer.
    Unshareable {
        /// The type as OpenCL C spells it.
        spelling: String,
        /// What to write instead, such as "use `uchar`".
        advice: String,
    },
}

/// A struct or union with its layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Its first typedef name, or else its tag; empty if it has neither.
    pub name: String,
    /// Whether it is a union.
    pub is_union: bool,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// Its members, in order.
    pub fields: Vec<Field>,
}

/// A member of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name; empty for an anonymous struct or union.
    pub name: String,
    /// Its offset in bytes.
    pub offset: u64,
    /// Its type.
    pub ty: DataType,
}

/// A number type that has one size on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// Every scalar type.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [
            Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
        ]
    };

    /// The OpenCL C keyword.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> u64 {
        match self {
            Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }
}

/// The dimensions of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's type names")]
pub enum ImageShape {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

impl ImageShape {
    /// The OpenCL C type name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Image1d => "image1d_t",
            Self::Image1dArray => "image1d_array_t",
            Self::Image1dBuffer => "image1d_buffer_t",
            Self::Image2d => "image2d_t",
            Self::Image2dArray => "image2d_array_t",
            Self::Image3d => "image3d_t",
        }
    }
}

/// An image parameter's access qualifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are OpenCL's keywords")]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl ImageAccess {
    /// Whether a kernel may write the image.
    pub const fn writes(self) -> bool {
        !matches!(self, Self::ReadOnly)
    }

    /// The keyword, without leading underscores.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}
