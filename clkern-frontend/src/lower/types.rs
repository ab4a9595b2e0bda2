//! Source types as IR types.

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::ir::{Layout, Member, Pointer, Record, Type, TypeId};
use crate::tree::{self, ExprId, Ty, TypeKind};

#[derive(Default)]
pub(super) struct TypeCache {
    lowered: FxHashMap<Ty, TypeId>,
    /// The records whose members are still to be lowered. Pointers can chain any number of records.
    pending: Vec<(Ty, TypeId)>,
}

impl Lowerer<'_> {
    pub(super) fn lower_type_of(&mut self, expr: ExprId) -> TypeId {
        self.lower_type(self.tree[expr].ty)
    }

    pub(super) fn lower_type(&mut self, ty: Ty) -> TypeId {
        let lowered = self.declare_type(ty);
        while let Some((source, target)) = self.types.pending.pop() {
            let record =
                self.lower_record(self.tree.types.record(source).expect("only records wait"));
            if let Type::Record(id) = self.builder.types[target] {
                self.builder.types[id] = record;
            }
        }
        lowered
    }

    fn declare_type(&mut self, ty: Ty) -> TypeId {
        if let Some(&lowered) = self.types.lowered.get(&ty) {
            return lowered;
        }
        let types = &self.tree.types;
        let lowered = match (types[ty], types.shape(ty)) {
            (_, Some((scalar, lane_count))) => Type::Number(scalar, lane_count),
            (TypeKind::Pointer(pointee, quals), _) => Type::Pointer(Pointer {
                is_volatile: quals.is_volatile,
                ..Pointer::new(self.declare_type(pointee), quals.space)
            }),
            (TypeKind::Array(element, length), _) => {
                Type::Array(self.declare_type(element), length)
            }
            (TypeKind::Record(_), _) => {
                let record = self.builder.types.add_record(Record::default());
                self.types.pending.push((ty, record));
                self.builder.types[record]
            }
            (TypeKind::Image(shape, access), _) => Type::Image(shape, access),
            (TypeKind::Sampler, _) => Type::Sampler,
            (TypeKind::Opaque(_), _) => self.builder.types[TypeId::ULONG],
            _ => Type::Void,
        };
        let lowered = self.builder.types.intern(lowered);
        self.types.lowered.insert(ty, lowered);
        lowered
    }

    fn lower_record(&mut self, record: &tree::Record) -> Record {
        let has_layout = record.is_complete && !record.holds_pointers;
        let members = record.members.iter().map(|member| Member {
            name: self.sanitize_name(member.name),
            ty: self.declare_type(member.ty),
            is_volatile: member.is_volatile,
        });
        Record {
            members: members.collect(),
            name: self.sanitize_name(record.alias.or(record.tag)),
            is_union: record.is_union,
            is_packed: has_layout
                && (record.members.iter())
                    .any(|member| member.align < self.tree.types.align(member.ty)),
            is_incomplete: !record.is_complete,
            align: Some(record.align),
            layout: has_layout.then(|| Layout {
                size: record.size,
                offsets: record.members.iter().map(|member| member.offset).collect(),
            }),
        }
    }
}
