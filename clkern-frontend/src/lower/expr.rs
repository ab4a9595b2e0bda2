//! Expressions.

use super::{Binding, Lowerer};
use crate::ir::{BinaryOp, Op, Projection, TypeId, UnaryOp, Value};
use crate::tree::{ExprId, ExprKind, Ty};

impl Lowerer<'_> {
    pub(super) fn lower_expr(&mut self, id: ExprId) -> Value {
        let tree = self.tree;
        let ty = self.lower_type_of(id);
        match &tree[id].kind {
            ExprKind::Int(number) => self.builder.make_int(*number, ty),
            ExprKind::Float(digits) => self.builder.make_constant(Op::Float(digits.clone()), ty),
            ExprKind::Named(name) => self.builder.make_constant(Op::Named(name), ty),
            ExprKind::Sampler(bits) => self.builder.make_constant(Op::Sampler(*bits), ty),
            ExprKind::Null => self.builder.make_zero(ty),
            ExprKind::Current => (self.scope.current).expect("only an update reads its place"),
            ExprKind::Var(variable)
                if let Some(&Binding::Value(value)) = self.bindings.get(variable) =>
            {
                value
            }
            &ExprKind::Member { base, field } if !self.has_storage(base) => {
                let record = self.lower_expr(base);
                self.builder.extract(record, Projection::member(field))
            }
            ExprKind::Swizzle { base, lanes }
                if !self.has_storage(*base) || self.selects_padding(*base, lanes) =>
            {
                let mut vector = self.lower_expr(*base);
                if self.selects_padding(*base, lanes) {
                    vector = self.pad_vector(vector);
                }
                self.builder
                    .extract(vector, Projection::Lanes(lanes.clone()))
            }
            ExprKind::Var(_)
            | ExprKind::Str(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref { .. }
            | ExprKind::Element { .. }
            | ExprKind::Member { .. }
            | ExprKind::Swizzle { .. } => self.lower_read(id),
            &ExprKind::Address(place) => {
                let address = self.lower_address(place);
                self.builder.convert(address, ty)
            }
            &ExprKind::Offset {
                pointer,
                index,
                backward,
            } => {
                let (base, mut index) = (self.lower_expr(pointer), self.lower_expr(index));
                if backward {
                    let zero = self.builder.make_int(0, TypeId::ULONG);
                    let distance = self.builder.convert(index, TypeId::ULONG);
                    let negated = self.builder.subtract(zero, distance);
                    index = self.builder.convert(negated, TypeId::LONG);
                }
                match tree.types.pointer(tree[pointer].ty) {
                    Some((pointee, _)) if tree.types.is_complete(pointee) => {
                        self.builder.offset(base, index)
                    }
                    _ => self.builder.offset_by_bytes(base, index, ty),
                }
            }
            &ExprKind::Distance(to, from) => {
                let (to, from) = (self.lower_expr(to), self.lower_expr(from));
                let pointee = self.builder.get_pointer(to).pointee;
                let unit = self.builder.make_unit_of(pointee);
                let unit = self.builder.convert(unit, ty);
                let byte_count = self.builder.emit(Op::Distance(to, from), ty);
                self.builder.divide(byte_count, unit)
            }
            &ExprKind::Unary(op, operand) => {
                let operand = self.lower_expr(operand);
                if op == UnaryOp::Negate && self.may_be_undefined(id, BinaryOp::Sub) {
                    let zero = self.builder.make_int(0, ty);
                    return self
                        .builder
                        .emit(Op::Wrapping(BinaryOp::Sub, zero, operand), ty);
                }
                self.builder.emit(Op::Unary(op, operand), ty)
            }
            &ExprKind::Binary(op, left, right) => self.lower_binary(id, op, left, right),
            &ExprKind::Logical { all, left, right } => {
                let condition = self.lower_condition(left);
                let evaluated = self.build_block(|this| {
                    let right = this.lower_expr(right);
                    this.builder.is_true(right)
                });
                let skipped = (self.builder)
                    .build_block(|builder| builder.make_int((!all).into(), TypeId::INT));
                let truth = match all {
                    true => self.builder.emit_branch(condition, evaluated, skipped),
                    false => self.builder.emit_branch(condition, skipped, evaluated),
                };
                self.builder.convert(truth, ty)
            }
            &ExprKind::Choose {
                cond,
                then,
                otherwise,
            } => {
                let condition = self.lower_condition(cond);
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    self.build_block(|this| {
                        let value = this.lower_expr(arm);
                        this.convert_value(value, ty)
                    })
                });
                self.builder.emit_branch(condition, then, otherwise)
            }
            &ExprKind::Sequence(first, second) => {
                self.lower_expr(first);
                self.lower_expr(second)
            }
            &ExprKind::Assign { place, value, form } => self.lower_assignment(place, value, form),
            &ExprKind::Convert(operand) => {
                let mut value = self.lower_expr(operand);
                if tree[id].ty == Ty::BOOL {
                    value = self.builder.is_true(value);
                }
                self.convert_value(value, ty)
            }
            ExprKind::Vector(parts) => {
                let parts = parts.iter().map(|&part| self.lower_expr(part)).collect();
                self.builder.emit(Op::Construct(parts), ty)
            }
            ExprKind::Call(function, args) => {
                let callee = self.functions[function];
                let args = (args.iter().zip(&tree[*function].params))
                    .map(|(&arg, &param)| self.lower_as(arg, tree[param].ty))
                    .collect();
                self.builder.call(callee, args)
            }
            ExprKind::Builtin(call) => self.lower_builtin(id, call),
            &ExprKind::Block(body, value) => {
                let span = self.builder.span;
                self.lower_stmt(body);
                self.builder.span = span;
                value.map_or(Value::VOID, |value| self.lower_expr(value))
            }
            ExprKind::Operand { .. } => {
                unreachable!("an operand is lowered with its built-in function")
            }
        }
    }

    /// `id` as a `ty`, which differs from its own type at most in the qualifiers of a pointee.
    pub(super) fn lower_as(&mut self, id: ExprId, ty: Ty) -> Value {
        let (value, ty) = (self.lower_expr(id), self.lower_type(ty));
        self.convert_value(value, ty)
    }

    pub(super) fn convert_value(&mut self, mut value: Value, ty: TypeId) -> Value {
        if ty == TypeId::VOID {
            return Value::VOID;
        }
        let types = &self.builder.types;
        if types.get_pointer(self.builder[value].ty).is_some() && types.get_pointer(ty).is_none() {
            value = self.builder.convert(value, TypeId::of(types.word));
        }
        self.builder.convert(value, ty)
    }

    pub(super) fn lower_condition(&mut self, id: ExprId) -> Value {
        let value = self.lower_expr(id);
        match self.builder.get_integer(value) {
            Some(_) => value,
            None => self.builder.is_true(value),
        }
    }

    /// Whether OpenCL C leaves the operation `id` undefined for operands that it may get.
    fn may_be_undefined(&self, id: ExprId, op: BinaryOp) -> bool {
        let Some((scalar, _)) = self.tree.types.shape(self.tree[id].ty) else {
            return false;
        };
        let is_partial = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => scalar.is_signed(),
            BinaryOp::Div | BinaryOp::Rem => !scalar.is_float(),
            _ => false,
        };
        is_partial && !self.scope.is_static && !self.plan.defined_arithmetic.contains(&id)
    }

    fn lower_binary(&mut self, id: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Value {
        let ty = self.lower_type_of(id);
        let (left, mut right) = (self.lower_expr(left), self.lower_expr(right));
        let operand_type = self.builder[left].ty;
        if self.builder.types.get_pointer(operand_type).is_some() {
            right = self.builder.convert(right, operand_type);
            // Local memory may start at address 0, so a pointer just before it would wrap.
            if !matches!(op, BinaryOp::Eq | BinaryOp::Ne)
                && !self.plan.defined_arithmetic.contains(&id)
            {
                let difference = TypeId::of(self.builder.types.word.with_sign(true));
                let distance = self.builder.emit(Op::Distance(left, right), difference);
                return self.builder.binary(op, distance, 0);
            }
        }
        match self.may_be_undefined(id, op) {
            true => self.builder.emit(Op::Wrapping(op, left, right), ty),
            false => self.builder.emit(Op::Binary(op, left, right), ty),
        }
    }
}
