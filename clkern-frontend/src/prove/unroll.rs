//! Unrolls a short loop whose recurrences no candidate invariant covers.

use super::prover::Prover;
use crate::tree::{AssignForm, BinaryOp, ExprId, ExprKind, Loop, StmtId, VarId};

const MAX_UNROLL_COUNT: u64 = 32;
const MAX_NESTED_UNROLL_COUNT: u64 = 256;

impl Prover<'_> {
    /// The variable that an assignment updates by a constant, and whether it multiplies or divides it.
    fn constant_update(&self, update: ExprId) -> Option<(VarId, bool)> {
        let tree = self.tree;
        let ExprKind::Assign { place, value, form } = tree[update].kind else {
            return None;
        };
        let var = tree.root_var(place)?;
        let (from, by, is_geometric) = match tree[tree.unconverted(value)].kind {
            ExprKind::Binary(op, from, by) => (
                from,
                by,
                matches!(
                    op,
                    BinaryOp::Mul | BinaryOp::Div | BinaryOp::Shl | BinaryOp::Shr
                ),
            ),
            ExprKind::Offset { pointer, index, .. } => (pointer, index, false),
            _ => return None,
        };
        let is_self_update =
            form != AssignForm::Plain || tree.root_var(tree.unconverted(from)) == Some(var);
        (is_self_update && tree.as_int(by).is_some()).then_some((var, is_geometric))
    }

    /// The maximum number of iterations to unroll: for a geometric induction variable, or for several that advance
    /// together.
    fn get_unroll_count(&self, id: StmtId, cond: ExprId, changed: &[VarId]) -> Option<u64> {
        let tree = self.tree;
        let counters: Vec<_> = tree
            .assignments_in(id)
            .filter_map(|(_, update)| self.constant_update(update))
            .filter(|(var, _)| changed.contains(var))
            .collect();
        let is_tested = |var: VarId| {
            tree.exprs_in(cond)
                .any(|(_, kind)| matches!(kind, ExprKind::Var(own) if *own == var))
        };
        let trip_count = match self.analysis.constant_trip_counts.get(&id) {
            Some(&trip_count) => counters
                .iter()
                .any(|counter| counter.0 != counters[0].0)
                .then_some(trip_count),
            None => counters
                .iter()
                .any(|&(var, is_geometric)| is_geometric && is_tested(var))
                .then_some(MAX_UNROLL_COUNT),
        };
        trip_count.filter(|&trip_count| {
            trip_count <= MAX_UNROLL_COUNT && self.unrolled * trip_count <= MAX_NESTED_UNROLL_COUNT
        })
    }

    /// Returns whether it reached the loop's end. If not, the state is that at the header of some iteration.
    pub(super) fn unroll(&mut self, id: StmtId, loop_stmt: &Loop, changed: &[VarId]) -> bool {
        let Some((cond, trip_count)) = loop_stmt
            .cond
            .filter(|_| loop_stmt.tests_first)
            .and_then(|cond| Some((cond, self.get_unroll_count(id, cond, changed)?)))
        else {
            return false;
        };
        let (outer, mut has_ended) = (self.unrolled, false);
        self.unrolled = outer * trip_count.max(1);
        for _ in 0..=trip_count {
            let before = self.state.clone();
            let cond = self.visit_expr(cond);
            // Unrolling a search whose trip count depends on the launch would only lengthen the precondition.
            let is_constant = cond
                .as_int()
                .is_some_and(|int| int.poly.as_constant().is_some());
            let may_unroll = !self.is_budget_exhausted()
                && (is_constant || !self.analysis.may_exit_on_fault(id));
            match may_unroll.then(|| self.decide(&cond)).flatten() {
                Some(true) => self.visit_body_and_step(loop_stmt),
                Some(false) => {
                    // Its obligations need a result even if no work-item ever enters it.
                    let after = self.end_path();
                    self.visit_body_and_step(loop_stmt);
                    (self.state, has_ended) = (after, true);
                    break;
                }
                None => {
                    self.state = before;
                    break;
                }
            }
        }
        self.unrolled = outer;
        has_ended
    }
}
