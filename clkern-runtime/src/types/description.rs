//! Layouts that constant evaluation can read. They describe Rust types and C types alike.

use bumpalo::Bump;
use clkern_frontend::{DataType, Scalar};

/// The layout of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// A number.
    Scalar(Scalar),
    /// A vector with its lane count.
    Vector(Scalar, u8),
    /// An array with its length.
    Array(&'a Type<'a>, u64),
    /// A struct or union.
    Record(&'a Record<'a>),
    /// Rust only: the first type, which OpenCL C sees as the second.
    Opaque(&'a Type<'a>, &'a Type<'a>),
    /// A type parameter, by name, while a generic signature is checked. It is four bytes wide.
    Generic(&'a str),
    /// C only: an enum, by name.
    Enum(&'a str),
    /// C only: `void`.
    Void,
    /// C only: a type that the host cannot share, and what to write instead.
    Unshareable(&'a str, &'a str),
}

/// The layout of a struct or union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// Its name; empty if it has none.
    pub name: &'a str,
    /// Whether it is a union.
    pub is_union: bool,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// Its members, in order.
    pub fields: &'a [Field<'a>],
}

/// A member of a [`Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    /// Its name; empty if it is anonymous.
    pub name: &'a str,
    /// Its offset in bytes.
    pub offset: u64,
    /// Its type.
    pub ty: Type<'a>,
}

impl<'a> Type<'a> {
    /// Describes a type that the front end parsed.
    pub(super) fn from_parsed(parsed: &'a DataType, arena: &'a Bump) -> Self {
        match parsed {
            DataType::Void => Self::Void,
            DataType::Scalar(scalar) => Self::Scalar(*scalar),
            DataType::Vector(scalar, lanes) => Self::Vector(*scalar, *lanes),
            DataType::Enum(name) => Self::Enum(name),
            DataType::Unshareable { spelling, advice } => Self::Unshareable(spelling, advice),
            DataType::Array(element, len) => {
                Self::Array(arena.alloc(Self::from_parsed(element, arena)), *len)
            }
            DataType::Record(record) => Self::Record(arena.alloc(Record {
                name: &record.name,
                is_union: record.is_union,
                size: record.size,
                align: record.align,
                fields: arena.alloc_slice_fill_iter(record.fields.iter().map(|field| Field {
                    name: &field.name,
                    offset: field.offset,
                    ty: Self::from_parsed(&field.ty, arena),
                })),
            })),
        }
    }

    /// The size in bytes.
    pub const fn size(self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector(scalar, lanes) => scalar.size() * lanes.next_power_of_two() as u64,
            Self::Array(element, len) => element.size() * len,
            Self::Record(record) => record.size,
            Self::Opaque(_, shown) => shown.size(),
            Self::Generic(_) | Self::Enum(_) => 4,
            Self::Void | Self::Unshareable(..) => 1,
        }
    }

    /// The alignment on a device, in bytes.
    pub const fn align(self) -> u64 {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.align,
            Self::Opaque(_, shown) => shown.align(),
            _ => self.size(),
        }
    }

    /// Whether some of its bytes belong to no number.
    pub const fn has_padding(self) -> bool {
        match self {
            Self::Array(element, len) => len > 0 && element.has_padding(),
            Self::Opaque(hidden, _) => hidden.has_padding(),
            Self::Record(record) => {
                let (mut used, mut fields) = (0, record.live_fields());
                while let [field, rest @ ..] = fields {
                    if field.ty.has_padding() {
                        return true;
                    }
                    used += field.ty.size();
                    fields = rest;
                }
                used < record.size
            }
            _ => false,
        }
    }

    /// Whether two types keep their numbers in the same bytes.
    pub(super) const fn fills_same_bytes(self, other: Self) -> bool {
        if !self.has_padding() && !other.has_padding() {
            return self.size() == other.size();
        }
        let mut byte = 0;
        while byte < self.size() || byte < other.size() {
            if self.fills(byte) != other.fills(byte) {
                return false;
            }
            byte += 1;
        }
        true
    }

    const fn fills(self, byte: u64) -> bool {
        match self {
            _ if byte >= self.size() => false,
            Self::Array(element, _) => element.fills(byte % element.size()),
            Self::Opaque(hidden, _) => hidden.fills(byte),
            Self::Record(record) => {
                let mut fields = record.live_fields();
                while let [field, rest @ ..] = fields {
                    if byte >= field.offset && field.ty.fills(byte - field.offset) {
                        return true;
                    }
                    fields = rest;
                }
                false
            }
            _ => true,
        }
    }
}

impl<'a> Record<'a> {
    /// The fields that a Rust value initializes. All members of a union fill the same bytes.
    const fn live_fields(&self) -> &'a [Field<'a>] {
        match self.fields {
            [first, ..] if self.is_union => std::slice::from_ref(first),
            fields => fields,
        }
    }
}
