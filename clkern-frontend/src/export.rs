//! A kernel's signature, in the terms of the public interface.

use crate::program::Program;
use crate::tree::{FunctionId, Result, Ty, TypeKind, VarId, invalid};
use crate::{DataType, Field, Param, ParamKind, Record, Signature, Space};

impl Program {
    pub(crate) fn signature(&self, kernel: FunctionId) -> Signature {
        let function = &self.tree[kernel];
        Signature {
            name: self.names.text(function.name).into(),
            params: function
                .params
                .iter()
                .map(|&param| self.param(param))
                .collect(),
            required_group: function.required_group,
            position: self.sources.position(function.loc),
        }
    }

    /// Fails if OpenCL C forbids one of a kernel's parameters.
    pub(crate) fn validate_params(&self, kernel: FunctionId) -> Result<()> {
        let is_private = |ty| {
            self.tree
                .types
                .pointer(ty)
                .is_some_and(|(_, quals)| matches!(quals.space, Space::Private | Space::Generic))
        };
        match self.tree[kernel]
            .params
            .iter()
            .map(|&param| &self.tree[param])
            .find(|param| is_private(param.ty))
        {
            Some(param) => invalid(
                param.loc,
                "a kernel's pointer parameter must be `global`, `constant` or `local`",
            ),
            None => Ok(()),
        }
    }

    fn param(&self, param: VarId) -> Param {
        let (var, types) = (&self.tree[param], &self.tree.types);
        let kind = match types[var.ty] {
            TypeKind::Pointer(pointee, quals)
                if !matches!(quals.space, Space::Private | Space::Generic) =>
            {
                ParamKind::Pointer {
                    space: quals.space,
                    pointee: self.data_type(pointee),
                    is_const: quals.is_const || quals.space == Space::Constant,
                }
            }
            TypeKind::Pointer(..) => ParamKind::Value(DataType::Unshareable {
                spelling: types.spell(var.ty, &self.names),
                advice: "put `global`, `constant` or `local` before it".into(),
            }),
            TypeKind::Image(shape, access) => ParamKind::Image(shape, access),
            TypeKind::Sampler => ParamKind::Sampler,
            _ => ParamKind::Value(self.data_type(var.ty)),
        };
        Param {
            name: var.name.map_or("", |name| self.names.text(name)).into(),
            kind,
            spelling: types.spell(var.ty, &self.names),
            position: self.sources.position(var.loc),
        }
    }

    fn data_type(&self, ty: Ty) -> DataType {
        let types = &self.tree.types;
        let name = |name: Option<_>| name.map_or("", |name| self.names.text(name)).to_owned();
        let advice = match types[ty] {
            TypeKind::Void => return DataType::Void,
            TypeKind::Scalar(scalar) => return DataType::Scalar(scalar),
            TypeKind::Vector(scalar, lanes) => return DataType::Vector(scalar, lanes),
            TypeKind::Enum(id) if types.size(ty) == 4 => {
                return DataType::Enum(name(types.enums[id].name));
            }
            TypeKind::Enum(id) => return DataType::Scalar(types.enums[id].repr),
            TypeKind::Array(element, len) => {
                return DataType::Array(Box::new(self.data_type(element)), len);
            }
            TypeKind::Record(id) if !types.records[id].is_complete => return DataType::Void,
            TypeKind::Record(id) => {
                let record = &types.records[id];
                let fields = record.members.iter().map(|member| Field {
                    name: name(member.name),
                    offset: member.offset,
                    ty: self.data_type(member.ty),
                });
                let (is_union, size, align) = (record.is_union, record.size, record.align);
                return DataType::Record(Box::new(Record {
                    name: name(record.alias.or(record.tag)),
                    is_union,
                    size,
                    align,
                    fields: fields.collect(),
                }));
            }
            TypeKind::Bool => "use `uchar`",
            TypeKind::Word(_, scalar) if scalar.is_signed() => "use `long` or `int`",
            TypeKind::Word(..) => "use `ulong` or `uint`",
            TypeKind::Pointer(..) => {
                "pass the buffer as a `global` parameter of its own, and keep a `ulong` index here"
            }
            TypeKind::Image(..) | TypeKind::Sampler | TypeKind::Opaque(_) => {
                "use a buffer, an image or a number"
            }
        };
        DataType::Unshareable {
            spelling: types.spell(ty, &self.names),
            advice: advice.into(),
        }
    }
}
