//! Compares a Rust type with a C type, field by field.

#![expect(
    clippy::large_enum_variant,
    clippy::result_large_err,
    reason = "constants cannot allocate"
)]

use clkern_frontend::{Scalar, names_alike};

use super::message::{Message, Piece, pieces};
use crate::types::{Field, Record, Type};

/// How two types differ.
pub(super) enum Mismatch {
    /// They are different types altogether.
    Kind,
    /// They are both records, and differ as the text says.
    Inside(Message),
}

type Outcome = Result<(), Mismatch>;

const fn inside(pieces: &[Piece<'_>]) -> Outcome {
    Err(Mismatch::Inside(Message::new(pieces)))
}

/// Compares the types of a parameter's value or elements.
pub(super) const fn compare_elements(rust: Type<'_>, c: Type<'_>) -> Outcome {
    match compare(rust, c) {
        Ok(()) if rust.align() < c.align() => inside(pieces![
            "`", {c c}, "` is aligned to ", [c.align()], " bytes in OpenCL C but to ",
            [rust.align()], " in Rust; give it `#[repr(C, align(", [c.align()], "))]`",
        ]),
        outcome => outcome,
    }
}

const fn compare(rust: Type<'_>, c: Type<'_>) -> Outcome {
    let same = match (rust, c) {
        (_, Type::Void) | (Type::Scalar(Scalar::Int | Scalar::UInt), Type::Enum(_)) => true,
        (Type::Scalar(a), Type::Scalar(b)) => a as u8 == b as u8,
        (Type::Vector(a, m), Type::Vector(b, n)) => a as u8 == b as u8 && m == n,
        (Type::Generic(a), Type::Generic(b)) => names_alike(a, b),
        (Type::Array(a, m), Type::Array(b, n)) if m == n => return compare(*a, *b),
        (Type::Record(a), Type::Record(b)) => return compare_records(a, b),
        (Type::Opaque(_, shown), _) => return compare(*shown, c),
        _ => false,
    };
    if same { Ok(()) } else { Err(Mismatch::Kind) }
}

const fn compare_records(rust: &Record<'_>, c: &Record<'_>) -> Outcome {
    let outcome = compare_members(rust, c);
    // Rust needs two structs to say both `packed` and `aligned`.
    if outcome.is_err()
        && let [
            Field {
                ty: Type::Record(inner),
                ..
            },
        ] = rust.fields
        && inner.align < rust.align
    {
        let merged = Record {
            fields: inner.fields,
            is_union: inner.is_union,
            ..*rust
        };
        return compare_members(&merged, c);
    }
    outcome
}

const fn compare_members(rust: &Record<'_>, c: &Record<'_>) -> Outcome {
    let (rust_type, c_type) = (Type::Record(rust), Type::Record(c));
    if rust.is_union != c.is_union {
        let keyword = if c.is_union { "union" } else { "struct" };
        return inside(pieces!["`", {rust rust_type}, "` must be a ", (keyword)]);
    }
    let mut matcher = FieldMatcher {
        rust,
        c,
        left: rust.fields,
    };
    if let Err(mismatch) = matcher.members(c.fields, 0) {
        return Err(mismatch);
    }
    matcher.skip_padding(u64::MAX);
    if let [extra, ..] = matcher.left {
        return inside(pieces![
            "field `", (extra.name), "` of `", {rust rust_type}, "` is not in the C type `",
            {c c_type}, "`; remove it",
        ]);
    }
    if rust.size != c.size {
        return inside(pieces![
            "`", {c c_type}, "` has ", [c.size], " bytes in OpenCL C but ", [rust.size],
            " in Rust; give both the same `packed` or `align`",
        ]);
    }
    Ok(())
}

/// Pairs the fields of a Rust record with the members of a C record.
struct FieldMatcher<'a> {
    rust: &'a Record<'a>,
    c: &'a Record<'a>,
    /// The Rust fields that are not matched yet.
    left: &'a [Field<'a>],
}

impl FieldMatcher<'_> {
    const fn members(&mut self, mut members: &[Field<'_>], base: u64) -> Outcome {
        while let [member, rest @ ..] = members {
            let offset = base + member.offset;
            self.skip_padding(offset);
            let outcome = match (self.member(member, offset), member.ty) {
                // The members of an anonymous record may appear directly in the Rust record.
                (Err(_), Type::Record(inner))
                    if member.name.is_empty()
                        && inner.is_union == self.c.is_union
                        && self.next_begins(inner) =>
                {
                    self.members(inner.fields, offset)
                }
                (outcome, _) => outcome,
            };
            if outcome.is_err() {
                return outcome;
            }
            members = rest;
        }
        Ok(())
    }

    const fn next_begins(&self, record: &Record<'_>) -> bool {
        match (self.left, record.fields) {
            ([field, ..], [member, ..]) => {
                !matches!(field.ty, Type::Record(_)) || compare(field.ty, member.ty).is_ok()
            }
            _ => false,
        }
    }

    /// Skips fields like `_pad` that end at or before `offset`, and so are in C's padding.
    const fn skip_padding(&mut self, offset: u64) {
        while let [field, rest @ ..] = self.left
            && is_padding(field)
            && field.offset + field.ty.size() <= offset
        {
            self.left = rest;
        }
    }

    const fn member(&mut self, member: &Field<'_>, offset: u64) -> Outcome {
        let owner = Type::Record(self.rust);
        let [field, rest @ ..] = self.left else {
            let name = if member.name.is_empty() {
                "anonymous"
            } else {
                member.name
            };
            return inside(pieces![
                "`", {rust owner}, "` lacks the field `", {c member.ty}, " ", (name), "`; add `",
                (name), ": ", {rust member.ty}, "`",
            ]);
        };
        if !names_alike(field.name, member.name) && has_member(self.c.fields, field.name) {
            return inside(pieces![
                "`", {rust owner}, "` has the field `", (field.name), "` where OpenCL C has `",
                (member.name), "`; put the fields in the same order",
            ]);
        }
        match compare(field.ty, member.ty) {
            Ok(()) => {}
            Err(_) if self.c.is_union && widens(field.ty, member.ty) => {}
            Err(Mismatch::Kind) => {
                return inside(pieces![
                    "field `", (field.name), "` of `", {rust owner}, "` is `", {c member.ty},
                    "` in OpenCL C but `", {rust field.ty}, "` in Rust; declare it as `",
                    {rust member.ty}, "`",
                ]);
            }
            nested => return nested,
        }
        if field.offset != offset {
            return inside(pieces![
                "field `", (field.name), "` of `", {rust owner}, "` is at byte ", [offset],
                " in OpenCL C but at byte ", [field.offset],
                " in Rust; give both the same `packed`, `align` or padding",
            ]);
        }
        self.left = rest;
        Ok(())
    }
}

const fn is_padding(field: &Field<'_>) -> bool {
    matches!(field.name.as_bytes(), [b'_', ..])
}

const fn has_member(mut members: &[Field<'_>], name: &str) -> bool {
    while let [member, rest @ ..] = members {
        match member.ty {
            Type::Record(inner) if member.name.is_empty() && has_member(inner.fields, name) => {
                return true;
            }
            _ if names_alike(member.name, name) => return true,
            _ => {}
        }
        members = rest;
    }
    false
}

/// Whether `rust` is a short union member made as wide as the others, as the derive demands:
/// a longer array, or a struct of the member and padding.
const fn widens(rust: Type<'_>, c: Type<'_>) -> bool {
    match (rust, c) {
        (Type::Array(a, m), Type::Array(b, n)) if m > n && compare(*a, *b).is_ok() => true,
        (Type::Array(element, len), _) => len > 1 && compare(*element, c).is_ok(),
        (
            Type::Record(Record {
                fields: [value, padding],
                is_union: false,
                ..
            }),
            _,
        ) if is_padding(padding) && compare(value.ty, c).is_ok() => true,
        (Type::Record(a), Type::Record(b)) => {
            a.size > b.size && compare_members(&Record { size: b.size, ..*a }, b).is_ok()
        }
        _ => false,
    }
}

/// The first part of a C type that the host cannot share: its field, spelling and advice.
pub(super) const fn find_unshareable<'a>(c: Type<'a>, field: &'a str) -> Option<[&'a str; 3]> {
    match c {
        Type::Unshareable(spelling, advice) => Some([field, spelling, advice]),
        Type::Array(element, _) => find_unshareable(*element, field),
        Type::Record(record) => {
            let mut members = record.fields;
            while let [member, rest @ ..] = members {
                if let Some(found) = find_unshareable(member.ty, member.name) {
                    return Some(found);
                }
                members = rest;
            }
            None
        }
        _ => None,
    }
}

/// Returns why a Rust union cannot be sent to a device, if its members occupy different bytes.
///
/// Nothing records which member was written, so the bytes that only some members fill can be
/// neither sent, which could leak, nor zeroed, which could lose data.
pub const fn check_union(ty: Type<'_>) -> Option<Message> {
    if let Type::Record(Record {
        fields: [first, others @ ..],
        ..
    }) = ty
    {
        let mut others = others;
        while let [other, rest @ ..] = others {
            if !first.ty.fills_same_bytes(other.ty) {
                return Some(Message::new(pieces![
                    "members `", (first.name), "` and `", (other.name), "` of `", {rust ty},
                    "` fill different bytes, so uninitialized memory could reach the device; \
                     make each fill all ", [ty.size()],
                    " bytes, as an array or as a struct with `_pad` fields",
                ]));
            }
            others = rest;
        }
    }
    None
}
