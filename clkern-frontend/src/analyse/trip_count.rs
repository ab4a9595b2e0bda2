//! Trip counts that are known without a launch.

use rustc_hash::FxHashMap;

use super::InductionVariable;
use crate::tree::{
    AssignForm, BinaryOp, ExprId, ExprKind, FunctionId, Init, Loop, StmtId, StmtKind, Tree, VarId,
};

/// Longer loops are treated like any other.
const MAX_TRIP_COUNT: i128 = 1 << 16;

/// A loop such as `for (int i = x - 1; i <= x + 1; i++)`.
#[derive(Debug)]
pub(crate) struct ConstantSpanLoop {
    /// The maximum trip count, unless one of `sums` overflows.
    pub trip_count: u64,
    pub sums: Vec<ExprId>,
}

/// Returns the maximum trip count of each loop with constant bounds, and the constant-span loops.
pub(super) fn find_trip_counts(
    tree: &Tree,
    functions: &[FunctionId],
) -> (FxHashMap<StmtId, u64>, FxHashMap<StmtId, ConstantSpanLoop>) {
    let structured = functions
        .iter()
        .filter(|&&function| !tree[function].unstructured);
    let blocks = structured
        .flat_map(|&function| tree.stmts_in(tree.body(function)))
        .filter_map(|(_, kind)| match kind {
            StmtKind::Block(body) => body.split_last(),
            _ => None,
        });
    let (mut constant_trip_counts, mut constant_span_loops) =
        (FxHashMap::default(), FxHashMap::default());
    for (&id, before) in blocks {
        if let StmtKind::Loop(loop_stmt) = &tree[id].kind
            && let Some(counter) =
                InductionVariable::detect(tree, loop_stmt).filter(|counter| counter.is_unconverted)
            && let Some(first) = find_initial_value(tree, counter.var, before)
        {
            constant_trip_counts.extend(
                compute_constant_trip_count(tree, &counter, first)
                    .map(|trip_count| (id, trip_count)),
            );
            constant_span_loops.extend(
                detect_constant_span(tree, (id, loop_stmt), &counter, first)
                    .map(|span_loop| (id, span_loop)),
            );
        }
    }
    (constant_trip_counts, constant_span_loops)
}

/// Returns the trip count from `first` to `bound`, and the final value of `counter`.
fn compute_trip_count(
    tree: &Tree,
    counter: &InductionVariable,
    first: i128,
    bound: i128,
) -> Option<(u64, i128)> {
    let step_size = tree
        .constant(counter.step)
        .filter(|&step_size| step_size > 0)?;
    let (span, step) = match (counter.comparison, counter.step_op) {
        (BinaryOp::Lt | BinaryOp::Le, BinaryOp::Add) => (bound - first, step_size),
        (BinaryOp::Gt | BinaryOp::Ge, BinaryOp::Sub) => (first - bound, -step_size),
        _ => return None,
    };
    let trip_count =
        (span + i128::from(matches!(counter.comparison, BinaryOp::Le | BinaryOp::Ge)) + step_size
            - 1)
        .max(0)
            / step_size;
    (trip_count <= MAX_TRIP_COUNT).then_some((trip_count as u64, first + trip_count * step))
}

fn compute_constant_trip_count(
    tree: &Tree,
    counter: &InductionVariable,
    first: ExprId,
) -> Option<u64> {
    let (trip_count, last) = compute_trip_count(
        tree,
        counter,
        tree.constant(first)?,
        tree.constant(counter.bound)?,
    )?;
    let (min, max) = tree.types.integer(tree[counter.var].ty)?.range();
    (min..=max).contains(&last).then_some(trip_count)
}

fn detect_constant_span(
    tree: &Tree,
    (id, loop_stmt): (StmtId, &Loop),
    counter: &InductionVariable,
    first: ExprId,
) -> Option<ConstantSpanLoop> {
    let ExprKind::Assign { value: step, .. } = tree[loop_stmt.step?].kind else {
        return None;
    };
    let mut sums = vec![step];
    let mut split_offset = |end: ExprId| {
        let (centre, distance) = match tree[end].kind {
            ExprKind::Binary(BinaryOp::Add, centre, distance) => (centre, tree.as_int(distance)?),
            ExprKind::Binary(BinaryOp::Sub, centre, distance) => (centre, -tree.as_int(distance)?),
            _ => (end, 0),
        };
        sums.extend((centre != end).then_some(end));
        match tree[centre].kind {
            ExprKind::Var(centre) => Some((centre, distance)),
            _ => None,
        }
    };
    let ((centre, first), (other, bound)) = (split_offset(first)?, split_offset(counter.bound)?);
    let has_constant_span = centre == other
        && centre != counter.var
        && tree[centre].is_register()
        && tree.as_int(counter.step).is_some()
        && tree.types.integer(tree[counter.var].ty)?.is_signed()
        && tree
            .assignments_in(id)
            .all(|(changed, _)| changed != centre);
    let (trip_count, _) =
        compute_trip_count(tree, counter, first, bound).filter(|_| has_constant_span)?;
    Some(ConstantSpanLoop { trip_count, sums })
}

/// The value that the last assignment in `before` gives `counter`, if only declarations follow that assignment.
fn find_initial_value(tree: &Tree, counter: VarId, before: &[StmtId]) -> Option<ExprId> {
    for &stmt in before.iter().rev() {
        match tree[stmt].kind {
            StmtKind::Declare(var) if var == counter => {
                return if let Some(Init::Value(value)) = tree[var].init {
                    Some(value)
                } else {
                    None
                };
            }
            StmtKind::Declare(_) if tree.assignments_in(stmt).next().is_none() => {}
            StmtKind::Expr(first) => {
                return match tree[first].kind {
                    ExprKind::Assign {
                        place,
                        value,
                        form: AssignForm::Plain,
                    } if matches!(tree[place].kind, ExprKind::Var(var) if var == counter) => {
                        Some(value)
                    }
                    _ => None,
                };
            }
            _ => return None,
        }
    }
    None
}
