//! The names and definitions of types.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, make_name};
use crate::Space;
use crate::ir::{Pointer, Record, Type, TypeId};

#[derive(Default)]
pub(super) struct TypePrinter {
    definitions: String,
    /// The names of the arrays and records that have been declared.
    names: FxHashMap<TypeId, String>,
    defined_records: FxHashSet<TypeId>,
    /// The records that so far only pointers have mentioned.
    pending_records: Vec<TypeId>,
}

/// A pointer to the type that is spelled `pointee`.
pub(super) fn print_pointer(pointee: &str, pointer: Pointer) -> String {
    let space = (pointer.space != Space::Generic).then(|| format!("__{} ", pointer.space.name()));
    let volatile = if pointer.is_volatile { "volatile " } else { "" };
    let constness = if pointer.is_const { "const " } else { "" };
    let qualifiers = space.unwrap_or_default() + constness + volatile;
    match pointee.ends_with('*') {
        true => format!("{pointee}{qualifiers}*"),
        false => format!("{qualifiers}{pointee} *"),
    }
}

pub(super) fn name_member(record: &Record, index: usize) -> String {
    make_name(format_args!("m{index}"), &record.members[index].name)
}

impl Printer<'_> {
    pub(super) fn print_type(&mut self, ty: TypeId) -> String {
        let types = &self.module.types;
        match types[ty] {
            Type::Void | Type::Number(..) => types.describe(ty),
            Type::Pointer(pointer) => {
                let pointee = match types.get_record(pointer.pointee) {
                    Some(record) => self.declare_record(pointer.pointee, record),
                    None => self.print_type(pointer.pointee),
                };
                print_pointer(&pointee, pointer)
            }
            Type::Array(..) if let Some(name) = self.types.names.get(&ty) => name.clone(),
            Type::Array(element, length) => {
                self.print_type(element);
                let name = format!("{}array{}", self.prefix, self.types.names.len());
                let declarator = self.print_typed_name(element, &name);
                let _ = writeln!(self.types.definitions, "typedef {declarator}[{length}];");
                self.types.names.entry(ty).or_insert(name).clone()
            }
            Type::Record(id) => {
                let name = self.declare_record(ty, &types[id]);
                if !types[id].is_incomplete && self.types.defined_records.insert(ty) {
                    self.define_record(&name, &types[id]);
                }
                name
            }
            Type::Image(shape, access) => format!("__{} {}", access.name(), shape.name()),
            Type::Sampler => "sampler_t".into(),
            Type::Atomic(scalar) => {
                format!("atomic_{}", scalar.map_or("flag", |scalar| scalar.name()))
            }
            Type::Checked(_) => unreachable!("checks are expanded before printing"),
        }
    }

    /// The definitions of all types that were mentioned.
    pub(super) fn finish_types(&mut self) -> String {
        while let Some(record) = self.types.pending_records.pop() {
            self.print_type(record);
        }
        std::mem::take(&mut self.types.definitions)
    }

    fn declare_record(&mut self, ty: TypeId, record: &Record) -> String {
        let (types, prefix) = (&mut self.types, self.prefix);
        let number = types.names.len();
        let declare = || {
            let keyword = if record.is_union { "union" } else { "struct" };
            let name = make_name(format_args!("{keyword} {prefix}s{number}"), &record.name);
            let _ = writeln!(types.definitions, "{name};");
            types.pending_records.push(ty);
            name
        };
        types.names.entry(ty).or_insert_with(declare).clone()
    }

    /// Padding is spelled out so that it is initialized, and the driver must confirm the layout.
    fn define_record(&mut self, name: &str, record: &Record) {
        let (mut body, mut assertion, mut end) = (String::new(), String::new(), 0);
        let pad = |body: &mut String, start: u64, end: u64| {
            if end > start {
                let _ = writeln!(body, "    uchar padding{start}[{}];", end - start);
            }
        };
        let size = record.layout.as_ref().map_or(0, |layout| layout.size);
        if record.is_union {
            // An empty initializer zeroes only the first member.
            pad(&mut body, 0, size);
        }
        for (index, member) in record.members.iter().enumerate() {
            let member_name = name_member(record, index);
            if let Some(layout) = &record.layout {
                let offset = layout.offsets[index];
                pad(&mut body, end, offset);
                end = offset
                    + self
                        .module
                        .types
                        .get_size(member.ty)
                        .expect("the record has a layout");
                let _ = write!(
                    assertion,
                    " & (__builtin_offsetof({name}, {member_name}) == {offset})"
                );
            }
            let volatile = if member.is_volatile { "volatile " } else { "" };
            let _ = writeln!(
                body,
                "    {};",
                self.print_typed_name(member.ty, &format!("{volatile}{member_name}"))
            );
        }
        if !record.is_union {
            pad(&mut body, end, size);
        }
        let packed = if record.is_packed { "packed, " } else { "" };
        let attribute = (record.align).map_or(String::new(), |align| {
            format!(" __attribute__(({packed}aligned({align})))")
        });
        let _ = writeln!(self.types.definitions, "{name} {{\n{body}}}{attribute};");
        if record.layout.is_some() {
            let source_name = ["struct", &record.name].join(" ");
            let message = format!(
                "this device does not give {} the size and offsets that the host does",
                source_name.trim_end()
            );
            let _ = writeln!(
                self.types.definitions,
                "_Static_assert((sizeof({name}) == {size}){assertion}, \"{message}\");"
            );
        }
    }
}
