//! Types, interned, with their layout.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::source::{Names, Symbol};
use crate::{ImageAccess, ImageShape, Scalar, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Ty(u32);

impl Ty {
    pub const VOID: Self = Self(Scalar::ALL.len() as u32);
    pub const BOOL: Self = Self(Self::VOID.0 + 1);
    pub const INT: Self = Self::of(Scalar::Int);
    pub const UINT: Self = Self::of(Scalar::UInt);

    pub const fn of(scalar: Scalar) -> Self {
        Self(scalar as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeKind {
    Void,
    Bool,
    Scalar(Scalar),
    /// A pointer-sized integer type such as `size_t`, by name.
    Word(&'static str, Scalar),
    Enum(usize),
    Vector(Scalar, u8),
    Pointer(Ty, Qualifiers),
    /// A length of 0 was left out.
    Array(Ty, u64),
    Record(usize),
    Image(ImageShape, ImageAccess),
    Sampler,
    /// A type that only an `unsafe fn` can use.
    Opaque(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

impl Qualifiers {
    pub const fn of(space: Space) -> Self {
        Self {
            space,
            is_const: false,
            is_volatile: false,
        }
    }

    pub fn may_be_global(self) -> bool {
        matches!(self.space, Space::Global | Space::Generic)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub tag: Option<Symbol>,
    pub alias: Option<Symbol>,
    pub is_union: bool,
    pub is_complete: bool,
    pub packed: bool,
    pub members: Vec<Member>,
    pub size: u64,
    pub align: u64,
    pub holds_pointers: bool,
    /// How many members it has, those of nested records included.
    pub total_member_count: u64,
    /// How deeply records nest in it, counting itself.
    pub depth: u32,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub name: Option<Symbol>,
    pub ty: Ty,
    pub offset: u64,
    pub align: u64,
    pub is_volatile: bool,
}

#[derive(Debug)]
pub(crate) struct Enum {
    pub name: Option<Symbol>,
    pub repr: Scalar,
}

#[derive(Debug)]
pub(crate) struct Types {
    kinds: Vec<TypeKind>,
    ids: FxHashMap<TypeKind, Ty>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    /// `size_t` on the target.
    pub word: Scalar,
    /// The longest chain of pointer and array types, with the type at its end.
    pub max_chain_length: u32,
    /// The greatest `Record::depth`.
    pub max_record_depth: u32,
}

impl Index<Ty> for Types {
    type Output = TypeKind;
    fn index(&self, ty: Ty) -> &TypeKind {
        &self.kinds[ty.0 as usize]
    }
}

impl Types {
    pub fn new(word: Scalar) -> Self {
        let mut types = Self {
            kinds: Vec::new(),
            ids: FxHashMap::default(),
            records: Vec::new(),
            enums: Vec::new(),
            word,
            max_chain_length: 1,
            max_record_depth: 0,
        };
        for kind in Scalar::ALL
            .map(TypeKind::Scalar)
            .into_iter()
            .chain([TypeKind::Void, TypeKind::Bool])
        {
            types.intern(kind);
        }
        types
    }

    pub fn intern(&mut self, kind: TypeKind) -> Ty {
        *self.ids.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            Ty(self.kinds.len() as u32 - 1)
        })
    }

    /// A vector, or a scalar if it has one lane.
    pub fn shaped(&mut self, scalar: Scalar, lanes: u8) -> Ty {
        if lanes == 1 {
            Ty::of(scalar)
        } else {
            self.intern(TypeKind::Vector(scalar, lanes))
        }
    }

    /// The lane type and lane count of a number or vector. A `bool` is stored as a `uchar`.
    pub fn shape(&self, ty: Ty) -> Option<(Scalar, u8)> {
        match self[ty] {
            TypeKind::Bool => Some((Scalar::UChar, 1)),
            TypeKind::Scalar(scalar) | TypeKind::Word(_, scalar) => Some((scalar, 1)),
            TypeKind::Enum(id) => Some((self.enums[id].repr, 1)),
            TypeKind::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    pub fn scalar(&self, ty: Ty) -> Option<Scalar> {
        self.shape(ty)
            .filter(|shape| shape.1 == 1)
            .map(|shape| shape.0)
    }

    pub fn integer(&self, ty: Ty) -> Option<Scalar> {
        self.scalar(ty).filter(|scalar| !scalar.is_float())
    }

    pub fn vector(&self, ty: Ty) -> Option<(Scalar, u8)> {
        self.shape(ty).filter(|shape| shape.1 > 1)
    }

    pub fn has_three_lanes(&self, ty: Ty) -> bool {
        self.vector(ty).is_some_and(|(_, lanes)| lanes == 3)
    }

    pub fn pointer(&self, ty: Ty) -> Option<(Ty, Qualifiers)> {
        match self[ty] {
            TypeKind::Pointer(pointee, quals) => Some((pointee, quals)),
            _ => None,
        }
    }

    /// An upper bound on how deeply elements and members nest in any type.
    pub fn max_depth(&self) -> u32 {
        self.max_chain_length * (self.max_record_depth + 1)
    }

    pub fn array(&self, ty: Ty) -> Option<(Ty, u64)> {
        match self[ty] {
            TypeKind::Array(element, len) => Some((element, len)),
            _ => None,
        }
    }

    pub fn record(&self, ty: Ty) -> Option<&Record> {
        match self[ty] {
            TypeKind::Record(id) => Some(&self.records[id]),
            _ => None,
        }
    }

    /// The length of an array or vector.
    pub fn len(&self, ty: Ty) -> u64 {
        match self[ty] {
            TypeKind::Array(_, len) => len,
            TypeKind::Vector(_, lanes) => lanes.into(),
            _ => 1,
        }
    }

    /// `ty` without its array dimensions.
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let TypeKind::Array(element, _) = self[ty] {
            ty = element;
        }
        ty
    }

    /// The type of the element or member at `position` of an array or record.
    pub fn part(&self, ty: Ty, position: u64) -> Ty {
        match self[ty] {
            TypeKind::Array(element, _) => element,
            TypeKind::Record(id) => self.records[id].members[position as usize].ty,
            _ => unreachable!("only arrays and records have parts"),
        }
    }

    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self[ty], TypeKind::Array(..) | TypeKind::Record(_))
    }

    pub fn is_complete(&self, ty: Ty) -> bool {
        ty != Ty::VOID && self.record(ty).is_none_or(|record| record.is_complete)
    }

    pub fn holds_pointers(&self, ty: Ty) -> bool {
        match self[self.innermost(ty)] {
            TypeKind::Pointer(..) => true,
            TypeKind::Record(id) => self.records[id].holds_pointers,
            _ => false,
        }
    }

    /// Whether `ty`, or any element or member within it, passes `test`.
    pub fn contains(&self, ty: Ty, test: &impl Fn(Ty) -> bool) -> bool {
        let ty = self.innermost(ty);
        test(ty)
            || self.record(ty).is_some_and(|record| {
                record
                    .members
                    .iter()
                    .any(|member| self.contains(member.ty, test))
            })
    }

    /// Whether the types are the same once typedefs, enums and pointee qualifiers are ignored.
    pub fn compatible(&self, a: Ty, b: Ty) -> bool {
        match (self[a], self[b]) {
            (TypeKind::Pointer(a, a_quals), TypeKind::Pointer(b, b_quals)) => {
                a_quals.space == b_quals.space && self.compatible(a, b)
            }
            (TypeKind::Array(a, a_len), TypeKind::Array(b, b_len)) => {
                a_len == b_len && self.compatible(a, b)
            }
            (TypeKind::Bool, _) | (_, TypeKind::Bool) => a == b,
            _ => {
                a == b
                    || self
                        .shape(a)
                        .is_some_and(|shape| self.shape(b) == Some(shape))
            }
        }
    }

    /// Whether two declarations of one thing may have these types. Pointers in memory are traced by
    /// their exact type, so those must agree in their qualifiers too.
    pub fn interchangeable(&self, a: Ty, b: Ty) -> bool {
        let [a_stored, b_stored] =
            [a, b].map(|ty| self.pointer(ty).map_or(ty, |(pointee, _)| pointee));
        self.compatible(a, b) && (a_stored == b_stored || !self.holds_pointers(a_stored))
    }

    /// The size in bytes; 1 for `void`, as in pointer arithmetic.
    pub fn size(&self, ty: Ty) -> u64 {
        match self[ty] {
            TypeKind::Array(element, len) => self.size(element).saturating_mul(len),
            TypeKind::Record(id) => self.records[id].size,
            _ => self.align(ty),
        }
    }

    pub fn align(&self, ty: Ty) -> u64 {
        match (self[self.innermost(ty)], self.shape(self.innermost(ty))) {
            (_, Some((scalar, lanes))) => scalar.size() * u64::from(lanes.next_power_of_two()),
            (TypeKind::Record(id), _) => self.records[id].align.max(1),
            (TypeKind::Void, _) => 1,
            _ => self.word.size(),
        }
    }

    /// Assigns offsets to the members of a record, whose `align`s are final.
    pub fn lay_out(&mut self, id: usize, mut members: Vec<Member>, least_align: u64) {
        let is_union = self.records[id].is_union;
        let (mut size, mut align, mut total_member_count) = (0u64, least_align, 0u64);
        for member in &mut members {
            member.offset = if is_union {
                0
            } else {
                size.next_multiple_of(member.align)
            };
            size = size.max(member.offset + self.size(member.ty));
            align = align.max(member.align);
            total_member_count = total_member_count.saturating_add(
                1 + self
                    .record(self.innermost(member.ty))
                    .map_or(0, |inner| inner.total_member_count),
            );
        }
        let holds_pointers = members.iter().any(|member| self.holds_pointers(member.ty));
        let inner = members
            .iter()
            .filter_map(|member| self.record(self.innermost(member.ty)));
        let depth = 1 + inner.map(|inner| inner.depth).max().unwrap_or(0);
        let record = &mut self.records[id];
        *record = Record {
            members,
            depth,
            size: size.next_multiple_of(align),
            align,
            holds_pointers,
            total_member_count,
            is_complete: true,
            ..std::mem::take(record)
        };
    }

    /// The type as a message shows it.
    pub fn spell(&self, ty: Ty, names: &Names) -> String {
        match self[ty] {
            TypeKind::Void => "void".into(),
            TypeKind::Bool => "bool".into(),
            TypeKind::Scalar(scalar) => scalar.name().into(),
            TypeKind::Word(name, _) | TypeKind::Opaque(name) => name.into(),
            TypeKind::Enum(id) => self.enums[id]
                .name
                .map_or("enum", |name| names.text(name))
                .into(),
            TypeKind::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            TypeKind::Pointer(pointee, quals) => {
                let space = match quals.space {
                    Space::Private | Space::Generic => String::new(),
                    space => format!("{} ", space.name()),
                };
                let constness = if quals.is_const { "const " } else { "" };
                format!("{space}{constness}{} *", self.spell(pointee, names))
            }
            TypeKind::Array(..) => {
                let arrays =
                    std::iter::successors(self.array(ty), |&(element, _)| self.array(element));
                arrays.fold(self.spell(self.innermost(ty), names), |text, (_, len)| {
                    format!("{text}[{len}]")
                })
            }
            TypeKind::Record(id) => {
                let record = &self.records[id];
                let keyword = if record.is_union { "union" } else { "struct" };
                match (record.alias, record.tag) {
                    (Some(alias), _) => names.text(alias).into(),
                    (None, Some(tag)) => format!("{keyword} {}", names.text(tag)),
                    (None, None) => keyword.into(),
                }
            }
            TypeKind::Image(shape, access) => format!("{} {}", access.name(), shape.name()),
            TypeKind::Sampler => "sampler_t".into(),
        }
    }
}

impl Scalar {
    pub(crate) fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub(crate) fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The integer type of the same size.
    pub(crate) fn with_sign(self, signed: bool) -> Self {
        Self::ALL[self.size().trailing_zeros() as usize * 2 + usize::from(!signed)]
    }

    /// The least and greatest value of an integer type.
    pub(crate) fn range(self) -> (i128, i128) {
        let least = if self.is_signed() {
            -(1 << (self.bits() - 1))
        } else {
            0
        };
        (least, least + (1 << self.bits()) - 1)
    }
}

/// The first of `candidates` that holds both values.
pub(crate) fn holding(
    candidates: impl IntoIterator<Item = Scalar>,
    least: i128,
    greatest: i128,
) -> Option<Scalar> {
    candidates
        .into_iter()
        .find(|scalar| scalar.range().0 <= least && greatest <= scalar.range().1)
}
