//! Variables whose values the prover must not track.

use rustc_hash::FxHashSet;

use crate::tree::{ExprKind, FunctionId, Node, StmtKind, Tree, VarId};

/// The operands of `node`, if C leaves their order unspecified and one may have a side effect.
pub(super) fn get_unordered_operands(tree: &Tree, node: Node) -> Vec<Node> {
    let has_unordered_operands = match node {
        Node::Expr(id) => {
            tree[id].has_effects
                && !matches!(
                    tree[id].kind,
                    ExprKind::Logical { .. }
                        | ExprKind::Choose { .. }
                        | ExprKind::Sequence(..)
                        | ExprKind::Block(..)
                )
        }
        Node::Stmt(id) => matches!(tree[id].kind, StmtKind::Declare(_)),
    };
    let mut operands = Vec::new();
    if has_unordered_operands {
        tree.each_child(node, |operand| operands.push(operand));
    }
    operands
}

/// Returns the variables that one operand modifies and another references: C leaves their evaluation order unspecified.
pub(super) fn find_unsequenced_variables(
    tree: &Tree,
    functions: &[FunctionId],
) -> FxHashSet<VarId> {
    let mut found = FxHashSet::default();
    for node in functions
        .iter()
        .flat_map(|&function| tree.nodes(tree.body(function)))
    {
        let operands = get_unordered_operands(tree, node);
        let has_effects = |operand: &&Node| {
            operands.len() > 1 && matches!(operand, Node::Expr(id) if tree[*id].has_effects)
        };
        for modifier in operands.iter().filter(has_effects) {
            let changed: FxHashSet<_> =
                tree.assignments_in(*modifier).map(|(var, _)| var).collect();
            let others = operands
                .iter()
                .filter(|&other| other != modifier && !changed.is_empty())
                .flat_map(|&other| tree.exprs_in(other));
            found.extend(others.filter_map(|(_, kind)| match kind {
                ExprKind::Var(var) if changed.contains(var) => Some(*var),
                _ => None,
            }));
        }
    }
    found
}
