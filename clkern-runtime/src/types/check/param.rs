//! Compares how an argument is passed with how the kernel takes it.

use bumpalo::Bump;
use clkern_frontend::{ImageShape, Param, ParamKind, Space};

use super::layout::{Mismatch, compare_elements, find_unshareable};
use super::message::{Message, Piece, pieces};
use crate::types::Type;

/// An argument, as Rust declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared<'a> {
    /// A `ClType` by value.
    Value(Type<'a>),
    /// A reference to a buffer or view, perhaps in an `Option`.
    Buffer {
        /// The element type.
        element: Type<'a>,
        /// Whether the reference is `&mut`.
        mutable: bool,
    },
    /// A `Local`, with its element type.
    Local(Type<'a>),
    /// A reference to an image.
    Image {
        /// Its dimensions.
        shape: ImageShape,
        /// Whether the reference is `&mut`.
        mutable: bool,
    },
    /// A reference to a sampler.
    Sampler,
    /// A type that no kernel takes, as the user wrote it.
    Unsupported(&'a str),
}

/// A parameter, as the kernel takes it.
#[derive(Clone, Copy, Debug)]
pub struct CParam<'a> {
    /// Its name in OpenCL C.
    pub name: &'a str,
    /// Its type in OpenCL C.
    pub spelling: &'a str,
    /// The declaration that fits it best.
    pub expected: Declared<'a>,
    /// Whether a buffer may be `&` or `&mut`, whichever `expected` is.
    pub any_mutability: bool,
}

/// Checks an argument against a parameter that the front end parsed.
///
/// `written` is whether the kernel may write through the parameter; `None` if that is unknown.
///
/// # Errors
///
/// A sentence that names the parameter, both types and the fix.
pub fn check_argument(
    declared: Declared<'_>,
    param: &Param,
    written: Option<bool>,
) -> Result<(), String> {
    let arena = Bump::new();
    let expected = match &param.kind {
        ParamKind::Value(ty) => Declared::Value(Type::from_parsed(ty, &arena)),
        ParamKind::Pointer {
            space: Space::Local,
            pointee,
            ..
        } => Declared::Local(Type::from_parsed(pointee, &arena)),
        ParamKind::Pointer { pointee, .. } => Declared::Buffer {
            element: Type::from_parsed(pointee, &arena),
            mutable: param.needs_mut(written) == Some(true),
        },
        ParamKind::Image(shape, access) => Declared::Image {
            shape: *shape,
            mutable: access.writes(),
        },
        ParamKind::Sampler => Declared::Sampler,
    };
    let param = CParam {
        name: &param.name,
        spelling: &param.spelling,
        expected,
        any_mutability: param.needs_mut(written).is_none(),
    };
    check_param(declared, &param).map_or(Ok(()), |message| Err(message.as_str().to_owned()))
}

/// Returns why `declared` does not match `param`, if it does not.
pub const fn check_param(declared: Declared<'_>, param: &CParam<'_>) -> Option<Message> {
    if let Some(element) = param.expected.element()
        && let Some([field, spelling, advice]) = find_unshareable(element, "")
    {
        let mut message = Message::new(pieces![
            "parameter `",
            (param.name),
            "` is `",
            (param.spelling),
            "`"
        ]);
        if !field.is_empty() {
            message.push(pieces![", which has the field `", (field), "`"]);
        }
        message.push(pieces![
            "; the host cannot share `",
            (spelling),
            "` with a device: ",
            (advice),
        ]);
        return Some(message);
    }
    let elements = match (declared.element(), param.expected.element()) {
        (Some(rust), Some(c)) => compare_elements(rust, c),
        _ => Ok(()),
    };
    let same_passing = match (declared, param.expected) {
        (Declared::Value(_), Declared::Value(_))
        | (Declared::Local(_), Declared::Local(_))
        | (Declared::Sampler, Declared::Sampler) => true,
        (
            Declared::Buffer { mutable, .. },
            Declared::Buffer {
                mutable: expected, ..
            },
        ) => mutable == expected || param.any_mutability,
        (
            Declared::Image { shape: a, mutable },
            Declared::Image {
                shape: b,
                mutable: expected,
            },
        ) => a as u8 == b as u8 && mutable == expected,
        _ => false,
    };
    if same_passing && elements.is_ok() {
        return None;
    }

    let mut message = Message::new(pieces![
        "parameter `",
        (param.name),
        "` is `",
        (param.spelling),
        "` in OpenCL C but `",
    ]);
    declared.spell(&mut message);
    message.push(pieces!["` in Rust"]);
    if same_passing && let Err(Mismatch::Inside(detail)) = &elements {
        message.push(pieces![": ", (detail.as_str())]);
        return Some(message);
    }
    let mut fix = param.expected;
    if let (
        Declared::Buffer { element, mutable },
        Declared::Buffer {
            element: c,
            mutable: expected,
        },
    ) = (declared, &mut fix)
    {
        if elements.is_ok() {
            *c = element;
        }
        if same_passing {
            *expected = mutable;
        } else if *expected {
            message.push(pieces![", and the kernel may write to it"]);
        } else {
            message.push(pieces![", and the kernel only reads it"]);
        }
    }
    message.push(pieces!["; declare it as `"]);
    fix.spell(&mut message);
    message.push(pieces!["`"]);
    if let (Declared::Unsupported(_), Some(Type::Record(_))) = (declared, fix.element()) {
        message.push(pieces![
            ", with `#[repr(C)]` and `#[derive(ClType)]` on the struct"
        ]);
    }
    Some(message)
}

impl<'a> Declared<'a> {
    /// Whether some kernel could take it.
    pub const fn is_supported(self) -> bool {
        !matches!(self, Self::Unsupported(_))
    }

    /// Gives an unsupported type its `spelling`.
    #[must_use]
    pub const fn or_unsupported(self, spelling: &'a str) -> Self {
        match self {
            Self::Unsupported(_) => Self::Unsupported(spelling),
            supported => supported,
        }
    }

    const fn element(self) -> Option<Type<'a>> {
        match self {
            Self::Value(ty) | Self::Local(ty) | Self::Buffer { element: ty, .. } => Some(ty),
            Self::Image { .. } | Self::Sampler | Self::Unsupported(_) => None,
        }
    }

    const fn spell(self, message: &mut Message) {
        let reference = match self {
            Self::Buffer { mutable: true, .. } | Self::Image { mutable: true, .. } => "&mut ",
            _ => "&",
        };
        match self {
            Self::Value(ty) => message.push(pieces![{rust ty}]),
            Self::Buffer { element, .. } => {
                message.push(pieces![(reference), "Buffer<", {rust element}, ">"]);
            }
            Self::Local(element) => message.push(pieces!["Local<", {rust element}, ">"]),
            Self::Image { shape, .. } => message.push(pieces![(reference), (shape.rust_name())]),
            Self::Sampler => message.push(pieces!["&Sampler"]),
            Self::Unsupported(text) => message.push(pieces![(text)]),
        }
    }
}
