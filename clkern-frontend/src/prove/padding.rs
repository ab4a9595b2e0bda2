//! Proves that a kernel's own guard stops the work-items that pad its grid, so that it needs no inserted guard.

use super::poly::{Poly, less_than};
use super::prover::Prover;
use super::state::{State, Value};
use crate::analyse::ProofObligation;
use crate::tree::{ExprId, StmtId, StmtKind};

/// The maximum work-group size on one axis, and so an upper bound on the padding.
pub(super) const MAX_GROUP_EXTENT: u64 = 8192;

impl Prover<'_> {
    pub(super) fn prove_padding_has_no_effect(&mut self, args: &[Value]) {
        let failed_conditions = self.solver.failed_conditions.len();
        for padded_axis in 0..self.axes.len() {
            let (required, proof_results) =
                (self.solver.required.len(), self.proof_results.clone());
            self.state = State::default();
            self.pad_grid(padded_axis);
            self.bind(self.analysis.kernel, args.to_vec());
            if self.has_no_effect(self.tree.body(self.analysis.kernel)) {
                self.record_proof_result(ProofObligation::NoEffectPastGrid(padded_axis), true);
            } else {
                self.solver.required.truncate(required);
                self.proof_results = proof_results;
            }
        }
        self.solver.failed_conditions.truncate(failed_conditions);
    }

    /// Assumes an arbitrary work-item that is past the grid on `padded_axis`.
    fn pad_grid(&mut self, padded_axis: usize) {
        for axis in 0..self.axes.len() {
            let id = Poly::from(self.solver.atoms.add_bounded((0, u64::MAX.into())));
            let size = self.axes[axis].global_size.clone();
            self.assume_nonnegative(less_than(&id, &(&size + i128::from(MAX_GROUP_EXTENT))));
            if axis == padded_axis {
                self.add_fact(super::condition::condition(&id - &size));
            }
            self.axes[axis].global_id = id;
        }
    }

    /// Executes a statement, and returns whether it has no side effect for any such work-item.
    fn has_no_effect(&mut self, id: StmtId) -> bool {
        let tree = self.tree;
        match tree[id].kind {
            _ if self.state.is_dead => true,
            StmtKind::Block(ref body) => body.iter().all(|&stmt| self.has_no_effect(stmt)),
            StmtKind::Expr(_) | StmtKind::Declare(_) if tree.only_computes(id) => {
                self.visit_stmt(id);
                true
            }
            StmtKind::If {
                cond,
                then,
                otherwise,
            } if tree.only_computes(cond) => {
                self.branches_have_no_effect(cond, [Some(then), otherwise])
            }
            StmtKind::Return(None) => {
                self.end_path();
                true
            }
            _ => {
                self.state.is_dead = self.is_unreachable();
                self.state.is_dead
            }
        }
    }

    fn branches_have_no_effect(&mut self, cond: ExprId, branches: [Option<StmtId>; 2]) -> bool {
        let (cond, mut has_no_effect) = (self.visit_expr(cond), true);
        self.branch(&cond, |this, is_true| {
            has_no_effect = has_no_effect
                && branches[usize::from(!is_true)].is_none_or(|branch| this.has_no_effect(branch));
            Value::Unknown
        });
        has_no_effect
    }
}
