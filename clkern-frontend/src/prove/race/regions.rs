//! What a statement or an expression may do, for an analysis that skips it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::tree::{ExprKind, Node, Role, StmtKind, Tree, VarId};

#[derive(Default)]
pub(super) struct RegionSummary {
    /// The variables that it assigns by name.
    pub assigned: Vec<VarId>,
    /// Whether a jump may leave it.
    pub has_exit: bool,
    has_loop: bool,
    /// Whether it has an atomic operation, a fence or a `volatile` access.
    synchronizes: bool,
}

impl RegionSummary {
    /// Whether it may wait for another work-item, as a lock does, and so order the accesses after it.
    pub fn may_spin(&self) -> bool {
        self.has_loop && self.synchronizes
    }
}

pub(super) struct Regions<'a> {
    tree: &'a Tree,
    summaries: FxHashMap<Node, Rc<RegionSummary>>,
}

impl<'a> Regions<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            summaries: FxHashMap::default(),
        }
    }

    pub fn summarize(&mut self, root: Node) -> Rc<RegionSummary> {
        if let Some(summary) = self.summaries.get(&root) {
            return Rc::clone(summary);
        }
        let (tree, mut summary) = (self.tree, RegionSummary::default());
        summary.has_exit = tree.list_exits(root).next().is_some();
        for node in tree.nodes(root) {
            match node {
                Node::Stmt(id) => match tree[id].kind {
                    StmtKind::Goto { backward, .. } => {
                        summary.has_exit = true;
                        summary.has_loop |= backward;
                    }
                    StmtKind::Loop(_) => summary.has_loop = true,
                    StmtKind::Declare(var) => summary.assigned.push(var),
                    _ => {}
                },
                Node::Expr(id) => {
                    summary.synchronizes |=
                        tree.place_quals(id).is_some_and(|quals| quals.is_volatile);
                    match &tree[id].kind {
                        ExprKind::Assign { place, .. } => {
                            summary.assigned.extend(tree.root_var(*place))
                        }
                        ExprKind::Builtin(call) => {
                            summary.synchronizes |=
                                matches!(call.role, Role::Atomic | Role::TypedAtomic | Role::Fence);
                        }
                        ExprKind::Call(function, _) => {
                            let callee = self.summarize(tree.body(*function).into());
                            summary.has_loop |= callee.has_loop;
                            summary.synchronizes |= callee.synchronizes;
                        }
                        _ => {}
                    }
                }
            }
        }
        Rc::clone(self.summaries.entry(root).or_insert(Rc::new(summary)))
    }
}
