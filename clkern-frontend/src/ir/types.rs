//! Interned types. Typedefs, enums and `bool` have become the numbers that represent them.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::{Module, Place, Projection, Root};
use crate::{ImageAccess, ImageShape, Scalar, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TypeId(u32);

impl TypeId {
    pub const VOID: Self = Self(Scalar::ALL.len() as u32);
    pub const CHAR: Self = Self::of(Scalar::Char);
    pub const INT: Self = Self::of(Scalar::Int);
    pub const UINT: Self = Self::of(Scalar::UInt);
    pub const LONG: Self = Self::of(Scalar::Long);
    pub const ULONG: Self = Self::of(Scalar::ULong);

    pub const fn of(scalar: Scalar) -> Self {
        Self(scalar as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    /// A scalar or a vector, with its lane count.
    Number(Scalar, u8),
    Pointer(Pointer),
    Array(TypeId, u64),
    Record(RecordId),
    Image(ImageShape, ImageAccess),
    Sampler,
    /// An atomic type of OpenCL C 2.0; `None` is `atomic_flag`.
    Atomic(Option<Scalar>),
    /// The value of a check: an `int` that tells whether it passed, and the operand to use.
    Checked(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    pub pointee: TypeId,
    pub space: Space,
    pub is_volatile: bool,
    pub is_const: bool,
}

impl Pointer {
    pub fn new(pointee: TypeId, space: Space) -> Self {
        Self {
            pointee,
            space,
            is_volatile: false,
            is_const: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub name: String,
    pub is_union: bool,
    pub is_packed: bool,
    /// Whether it is only declared.
    pub is_incomplete: bool,
    pub members: Vec<Member>,
    pub align: Option<u64>,
    /// The layout that the driver must confirm. A record that holds pointers has none.
    pub layout: Option<Layout>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub ty: TypeId,
    pub is_volatile: bool,
}

impl Member {
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            is_volatile: false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub size: u64,
    /// One for each member.
    pub offsets: Vec<u64>,
}

pub(crate) struct Types {
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
    pub records: Vec<Record>,
    unaligned: FxHashMap<(TypeId, u64), TypeId>,
    /// `size_t` on the target.
    pub word: Scalar,
}

impl Index<TypeId> for Types {
    type Output = Type;
    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Index<RecordId> for Types {
    type Output = Record;
    fn index(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }
}

impl IndexMut<RecordId> for Types {
    fn index_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0 as usize]
    }
}

impl Types {
    pub fn new(word: Scalar) -> Self {
        let mut types = Self {
            types: Vec::new(),
            ids: FxHashMap::default(),
            records: Vec::new(),
            unaligned: FxHashMap::default(),
            word,
        };
        let scalars = Scalar::ALL.map(|scalar| Type::Number(scalar, 1));
        for ty in scalars.into_iter().chain([Type::Void]) {
            types.intern(ty);
        }
        types
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            TypeId(self.types.len() as u32 - 1)
        })
    }

    pub fn intern_number(&mut self, scalar: Scalar, lane_count: u8) -> TypeId {
        self.intern(Type::Number(scalar, lane_count))
    }

    pub fn intern_pointer(&mut self, pointee: TypeId, space: Space) -> TypeId {
        self.intern(Type::Pointer(Pointer::new(pointee, space)))
    }

    pub fn add_record(&mut self, record: Record) -> TypeId {
        self.records.push(record);
        self.intern(Type::Record(RecordId(self.records.len() as u32 - 1)))
    }

    /// Adds a struct whose layout is left to the driver.
    pub fn add_struct(&mut self, name: &str, members: Vec<Member>) -> TypeId {
        self.add_record(Record {
            name: name.into(),
            members,
            ..Record::default()
        })
    }

    /// A struct whose only member is a `ty` with the alignment `align`, which may be less than its own.
    pub fn get_unaligned(&mut self, ty: TypeId, align: u64) -> TypeId {
        if let Some(&wrapper) = self.unaligned.get(&(ty, align)) {
            return wrapper;
        }
        let wrapper = self.add_record(Record {
            name: "unaligned".into(),
            is_packed: true,
            members: vec![Member::new("value", ty)],
            align: Some(align),
            ..Record::default()
        });
        self.unaligned.insert((ty, align), wrapper);
        wrapper
    }

    pub fn get_shape(&self, ty: TypeId) -> Option<(Scalar, u8)> {
        match self[ty] {
            Type::Number(scalar, lane_count) => Some((scalar, lane_count)),
            _ => None,
        }
    }

    pub fn get_integer(&self, ty: TypeId) -> Option<Scalar> {
        match self[ty] {
            Type::Number(scalar, 1) if !scalar.is_float() => Some(scalar),
            _ => None,
        }
    }

    pub fn get_pointer(&self, ty: TypeId) -> Option<Pointer> {
        match self[ty] {
            Type::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn get_record(&self, ty: TypeId) -> Option<&Record> {
        match self[ty] {
            Type::Record(id) => Some(&self[id]),
            _ => None,
        }
    }

    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Array(..) | Type::Record(_))
    }

    /// Whether only a parameter or a constant can have this type.
    pub fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Image(..) | Type::Sampler)
    }

    /// The size in bytes, unless the type holds pointers. That of `void` is 1, as in pointer arithmetic.
    pub fn get_size(&self, ty: TypeId) -> Option<u64> {
        match self[ty] {
            Type::Void => Some(1),
            Type::Number(scalar, lane_count) => {
                Some(scalar.size() * u64::from(lane_count.next_power_of_two()))
            }
            Type::Array(element, length) => Some(self.get_size(element)?.saturating_mul(length)),
            Type::Record(id) => Some(self[id].layout.as_ref()?.size),
            _ => None,
        }
    }

    /// The type of the element or member at `index` of an array or record.
    pub fn get_part(&self, ty: TypeId, index: usize) -> TypeId {
        match self[ty] {
            Type::Array(element, _) => element,
            Type::Record(id) => self[id].members[index].ty,
            Type::Number(scalar, _) => TypeId::of(scalar),
            Type::Checked(operand) => [TypeId::INT, operand][index],
            other => unreachable!("{other:?} has no parts"),
        }
    }

    pub fn project(&mut self, ty: TypeId, projection: &Projection) -> TypeId {
        match projection {
            Projection::Index(_) => self.get_part(ty, 0),
            Projection::Member { index, .. } => self.get_part(ty, *index),
            Projection::Lanes(lanes) => {
                let (scalar, _) = self.get_shape(ty).expect("only a vector has lanes");
                self.intern_number(scalar, lanes.len() as u8)
            }
        }
    }
}

impl Module {
    /// The type of a pointer to `root`.
    pub fn describe_root(&self, root: Root) -> Pointer {
        match root {
            Root::Pointer(pointer) => self.get_pointer(pointer),
            Root::Variable(variable) => Pointer {
                is_volatile: self[variable].is_volatile,
                ..Pointer::new(self[variable].ty, self[variable].space)
            },
        }
    }

    /// The records that `place` is a member of, each with the member's index.
    pub fn list_enclosing_records<'a>(
        &'a self,
        place: &'a Place,
    ) -> impl Iterator<Item = (&'a Record, usize)> {
        let mut ty = self.describe_root(place.root).pointee;
        place.path.iter().filter_map(move |projection| {
            let index = projection.get_member_index();
            let record = self.types.get_record(ty);
            ty = self.types.get_part(ty, index);
            Some((record?, index))
        })
    }

    pub fn is_volatile(&self, place: &Place) -> bool {
        self.describe_root(place.root).is_volatile
            || (self.list_enclosing_records(place))
                .any(|(record, index)| record.members[index].is_volatile)
    }

    pub fn compute_place_type(&mut self, place: &Place) -> TypeId {
        let root = self.describe_root(place.root).pointee;
        (place.path.iter()).fold(root, |ty, projection| self.types.project(ty, projection))
    }
}
