//! Operators.

use super::Builder;
use crate::Space;
use crate::source::Loc;
use crate::tree::{
    AssignForm, BinaryOp, ExprId, ExprKind, Qualifiers, Result, Role, Ty, TypeKind, UnaryOp, fold,
    invalid,
};

impl Builder<'_> {
    pub fn build_unary(&mut self, op: UnaryOp, operand: ExprId, loc: Loc) -> Result<ExprId> {
        let operand = self.promote(operand)?;
        let ty = self.ty(operand);
        if op == UnaryOp::Complement {
            self.require_integers(operand)?;
        }
        match self.tree.as_int(operand) {
            Some(value) => Ok(self.build_int(
                if op == UnaryOp::Negate {
                    -value
                } else {
                    !value
                },
                ty,
                loc,
            )),
            None => self.add_expr(ExprKind::Unary(op, operand), ty, loc),
        }
    }

    fn require_integers(&self, id: ExprId) -> Result<()> {
        if self.shape(id).is_some_and(|shape| !shape.0.is_float()) {
            Ok(())
        } else {
            self.fail_expecting(id, "an integer")
        }
    }

    fn is_pointer(&self, id: ExprId) -> bool {
        self.tree.types.pointer(self.ty(id)).is_some()
    }

    pub fn build_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        use BinaryOp::*;
        let (left, right) = (self.decay(left)?, self.decay(right)?);
        if self.is_pointer(left) || self.is_pointer(right) {
            return self.build_pointer_binary(op, left, right, loc);
        }
        if matches!(op, Rem | Shl | Shr | And | Xor | Or) {
            self.require_integers(left)?;
            self.require_integers(right)?;
        }
        let (left, right) = if matches!(op, Shl | Shr) {
            self.convert_shift_operands(left, right)?
        } else {
            (left, right)
        };
        let operands = self.find_common_type(left, right, loc)?;
        let (left, right) = (
            self.convert(left, operands)?,
            self.convert(right, operands)?,
        );
        let (scalar, lanes) = self
            .tree
            .types
            .shape(operands)
            .expect("a common type is a number");
        let ty = if op.is_comparison() {
            self.get_comparison_type(scalar, lanes)
        } else {
            operands
        };
        match self
            .tree
            .as_int(left)
            .zip(self.tree.as_int(right))
            .and_then(|(a, b)| fold(op, a, b, scalar))
        {
            Some(value) => Ok(self.build_int(value, ty, loc)),
            None => self.add_expr(ExprKind::Binary(op, left, right), ty, loc),
        }
    }

    /// The type of a comparison's result.
    pub(super) fn get_comparison_type(&mut self, scalar: crate::Scalar, lanes: u8) -> Ty {
        if lanes == 1 {
            Ty::INT
        } else {
            self.tree.types.shaped(scalar.with_sign(true), lanes)
        }
    }

    /// Converts the shift count to the type of the shifted operand. Only its low bits matter.
    fn convert_shift_operands(&mut self, left: ExprId, count: ExprId) -> Result<(ExprId, ExprId)> {
        let left = self.promote(left)?;
        let (ty, types) = (self.ty(left), &self.tree.types);
        let count = match types.vector(self.ty(count)) {
            None => self.convert(count, ty)?,
            Some(_) if self.ty(count) == ty => count,
            Some((_, lanes)) if u64::from(lanes) == types.len(ty) => self.build_builtin(
                format!("convert_{}", self.spell(ty)),
                Role::Cast,
                vec![count],
                ty,
                self.tree[count].loc,
            )?,
            Some(_) => return self.fail_expecting(count, "as many counts as lanes"),
        };
        Ok((left, count))
    }

    fn build_pointer_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        match (op, self.is_pointer(left), self.is_pointer(right)) {
            (BinaryOp::Add | BinaryOp::Sub, true, false) => {
                self.build_offset(left, right, op == BinaryOp::Sub, loc)
            }
            (BinaryOp::Add, false, true) => self.build_offset(right, left, false, loc),
            (BinaryOp::Sub, true, true) => {
                let (left, right) = self.unify_pointers(left, right)?;
                self.add_expr(
                    ExprKind::Distance(left, right),
                    Ty::of(self.dialect.word().with_sign(true)),
                    loc,
                )
            }
            _ if op.is_comparison() => {
                let (left, right) = self.unify_pointers(left, right)?;
                self.add_expr(ExprKind::Binary(op, left, right), Ty::INT, loc)
            }
            _ => invalid(
                loc,
                format!(
                    "`{}` does not apply to `{}` and `{}`",
                    op.syntax().0,
                    self.spell(self.ty(left)),
                    self.spell(self.ty(right))
                ),
            ),
        }
    }

    fn build_offset(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        backward: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let index = self.convert_index(index)?;
        self.add_expr(
            ExprKind::Offset {
                pointer,
                index,
                backward,
            },
            self.ty(pointer),
            loc,
        )
    }

    /// Finds a common type for two operands, at least one of which is a pointer.
    fn unify_pointers(&mut self, a: ExprId, b: ExprId) -> Result<(ExprId, ExprId)> {
        let pointer = |id| {
            self.tree
                .types
                .pointer(self.ty(id))
                .filter(|_| !self.is_null(id))
        };
        let ty = match (pointer(a), pointer(b)) {
            (Some((a, a_quals)), Some((b, b_quals))) => {
                let space = if b_quals.space == Space::Generic {
                    Space::Generic
                } else {
                    a_quals.space
                };
                let quals = Qualifiers {
                    space,
                    is_const: a_quals.is_const || b_quals.is_const,
                    is_volatile: a_quals.is_volatile || b_quals.is_volatile,
                };
                self.tree
                    .types
                    .intern(TypeKind::Pointer(if b == Ty::VOID { b } else { a }, quals))
            }
            (None, Some(_)) => self.ty(b),
            _ => self.ty(if self.is_pointer(a) { a } else { b }),
        };
        Ok((
            self.convert_for_assignment(a, ty)?,
            self.convert_for_assignment(b, ty)?,
        ))
    }

    pub fn build_logical(
        &mut self,
        all: bool,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        if [left, right]
            .iter()
            .any(|&id| self.tree.types.vector(self.ty(id)).is_some())
        {
            // On vectors both sides are evaluated.
            let ty = self.find_common_type(left, right, loc)?;
            let [left, right] = [left, right].map(|id| {
                self.convert(id, ty)
                    .and_then(|id| self.compare_with_zero(BinaryOp::Ne, id))
            });
            return self.build_binary(
                if all { BinaryOp::And } else { BinaryOp::Or },
                left?,
                right?,
                loc,
            );
        }
        let (left, right) = (self.build_condition(left)?, self.build_condition(right)?);
        self.add_expr(ExprKind::Logical { all, left, right }, Ty::INT, loc)
    }

    pub fn build_conditional(
        &mut self,
        cond: ExprId,
        then: ExprId,
        otherwise: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let (then, otherwise) = (self.decay(then)?, self.decay(otherwise)?);
        if let Some((mask, lanes)) = self.tree.types.vector(self.ty(cond)) {
            self.require_integers(cond)?;
            let same = self.ty(then) == self.ty(otherwise) && self.shape(then).is_some();
            let common = if same {
                self.ty(then)
            } else {
                self.find_common_type(then, otherwise, loc)?
            };
            let ty = match self.tree.types.shape(common) {
                Some((lane, own)) if lane.size() == mask.size() && (own == 1 || own == lanes) => {
                    self.tree.types.shaped(lane, lanes)
                }
                _ => {
                    return self.fail_expecting(
                        cond,
                        &format!(
                            "a condition with lanes like those of `{}`",
                            self.spell(common)
                        ),
                    );
                }
            };
            let args = vec![self.convert(otherwise, ty)?, self.convert(then, ty)?, cond];
            return self.build_builtin("select", Role::Pure, args, ty, loc);
        }
        let cond = self.build_condition(cond)?;
        let (then, otherwise) = if self.is_pointer(then) || self.is_pointer(otherwise) {
            self.unify_pointers(then, otherwise)?
        } else {
            let ty = match (self.ty(then), self.ty(otherwise)) {
                (Ty::VOID, _) | (_, Ty::VOID) => Ty::VOID,
                (a, b) if a == b && self.tree.types.record(a).is_some() => a,
                _ => self.find_common_type(then, otherwise, loc)?,
            };
            (self.convert(then, ty)?, self.convert(otherwise, ty)?)
        };
        match self.tree.as_int(cond) {
            Some(value) => Ok(if value != 0 { then } else { otherwise }),
            None => self.add_expr(
                ExprKind::Choose {
                    cond,
                    then,
                    otherwise,
                },
                self.ty(then),
                loc,
            ),
        }
    }

    /// `first ?: otherwise`.
    pub fn build_elvis(&mut self, first: ExprId, otherwise: ExprId, loc: Loc) -> Result<ExprId> {
        let first = self.decay(first)?;
        let (cond, var) = self.spill(first)?;
        let then = self.build_var(var, loc)?;
        self.build_conditional(cond, then, otherwise, loc)
    }

    pub fn build_assignment(&mut self, place: ExprId, value: ExprId, loc: Loc) -> Result<ExprId> {
        self.require_writable(place)?;
        let value = self.convert_for_assignment(value, self.ty(place))?;
        self.add_expr(
            ExprKind::Assign {
                place,
                value,
                form: AssignForm::Plain,
            },
            self.ty(place),
            loc,
        )
    }

    /// `place op= operand`, and `++` and `--`.
    pub fn build_update(
        &mut self,
        place: ExprId,
        op: BinaryOp,
        operand: ExprId,
        postfix: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        self.require_writable(place)?;
        let ty = self.ty(place);
        let mut first = Vec::new();
        let operand = self.decay(operand)?;
        let operand = self.hoist_effects(operand, &mut first)?;
        let current = self.add_expr(ExprKind::Current, ty, loc)?;
        let value = self.build_binary(op, current, operand, loc)?;
        let value = self.convert_for_assignment(value, ty)?;
        let form = if postfix {
            AssignForm::Postfix
        } else {
            AssignForm::Update
        };
        let update = self.add_expr(ExprKind::Assign { place, value, form }, ty, loc)?;
        self.sequence_all(first, update)
    }

    /// Moves the effects of `id` into `first`. A product stays a product, so that it still fuses with a sum.
    fn hoist_effects(&mut self, id: ExprId, first: &mut Vec<ExprId>) -> Result<ExprId> {
        let (ty, loc) = (self.ty(id), self.tree[id].loc);
        let mut spilled = |this: &mut Self, id| {
            let (assignment, var) = this.spill(id)?;
            first.push(assignment);
            this.build_var(var, loc)
        };
        match self.tree[id].kind {
            _ if !self.tree[id].has_effects => Ok(id),
            _ if self.shape(id).is_none() => self.fail_expecting(id, "a number"),
            ExprKind::Binary(BinaryOp::Mul, a, b) => {
                let product = ExprKind::Binary(BinaryOp::Mul, spilled(self, a)?, spilled(self, b)?);
                self.add_expr(product, ty, loc)
            }
            _ => spilled(self, id),
        }
    }
}
