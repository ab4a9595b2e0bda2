//! Lvalues, with the checks of their indexes, and the loads and stores that use them.

use super::{Binding, Lowerer};
use crate::Scalar;
use crate::fault::{Object, Report};
use crate::ir::{Check, CheckForm, Op, Place, Projection, Subject, Type, TypeId, Value};
use crate::tree::{AssignForm, ExprId, ExprKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Read,
    Write,
    /// Only the address is taken, so nothing is checked.
    Address,
}

pub(super) struct GuardedPlace {
    pub place: Place,
    /// Whether the place may be accessed.
    pub guard: Option<Value>,
}

impl Lowerer<'_> {
    /// Emits a check, adds its outcome to `guard`, and returns the operand that the access must use.
    pub(super) fn emit_check(
        &mut self,
        report: Report,
        subject: Subject,
        usage: Usage,
        guard: &mut Option<Value>,
    ) -> Value {
        let builder = &mut self.builder;
        let operand_type = match subject {
            Subject::Index { .. } | Subject::Coordinate { .. } => TypeId::ULONG,
            Subject::Elements { pointer, .. } | Subject::Alignment { pointer, .. } => {
                builder[pointer].ty
            }
        };
        let check = Check {
            site: report.code(),
            subject,
            is_read: usage == Usage::Read,
            form: CheckForm::Select,
        };
        let ty = builder.types.intern(Type::Checked(operand_type));
        let checked = builder.emit(Op::Check(Box::new(check)), ty);
        let passed = builder.extract(checked, Projection::member(Check::PASSED));
        *guard = Some(guard.map_or(passed, |earlier| builder.and(earlier, passed)));
        builder.extract(checked, Projection::member(Check::OPERAND))
    }

    pub(super) fn needs_bounds_check(&self, access: ExprId, usage: Usage) -> bool {
        usage != Usage::Address && !self.scope.is_static && !self.plan.in_bounds.contains(&access)
    }

    /// Whether `id` is a place that has not been bound to a value.
    pub(super) fn has_storage(&self, id: ExprId) -> bool {
        let binding = (self.tree.root_var(id)).and_then(|variable| self.bindings.get(&variable));
        self.tree.place_quals(id).is_some() && !matches!(binding, Some(Binding::Value(_)))
    }

    pub(super) fn lower_address(&mut self, id: ExprId) -> Value {
        let place = self.lower_place(id, Usage::Address).place;
        self.builder.take_address(place)
    }

    pub(super) fn lower_place(&mut self, id: ExprId, usage: Usage) -> GuardedPlace {
        let (tree, mut guard) = (self.tree, None);
        let place = match &tree[id].kind {
            // A vector that is bound to a value needs storage for an index that is not constant.
            ExprKind::Var(variable)
                if let Some(&Binding::Value(value)) = self.bindings.get(variable) =>
            {
                self.builder.store_in_new_variable("lanes", value).into()
            }
            ExprKind::Var(variable) => self.get_variable(*variable).into(),
            ExprKind::Str(bytes) => self.get_string(id, bytes).into(),
            ExprKind::Temporary(variable) => self.initialize_by_stores(*variable).into(),
            ExprKind::Deref { .. } => {
                let pointer = self.lower_element_pointer(id, usage, &mut guard);
                match self.plan.underaligned.get(&id) {
                    Some(&align) if usage != Usage::Address => {
                        self.builder.wrap_unaligned(pointer, align)
                    }
                    _ => pointer.into(),
                }
            }
            &ExprKind::Element { base, index } => {
                let array = self.lower_place(base, usage);
                guard = array.guard;
                let mut position = self.lower_expr(index);
                if self.needs_bounds_check(id, usage) && !tree.is_constant_index(base, index) {
                    let subject = Subject::Index {
                        index: position,
                        length: tree.types.len(tree[base].ty),
                    };
                    position = self.emit_check(Report::Bounds(id), subject, usage, &mut guard);
                }
                array.place.project(Projection::Index(position))
            }
            &ExprKind::Member { base, field } => {
                let record = self.lower_place(base, usage);
                guard = record.guard;
                record.place.project(Projection::Member {
                    index: field,
                    sub_object: (tree.has_sub_object_bounds(base, field))
                        .then(|| Object::Place(id).code()),
                })
            }
            ExprKind::Swizzle { base, lanes } => {
                let mut vector = self.lower_place(*base, usage);
                guard = vector.guard;
                if self.selects_padding(*base, lanes) {
                    vector.place = self.include_padding(vector.place);
                }
                vector.place.project(Projection::Lanes(lanes.clone()))
            }
            other => unreachable!("{other:?} is not a place"),
        };
        GuardedPlace { place, guard }
    }

    /// The address that the dereference `id` accesses.
    pub(super) fn lower_element_pointer(
        &mut self,
        id: ExprId,
        usage: Usage,
        guard: &mut Option<Value>,
    ) -> Value {
        let ExprKind::Deref {
            pointer,
            index,
            stride,
            count,
        } = self.tree[id].kind
        else {
            unreachable!("the expression is a dereference")
        };
        let (pointer, index) = (self.lower_expr(pointer), self.lower_expr(index));
        if !self.needs_bounds_check(id, usage) {
            return self.builder.offset_by_stride(pointer, index, stride);
        }
        let subject = Subject::Elements {
            pointer,
            index,
            stride,
            count,
            object: self.plan.known_objects.get(&id).copied(),
        };
        self.emit_check(Report::Bounds(id), subject, usage, guard)
    }

    /// The alignment that the place `id` is guaranteed to have.
    pub(super) fn get_alignment(&self, id: ExprId) -> u64 {
        let of_object = self.plan.underaligned.get(&self.tree.whole(id));
        (self.tree.place_align(id)).min(of_object.copied().unwrap_or(u64::MAX))
    }

    pub(super) fn lower_read(&mut self, id: ExprId) -> Value {
        let (tree, ty) = (self.tree, self.lower_type_of(id));
        let GuardedPlace { place, guard } = self.lower_place(id, Usage::Read);
        // Such an lvalue has no value, and can only be discarded.
        if !tree.types.is_complete(tree[id].ty) || tree.types.array(tree[id].ty).is_some() {
            return Value::VOID;
        }
        let is_read_only = self.plan.read_only.contains(&tree.whole(id));
        let load = Op::Load {
            place,
            is_read_only,
        };
        self.lower_guarded(guard, ty, |this| this.builder.emit(load, ty))
    }

    pub(super) fn lower_assignment(
        &mut self,
        target: ExprId,
        source: ExprId,
        form: AssignForm,
    ) -> Value {
        let (tree, ty) = (self.tree, self.lower_type_of(target));
        let quals = (tree.place_quals(target)).expect("only a place is assigned to");
        let stores_padding = self.is_padding_visible(tree[target].ty, quals.space)
            && !matches!(tree[target].kind, ExprKind::Swizzle { .. })
            && !matches!(tree[target].kind, ExprKind::Var(variable) if tree[variable].is_register())
            && self.get_alignment(target) >= tree.types.align(tree[target].ty);
        let GuardedPlace { place, guard } = self.lower_place(target, Usage::Write);
        if form == AssignForm::Plain {
            let value = self.lower_as(source, tree[target].ty);
            self.lower_guarded(guard, TypeId::VOID, |this| {
                this.emit_store(place, value, stores_padding)
            });
            return value;
        }
        self.lower_guarded(guard, ty, |this| {
            let old = this.builder.load(place.clone());
            let outer = this.scope.current.replace(old);
            let new = this.lower_as(source, tree[target].ty);
            this.scope.current = outer;
            this.emit_store(place, new, stores_padding);
            if form == AssignForm::Postfix {
                old
            } else {
                new
            }
        })
    }

    /// With `stores_padding`, `value` has three lanes, and the fourth in memory becomes zero instead of undefined.
    pub(super) fn emit_store(
        &mut self,
        mut place: Place,
        mut value: Value,
        stores_padding: bool,
    ) -> Value {
        if stores_padding {
            (place, value) = (self.include_padding(place), self.pad_vector(value));
        }
        self.builder.store(place, value)
    }

    /// Whether `lanes` of `vector` include the fourth of three, as `.hi` and `.odd` do.
    pub(super) fn selects_padding(&self, vector: ExprId, lanes: &[u8]) -> bool {
        self.tree.types.has_three_lanes(self.tree[vector].ty) && lanes.contains(&3)
    }

    /// A vector of three lanes, with a fourth that is zero.
    pub(super) fn pad_vector(&mut self, vector: Value) -> Value {
        let (lane, ty) = self.get_padded_type(self.builder[vector].ty);
        let zero = self.builder.make_zero(TypeId::of(lane));
        self.builder.emit(Op::Construct(vec![vector, zero]), ty)
    }

    /// The place of a vector of three lanes, as one of four.
    fn include_padding(&mut self, place: Place) -> Place {
        let address = self.builder.take_address(place);
        let (_, ty) = self.get_padded_type(self.builder.get_pointer(address).pointee);
        self.builder.cast_pointer(address, ty).into()
    }

    fn get_padded_type(&mut self, vector: TypeId) -> (Scalar, TypeId) {
        let (lane, _) = (self.builder.types.get_shape(vector)).expect("only a vector has padding");
        (lane, self.builder.types.intern_number(lane, 4))
    }
}
