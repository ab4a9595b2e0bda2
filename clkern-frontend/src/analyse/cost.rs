//! A static estimate of a work-item's running time.

use rustc_hash::FxHashMap;

use crate::tree::{ExprKind, FunctionId, Node, StmtId, StmtKind, Tree};

/// The maximum number of expressions that the last of `functions` evaluates, if `get_trip_count` bounds every loop.
/// Callees precede their callers in `functions`.
pub(super) fn count_evaluations(
    tree: &Tree,
    functions: &[FunctionId],
    get_trip_count: impl Fn(StmtId) -> Option<u64>,
) -> Option<u64> {
    let (mut function_costs, mut evaluation_count) =
        (FxHashMap::<FunctionId, u64>::default(), 0_u64);
    for &function in functions {
        let mut pending = vec![(Node::from(tree.body(function)), 1_u64)];
        evaluation_count = 0;
        while let Some((node, mut execution_count)) = pending.pop() {
            match node {
                Node::Expr(id) => {
                    let node_cost = match &tree[id].kind {
                        ExprKind::Call(callee, _) => function_costs[callee],
                        _ => 1,
                    };
                    evaluation_count =
                        evaluation_count.saturating_add(node_cost.saturating_mul(execution_count));
                }
                Node::Stmt(id) => match tree[id].kind {
                    StmtKind::Loop(_) => {
                        execution_count = execution_count.saturating_mul(get_trip_count(id)?.max(1))
                    }
                    StmtKind::Goto { backward: true, .. } => return None,
                    _ => {}
                },
            }
            tree.each_child(node, |child| pending.push((child, execution_count)));
        }
        function_costs.insert(function, evaluation_count);
    }
    Some(evaluation_count)
}

#[cfg(test)]
mod tests {
    use crate::{Headers, Input, Target, Unit};

    fn is_short_running(body: &str) -> bool {
        let source = format!(
            "int sum(global int *x) {{ int all = 0; for (int i = 0; i < 9; i++) all += x[i]; return all; }}
             kernel void k(global int *x, int n) {{ {body} }}"
        );
        let input = Input {
            text: source.into_bytes().into(),
            ..Input::default()
        };
        let unit = Unit::parse(&input, &Target::common(), &mut Headers::default());
        unit.unwrap().check(0).unwrap().usage().is_short_running
    }

    #[test]
    fn loops_and_calls_multiply() {
        assert!(is_short_running("x[0] = sum(x);"));
        assert!(is_short_running(
            "for (int i = n - 1; i <= n + 1; i++) x[i] = 0;"
        ));
        assert!(!is_short_running(
            "for (int i = 0; i < 20; i++) x[i] = sum(x);"
        ));
        assert!(!is_short_running("for (int i = 0; i < n; i++) x[i] = 0;"));
        assert!(!is_short_running("again: if (x[0]--) goto again;"));
        assert!(!is_short_running("atomic_inc(x);"));
    }
}
