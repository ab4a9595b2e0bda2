//! Detection of a `for` loop's basic induction variable.

use crate::tree::{AssignForm, BinaryOp, ExprId, ExprKind, Loop, Node, Tree, VarId};

/// A variable that a loop's condition compares, and that only its step changes.
pub(crate) struct InductionVariable {
    pub var: VarId,
    /// The condition is `var comparison bound`, or the same with its operands swapped.
    pub comparison: BinaryOp,
    pub bound: ExprId,
    /// The step is `var step_op= step`.
    pub step_op: BinaryOp,
    pub step: ExprId,
    /// Whether `var` is an integer, is the left operand of the condition, and is converted neither there nor in the step.
    pub is_unconverted: bool,
}

impl InductionVariable {
    pub fn detect(tree: &Tree, loop_stmt: &Loop) -> Option<Self> {
        let (&ExprKind::Binary(comparison, left, right), &ExprKind::Assign { place, value, form }) =
            (&tree[loop_stmt.cond?].kind, &tree[loop_stmt.step?].kind)
        else {
            return None;
        };
        let ExprKind::Var(var) = tree[place].kind else {
            return None;
        };
        let is_var = |id: ExprId| matches!(tree[id].kind, ExprKind::Var(other) if other == var);
        let (_, bound) = [(left, right), (right, left)]
            .into_iter()
            .find(|&(side, _)| is_var(tree.unconverted(side)))?;
        let (step_op, step) = match tree[tree.unconverted(value)].kind {
            ExprKind::Binary(step_op, _, step) => (step_op, step),
            ExprKind::Offset {
                index,
                backward: false,
                ..
            } => (BinaryOp::Add, index),
            ExprKind::Offset { index, .. } => (BinaryOp::Sub, index),
            _ => return None,
        };
        let is_unconverted = is_var(left)
            && tree.types.integer(tree[var].ty).is_some()
            && matches!(tree[value].kind, ExprKind::Binary(_, current, _) if matches!(tree[current].kind, ExprKind::Current));
        let is_unmodified_elsewhere = tree[var].is_register()
            && [loop_stmt.body.into(), bound.into(), step.into()]
                .into_iter()
                .all(|part: Node| tree.assignments_in(part).all(|(changed, _)| changed != var));
        (form != AssignForm::Plain && comparison.is_comparison() && is_unmodified_elsewhere)
            .then_some(Self {
                var,
                comparison,
                bound,
                step_op,
                step,
                is_unconverted,
            })
    }
}
