//! Statements and calls.

use super::prover::Prover;
use super::race::CurrentIntervals;
use super::state::{Int, State, Value};
use crate::analyse::ProofObligation;
use crate::tree::{BinaryOp, ExprId, FunctionId, StmtId, StmtKind};

/// The paths that have jumped, and wait to be joined at their targets.
#[derive(Default)]
pub(super) struct Exits {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    pub returns: Vec<(State, Value)>,
    /// The current function, and how many facts were known on entry.
    entry: Option<(FunctionId, usize)>,
}

impl Prover<'_> {
    pub(super) fn visit_call(&mut self, function: FunctionId, args: Vec<Value>) -> Value {
        if self.is_budget_exhausted() {
            if self.inference_pass.is_none() && self.analyzed_without_context.insert(function) {
                let caller = std::mem::take(&mut self.state);
                self.visit_function(function, Vec::new());
                self.state = caller;
            }
            return Value::Unknown;
        }
        // A uniformity check or a backward `goto` may leave the function early, with zero.
        if self.tree[function].unstructured
            || !self.proves_races()
                && self
                    .analysis
                    .convergence
                    .functions_with_checks
                    .contains(&function)
        {
            let caller = self.state.clone();
            self.visit_function(function, args);
            self.state = caller;
            self.havoc_intervals(function);
            return Value::Unknown;
        }
        self.visit_function(function, args)
    }

    pub(super) fn bind(&mut self, function: FunctionId, args: Vec<Value>) {
        for (&param, arg) in self.tree[function].params.iter().zip(args) {
            if self.tracks(param) && arg != Value::Unknown {
                self.state.vars.insert(param, arg);
            }
        }
    }

    pub(super) fn visit_function(&mut self, function: FunctionId, args: Vec<Value>) -> Value {
        let tree = self.tree;
        self.bind(function, args);
        let outer = std::mem::replace(
            &mut self.exits,
            Exits {
                entry: Some((function, self.state.facts.len())),
                ..Exits::default()
            },
        );
        self.visit_stmt(tree.body(function));
        let returns = std::mem::replace(&mut self.exits, outer).returns;
        let fallen_off = if self.state.is_dead {
            Value::Unknown
        } else {
            self.create_arbitrary(tree[function].returns)
        };
        let result = self.join_values(fallen_off, returns);
        self.state
            .vars
            .retain(|&var, _| tree[var].owner != Some(function));
        result
    }

    pub(super) fn is_in_helper(&self) -> bool {
        (self.exits.entry).is_none_or(|(function, _)| function != self.analysis.kernel)
    }

    /// Whether a jump may lead into a branch or a loop of the current function.
    pub(super) fn is_unstructured(&self) -> bool {
        self.exits
            .entry
            .is_some_and(|(function, _)| self.tree[function].unstructured)
    }

    /// Discards everything that a jump from anywhere in the function could invalidate.
    pub(super) fn havoc_state(&mut self) {
        let (tree, (function, facts)) = (
            self.tree,
            self.exits.entry.expect("a statement is in a function"),
        );
        self.state.vars.retain(|&var, _| {
            tree[var].owner != Some(function) || (tree[var].is_fixed() && tree.is_param(var))
        });
        self.state.facts.truncate(facts);
        (self.state.written, self.state.filled, self.state.is_dead) = Default::default();
        self.havoc_intervals(function);
    }

    /// Discards the current barrier intervals if `function` may pass a barrier.
    fn havoc_intervals(&mut self, function: FunctionId) {
        if self
            .analysis
            .convergence
            .has_barrier(self.tree.body(function))
        {
            self.state.intervals = CurrentIntervals::default();
        }
    }

    /// Executes a block, and then `last` in its scope.
    pub(super) fn visit_block(
        &mut self,
        block: StmtId,
        last: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let tree = self.tree;
        let body = tree.block(block);
        body.iter().for_each(|&stmt| self.visit_stmt(stmt));
        let value = last(self);
        for &stmt in body {
            if let StmtKind::Declare(var) = tree[stmt].kind {
                self.state.vars.remove(&var);
                self.state.filled.remove(var);
            }
        }
        value
    }

    pub(super) fn visit_stmt(&mut self, id: StmtId) {
        self.visits += 1;
        if self.try_skip_stmt(id) {
            return;
        }
        let tree = self.tree;
        match &tree[id].kind {
            StmtKind::Expr(value) => _ = self.visit_expr(*value),
            StmtKind::Declare(var) => self.visit_declaration(*var),
            StmtKind::Block(_) => _ = self.visit_block(id, |_| Value::Unknown),
            &StmtKind::If {
                cond,
                then,
                otherwise,
            } => {
                let (guard, cond) = (self.create_guard(cond, None), self.visit_expr(cond));
                if self.analysis.convergence.checked_conditions.contains(&id) {
                    let is_decided = self.decide(&cond).is_some();
                    self.record_proof_result(ProofObligation::UniformCondition(id), is_decided);
                }
                let mut after_then = None;
                self.branch(&cond, |this, is_true| {
                    if is_true { Some(then) } else { otherwise }
                        .into_iter()
                        .for_each(|branch| this.visit_stmt(branch));
                    if is_true && guard.is_some() {
                        after_then = Some(this.state.clone());
                    }
                    Value::Unknown
                });
                if let Some((inside, guard)) = after_then.zip(guard) {
                    self.state.written.add_guarded(&inside, &guard);
                }
            }
            &StmtKind::Switch { value, body } => self.visit_switch(id, value, body),
            StmtKind::Loop(loop_stmt) => self.visit_loop(id, loop_stmt),
            StmtKind::Case(_) | StmtKind::Label(_) => self.havoc_state(),
            kind => {
                let value = if let StmtKind::Return(Some(value)) = kind {
                    self.visit_expr(*value)
                } else {
                    Value::Unknown
                };
                if self
                    .analysis
                    .convergence
                    .deferred_jumps
                    .values()
                    .flatten()
                    .any(|jump| jump.stmt == id && jump.may_diverge)
                {
                    let is_never_taken = self.is_unreachable();
                    self.record_proof_result(ProofObligation::JumpNotTaken(id), is_never_taken);
                }
                let state = self.end_path();
                match kind {
                    StmtKind::Break(_) => self.exits.breaks.push(state),
                    StmtKind::Continue(_) => self.exits.continues.push(state),
                    StmtKind::Return(_) => self.exits.returns.push((state, value)),
                    _ => {}
                }
            }
        }
    }

    fn assume_label(&mut self, value: &Int, label: i128, is_equal: bool) {
        let label = Int {
            poly: label.into(),
            scalar: value.scalar,
            is_exact: true,
        };
        let comparison = self.comparison(BinaryOp::Eq, value, &label);
        self.assume(&Value::Int(comparison), is_equal);
    }

    fn visit_switch(&mut self, id: StmtId, value: ExprId, body: StmtId) {
        let tree = self.tree;
        let body = tree.block(body);
        let value = self.evaluate_int(value);
        if self.analysis.convergence.checked_conditions.contains(&id) {
            self.record_proof_result(ProofObligation::UniformCondition(id), false);
        }
        let (outer_breaks, head) = (std::mem::take(&mut self.exits.breaks), self.end_path());
        for &stmt in body {
            let StmtKind::Case(label) = tree[stmt].kind else {
                self.visit_stmt(stmt);
                continue;
            };
            let fallen_through = std::mem::replace(&mut self.state, head.clone());
            match label {
                Some(label) => self.assume_label(&value, label, true),
                // This would only lengthen the precondition of a bounds proof.
                None if self.proves_races() => {
                    for &stmt in body {
                        if let StmtKind::Case(Some(label)) = tree[stmt].kind {
                            self.assume_label(&value, label, false);
                        }
                    }
                }
                None => {}
            }
            self.join([fallen_through]);
        }
        let has_default = body
            .iter()
            .any(|&stmt| matches!(tree[stmt].kind, StmtKind::Case(None)));
        let breaks = std::mem::replace(&mut self.exits.breaks, outer_breaks);
        self.join(
            breaks
                .into_iter()
                .chain((!has_default).then(|| head.clone())),
        );
    }
}
