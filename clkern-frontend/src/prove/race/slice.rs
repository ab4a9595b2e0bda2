//! A backward slice from the shared accesses, so that the race proof skips code that cannot affect it.
//!
//! The variables that skipped code assigns become unknown, so an imprecise slice never makes a proof unsound.

use rustc_hash::{FxHashMap, FxHashSet};

use super::regions::Regions;
use crate::analyse::Analysis;
use crate::tree::{ExprId, ExprKind, FunctionId, Node, StmtId, StmtKind, Tree, VarId};

/// A chain of assignments can need one pass for each assignment. Longer chains are cut.
const MAX_PASSES: u32 = 12;

/// What a variable or a function's result flows into.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// Only a stored value. That is not worth the cost of a loop or a branch.
    Value,
    /// An address, or a condition around a shared access.
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Variable(VarId),
    Result(FunctionId),
}

pub(super) struct Slice {
    /// The statements to skip, each with the variables that it assigns.
    pub skipped_stmts: FxHashMap<StmtId, Vec<VarId>>,
    /// The nodes that contain a logged access or a collective operation, also through calls.
    pub essential_nodes: FxHashSet<Node>,
}

impl Slice {
    pub fn new(tree: &Tree, analysis: &Analysis, logged_places: &FxHashMap<ExprId, usize>) -> Self {
        let mut essential_nodes = FxHashSet::default();
        for &function in &analysis.reachability.functions {
            let nodes: Vec<_> = tree.nodes(tree.body(function)).collect();
            for node in nodes.into_iter().rev() {
                let mut is_essential = analysis.convergence.has_collective(node)
                    || matches!(node, Node::Expr(id) if logged_places.contains_key(&id)
                        || matches!(tree[id].kind, ExprKind::Call(callee, _) if essential_nodes.contains(&Node::from(tree.body(callee)))));
                tree.each_child(node, |child| {
                    is_essential |= essential_nodes.contains(&child)
                });
                essential_nodes.extend(is_essential.then_some(node));
            }
        }
        let mut slicer = Slicer {
            tree,
            logged_places,
            regions: Regions::new(tree),
            slice: Self {
                skipped_stmts: FxHashMap::default(),
                essential_nodes,
            },
            relevance: FxHashMap::default(),
            has_changed: false,
        };
        for _ in 0..MAX_PASSES {
            slicer.slice.skipped_stmts.clear();
            (analysis.reachability.functions.iter().rev())
                .for_each(|&function| slicer.visit_function(function));
            if !std::mem::take(&mut slicer.has_changed) {
                break;
            }
        }
        slicer.slice
    }
}

struct Slicer<'a> {
    tree: &'a Tree,
    logged_places: &'a FxHashMap<ExprId, usize>,
    regions: Regions<'a>,
    slice: Slice,
    relevance: FxHashMap<Source, Relevance>,
    has_changed: bool,
}

impl Slicer<'_> {
    fn get_relevance(&self, var: VarId) -> Option<Relevance> {
        self.relevance.get(&Source::Variable(var)).copied()
    }

    /// Raises the relevance of everything that `root` is computed from, except through floats, which are not tracked.
    fn mark(&mut self, root: ExprId, relevance: Option<Relevance>) {
        let (tree, Some(relevance)) = (self.tree, relevance) else {
            return;
        };
        let mut pending = vec![Node::from(root)];
        while let Some(node) = pending.pop() {
            let source = match node {
                Node::Expr(id) if is_float(tree, id) => continue,
                Node::Expr(id) if let ExprKind::Var(var) = tree[id].kind => {
                    Some(Source::Variable(var))
                }
                Node::Expr(id) if let ExprKind::Call(function, _) = tree[id].kind => {
                    Some(Source::Result(function))
                }
                _ => None,
            };
            if let Some(source) =
                source.filter(|source| self.relevance.get(source) < Some(&relevance))
            {
                self.relevance.insert(source, relevance);
                self.has_changed = true;
            }
            tree.each_child(node, |child| pending.push(child));
        }
    }

    fn try_skip(&mut self, id: StmtId) -> bool {
        let threshold = match self.tree[id].kind {
            StmtKind::Expr(_) | StmtKind::Declare(_) => Relevance::Value,
            StmtKind::If { .. } | StmtKind::Loop(_) | StmtKind::Switch { .. } => Relevance::Address,
            _ => return false,
        };
        if self.slice.essential_nodes.contains(&id.into()) {
            return false;
        }
        let summary = self.regions.summarize(id.into());
        let is_skipped = !summary.has_exit
            && (summary.assigned.iter()).all(|&var| self.get_relevance(var) < Some(threshold));
        (self.slice.skipped_stmts).extend(is_skipped.then(|| (id, summary.assigned.clone())));
        is_skipped
    }

    /// Visits later statements first, so that most chains need one pass.
    fn visit_function(&mut self, function: FunctionId) {
        let (tree, address) = (self.tree, Some(Relevance::Address));
        let mut pending = vec![Node::from(tree.body(function))];
        while let Some(node) = pending.pop() {
            match node {
                // A jump may enter a statement of an unstructured function.
                Node::Stmt(id) if !tree[function].unstructured && self.try_skip(id) => continue,
                Node::Stmt(id) => match tree[id].kind {
                    StmtKind::If { cond, .. } | StmtKind::Switch { value: cond, .. } => {
                        self.mark(cond, address)
                    }
                    StmtKind::Loop(loop_stmt) if let Some(cond) = loop_stmt.cond => {
                        self.mark(cond, address)
                    }
                    StmtKind::Declare(var) if let Some(init) = &tree[var].init => {
                        init.each_value(&mut |value| self.mark(value, self.get_relevance(var)))
                    }
                    StmtKind::Return(Some(value)) => self.mark(
                        value,
                        self.relevance.get(&Source::Result(function)).copied(),
                    ),
                    _ => {}
                },
                Node::Expr(id) => self.visit_expr(id),
            }
            tree.each_child(node, |child| pending.push(child));
        }
    }

    fn visit_expr(&mut self, id: ExprId) {
        let (tree, address) = (self.tree, Some(Relevance::Address));
        match tree[id].kind {
            _ if self.logged_places.contains_key(&id) => {
                for (part, _) in tree
                    .exprs_in(id)
                    .filter(|(_, kind)| matches!(kind, ExprKind::Var(_) | ExprKind::Call(..)))
                {
                    self.mark(part, address);
                }
            }
            ExprKind::Assign { place, value, .. } if self.logged_places.contains_key(&place) => {
                self.mark(value, Some(Relevance::Value))
            }
            ExprKind::Assign { place, value, .. } => self.mark(
                value,
                tree.root_var(place).and_then(|var| self.get_relevance(var)),
            ),
            ExprKind::Logical { left: cond, .. } | ExprKind::Choose { cond, .. }
                if self.slice.essential_nodes.contains(&id.into()) =>
            {
                self.mark(cond, address)
            }
            ExprKind::Call(callee, ref args) => {
                for (&param, &arg) in tree[callee].params.iter().zip(args) {
                    self.mark(arg, self.get_relevance(param));
                }
            }
            _ => {}
        }
    }
}

pub(super) fn is_float(tree: &Tree, id: ExprId) -> bool {
    (tree.types.shape(tree[id].ty)).is_some_and(|(lane, _)| lane.is_float())
}
