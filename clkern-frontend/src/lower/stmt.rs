//! Statements and their jump targets, with the uniformity checks that the plan asks for.

use std::mem;

use super::Lowerer;
use crate::fault::Report;
use crate::ir::{Block, DeferredJumps, Label, Loop, Op, Switch, TypeId, UniformityCheck, Value};
use crate::source::Symbol;
use crate::tree::{self, ExprId, StmtId, StmtKind};

impl Lowerer<'_> {
    pub(super) fn lower_stmt(&mut self, id: StmtId) -> Value {
        self.scope.depth += 1;
        self.builder.span = self.tree[id].loc;
        match self.plan.deferred_jumps.get(&id) {
            None => self.lower_plain_stmt(id),
            Some(jumps) => {
                let divergent = jumps.iter().filter(|jump| jump.may_diverge);
                let reported = divergent.map(|jump| jump.stmt).min().unwrap_or(id);
                let deferred = DeferredJumps {
                    site: Report::Divergent(reported).code(),
                    uniform_targets: (jumps.iter())
                        .filter(|jump| jump.skips_barrier)
                        .map(|jump| self.resolve_target(jump.stmt))
                        .collect(),
                    body: self.build_block(|this| {
                        this.lower_plain_stmt(id);
                        Value::VOID
                    }),
                };
                self.builder
                    .emit_statement(Op::DeferJumps(Box::new(deferred)));
            }
        }
        self.scope.depth -= 1;
        Value::VOID
    }

    fn lower_plain_stmt(&mut self, id: StmtId) {
        let tree = self.tree;
        match tree[id].kind {
            StmtKind::Expr(value) => _ = self.lower_expr(value),
            StmtKind::Declare(variable) => self.lower_declaration(variable),
            StmtKind::Block(ref body) => body.iter().for_each(|&stmt| _ = self.lower_stmt(stmt)),
            StmtKind::If {
                cond,
                then,
                otherwise,
            } => {
                let mut condition = self.lower_condition(cond);
                if self.plan.checked_conditions.contains_key(&id) {
                    condition = self.builder.is_true(condition);
                    self.return_unless_uniform(id, condition);
                }
                let [then, otherwise] = [Some(then), otherwise].map(|arm| {
                    self.build_block(|this| arm.map_or(Value::VOID, |arm| this.lower_stmt(arm)))
                });
                self.builder.span = tree[id].loc;
                self.builder.emit_branch(condition, then, otherwise);
            }
            StmtKind::Switch { value, body } => self.lower_switch(id, value, body),
            StmtKind::Loop(ref source) => self.lower_loop(id, source),
            StmtKind::Case(value) => {
                let label = self.builder.make_label();
                self.scope.cases.push((value, label));
                self.builder.emit_label(label);
            }
            StmtKind::Label(name) => {
                let label = self.get_label(name);
                self.builder.emit_label(label);
            }
            StmtKind::Return(Some(value)) => {
                let value = self.lower_expr(value);
                let return_type = self.builder[self.builder.function].return_type;
                let value = self.convert_value(value, return_type);
                self.builder.emit_return(value);
            }
            StmtKind::Break(_)
            | StmtKind::Continue(_)
            | StmtKind::Goto { .. }
            | StmtKind::Return(None) => {
                let target = self.resolve_target(id);
                self.builder.jump(target);
            }
        }
    }

    fn get_label(&mut self, name: Symbol) -> Label {
        *(self.scope.labels.entry(name)).or_insert_with(|| self.builder.make_label())
    }

    fn resolve_target(&mut self, jump: StmtId) -> Label {
        match self.tree[jump].kind {
            StmtKind::Break(target) => self.scope.exits[&target],
            StmtKind::Continue(target) => self.scope.continue_targets[&target],
            StmtKind::Goto { label, .. } => self.get_label(label),
            _ => self.builder[self.builder.function].exit,
        }
    }

    fn emit_uniformity_check(&mut self, stmt: StmtId, value: Value, expected: bool) -> Value {
        let check = UniformityCheck {
            site: Report::Divergent(stmt).code(),
            value,
            expected,
            is_only_for_faults: self.plan.checked_conditions[&stmt],
        };
        self.builder.emit(Op::CheckUniform(check), TypeId::INT)
    }

    fn return_unless_uniform(&mut self, stmt: StmtId, value: Value) {
        let is_uniform = self.emit_uniformity_check(stmt, value, false);
        let is_divergent = self.builder.is_false(is_uniform);
        self.builder.return_zero_if(is_divergent);
    }

    fn lower_switch(&mut self, id: StmtId, value: ExprId, body: StmtId) {
        let value = self.lower_expr(value);
        if self.plan.checked_conditions.contains_key(&id) {
            self.return_unless_uniform(id, value);
        }
        let exit = self.builder.make_label();
        self.scope.exits.insert(id, exit);
        let outer_cases = mem::take(&mut self.scope.cases);
        let body = self.build_block(|this| this.lower_stmt(body));
        let mut switch = Switch {
            value,
            cases: Vec::new(),
            default: exit,
        };
        for (value, label) in mem::replace(&mut self.scope.cases, outer_cases) {
            match value {
                Some(value) => switch.cases.push((value, label)),
                None => switch.default = label,
            }
        }
        self.builder.span = self.tree[id].loc;
        self.builder.emit_statement(Op::Switch(Box::new(switch)));
        self.builder.splice(body);
        self.builder.emit_label(exit);
    }

    fn lower_loop(&mut self, id: StmtId, source: &tree::Loop) {
        let plan = self.plan.loops[&id];
        // The driver can unroll a loop over `x - 1 ..= x + 1` only if a counter of its own controls it.
        let counter = (plan.trip_count.filter(|_| plan.has_constant_span)).map(|trip_count| {
            let zero = self.builder.make_int(0, TypeId::INT);
            (
                self.builder.store_in_new_variable("iteration", zero),
                trip_count,
            )
        });
        let header = self.build_block(|this| {
            let condition = match (counter, source.cond) {
                (Some((counter, trip_count)), _) => {
                    let iteration = this.builder.load(counter);
                    this.builder.is_less(iteration, i128::from(trip_count))
                }
                (None, Some(condition)) => this.lower_condition(condition),
                (None, None) => this.builder.make_int(1, TypeId::INT),
            };
            if !this.plan.checked_conditions.contains_key(&id) {
                return condition;
            }
            let condition = this.builder.is_true(condition);
            let is_uniform = this.emit_uniformity_check(id, condition, true);
            this.builder.and(is_uniform, condition)
        });
        let step = self.build_block(|this| {
            source.step.map(|step| this.lower_expr(step));
            counter.map(|(counter, _)| this.builder.increment(counter, 1));
            Value::VOID
        });
        let mut repeated = Loop {
            tests_first: source.tests_first,
            unroll: source.unroll,
            trip_count: plan.trip_count,
            may_spin: plan.may_spin,
            ..self.builder.make_loop(header, Block::default(), step)
        };
        self.scope.exits.insert(id, repeated.exit);
        self.scope.continue_targets.insert(id, repeated.next);
        repeated.body = self.build_block(|this| this.lower_stmt(source.body));
        self.builder.span = self.tree[id].loc;
        self.builder.emit_statement(Op::Loop(Box::new(repeated)));
    }
}
