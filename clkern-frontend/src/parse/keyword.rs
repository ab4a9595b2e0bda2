//! Keywords and predefined type names.

use crate::tree::TypeKind;
use crate::typing::{Dialect, split_vector_name};
use crate::{ImageAccess, ImageShape, Options, Scalar, Space, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Name,
    /// The name of a built-in type, which a declaration may hide.
    Predefined(TypeKind),
    /// A keyword that is a whole type.
    Type(TypeKind),
    Char,
    Short,
    Int,
    Long,
    Signed,
    Unsigned,
    Struct,
    Union,
    Enum,
    Typeof,
    Const,
    Volatile,
    Space(Space),
    Access(ImageAccess),
    Pipe,
    Typedef,
    Static,
    Extern,
    Kernel,
    /// A specifier that cannot change what a correct kernel computes.
    Ignored,
    Attribute,
    Alignas,
    StaticAssert,
    Asm,
    Sizeof,
    Alignof,
    VecStep,
    Offsetof,
    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Goto,
    Return,
}

impl Word {
    pub fn of(text: &str, dialect: &Dialect) -> Self {
        let modern = dialect.version >= 200;
        match text {
            "void" => Self::Type(TypeKind::Void),
            "bool" | "_Bool" => Self::Type(TypeKind::Bool),
            "half" => Self::Type(TypeKind::Scalar(Scalar::Half)),
            "float" => Self::Type(TypeKind::Scalar(Scalar::Float)),
            "double" => Self::Type(TypeKind::Scalar(Scalar::Double)),
            "char" => Self::Char,
            "short" => Self::Short,
            "int" => Self::Int,
            "long" => Self::Long,
            "signed" | "__signed" | "__signed__" => Self::Signed,
            "unsigned" => Self::Unsigned,
            "struct" => Self::Struct,
            "union" => Self::Union,
            "enum" => Self::Enum,
            "__typeof" | "__typeof__" => Self::Typeof,
            "const" | "__const" | "__const__" => Self::Const,
            "volatile" | "__volatile" | "__volatile__" => Self::Volatile,
            "global" | "__global" => Self::Space(Space::Global),
            "local" | "__local" => Self::Space(Space::Local),
            "constant" | "__constant" => Self::Space(Space::Constant),
            "private" | "__private" => Self::Space(Space::Private),
            "generic" | "__generic" if dialect.generic_space => Self::Space(Space::Generic),
            "read_only" | "__read_only" => Self::Access(ImageAccess::ReadOnly),
            "write_only" | "__write_only" => Self::Access(ImageAccess::WriteOnly),
            "read_write" | "__read_write" => Self::Access(ImageAccess::ReadWrite),
            "pipe" if modern => Self::Pipe,
            "typedef" => Self::Typedef,
            "static" => Self::Static,
            "extern" => Self::Extern,
            "kernel" | "__kernel" => Self::Kernel,
            "inline" | "__inline" | "__inline__" | "restrict" | "__restrict" | "__restrict__"
            | "register" | "auto" | "__extension__" | "_Noreturn" => Self::Ignored,
            "__attribute__" | "__attribute" => Self::Attribute,
            "_Alignas" => Self::Alignas,
            "_Static_assert" => Self::StaticAssert,
            "__asm" | "__asm__" => Self::Asm,
            "sizeof" => Self::Sizeof,
            "_Alignof" | "__alignof" | "__alignof__" => Self::Alignof,
            "vec_step" => Self::VecStep,
            "__builtin_offsetof" => Self::Offsetof,
            "if" => Self::If,
            "else" => Self::Else,
            "for" => Self::For,
            "while" => Self::While,
            "do" => Self::Do,
            "switch" => Self::Switch,
            "case" => Self::Case,
            "default" => Self::Default,
            "break" => Self::Break,
            "continue" => Self::Continue,
            "goto" => Self::Goto,
            "return" => Self::Return,
            _ => find_predefined_type(text, dialect).map_or(Self::Name, Self::Predefined),
        }
    }

    /// Whether a declaration may start with this keyword.
    pub fn is_specifier(self) -> bool {
        use Word::*;
        matches!(
            self,
            Type(_)
                | Char
                | Short
                | Int
                | Long
                | Signed
                | Unsigned
                | Struct
                | Union
                | Enum
                | Typeof
                | Const
                | Volatile
                | Space(_)
                | Access(_)
                | Pipe
                | Typedef
                | Static
                | Extern
                | Kernel
                | Ignored
                | Attribute
                | Alignas
        )
    }
}

/// Whether some version of OpenCL C, or some driver, keeps this word from naming a member.
pub fn is_reserved(text: &str) -> bool {
    let newest = Dialect {
        version: 300,
        generic_space: true,
        ..Dialect::new(&Target::common(), &Options::default())
    };
    matches!(text, "asm" | "typeof" | "true" | "false")
        || !matches!(Word::of(text, &newest), Word::Name | Word::Predefined(_))
}

const OPAQUE: [&str; 12] = [
    "queue_t",
    "ndrange_t",
    "clk_event_t",
    "reserve_id_t",
    "clk_profiling_info",
    "kernel_enqueue_flags_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
];

fn find_predefined_type(text: &str, dialect: &Dialect) -> Option<TypeKind> {
    let word = |name, signed| TypeKind::Word(name, dialect.word().with_sign(signed));
    let image = |shape| TypeKind::Image(shape, ImageAccess::ReadOnly);
    Some(match text {
        "size_t" => word("size_t", false),
        "ptrdiff_t" => word("ptrdiff_t", true),
        "intptr_t" => word("intptr_t", true),
        "uintptr_t" => word("uintptr_t", false),
        "image1d_t" => image(ImageShape::Image1d),
        "image1d_array_t" => image(ImageShape::Image1dArray),
        "image1d_buffer_t" => image(ImageShape::Image1dBuffer),
        "image2d_t" => image(ImageShape::Image2d),
        "image2d_array_t" => image(ImageShape::Image2dArray),
        "image3d_t" => image(ImageShape::Image3d),
        "sampler_t" => TypeKind::Sampler,
        // Asynchronous copies become loops, so an event holds nothing.
        "event_t" => TypeKind::Word("event_t", Scalar::Int),
        "cl_mem_fence_flags" => TypeKind::Scalar(Scalar::UInt),
        "atomic_flag" | "memory_order" | "memory_scope" if dialect.version >= 200 => {
            TypeKind::Scalar(Scalar::Int)
        }
        _ => {
            if let Some(plain) = text.strip_prefix("atomic_") {
                // Only the atomic functions can use these, and they cast the address.
                return find_predefined_type(plain, dialect).filter(|kind| {
                    dialect.version >= 200
                        && matches!(kind, TypeKind::Scalar(_) | TypeKind::Word(..))
                });
            }
            match split_vector_name(text) {
                Some((scalar, 1, "")) => TypeKind::Scalar(scalar),
                Some((scalar, lanes, "")) => TypeKind::Vector(scalar, lanes),
                _ => TypeKind::Opaque(OPAQUE.into_iter().find(|name| *name == text)?),
            }
        }
    })
}
