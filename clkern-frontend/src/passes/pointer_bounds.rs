//! Computes the bounds of each pointer beside it, as SoftBound does, and so resolves [`Op::Bounds`].
//!
//! The bounds follow from the instructions that derive a pointer. Where a check needs those of a pointer that was
//! loaded, returned or chosen, every stored pointer into that address space becomes a fat pointer: a struct of its bounds.

use std::mem;

use rustc_hash::FxHashMap;

use super::Context;
use crate::Space;
use crate::ir::{
    BinaryOp, Block, Builder, ByteSize, Initializer, Member, Module, Op, Place, Projection, Root,
    Type, TypeId, Value,
};

/// The values of the [`BoundsField`](crate::ir::BoundsField)s, in their order.
#[derive(Clone, Copy)]
struct Bounds {
    base: Value,
    offset: Value,
    size: Value,
    object: Value,
}

impl Bounds {
    fn list_fields(self) -> [Value; 4] {
        [self.base, self.offset, self.size, self.object]
    }
}

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let fat_spaces = find_fat_spaces(module, context);
    let mut resolver = Resolver {
        fat_types: fat_spaces
            .into_iter()
            .map(|space| (space, define_fat_type(module, space)))
            .collect(),
        bounds: FxHashMap::default(),
    };
    resolver.widen_stored_types(module);
    let (globals, kernel) = (mem::take(&mut module.globals), module.kernel);
    module.globals = Builder::new(module, kernel)
        .rewrite_block(globals, |builder, value| resolver.rewrite(builder, value));
    for function in module.list_functions() {
        module.rewrite_function(function, |builder, value| resolver.rewrite(builder, value));
        module.rebuild_function(function, |builder, body| {
            let (result, return_type) = (builder.splice(body), builder[function].return_type);
            resolver.pack(builder, result, return_type)
        });
    }
}

/// The pointer that `op` derives its own from, by an operation that keeps the bounds computable.
fn find_source(module: &Module, op: &Op) -> Option<Value> {
    match op {
        Op::Offset(pointer, _) | Op::Convert(pointer) => Some(*pointer),
        Op::Address(Place {
            root: Root::Pointer(pointer),
            ..
        }) => Some(*pointer),
        Op::Builtin(call, _) if call.name.starts_with("to_") => Some(call.args[0]),
        _ => None,
    }
    .filter(|&pointer| module.types.get_pointer(module[pointer].ty).is_some())
}

fn find_fat_spaces(module: &Module, context: &Context<'_>) -> Vec<Space> {
    let mut spaces = Vec::new();
    for (_, op) in module.walk_all() {
        let Op::Bounds(mut pointer, _) = *op else {
            continue;
        };
        while let Some(source) = find_source(module, &module[pointer].op) {
            pointer = source;
        }
        if !matches!(
            module[pointer].op,
            Op::Argument(_) | Op::Address(_) | Op::Zero
        ) {
            match module.get_pointer(pointer).space {
                // Generic pointers convert to and from all others but `constant` ones.
                space if space == Space::Constant || !context.flags.has_generic_space => {
                    spaces.push(space)
                }
                _ => spaces.extend([Space::Private, Space::Global, Space::Local, Space::Generic]),
            }
        }
    }
    spaces.sort_unstable();
    spaces.dedup();
    spaces
}

fn define_fat_type(module: &mut Module, space: Space) -> TypeId {
    let base = module.types.intern_pointer(TypeId::CHAR, space);
    let members = [
        ("base", base),
        ("offset", TypeId::ULONG),
        ("size", TypeId::ULONG),
        ("object", TypeId::UINT),
    ];
    let members = members.map(|(name, ty)| Member::new(name, ty)).into();
    module
        .types
        .add_struct(&format!("{}_pointer", space.name()), members)
}

struct Resolver {
    fat_types: FxHashMap<Space, TypeId>,
    bounds: FxHashMap<Value, Bounds>,
}

impl Resolver {
    /// The type of the memory that holds a `ty`.
    fn get_stored_type(&self, module: &mut Module, ty: TypeId) -> TypeId {
        match module.types[ty] {
            Type::Pointer(pointer) if let Some(&fat) = self.fat_types.get(&pointer.space) => fat,
            _ => self.get_value_type(module, ty),
        }
    }

    /// The type of an instruction: `ty` with fat pointers inside and behind it.
    fn get_value_type(&self, module: &mut Module, ty: TypeId) -> TypeId {
        let mut widened = module.types[ty];
        if let Type::Pointer(crate::ir::Pointer { pointee: inner, .. }) | Type::Array(inner, _) =
            &mut widened
        {
            *inner = self.get_stored_type(module, *inner);
        }
        module.types.intern(widened)
    }

    fn widen_stored_types(&self, module: &mut Module) {
        if self.fat_types.is_empty() {
            return;
        }
        // The fat types were added last.
        for record in 0..module.types.records.len() - self.fat_types.len() {
            for member in 0..module.types.records[record].members.len() {
                let ty = module.types.records[record].members[member].ty;
                module.types.records[record].members[member].ty = self.get_stored_type(module, ty);
            }
        }
        for variable in module.list_variables() {
            // The launch and the generated code pass plain addresses.
            if !module[variable].is_state && !module[module.kernel].params.contains(&variable) {
                module[variable].ty = self.get_stored_type(module, module[variable].ty);
            }
        }
        for function in module.list_functions() {
            module[function].return_type =
                self.get_stored_type(module, module[function].return_type);
        }
        for value in module.list_values() {
            module[value].ty = self.get_value_type(module, module[value].ty);
            if let Op::SizeOf(ty) = module[value].op {
                module[value].op = Op::SizeOf(self.get_stored_type(module, ty));
            }
        }
    }

    fn rewrite(&mut self, builder: &mut Builder<'_>, value: Value) -> Option<Value> {
        let (mut op, ty) = (
            mem::replace(&mut builder[value].op, Op::Zero),
            builder[value].ty,
        );
        // The type in which the operation yields a pointer.
        let mut yielded_type = ty;
        match &mut op {
            Op::Bounds(pointer, field) => {
                return Some(self.get_bounds(builder, *pointer).list_fields()[*field as usize]);
            }
            Op::Argument(argument) => {
                let size = builder.get_byte_size(ByteSize::Argument(argument.index));
                let bounds = make_bounds(builder, argument.pointer, size, argument.object);
                self.bounds.insert(argument.pointer, bounds);
                return Some(argument.pointer);
            }
            Op::Store(place, stored) => {
                let target_type = builder.compute_place_type(place);
                *stored = self.pack(builder, *stored, target_type);
            }
            Op::Declare(variable, Some(initializer)) => {
                let variable_type = builder[*variable].ty;
                self.pack_initializer(builder, initializer, variable_type);
            }
            Op::Call(function, args) => {
                for (index, arg) in args.iter_mut().enumerate() {
                    let param_type = builder[builder[*function].params[index]].ty;
                    *arg = self.pack(builder, *arg, param_type);
                }
                yielded_type = builder[*function].return_type;
            }
            Op::Load { place, .. } => yielded_type = builder.compute_place_type(place),
            Op::Extract(whole, projection) => {
                let whole_type = builder[*whole].ty;
                yielded_type = builder.types.project(whole_type, projection);
            }
            Op::If(branch) => {
                yielded_type = self.get_stored_type(builder, ty);
                for arm in [&mut branch.then, &mut branch.otherwise] {
                    let block: Block = mem::take(arm);
                    *arm = builder.build_block(|builder| {
                        let result = builder.splice(block);
                        self.pack(builder, result, yielded_type)
                    });
                }
            }
            _ => {}
        }
        builder[value].op = op;
        builder.push(value);
        if yielded_type != ty {
            builder[value].ty = yielded_type;
            return Some(self.unpack(builder, value, ty));
        }
        if let Some(bounds) = self.derive_bounds(builder, value) {
            self.bounds.insert(value, bounds);
        }
        Some(value)
    }

    /// The bounds of `pointer`. A null pointer has no bytes, and neither has one that generated code made.
    fn get_bounds(&self, builder: &mut Builder<'_>, pointer: Value) -> Bounds {
        self.bounds.get(&pointer).copied().unwrap_or_else(|| {
            let size = builder.make_int(0, TypeId::ULONG);
            make_bounds(builder, pointer, size, 0)
        })
    }

    /// `value` as a `stored_type`, which differs from its own type if that is a fat pointer.
    fn pack(&self, builder: &mut Builder<'_>, value: Value, stored_type: TypeId) -> Value {
        if builder[value].ty == stored_type {
            return value;
        }
        let fields = self.get_bounds(builder, value).list_fields();
        builder.emit(Op::Construct(fields.into()), stored_type)
    }

    fn pack_initializer(
        &self,
        builder: &mut Builder<'_>,
        initializer: &mut Initializer,
        ty: TypeId,
    ) {
        match initializer {
            Initializer::Value(value) if builder[*value].ty == ty => {}
            Initializer::Value(pointer) => {
                let fields = self.get_bounds(builder, *pointer).list_fields();
                *initializer =
                    Initializer::List((0..).zip(fields.map(Initializer::Value)).collect());
            }
            Initializer::List(items) => {
                for (index, item) in items {
                    let part = builder.types.get_part(ty, *index as usize);
                    self.pack_initializer(builder, item, part);
                }
            }
        }
    }

    fn unpack(&mut self, builder: &mut Builder<'_>, fat: Value, ty: TypeId) -> Value {
        let [base, offset, size, object] =
            [0, 1, 2, 3].map(|index| builder.extract(fat, Projection::member(index)));
        let pointer = builder.offset_by_bytes(base, offset, ty);
        self.bounds.insert(
            pointer,
            Bounds {
                base,
                offset,
                size,
                object,
            },
        );
        pointer
    }

    fn derive_bounds(&self, builder: &mut Builder<'_>, value: Value) -> Option<Bounds> {
        let pointer = builder.types.get_pointer(builder[value].ty)?;
        let op = builder[value].op.clone();
        let source = find_source(builder, &op).map(|source| self.get_bounds(builder, source));
        let base_type = builder.types.intern_pointer(TypeId::CHAR, pointer.space);
        Some(match op {
            Op::Offset(_, index) => step(builder, source?, index, pointer.pointee),
            Op::Convert(_) => Bounds {
                base: builder.convert(source?.base, base_type),
                ..source?
            },
            // `to_global` and the like give null for a pointer into another space.
            Op::Builtin(call, _) => {
                let source = source?;
                let base = builder.call_pure(call.name, [source.base], base_type);
                let is_valid = builder.is_true(base);
                let [offset, size, object] = [source.offset, source.size, source.object]
                    .map(|field| builder.select(is_valid, field, 0));
                Bounds {
                    base,
                    offset,
                    size,
                    object,
                }
            }
            Op::Address(place) => derive_place_bounds(builder, &place, source),
            _ => return None,
        })
    }
}

fn make_bounds(builder: &mut Builder<'_>, start: Value, size: Value, object: u32) -> Bounds {
    Bounds {
        base: builder.cast_to_bytes(start),
        offset: builder.make_int(0, TypeId::ULONG),
        size,
        object: builder.make_int(object.into(), TypeId::UINT),
    }
}

/// Moves `bounds` by `index` elements.
fn step(builder: &mut Builder<'_>, mut bounds: Bounds, index: Value, element: TypeId) -> Bounds {
    let (index, size) = (
        builder.convert(index, TypeId::ULONG),
        builder.make_size_of(element),
    );
    let byte_count = builder.multiply(index, size);
    bounds.offset = builder.add(bounds.offset, byte_count);
    if builder.get_int(size).is_none() {
        // An offset that wraps may land between two elements, where numbers would be read as pointers.
        let mut innermost = element;
        while let Type::Array(inner, _) = builder.types[innermost] {
            innermost = inner;
        }
        let unit = builder.make_size_of(innermost);
        let [offset, unit] =
            [bounds.offset, unit].map(|value| builder.convert(value, TypeId::LONG));
        let excess = builder.binary(BinaryOp::Rem, offset, unit);
        let is_whole = builder.is_false(excess);
        bounds.size = builder.select(is_whole, bounds.size, 0);
    }
    bounds
}

/// The bounds of the variable, buffer or member array that holds `place`. `source` has those of its root pointer.
fn derive_place_bounds(builder: &mut Builder<'_>, place: &Place, source: Option<Bounds>) -> Bounds {
    let mut ty = builder.describe_root(place.root).pointee;
    let mut bounds = source.unwrap_or_else(|| {
        let variable = place
            .get_variable()
            .expect("a root is a pointer or a variable");
        let (start, size) = (builder.take_address(variable), builder.make_size_of(ty));
        make_bounds(builder, start, size, builder[variable].object)
    });
    for projection in &place.path {
        let part = builder.types.project(ty, projection);
        match *projection {
            Projection::Index(index) => bounds = step(builder, bounds, index, part),
            Projection::Member { index, sub_object } => {
                let layout = builder
                    .types
                    .get_record(ty)
                    .and_then(|record| record.layout.as_ref());
                let op = layout.map_or(Op::OffsetOf(ty, index), |layout| {
                    Op::Int(layout.offsets[index].into())
                });
                let offset = builder.make_constant(op, TypeId::ULONG);
                bounds.offset = builder.add(bounds.offset, offset);
                if let Some(object) = sub_object {
                    bounds = narrow_to_member(builder, bounds, part, object);
                }
            }
            Projection::Lanes(_) => unreachable!("lanes have no address"),
        }
        ty = part;
    }
    bounds
}

/// Sub-object bounds. A member outside its object gets no bytes, so its pointer stays out of range.
fn narrow_to_member(
    builder: &mut Builder<'_>,
    outer: Bounds,
    member: TypeId,
    object: u32,
) -> Bounds {
    let size = builder.make_size_of(member);
    let (has_room, room) = (
        builder.is_at_most(size, outer.size),
        builder.subtract(outer.size, size),
    );
    let starts_in_room = builder.is_at_most(outer.offset, room);
    let is_inside = builder.and(has_room, starts_in_room);
    let object = builder.make_int(object.into(), TypeId::UINT);
    Bounds {
        base: builder.offset(outer.base, outer.offset),
        offset: builder.make_int(0, TypeId::ULONG),
        size: builder.select(is_inside, size, 0),
        object: builder.select(is_inside, object, outer.object),
    }
}
