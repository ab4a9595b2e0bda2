//! Expressions.

use super::poly::Poly;
use super::prover::Prover;
use super::state::{Int, Pointer, Value, get_tracked_parts};
use crate::analyse::ProofObligation;
use crate::tree::{AssignForm, BinaryOp, ExprId, ExprKind, Init, Ty, UnaryOp, VarId};
use crate::{Scalar, Space};

fn constant(value: i128, scalar: Scalar) -> Int {
    Int {
        poly: value.into(),
        scalar,
        is_exact: true,
    }
}

impl Prover<'_> {
    /// Evaluates `id`. The value has the shape that [`Self::create_arbitrary`] gives its type.
    pub(super) fn visit_expr(&mut self, id: ExprId) -> Value {
        self.visits += 1;
        if self.can_skip_expr(id) {
            return Value::Unknown;
        }
        match self.evaluate(id) {
            Value::Unknown => self.create_arbitrary(self.tree[id].ty),
            value => value,
        }
    }

    pub(super) fn evaluate_int(&mut self, id: ExprId) -> Int {
        let Value::Int(int) = self.visit_expr(id) else {
            unreachable!("an integer expression has an integer value")
        };
        int
    }

    /// The exact value of an integer expression.
    pub(super) fn evaluate_exact(&mut self, id: ExprId) -> Poly {
        let int = self.evaluate_int(id);
        self.make_exact(&int)
    }

    /// The same for an expression without effects that this path may not evaluate, and that therefore records no proof result.
    pub(super) fn evaluate_speculatively(&mut self, id: ExprId) -> Poly {
        let proof_results = std::mem::take(&mut self.proof_results);
        let number = self.evaluate_exact(id);
        self.proof_results = proof_results;
        number
    }

    fn evaluate(&mut self, id: ExprId) -> Value {
        let (tree, ty) = (self.tree, self.tree[id].ty);
        match &tree[id].kind {
            ExprKind::Int(value) => tree.types.integer(ty).map_or(Value::Unknown, |scalar| {
                Value::Int(constant(*value, scalar))
            }),
            ExprKind::Float(_) | ExprKind::Named(_) | ExprKind::Sampler(_) | ExprKind::Str(_) => {
                Value::Unknown
            }
            ExprKind::Null => Pointer {
                object: None,
                offset: Poly::ZERO,
                start: Poly::ZERO,
                end: Poly::ZERO,
                align: Poly::ZERO,
            }
            .into(),
            ExprKind::Member { base, field } if tree.place_quals(id).is_none() => {
                self.visit_expr(*base).part(*field).clone()
            }
            ExprKind::Swizzle { base, lanes } if tree.place_quals(id).is_none() => {
                let vector = self.visit_expr(*base);
                self.lanes_of(&vector, lanes, ty)
            }
            ExprKind::Var(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref { .. }
            | ExprKind::Element { .. }
            | ExprKind::Member { .. }
            | ExprKind::Swizzle { .. } => {
                let at = self.visit_place(id);
                self.read(id, at.as_ref())
            }
            ExprKind::Address(place) => self.address(*place).map_or(Value::Unknown, Value::from),
            &ExprKind::Operand { place, reads, .. } => {
                let at = self.visit_place(place);
                if reads {
                    self.record_read(
                        place,
                        at.as_ref().filter(|_| {
                            !matches!(tree[place].kind, ExprKind::Deref { count: 2.., .. })
                        }),
                    );
                }
                at.map_or(Value::Unknown, Value::from)
            }
            &ExprKind::Offset {
                pointer,
                index,
                backward,
            } => {
                let (pointer, index) = (self.visit_expr(pointer), self.evaluate_exact(index));
                // As in the emitted text, a type without a size counts as one byte.
                let pointee = tree
                    .types
                    .pointer(ty)
                    .map(|(pointee, _)| pointee)
                    .filter(|&pointee| tree.types.is_complete(pointee) || pointee == Ty::VOID);
                let step = pointee.map(|pointee| {
                    i128::from(tree.types.size(pointee)) * if backward { -1 } else { 1 }
                });
                pointer
                    .as_pointer()
                    .zip(step)
                    .map_or(Value::Unknown, |(pointer, step)| {
                        pointer.offset_by(&(&index * &step.into())).into()
                    })
            }
            &ExprKind::Distance(to, from) => self.visit_pointer_difference(to, from, ty),
            &ExprKind::Unary(op, operand) => {
                let operand = self.visit_expr(operand);
                self.lane_wise(id, &[operand], |this, lanes| match op {
                    UnaryOp::Negate => {
                        this.arithmetic(BinaryOp::Sub, &constant(0, lanes[0].scalar), lanes[0])
                    }
                    UnaryOp::Complement => (
                        this.integer(
                            &-&lanes[0].poly - 1,
                            lanes[0].scalar,
                            lanes[0].is_exact && lanes[0].scalar.is_signed(),
                        ),
                        true,
                    ),
                })
            }
            &ExprKind::Binary(op, left, right) => self.visit_binary(id, op, left, right),
            &ExprKind::Logical { all, left, right } => {
                let left = self.visit_expr(left);
                self.branch(&left, |this, is_true| {
                    if is_true != all {
                        return Value::Int(constant(is_true.into(), Scalar::Int));
                    }
                    let right = this.visit_expr(right);
                    Value::Int(this.convert_to_boolean(&right))
                })
            }
            &ExprKind::Choose {
                cond,
                then,
                otherwise,
            } => {
                let cond = self.visit_expr(cond);
                self.branch(&cond, |this, is_true| {
                    this.visit_expr(if is_true { then } else { otherwise })
                })
            }
            &ExprKind::Sequence(first, second) => {
                self.visit_expr(first);
                self.visit_expr(second)
            }
            &ExprKind::Assign { place, value, form } => self.visit_assignment(place, value, form),
            ExprKind::Current => self.current.clone(),
            &ExprKind::Convert(operand) => self.visit_conversion(id, operand),
            ExprKind::Vector(parts) => {
                let mut lanes = Vec::new();
                for &part in parts {
                    match self.visit_expr(part) {
                        Value::Parts(own) => lanes.extend_from_slice(&own),
                        lane => lanes.push(lane),
                    }
                }
                if get_tracked_parts(self.tree, ty).is_some() {
                    Value::Parts(lanes.into())
                } else {
                    Value::Unknown
                }
            }
            ExprKind::Call(function, args) => {
                let args = args.iter().map(|&arg| self.visit_expr(arg)).collect();
                self.visit_call(*function, args)
            }
            ExprKind::Builtin(call) => self.visit_builtin(id, call),
            &ExprKind::Block(body, value) => self.visit_block(body, |this| {
                value.map_or(Value::Unknown, |value| this.visit_expr(value))
            }),
        }
    }

    pub(super) fn lanes_of(&mut self, vector: &Value, lanes: &[u8], ty: Ty) -> Value {
        match (lanes, get_tracked_parts(self.tree, ty)) {
            ([only], _) => vector.part((*only).into()).clone(),
            (_, Some(parts)) => {
                let picked = lanes.iter().zip(parts).map(|(&lane, (ty, _))| {
                    match vector.part(lane.into()) {
                        Value::Unknown => self.create_arbitrary(ty),
                        known => known.clone(),
                    }
                });
                Value::Parts(picked.collect())
            }
            _ => Value::Unknown,
        }
    }

    /// Applies an operation to integers, or to each lane of vectors, and records whether it is defined.
    pub(super) fn lane_wise(
        &mut self,
        id: ExprId,
        operands: &[Value],
        mut operation: impl FnMut(&mut Self, &[&Int]) -> (Int, bool),
    ) -> Value {
        let Some((_, lanes)) = self
            .tree
            .types
            .shape(self.tree[id].ty)
            .filter(|shape| !shape.0.is_float())
        else {
            return Value::Unknown;
        };
        let mut is_defined = true;
        let mut lane = |this: &mut Self, at: usize| {
            let ints: Option<Vec<_>> = operands
                .iter()
                .map(|operand| operand.as_int().or(operand.part(at).as_int()))
                .collect();
            let result = ints.map(|ints| operation(this, &ints));
            is_defined &= result.as_ref().is_some_and(|result| result.1);
            result.map(|result| Value::Int(result.0))
        };
        let value = match lanes {
            1 => lane(self, 0),
            ..=super::state::MAX_LANES => (0..lanes.into())
                .map(|at| lane(self, at))
                .collect::<Option<_>>()
                .map(Value::Parts),
            _ => None,
        };
        if matches!(
            self.tree[id].kind,
            ExprKind::Binary(..) | ExprKind::Unary(..)
        ) {
            self.record_proof_result(
                ProofObligation::Arithmetic(id),
                is_defined && value.is_some(),
            );
        }
        value.unwrap_or(Value::Unknown)
    }

    fn visit_binary(&mut self, id: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Value {
        let operands = [self.visit_expr(left), self.visit_expr(right)];
        if self.tree.types.pointer(self.tree[left].ty).is_some()
            && !matches!(op, BinaryOp::Eq | BinaryOp::Ne)
        {
            let are_inside = operands.iter().all(|pointer| {
                pointer.as_pointer().is_some_and(|pointer| {
                    pointer
                        .bounds_constraints(0)
                        .into_iter()
                        .all(|constraint| self.prove_nonnegative(constraint))
                })
            });
            self.record_proof_result(ProofObligation::Arithmetic(id), are_inside);
        }
        match &operands {
            _ if !op.is_comparison() => self.lane_wise(id, &operands, |this, lanes| {
                this.arithmetic(op, lanes[0], lanes[1])
            }),
            [Value::Int(a), Value::Int(b)] => Value::Int(self.comparison(op, a, b)),
            [Value::Pointer(a), Value::Pointer(b)] if self.are_near(a, b) => {
                let (lesser, greater) = if matches!(op, BinaryOp::Gt | BinaryOp::Le) {
                    (b, a)
                } else {
                    (a, b)
                };
                Value::Int(self.relation(op, &lesser.offset, &greater.offset))
            }
            [Value::Parts(_), Value::Parts(_)] => self.lane_wise(id, &operands, |this, lanes| {
                let truth = this.comparison(op, lanes[0], lanes[1]).poly;
                (
                    this.integer(-&truth, lanes[0].scalar.with_sign(true), true),
                    true,
                )
            }),
            _ if self.tree[id].ty == Ty::INT => Value::Int(self.create_arbitrary_boolean()),
            _ => Value::Unknown,
        }
    }

    /// Whether two pointers into one object are so close that no device's addresses wrap between them.
    fn are_near(&mut self, a: &Pointer, b: &Pointer) -> bool {
        let is_global = |object: VarId| {
            self.tree
                .types
                .pointer(self.tree[object].ty)
                .is_some_and(|(_, quals)| quals.space == Space::Global)
        };
        let width = if a.object.is_some_and(is_global) {
            self.tree.types.word.with_sign(true)
        } else {
            Scalar::Int
        };
        a.object.is_some() && a.object == b.object && self.fits(&(&a.offset - &b.offset), width)
    }

    fn visit_pointer_difference(&mut self, to: ExprId, from: ExprId, ty: Ty) -> Value {
        let types = &self.tree.types;
        let size = types
            .pointer(self.tree[to].ty)
            .map_or(0, |(pointee, _)| types.size(pointee));
        match (
            self.visit_expr(to),
            self.visit_expr(from),
            types.integer(ty),
        ) {
            (Value::Pointer(a), Value::Pointer(b), Some(scalar)) if self.are_near(&a, &b) => {
                (&a.offset - &b.offset)
                    .divided_by(&size.into())
                    .map_or(Value::Unknown, |poly| {
                        Value::Int(self.integer(poly, scalar, true))
                    })
            }
            _ => Value::Unknown,
        }
    }

    fn visit_conversion(&mut self, id: ExprId, operand: ExprId) -> Value {
        let (value, ty) = (self.visit_expr(operand), self.tree[id].ty);
        match (&value, self.tree.types.shape(ty)) {
            _ if ty == Ty::BOOL => Value::Int(Int {
                scalar: Scalar::UChar,
                ..self.convert_to_boolean(&value)
            }),
            (Value::Pointer(_), None) if ty != Ty::VOID => value,
            (_, Some((to, _))) => self.lane_wise(id, &[value], |this, lanes| {
                (this.convert(lanes[0], to), true)
            }),
            _ => Value::Unknown,
        }
    }

    fn visit_assignment(&mut self, place: ExprId, value: ExprId, form: AssignForm) -> Value {
        let at = self.visit_place(place);
        let old = if form == AssignForm::Plain {
            Value::Unknown
        } else {
            self.read(place, at.as_ref())
        };
        let outer = std::mem::replace(&mut self.current, old);
        let new = self.visit_expr(value);
        let old = std::mem::replace(&mut self.current, outer);
        self.write(place, at.as_ref(), new.clone());
        match form {
            AssignForm::Plain => new,
            // An update whose check fails gives zero.
            _ if at.is_none() && !self.is_named(place) => Value::Unknown,
            AssignForm::Update => new,
            AssignForm::Postfix => old,
        }
    }

    pub(super) fn visit_declaration(&mut self, var: VarId) {
        self.declare_array(var);
        let own = &self.tree[var];
        let value = own
            .init
            .as_ref()
            .map_or(Value::Unknown, |init| self.initial_value(init, own.ty));
        if value == Value::Unknown || !self.tracks(var) {
            self.state.vars.remove(&var);
        } else {
            self.state.vars.insert(var, value);
        }
    }

    fn initial_value(&mut self, init: &Init, ty: Ty) -> Value {
        let items = match init {
            Init::Value(value) => return self.visit_expr(*value),
            Init::List(items) => items,
        };
        let mut whole = match self.create_arbitrary(ty) {
            Value::Parts(parts) => parts.to_vec(),
            _ => Vec::new(),
        };
        for (position, item) in items {
            let value = self.initial_value(item, self.tree.types.part(ty, *position));
            whole
                .get_mut(*position as usize)
                .into_iter()
                .for_each(|part| *part = value.clone());
        }
        if whole.is_empty() {
            Value::Unknown
        } else {
            Value::Parts(whole.into())
        }
    }
}
