//! Finds the reads of `local` memory that cannot race with a write.
//!
//! A barrier interval is the code that may run between one barrier and the next. If no work-item writes an object in an
//! interval, loads from it are uniform, so a flag or a count in it can control barriers without a uniformity check.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pointers, Reachability};
use crate::Space;
use crate::tree::{ExprId, ExprKind, FunctionId, Node, StmtId, StmtKind, Tree, VarId};

/// A bit for each barrier interval. Intervals that share a bit, or an ignored barrier, only make fewer reads race-free.
type IntervalSet = u64;

/// The variables and dereferences in the kernel's own body that are race-free reads of `local` memory.
pub(super) fn find_race_free_reads(
    tree: &Tree,
    kernel: FunctionId,
    reachability: &Reachability,
    pointers: &Pointers,
) -> FxHashSet<ExprId> {
    if tree[kernel].unstructured {
        return FxHashSet::default();
    }
    let mut analysis = IntervalAnalysis {
        tree,
        pointers,
        intervals: FxHashMap::default(),
        edges: FxHashMap::default(),
        switch: None,
        changed: true,
    };
    while std::mem::take(&mut analysis.changed) {
        analysis.visit_stmt(tree.body(kernel), 1);
    }
    let helpers = reachability
        .functions
        .iter()
        .filter(|&&function| function != kernel);
    let written_by_helpers: FxHashSet<_> = helpers
        .flat_map(|&helper| tree.exprs_in(tree.body(helper)))
        .flat_map(|(id, _)| analysis.get_written_objects(id))
        .collect();
    let (mut written, mut call_intervals) = (FxHashMap::<VarId, IntervalSet>::default(), 0);
    for (&id, &intervals) in &analysis.intervals {
        analysis
            .get_written_objects(id)
            .for_each(|var| *written.entry(var).or_default() |= intervals);
        if matches!(tree[id].kind, ExprKind::Call(..)) {
            call_intervals |= intervals;
        }
    }
    written_by_helpers
        .into_iter()
        .for_each(|var| *written.entry(var).or_default() |= call_intervals);
    let is_race_free = |&(&id, &intervals): &(&ExprId, &IntervalSet)| {
        matches!(tree[id].kind, ExprKind::Var(_) | ExprKind::Deref { .. })
            && tree
                .place_quals(id)
                .is_some_and(|quals| quals.space == Space::Local)
            && analysis.pointers.get_objects(tree, id).all(|var| {
                written
                    .get(&var)
                    .is_none_or(|write_intervals| write_intervals & intervals == 0)
            })
    };
    analysis
        .intervals
        .iter()
        .filter(is_race_free)
        .map(|(&id, _)| id)
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Edge {
    /// To the top of a loop, or to the labels of a `switch`.
    Into(StmtId),
    Continue(StmtId),
    Break(StmtId),
}

struct IntervalAnalysis<'a> {
    tree: &'a Tree,
    pointers: &'a Pointers,
    /// The intervals in which each expression may be evaluated.
    intervals: FxHashMap<ExprId, IntervalSet>,
    edges: FxHashMap<Edge, IntervalSet>,
    /// The innermost `switch`.
    switch: Option<StmtId>,
    /// Whether a loop's back edge has added an interval to its header.
    changed: bool,
}

impl IntervalAnalysis<'_> {
    fn get_written_objects(&self, id: ExprId) -> impl Iterator<Item = VarId> {
        let place = match self.tree[id].kind {
            ExprKind::Assign { place, .. }
            | ExprKind::Operand {
                place,
                writes: true,
                ..
            } => Some(place),
            _ => None,
        };
        place
            .into_iter()
            .flat_map(|place| self.pointers.get_objects(self.tree, place))
    }

    fn record_intervals(&mut self, node: impl Into<Node>, current: IntervalSet) {
        for (id, _) in self.tree.exprs_in(node) {
            *self.intervals.entry(id).or_default() |= current;
        }
    }

    /// Adds `current` to the intervals in which `jump` is taken, and returns the union.
    fn join(&mut self, jump: Edge, current: IntervalSet) -> IntervalSet {
        let all = self.edges.entry(jump).or_default();
        *all |= current;
        *all
    }

    /// Returns the intervals in which the statement may end.
    fn visit_stmt(&mut self, id: StmtId, current: IntervalSet) -> IntervalSet {
        let tree = self.tree;
        match &tree[id].kind {
            StmtKind::Block(body) => body
                .iter()
                .fold(current, |current, &stmt| self.visit_stmt(stmt, current)),
            &StmtKind::If {
                cond,
                then,
                otherwise,
            } => {
                self.record_intervals(cond, current);
                self.visit_stmt(then, current)
                    | otherwise.map_or(current, |otherwise| self.visit_stmt(otherwise, current))
            }
            &StmtKind::Switch { value, body } => {
                self.record_intervals(value, current);
                self.join(Edge::Into(id), current);
                let outer_switch = self.switch.replace(id);
                let fallthrough = self.visit_stmt(body, current);
                self.switch = outer_switch;
                self.join(Edge::Break(id), fallthrough | current)
            }
            StmtKind::Case(_) => {
                let switch = self
                    .switch
                    .expect("the parser rejects a `case` outside a `switch`");
                current | self.join(Edge::Into(switch), 0)
            }
            StmtKind::Loop(loop_stmt) => {
                let header = self.join(Edge::Into(id), current);
                let end = self.visit_stmt(loop_stmt.body, header);
                let end = self.join(Edge::Continue(id), end);
                let tested = if loop_stmt.tests_first {
                    header | end
                } else {
                    end
                };
                loop_stmt
                    .step
                    .into_iter()
                    .for_each(|step| self.record_intervals(step, end));
                loop_stmt
                    .cond
                    .into_iter()
                    .for_each(|cond| self.record_intervals(cond, tested));
                self.changed |= self.join(Edge::Into(id), end) != header;
                self.join(Edge::Break(id), tested)
            }
            &StmtKind::Break(target) => {
                self.join(Edge::Break(target), current);
                current
            }
            &StmtKind::Continue(target) => {
                self.join(Edge::Continue(target), current);
                current
            }
            kind => {
                self.record_intervals(id, current);
                let is_barrier =
                    matches!(*kind, StmtKind::Expr(call) if tree.is_local_barrier(call));
                if is_barrier {
                    2 << (id.0 % (IntervalSet::BITS - 1))
                } else {
                    current
                }
            }
        }
    }
}
