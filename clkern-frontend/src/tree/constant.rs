//! Evaluation of constant expressions.

use super::{BinaryOp, ExprId, ExprKind, Init, Tree, Ty, UnaryOp};
use crate::stack;
use crate::{Scalar, Space};

/// The value of type `scalar` that has the low bits of `value`.
pub(crate) fn wrap(value: i128, scalar: Scalar) -> i128 {
    let least = scalar.range().0;
    (value.wrapping_sub(least) & ((1 << scalar.bits()) - 1)) + least
}

/// `a op b` on integers of type `scalar`; `None` for a division by zero.
pub(crate) fn fold(op: BinaryOp, a: i128, b: i128, scalar: Scalar) -> Option<i128> {
    let shift = b as u32 & (scalar.bits() - 1);
    let exact = match op {
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Shl => a.wrapping_shl(shift),
        BinaryOp::Shr => a >> shift,
        BinaryOp::And => a & b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Or => a | b,
        _ => return Some(compare(op, a, b)),
    };
    Some(wrap(exact, scalar))
}

fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> i128 {
    i128::from(match op {
        BinaryOp::Lt => a < b,
        BinaryOp::Gt => a > b,
        BinaryOp::Le => a <= b,
        BinaryOp::Ge => a >= b,
        BinaryOp::Eq => a == b,
        _ => a != b,
    })
}

/// Bounds the work on one expression, which may mention a chain of `const` variables many times.
const STEPS: u32 = 100_000;

impl Tree {
    /// The value that an integer expression is sure to have whenever it runs.
    pub fn constant(&self, id: ExprId) -> Option<i128> {
        self.evaluate(id, false)
    }

    /// The value of an integer constant expression. As in clang, it may use any `const` variable.
    pub fn declared_constant(&self, id: ExprId) -> Option<i128> {
        self.evaluate(id, true)
    }

    fn evaluate(&self, id: ExprId, is_declared: bool) -> Option<i128> {
        Evaluator {
            tree: self,
            steps: STEPS,
            is_declared,
        }
        .int(id)
    }
}

struct Evaluator<'a> {
    tree: &'a Tree,
    steps: u32,
    /// Whether to ignore that a cast can change a `const` variable, that a `goto` can skip its
    /// initializer, and that a device may round or clamp a float differently.
    is_declared: bool,
}

impl Evaluator<'_> {
    /// The expression that gives `id` its value, if `id` is a constant variable or a choice.
    fn forward(&mut self, id: ExprId) -> Option<ExprId> {
        match self.tree[id].kind {
            ExprKind::Var(var) => {
                let var = &self.tree[var];
                let fixed = var.quals.is_const || var.quals.space == Space::Constant;
                let may_differ = var
                    .owner
                    .is_some_and(|owner| var.address_taken || self.tree[owner].unstructured);
                let holds = !var.may_skip_init && (self.is_declared || !may_differ);
                match var.init {
                    Some(Init::Value(value)) if fixed && holds => Some(value),
                    _ => None,
                }
            }
            ExprKind::Choose {
                cond,
                then,
                otherwise,
            } => Some(if self.truth(cond)? { then } else { otherwise }),
            _ => None,
        }
    }

    fn truth(&mut self, id: ExprId) -> Option<bool> {
        Some(self.float(id)? != 0.0)
    }

    fn int(&mut self, id: ExprId) -> Option<i128> {
        self.steps = self.steps.checked_sub(1)?;
        let (tree, expr) = (self.tree, &self.tree[id]);
        let scalar = tree.types.integer(expr.ty)?;
        stack::has_room(1).then_some(())?;
        let value = match expr.kind {
            ExprKind::Int(value) => Some(value),
            ExprKind::Convert(inner) if expr.ty == Ty::BOOL => self.truth(inner).map(i128::from),
            ExprKind::Convert(inner) if tree.types.integer(tree[inner].ty).is_some() => {
                self.int(inner)
            }
            ExprKind::Convert(inner) => self.float(inner).map(|value| value as i128),
            ExprKind::Unary(UnaryOp::Negate, inner) => Some(-self.int(inner)?),
            ExprKind::Unary(UnaryOp::Complement, inner) => Some(!self.int(inner)?),
            ExprKind::Binary(op, a, b) => match tree.types.integer(tree[a].ty) {
                Some(operands) => fold(op, self.int(a)?, self.int(b)?, operands),
                None => Some(compare(op, self.float(a)?, self.float(b)?)),
            },
            ExprKind::Logical { all, left, right } => {
                Some(i128::from(if self.truth(left)? == all {
                    self.truth(right)?
                } else {
                    !all
                }))
            }
            _ => self.forward(id).and_then(|value| self.int(value)),
        }?;
        Some(wrap(value, scalar))
    }

    fn float(&mut self, id: ExprId) -> Option<f64> {
        self.steps = self.steps.checked_sub(1)?;
        let expr = &self.tree[id];
        let scalar = self.tree.types.scalar(expr.ty)?;
        if !scalar.is_float() {
            return self.int(id).map(|value| value as f64);
        }
        if !self.is_declared {
            return None;
        }
        stack::has_room(1).then_some(())?;
        let value = match expr.kind {
            ExprKind::Float(ref digits) => digits.parse().ok(),
            ExprKind::Convert(inner) => self.float(inner),
            ExprKind::Unary(UnaryOp::Negate, inner) => Some(-self.float(inner)?),
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.float(a)?, self.float(b)?);
                Some(match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::Mul => a * b,
                    _ => a / b,
                })
            }
            _ => self.forward(id).and_then(|value| self.float(value)),
        }?;
        match scalar {
            Scalar::Double => Some(value),
            Scalar::Float => Some(f64::from(value as f32)),
            _ => None,
        }
    }
}
