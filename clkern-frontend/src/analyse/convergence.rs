//! Plans the checks that make all the work-items of a group reach each barrier, or none.
//!
//! A branch that may diverge before a barrier gets a run-time uniformity check. If the work-items take different
//! branches, or one has faulted, all of them return from the function together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::uniformity::{
    FunctionUniformity, Uniformity, UniformityContext, UniformityKey, UniformityScope,
    controlled_collective_scope,
};
use super::{Pointers, Reachability, barrier_intervals};
use crate::source::Loc;
use crate::target::CodegenFlags;
use crate::tree::{
    ExprId, ExprKind, FunctionId, Node, Result, Role, Scope, StmtId, StmtKind, Tree, VarId,
    needs_unsafe,
};

#[derive(Debug, Default)]
pub(crate) struct Convergence {
    /// The scope of each uniformity check: the widest scope of the kernel's collective operations.
    pub check_scope: Option<Scope>,
    /// The branches and loops whose condition gets a uniformity check.
    pub checked_conditions: FxHashSet<StmtId>,
    /// The loops in `checked_conditions` that have the check only so that they can exit on a fault.
    pub fault_exit_loops: FxHashSet<StmtId>,
    /// The barrier-free statements whose jumps are deferred until a uniformity check at the statement's end.
    pub deferred_jumps: FxHashMap<StmtId, Vec<DeferredJump>>,
    /// The loops that a single work-item must not exit on a fault.
    pub lockstep_loops: FxHashSet<StmtId>,
    pub functions_with_checks: FxHashSet<FunctionId>,
    /// The broadcasts whose source id may differ between the work-items that call them.
    pub checked_broadcasts: FxHashSet<ExprId>,
    /// The widest scope of the collective operations in each node that has any.
    collectives: FxHashMap<Node, Scope>,
}

/// A jump out of a statement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeferredJump {
    pub stmt: StmtId,
    /// Whether it skips a barrier, so that all work-items must take it or none.
    pub skips_barrier: bool,
    pub may_diverge: bool,
}

impl Convergence {
    pub fn new(
        tree: &Tree,
        kernel: FunctionId,
        reachability: &Reachability,
        pointers: &Pointers,
        flags: CodegenFlags,
    ) -> Result<Self> {
        let mut result = Self::default();
        if !reachability.has_collectives {
            return Ok(result);
        }
        let race_free_reads =
            &barrier_intervals::find_race_free_reads(tree, kernel, reachability, pointers);
        let (mut collectives, mut results) = (FxHashMap::default(), FxHashMap::default());
        let narrowest = if flags.sub_groups_synchronize_group {
            Scope::Group
        } else {
            Scope::SubGroup
        };
        for &function in &reachability.functions {
            result.check_scope = result.check_scope.max(find_collectives(
                tree,
                tree.body(function).into(),
                narrowest,
                &mut collectives,
            ));
            let function_uniformity = FunctionUniformity::new(
                &UniformityContext {
                    tree,
                    pointers,
                    race_free_reads,
                    collectives: &collectives,
                    results: &results,
                },
                function,
                |_| Uniformity::LOADED,
            );
            results.insert(function, function_uniformity.get(UniformityKey::Result));
            result
                .lockstep_loops
                .extend(function_uniformity.uniform_loops);
        }
        let context = UniformityContext {
            tree,
            pointers,
            race_free_reads,
            collectives: &collectives,
            results: &results,
        };
        let mut arguments = FxHashMap::<VarId, Uniformity>::default();
        for &function in reachability
            .functions
            .iter()
            .rev()
            .filter(|&&function| collectives.contains_key(&tree.body(function).into()))
        {
            let function_uniformity = FunctionUniformity::new(&context, function, |param| {
                arguments.get(&param).copied().unwrap_or_default()
            });
            for (&param, &uniformity) in &function_uniformity.arguments {
                let joined = arguments.entry(param).or_default();
                *joined = joined.join(uniformity);
            }
            result
                .lockstep_loops
                .extend(&function_uniformity.uniform_loops);
            (result.checked_broadcasts).extend(&function_uniformity.non_uniform_broadcasts);
            let mut planner = Planner {
                tree,
                collectives: &collectives,
                function_uniformity: &function_uniformity,
                function,
                result: &mut result,
            };
            planner.reject_divergent_gotos()?;
            planner.visit_stmt(tree.body(function), SkippedCollectives::default())?;
        }
        Ok(Self {
            collectives,
            ..result
        })
    }

    pub fn has_collective(&self, node: impl Into<Node>) -> bool {
        self.collectives.contains_key(&node.into())
    }

    pub fn has_barrier(&self, node: impl Into<Node>) -> bool {
        self.collectives.get(&node.into()) == Some(&Scope::Group)
    }
}

/// Each collective operation counts as one of at least the scope `narrowest`.
fn find_collectives(
    tree: &Tree,
    node: Node,
    narrowest: Scope,
    result: &mut FxHashMap<Node, Scope>,
) -> Option<Scope> {
    let mut scope = match node {
        Node::Expr(id) if !tree[id].has_effects => return None,
        Node::Expr(id) => match &tree[id].kind {
            ExprKind::Builtin(call) => match call.role {
                Role::Collective { scope, .. } => Some(scope.max(narrowest)),
                _ => None,
            },
            ExprKind::Call(function, _) => result.get(&tree.body(*function).into()).copied(),
            _ => None,
        },
        Node::Stmt(_) => None,
    };
    let dead = find_dead_branch(tree, node);
    tree.each_child(node, |child| {
        if Some(child) != dead {
            scope = scope.max(find_collectives(tree, child, narrowest, result))
        }
    });
    result.extend(scope.map(|scope| (node, scope)));
    scope
}

/// The branch that a literal condition makes dead, as in `if (USE_TILES)`. The driver removes it with its barriers.
fn find_dead_branch(tree: &Tree, node: Node) -> Option<Node> {
    let Node::Stmt(id) = node else { return None };
    let StmtKind::If {
        cond,
        then,
        otherwise,
    } = tree[id].kind
    else {
        return None;
    };
    let is_literal = |(_, kind): (ExprId, &ExprKind)| {
        matches!(
            kind,
            ExprKind::Int(_)
                | ExprKind::Binary(..)
                | ExprKind::Logical { .. }
                | ExprKind::Convert(_)
        )
    };
    let value = tree
        .constant(cond)
        .filter(|_| tree.exprs_in(cond).all(is_literal))?;
    let branch = if value == 0 { then } else { otherwise? };
    (!tree.has_entry(branch)).then_some(branch.into())
}

/// The widest scope of the collective operations that each kind of jump would skip.
#[derive(Clone, Copy, Default)]
struct SkippedCollectives {
    by_return: Option<Scope>,
    by_break: Option<Scope>,
    by_continue: Option<Scope>,
    in_loop: Option<Scope>,
    /// The scope of the innermost statement that has a collective operation.
    enclosing: Option<Scope>,
}

struct Planner<'a> {
    tree: &'a Tree,
    collectives: &'a FxHashMap<Node, Scope>,
    function_uniformity: &'a FunctionUniformity,
    function: FunctionId,
    result: &'a mut Convergence,
}

impl Planner<'_> {
    fn get_collective_scope(&self, node: impl Into<Node>) -> Option<Scope> {
        self.collectives.get(&node.into()).copied()
    }

    fn diverges(&self, key: UniformityKey, scope: Option<Scope>) -> bool {
        scope.is_some_and(|scope| {
            self.function_uniformity.get(key).scope > UniformityScope::from(scope)
        })
    }

    fn add_uniformity_check(&mut self, scope: Option<Scope>, loc: Loc) -> Result<()> {
        if scope != self.result.check_scope {
            return needs_unsafe(
                loc,
                "the work-items of a sub-group may part here, in a kernel that also has work-group barriers",
            );
        }
        self.result.functions_with_checks.insert(self.function);
        Ok(())
    }

    /// Accepts only a forward `goto` that crosses no barrier, or whose label follows the function's last barrier.
    fn reject_divergent_gotos(&self) -> Result<()> {
        let (tree, body) = (self.tree, self.tree.body(self.function));
        let top_level = tree.block(body);
        let tail = top_level
            .iter()
            .rposition(|&stmt| self.get_collective_scope(stmt).is_some())
            .map_or(0, |last| last + 1);
        let labels_in = |root: StmtId| {
            tree.stmts_in(root).filter_map(|(_, kind)| match kind {
                StmtKind::Label(label) => Some(*label),
                _ => None,
            })
        };
        let final_labels: FxHashSet<_> = top_level[tail..]
            .iter()
            .flat_map(|&stmt| labels_in(stmt))
            .collect();
        let mut pending = if tree[self.function].unstructured {
            vec![body]
        } else {
            Vec::new()
        };
        while let Some(root) = pending.pop() {
            if self.get_collective_scope(root).is_some() {
                tree.each_substatement(root, |child| pending.push(child));
                continue;
            }
            let own_labels: FxHashSet<_> = labels_in(root).collect();
            for (id, kind) in tree.stmts_in(root) {
                if matches!(kind, StmtKind::Goto { label, backward } if *backward || !(own_labels.contains(label) || final_labels.contains(label)))
                {
                    return needs_unsafe(
                        tree[id].loc,
                        "this `goto` may lead only some work-items to a barrier",
                    );
                }
            }
        }
        Ok(())
    }

    fn visit_stmt(&mut self, id: StmtId, skipped_collectives: SkippedCollectives) -> Result<()> {
        let (tree, scope) = (
            self.tree,
            controlled_collective_scope(self.tree, self.collectives, id),
        );
        if scope.is_none() {
            if let StmtKind::If { cond: value, .. } | StmtKind::Switch { value, .. } = tree[id].kind
            {
                self.visit_expr(value)?;
            }
            return self.visit_barrier_free_stmt(id, skipped_collectives);
        }
        let kind = &tree[id].kind;
        if matches!(
            kind,
            StmtKind::If { .. } | StmtKind::Switch { .. } | StmtKind::Loop(_)
        ) && self.diverges(UniformityKey::Condition(id.into()), scope)
        {
            self.add_uniformity_check(scope, tree[id].loc)?;
            self.result.checked_conditions.insert(id);
            if matches!(kind, StmtKind::Loop(_))
                && !self.diverges(UniformityKey::LoopTest(id), scope)
            {
                self.result.fault_exit_loops.insert(id);
            }
        }
        let mut inner = match kind {
            StmtKind::Block(_) => skipped_collectives,
            StmtKind::Switch { body, .. } => {
                self.reject_nested_cases(*body)?;
                SkippedCollectives {
                    by_break: scope,
                    enclosing: scope,
                    ..skipped_collectives
                }
            }
            StmtKind::Loop(_) => {
                self.result.lockstep_loops.insert(id);
                SkippedCollectives {
                    by_return: skipped_collectives.by_return.max(scope),
                    by_break: scope,
                    by_continue: None,
                    in_loop: scope,
                    enclosing: scope,
                }
            }
            _ => SkippedCollectives {
                enclosing: scope,
                ..skipped_collectives
            },
        };
        let mut children = Vec::new();
        tree.each_child(id.into(), |child| children.push(child));
        for child in children.into_iter().rev() {
            match child {
                Node::Stmt(child) => self.visit_stmt(child, inner),
                Node::Expr(child) => self.visit_expr(child),
            }?;
            if matches!(kind, StmtKind::Block(_)) {
                // The uniformity check of a later jump is itself a barrier.
                let has_check =
                    matches!(child, Node::Stmt(child) if self.has_uniformity_check(child));
                let passed = self
                    .get_collective_scope(child)
                    .max(self.result.check_scope.filter(|_| has_check));
                inner.by_return = inner.by_return.max(passed);
                inner.by_continue = inner
                    .by_continue
                    .max(passed)
                    .filter(|_| inner.in_loop.is_some());
            }
        }
        Ok(())
    }

    fn has_uniformity_check(&self, stmt: StmtId) -> bool {
        self.result.deferred_jumps.contains_key(&stmt)
    }

    fn reject_nested_cases(&self, body: StmtId) -> Result<()> {
        let tree = self.tree;
        let top_level = tree.block(body);
        let mut pending: Vec<_> = top_level
            .iter()
            .copied()
            .filter(|&stmt| !matches!(tree[stmt].kind, StmtKind::Case(_)))
            .collect();
        while let Some(stmt) = pending.pop() {
            match tree[stmt].kind {
                StmtKind::Case(_) => {
                    return needs_unsafe(
                        tree[stmt].loc,
                        "this label may lead only some work-items to a barrier",
                    );
                }
                StmtKind::Switch { .. } => {}
                _ => tree.each_substatement(stmt, |child| pending.push(child)),
            }
        }
        Ok(())
    }

    fn visit_expr(&mut self, id: ExprId) -> Result<()> {
        if self.get_collective_scope(id).is_none() {
            return Ok(());
        }
        let conditional = match self.tree[id].kind {
            ExprKind::Logical { right, .. } => self.get_collective_scope(right),
            ExprKind::Choose {
                then, otherwise, ..
            } => self
                .get_collective_scope(then)
                .max(self.get_collective_scope(otherwise)),
            _ => None,
        };
        if self.diverges(UniformityKey::Condition(id.into()), conditional) {
            return needs_unsafe(
                self.tree[id].loc,
                "this operator may lead only some work-items to a barrier; use `if`",
            );
        }
        let mut children = Vec::new();
        self.tree
            .each_child(id.into(), |child| children.push(child));
        children.into_iter().try_for_each(|child| match child {
            Node::Expr(child) => self.visit_expr(child),
            Node::Stmt(body) => self.visit_stmt(
                body,
                SkippedCollectives {
                    enclosing: self.get_collective_scope(body),
                    ..SkippedCollectives::default()
                },
            ),
        })
    }

    fn visit_barrier_free_stmt(
        &mut self,
        id: StmtId,
        skipped_collectives: SkippedCollectives,
    ) -> Result<()> {
        let tree = self.tree;
        let (mut jumps, mut widest) = (Vec::new(), None);
        for stmt in tree.list_exits(id) {
            let skipped = match tree[stmt].kind {
                StmtKind::Break(_) => skipped_collectives.by_break,
                StmtKind::Continue(_) => skipped_collectives.by_continue,
                _ => skipped_collectives.by_return,
            };
            let may_diverge = self.diverges(UniformityKey::Jump(stmt), skipped);
            widest = widest.max(skipped.filter(|_| may_diverge));
            jumps.push(DeferredJump {
                stmt,
                skips_barrier: skipped.is_some(),
                may_diverge,
            });
        }
        if widest.is_some() {
            self.add_uniformity_check(
                widest.min(skipped_collectives.enclosing.or(widest)),
                tree[id].loc,
            )?;
            self.result.deferred_jumps.insert(id, jumps);
        }
        Ok(())
    }
}
