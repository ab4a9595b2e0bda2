//! Calls of built-in functions.

use super::Lowerer;
use super::place::Usage;
use crate::fault::Report;
use crate::ir::{self, Effect, Op, Place, Pointer, Subject, Type, TypeId, Value, Variable};
use crate::tree::{Builtin, ExprId, ExprKind, Role, TypeKind};
use crate::{Scalar, Space};

/// A pointer argument of a built-in function.
struct MemoryOperand {
    /// The address of what the source names.
    address: Value,
    /// An aligned private copy, with the type that moves its bytes, if the function works on that instead.
    copy: Option<(Value, TypeId)>,
    reads: bool,
    writes: bool,
    /// Whether the function writes three lanes, after which the fourth must become zero.
    leaves_padding: bool,
}

impl Lowerer<'_> {
    pub(super) fn lower_builtin(&mut self, id: ExprId, call: &Builtin) -> Value {
        let ty = self.lower_type_of(id);
        match call.role {
            Role::Query(query, axis) if !call.args.is_empty() => {
                return self.builder.query(query, axis);
            }
            Role::Memory | Role::Atomic | Role::TypedAtomic => {
                return self.lower_memory_call(id, call);
            }
            _ => {}
        }
        let lower_argument = |&arg: &ExprId| match &self.tree[arg].kind {
            ExprKind::Str(bytes) => {
                let ty = self
                    .builder
                    .types
                    .intern_pointer(TypeId::CHAR, Space::Constant);
                self.builder.make_constant(Op::String(bytes.clone()), ty)
            }
            _ => self.lower_expr(arg),
        };
        let (name, mut args): (_, Vec<_>) = (
            call.name.clone(),
            call.args.iter().map(lower_argument).collect(),
        );
        let (guard, effect) = match call.role {
            Role::Collective { scope, .. } => {
                if self.plan.checked_broadcasts.contains(&id) {
                    let site = Report::NonUniformId(id).code();
                    for id in &mut args[1..] {
                        let id_type = self.builder[*id].ty;
                        *id = (self.builder).emit(
                            Op::CheckUniformId {
                                site,
                                id: *id,
                                scope,
                            },
                            id_type,
                        );
                    }
                }
                return (self.builder).emit(Op::Collective(ir::Builtin { name, args }), ty);
            }
            Role::ReadImage(_) => (self.check_coordinates(id, call, &args), Effect::Read),
            Role::WriteImage(_) => (self.check_coordinates(id, call, &args), Effect::Write),
            role if role.has_effects() => (None, Effect::Write),
            _ => (None, Effect::None),
        };
        self.lower_guarded(guard, ty, |this| {
            this.builder.call_builtin(name, args, effect, ty)
        })
    }

    /// Whether the coordinates among `args` are inside the image, unless a sampler or a proof ensures it.
    fn check_coordinates(&mut self, id: ExprId, call: &Builtin, args: &[Value]) -> Option<Value> {
        let tree = self.tree;
        let position = (tree.unclamped_coordinates(call))
            .filter(|_| self.needs_bounds_check(id, Usage::Write))?;
        let TypeKind::Image(shape, _) = tree.types[tree[call.args[0]].ty] else {
            unreachable!("the first argument is an image")
        };
        let mut guard = None;
        for (axis, &function) in (0..).zip(shape.extent_functions()) {
            let builder = &mut self.builder;
            let coordinate = builder.extract_lane(args[position], axis);
            let extent = builder.call_pure(function, [args[0]], TypeId::INT);
            let [coordinate, extent] =
                [coordinate, extent].map(|value| builder.convert(value, TypeId::ULONG));
            let subject = Subject::Coordinate { coordinate, extent };
            self.emit_check(Report::Bounds(id), subject, Usage::Write, &mut guard);
        }
        guard
    }

    fn lower_memory_call(&mut self, id: ExprId, call: &Builtin) -> Value {
        let (mut guard, mut args, mut operands) = (None, Vec::new(), Vec::new());
        for &arg in &call.args {
            let ExprKind::Operand {
                place,
                reads,
                writes,
            } = self.tree[arg].kind
            else {
                args.push(self.lower_expr(arg));
                continue;
            };
            let operand = self.lower_operand(call, place, (reads, writes), &mut guard);
            let address = operand.copy.map_or(operand.address, |(copy, _)| copy);
            args.push(match call.role {
                Role::Atomic | Role::TypedAtomic if args.is_empty() => {
                    self.cast_to_atomic(call, address)
                }
                _ => address,
            });
            operands.push(operand);
        }
        let only_reads =
            call.role == Role::Memory && operands.iter().all(|operand| !operand.writes);
        let effect = if only_reads {
            Effect::Read
        } else {
            Effect::Write
        };
        let ty = self.lower_type_of(id);
        self.lower_guarded(guard, ty, |this| {
            for operand in operands.iter().filter(|operand| operand.reads) {
                if let Some((copy, ty)) = operand.copy {
                    this.copy_bytes(copy, operand.address, ty);
                }
            }
            let result = this
                .builder
                .call_builtin(call.name.clone(), args, effect, ty);
            for operand in operands.iter().filter(|operand| operand.writes) {
                if operand.leaves_padding {
                    let written = operand.copy.map_or(operand.address, |(copy, _)| copy);
                    let lanes = this.builder.load(written);
                    this.emit_store(written.into(), lanes, true);
                }
                if let Some((copy, ty)) = operand.copy {
                    this.copy_bytes(operand.address, copy, ty);
                }
            }
            result
        })
    }

    fn lower_operand(
        &mut self,
        call: &Builtin,
        id: ExprId,
        (reads, writes): (bool, bool),
        guard: &mut Option<Value>,
    ) -> MemoryOperand {
        let (tree, source_type) = (self.tree, self.tree[id].ty);
        let is_atomic = call.role != Role::Memory;
        // An atomic read of a substituted element would race with that element's own accesses.
        let usage = if writes || is_atomic {
            Usage::Write
        } else {
            Usage::Read
        };
        let (address, count) = match tree[id].kind {
            ExprKind::Deref { count, .. } => (self.lower_element_pointer(id, usage, guard), count),
            _ => {
                let operand = self.lower_place(id, usage);
                *guard = (guard.iter().copied().chain(operand.guard))
                    .reduce(|a, b| self.builder.and(a, b));
                (self.builder.take_address(operand.place), 1)
            }
        };
        let Pointer { pointee, space, .. } = self.builder.get_pointer(address);
        let plain_type = self.builder.types.intern_pointer(pointee, space);
        let address = self.builder.convert(address, plain_type);
        let align = tree.types.align(source_type);
        let is_aligned = self.get_alignment(id) >= align;
        if !is_aligned && is_atomic {
            let subject = Subject::Alignment {
                pointer: address,
                align,
            };
            self.emit_check(Report::Misaligned(id), subject, usage, guard);
        }
        MemoryOperand {
            address,
            copy: (!is_aligned && !is_atomic).then(|| self.make_aligned_copy(pointee, count)),
            reads,
            writes,
            leaves_padding: self.is_padding_visible(source_type, space),
        }
    }

    /// A pointer to `count` private elements, and a type of their size that any address is aligned for.
    fn make_aligned_copy(&mut self, element: TypeId, count: u8) -> (Value, TypeId) {
        let builder = &mut self.builder;
        let size = builder
            .types
            .get_size(element)
            .expect("a number has a size");
        let bytes = builder
            .types
            .intern(Type::Array(TypeId::CHAR, size * u64::from(count)));
        let storage = builder.add_variable(Variable {
            align: Some(size),
            ..Variable::new("aligned", bytes)
        });
        let address = builder.take_address(storage);
        (
            builder.cast_pointer(address, element),
            builder.types.get_unaligned(bytes, 1),
        )
    }

    fn copy_bytes(&mut self, target: Value, source: Value, ty: TypeId) {
        let [target, source] =
            [target, source].map(|pointer| self.builder.cast_pointer(pointer, ty));
        let bytes = self.builder.load(source);
        self.builder.store(Place::from(target), bytes);
    }

    fn cast_to_atomic(&mut self, call: &Builtin, address: Value) -> Value {
        let builder = &mut self.builder;
        let mut pointer = builder.get_pointer(address);
        pointer.is_volatile = true;
        if call.role == Role::TypedAtomic {
            let scalar: Option<Scalar> = builder
                .types
                .get_shape(pointer.pointee)
                .map(|(scalar, _)| scalar);
            let is_flag = call.name.starts_with("atomic_flag");
            pointer.pointee = builder
                .types
                .intern(Type::Atomic(scalar.filter(|_| !is_flag)));
        }
        let ty = builder.types.intern(Type::Pointer(pointer));
        builder.convert(address, ty)
    }
}
