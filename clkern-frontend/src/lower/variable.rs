//! Variables and their initial values. No byte of a variable is read before it is defined.

use super::{Binding, Lowerer};
use crate::Space;
use crate::fault::Object;
use crate::ir::{Initializer, Op, Place, Projection, Type, TypeId, Value, Variable, VariableId};
use crate::tree::{ExprId, Init, Ty, VarId};

impl Lowerer<'_> {
    pub(super) fn add_variable(&mut self, id: VarId) -> VariableId {
        let source = &self.tree[id];
        let variable = Variable {
            space: source.quals.space,
            is_volatile: source.quals.is_volatile,
            is_zeroed: source.quals.space != Space::Local
                && !self.plan.initialized_arrays.contains(&id),
            is_address_taken: source.address_taken,
            align: self.plan.overaligned.get(&id).copied(),
            object: Object::Var(id).code(),
            ..Variable::new(self.sanitize_name(source.name), self.lower_type(source.ty))
        };
        let variable = self.builder.add_variable(variable);
        self.bindings.insert(id, Binding::Variable(variable));
        variable
    }

    /// The storage of `id`. Unless it is declared, it lasts for the whole function.
    pub(super) fn get_variable(&mut self, id: VarId) -> VariableId {
        match self.bindings.get(&id) {
            Some(&Binding::Variable(variable)) => variable,
            _ => self.add_variable(id),
        }
    }

    /// Whether `id` can be replaced by its initial value.
    pub(super) fn is_bindable(&self, id: VarId) -> bool {
        let source = &self.tree[id];
        source.is_fixed() && source.is_register() && !self.tree.types.is_aggregate(source.ty)
    }

    pub(super) fn bind_value(&mut self, id: VarId, value: Value) {
        let name = self.sanitize_name(self.tree[id].name);
        self.builder.name_value(value, name.into());
        self.bindings.insert(id, Binding::Value(value));
    }

    pub(super) fn bind_param(&mut self, id: VarId, param: VariableId) {
        if self.is_bindable(id) {
            let value = self.builder.load(param);
            self.bindings.insert(id, Binding::Value(value));
        }
    }

    pub(super) fn lower_declaration(&mut self, id: VarId) {
        let (tree, source) = (self.tree, &self.tree[id]);
        let Some(owner) = source.owner else {
            return;
        };
        let may_be_skipped = source.may_skip_init || tree[owner].unstructured;
        // No jump skips a declaration at the top of the function, and no pointer outlives it.
        let lasts_for_function = may_be_skipped
            || source.quals.space == Space::Local
            || (source.address_taken && self.scope.depth > 2);
        match source.init {
            Some(Init::Value(value)) if self.is_bindable(id) && !may_be_skipped => {
                let value = self.lower_as(value, source.ty);
                self.bind_value(id, value);
            }
            _ if lasts_for_function || self.leaves_bytes_undefined(id) => {
                _ = self.initialize_by_stores(id)
            }
            _ => self.declare_variable(id),
        }
    }

    fn declare_variable(&mut self, id: VarId) {
        let source = &self.tree[id];
        let initializer =
            (source.init.as_ref()).map(|init| self.lower_initializer(init, source.ty));
        let variable = self.get_variable(id);
        self.builder
            .emit_statement(Op::Declare(variable, initializer));
    }

    /// Whether C's own initializer would skip the rest of a union, or a padding lane that is visible.
    fn leaves_bytes_undefined(&self, id: VarId) -> bool {
        let (types, source) = (&self.tree.types, &self.tree[id]);
        let has_visible_padding = |ty| self.is_padding_visible(ty, source.quals.space);
        match source.init {
            Some(Init::List(_)) => types.contains(source.ty, &|ty| {
                types.record(ty).is_some_and(|record| record.is_union) || has_visible_padding(ty)
            }),
            Some(Init::Value(_)) => source.address_taken && has_visible_padding(source.ty),
            None => false,
        }
    }

    /// Gives `id` its initial value without declaring it.
    pub(super) fn initialize_by_stores(&mut self, id: VarId) -> VariableId {
        let (source, variable) = (&self.tree[id], self.get_variable(id));
        if let Some(Init::List(_)) = source.init {
            self.clear_variable(variable);
        }
        if let Some(init) = &source.init {
            self.store_parts(variable.into(), source.ty, true, init);
        }
        variable
    }

    fn clear_variable(&mut self, variable: VariableId) {
        let builder = &mut self.builder;
        let ty = builder[variable].ty;
        let Type::Array(..) = builder.types[ty] else {
            let zero = builder.make_zero(ty);
            builder.store(variable, zero);
            return;
        };
        // An array cannot be assigned to.
        let address = builder.take_address(variable);
        let bytes = builder.cast_to_bytes(address);
        let [start, stride] = [0, 1].map(|number| builder.make_int(number, TypeId::ULONG));
        let size = builder.make_size_of(ty);
        builder.emit_counted_loop([start, size, stride], |builder, index| {
            let byte = builder.offset(bytes, index);
            builder.store(byte, 0)
        });
    }

    fn store_parts(&mut self, place: Place, ty: Ty, is_aligned: bool, init: &Init) {
        let types = &self.tree.types;
        let items = match init {
            Init::List(items) => items,
            Init::Value(value) => {
                let value = self.lower_as(*value, ty);
                let stores_padding = is_aligned && self.is_padding_visible(ty, Space::Private);
                self.emit_store(place, value, stores_padding);
                return;
            }
        };
        for (index, item) in items {
            let part = types.part(ty, *index);
            let (projection, is_part_aligned) = match types.record(ty) {
                Some(record) => (
                    Projection::member(*index as usize),
                    record.members[*index as usize].align >= types.align(part),
                ),
                None => (
                    Projection::Index(self.builder.make_int((*index).into(), TypeId::LONG)),
                    true,
                ),
            };
            self.store_parts(
                place.clone().project(projection),
                part,
                is_aligned && is_part_aligned,
                item,
            );
        }
    }

    fn lower_initializer(&mut self, init: &Init, ty: Ty) -> Initializer {
        let tree = self.tree;
        match *init {
            Init::Value(value)
                if self.scope.is_static
                    && let Some(number) = tree.constant(value) =>
            {
                let ty = self.lower_type(ty);
                Initializer::Value(self.builder.make_int(number, ty))
            }
            Init::Value(value) => Initializer::Value(self.lower_as(value, ty)),
            Init::List(ref items) => Initializer::List(
                (items.iter())
                    .map(|(index, item)| {
                        (
                            *index,
                            self.lower_initializer(item, tree.types.part(ty, *index)),
                        )
                    })
                    .collect(),
            ),
        }
    }

    pub(super) fn lower_constants(&mut self) {
        self.scope.is_static = true;
        let block = self.build_block(|this| {
            for &constant in &this.plan.constants {
                this.declare_variable(constant);
            }
            Value::VOID
        });
        self.builder.globals.instructions.extend(block.instructions);
    }

    /// The constant that holds the string literal `id`.
    pub(super) fn get_string(&mut self, id: ExprId, bytes: &[u8]) -> VariableId {
        if let Some(&variable) = self.strings.get(&id) {
            return variable;
        }
        let ty = self.lower_type_of(id);
        let variable = self.builder.add_variable(Variable {
            space: Space::Constant,
            object: Object::Place(id).code(),
            ..Variable::new("text", ty)
        });
        let text = self.builder.make_constant(Op::String(bytes.into()), ty);
        let declaration = Op::Declare(variable, Some(Initializer::Value(text)));
        let block = self
            .builder
            .build_block(|builder| builder.emit_statement(declaration));
        self.builder.globals.instructions.extend(block.instructions);
        self.strings.insert(id, variable);
        variable
    }
}
