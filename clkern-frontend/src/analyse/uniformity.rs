//! Uniformity analysis: which values are equal in all the work-items of a group.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{InductionVariable, Pointers};
use crate::tree::{
    BinaryOp, Builtin, ExprId, ExprKind, FunctionId, Loop, Node, Query, Role, Scope, StmtId,
    StmtKind, Tree, TypeKind, VarId,
};
use crate::{ImageAccess, Space};

/// A chain of assignments can need one pass for each assignment. After this many passes, every variable is assumed to
/// be varying.
const MAX_PASSES: u32 = 32;

/// The largest set of work-items in which a value is guaranteed to be uniform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum UniformityScope {
    #[default]
    Group,
    SubGroup,
    WorkItem,
}

impl From<Scope> for UniformityScope {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Group => Self::Group,
            Scope::SubGroup => Self::SubGroup,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Uniformity {
    pub scope: UniformityScope,
    /// Whether the value depends on a load, and so possibly on a failed check.
    pub depends_on_load: bool,
}

impl Uniformity {
    const VARYING: Self = Self {
        scope: UniformityScope::WorkItem,
        depends_on_load: true,
    };
    pub const LOADED: Self = Self {
        scope: UniformityScope::Group,
        depends_on_load: true,
    };

    pub fn join(self, other: Self) -> Self {
        Self {
            scope: self.scope.max(other.scope),
            depends_on_load: self.depends_on_load || other.depends_on_load,
        }
    }

    /// The uniformity after a successful uniformity check in `scope`.
    fn after_check(self, scope: Option<Scope>) -> Self {
        Self {
            scope: scope.map_or(self.scope, |scope| self.scope.min(scope.into())),
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum UniformityKey {
    Var(VarId),
    /// The condition of a branch, or everything that a loop's trip count depends on.
    Condition(Node),
    /// A loop's condition as it is written.
    LoopTest(StmtId),
    /// The control dependences of this jump.
    Jump(StmtId),
    /// The control dependences of each `break` that exits this loop or `switch`.
    Break(StmtId),
    Continue(StmtId),
    Result,
}

/// The widest scope of the collective operations that are control-dependent on `stmt`. Those in the condition of a
/// branch are not.
pub(super) fn controlled_collective_scope(
    tree: &Tree,
    collectives: &FxHashMap<Node, Scope>,
    stmt: StmtId,
) -> Option<Scope> {
    let scope = |stmt: StmtId| collectives.get(&stmt.into()).copied();
    match tree[stmt].kind {
        StmtKind::If {
            then, otherwise, ..
        } => scope(then).max(otherwise.and_then(scope)),
        StmtKind::Switch { body, .. } => scope(body),
        _ => scope(stmt),
    }
}

/// The inputs of one function's analysis.
pub(super) struct UniformityContext<'a> {
    pub tree: &'a Tree,
    pub pointers: &'a Pointers,
    /// The places in `local` memory that no work-item writes in the barrier interval of the read.
    pub race_free_reads: &'a FxHashSet<ExprId>,
    /// The widest scope of the collective operations in each node that has any.
    pub collectives: &'a FxHashMap<Node, Scope>,
    /// The uniformity of each callee's result if its arguments are uniform.
    pub results: &'a FxHashMap<FunctionId, Uniformity>,
}

/// The uniformity of one function's values, and of the arguments of its calls.
#[derive(Default)]
pub(super) struct FunctionUniformity {
    values: FxHashMap<UniformityKey, Uniformity>,
    /// The loops whose trip count is uniform in a sub-group.
    pub uniform_loops: FxHashSet<StmtId>,
    /// The broadcasts whose source id may differ within their scope.
    pub non_uniform_broadcasts: FxHashSet<ExprId>,
    pub arguments: FxHashMap<VarId, Uniformity>,
}

impl FunctionUniformity {
    pub fn new(
        context: &UniformityContext<'_>,
        function: FunctionId,
        param: impl Fn(VarId) -> Uniformity,
    ) -> Self {
        let tree = context.tree;
        let mut pass = Pass {
            context,
            function_uniformity: Self::default(),
            jump_targets: Vec::new(),
            changed: true,
            pass_count: 0,
        };
        pass.function_uniformity.values.extend(
            tree[function]
                .params
                .iter()
                .map(|&var| (UniformityKey::Var(var), param(var))),
        );
        let control = if tree[function].unstructured {
            Uniformity::VARYING
        } else {
            Uniformity::default()
        };
        while std::mem::take(&mut pass.changed) {
            pass.pass_count += 1;
            pass.function_uniformity.uniform_loops.clear();
            pass.visit_stmt(tree.body(function), control);
        }
        pass.function_uniformity
    }

    pub fn get(&self, key: UniformityKey) -> Uniformity {
        self.values.get(&key).copied().unwrap_or_default()
    }
}

struct Pass<'a> {
    context: &'a UniformityContext<'a>,
    function_uniformity: FunctionUniformity,
    /// The enclosing loops and switches.
    jump_targets: Vec<StmtId>,
    changed: bool,
    pass_count: u32,
}

impl Pass<'_> {
    fn join_into(&mut self, key: UniformityKey, uniformity: Uniformity) -> Uniformity {
        let old = self.function_uniformity.values.entry(key).or_default();
        let new = old.join(uniformity);
        self.changed |= new != std::mem::replace(old, new);
        new
    }

    fn get_collective_scope(&self, stmt: StmtId) -> Option<Scope> {
        controlled_collective_scope(self.context.tree, self.context.collectives, stmt)
    }

    /// The uniformity of the condition of `stmt`, which gets a uniformity check if `stmt` contains a barrier.
    fn record_condition(&mut self, stmt: StmtId, uniformity: Uniformity) -> Uniformity {
        self.join_into(UniformityKey::Condition(stmt.into()), uniformity)
            .after_check(self.get_collective_scope(stmt))
    }

    fn visit_stmt(&mut self, id: StmtId, control: Uniformity) {
        let tree = self.context.tree;
        match &tree[id].kind {
            StmtKind::Expr(value) => _ = self.visit_expr(*value, control),
            StmtKind::Declare(var) => _ = self.visit_initializer(*var, control),
            StmtKind::Block(body) => body.iter().for_each(|&stmt| self.visit_stmt(stmt, control)),
            StmtKind::If {
                cond,
                then,
                otherwise,
            } => {
                let cond = self.visit_expr(*cond, control);
                let control = control.join(self.record_condition(id, cond));
                [*then]
                    .iter()
                    .chain(otherwise)
                    .for_each(|&branch| self.visit_stmt(branch, control));
            }
            StmtKind::Switch { value, body } => {
                let value = self.visit_expr(*value, control);
                let control = control
                    .join(self.record_condition(id, value))
                    .join(self.function_uniformity.get(UniformityKey::Break(id)));
                self.visit_body(id, *body, control);
            }
            StmtKind::Loop(loop_stmt) => self.visit_loop(id, loop_stmt, control),
            &StmtKind::Break(target) => {
                self.join_into(UniformityKey::Jump(id), control);
                self.join_into(
                    UniformityKey::Break(target),
                    control.after_check(self.get_collective_scope(target)),
                );
            }
            &StmtKind::Continue(target) => {
                self.join_into(UniformityKey::Jump(id), control);
                self.join_into(UniformityKey::Continue(target), control);
            }
            StmtKind::Return(_) | StmtKind::Goto { .. } => {
                let value = match tree[id].kind {
                    StmtKind::Return(Some(value)) => self.visit_expr(value, control),
                    _ => Uniformity::default(),
                };
                self.join_into(UniformityKey::Result, control.join(value));
                self.join_into(UniformityKey::Jump(id), control);
                // Whether the enclosing loops terminate may depend on this jump.
                for target in self.jump_targets.clone() {
                    self.join_into(
                        UniformityKey::Break(target),
                        Uniformity {
                            scope: UniformityScope::Group,
                            ..control
                        },
                    );
                }
            }
            StmtKind::Case(_) | StmtKind::Label(_) => {}
        }
    }

    fn visit_body(&mut self, target: StmtId, body: StmtId, control: Uniformity) {
        self.jump_targets.push(target);
        self.visit_stmt(body, control);
        self.jump_targets.pop();
    }

    fn visit_loop(&mut self, id: StmtId, loop_stmt: &Loop, outer: Uniformity) {
        let known = self
            .function_uniformity
            .get(UniformityKey::Condition(id.into()))
            .after_check(self.get_collective_scope(id));
        let control = outer
            .join(known)
            .join(self.function_uniformity.get(UniformityKey::Break(id)));
        let cond = loop_stmt
            .cond
            .map_or(Uniformity::default(), |cond| self.visit_expr(cond, control));
        self.join_into(UniformityKey::LoopTest(id), cond);
        // A loop that might not terminate on the substitute values of failed loads exits on a fault, and faults are not
        // uniform.
        let may_not_terminate = cond
            .join(self.function_uniformity.get(UniformityKey::Break(id)))
            .depends_on_load
            && !self.is_counted(loop_stmt, control);
        self.record_condition(
            id,
            if may_not_terminate {
                Uniformity::VARYING
            } else {
                cond
            },
        );
        if control.scope != UniformityScope::WorkItem {
            self.function_uniformity.uniform_loops.insert(id);
        }
        self.visit_body(
            id,
            loop_stmt.body,
            control.join(self.function_uniformity.get(UniformityKey::Continue(id))),
        );
        loop_stmt
            .step
            .into_iter()
            .for_each(|step| _ = self.visit_expr(step, control));
    }

    /// Whether an induction variable approaches the loop's bound by a step that depends on no load.
    fn is_counted(&mut self, loop_stmt: &Loop, control: Uniformity) -> bool {
        let tree = self.context.tree;
        InductionVariable::detect(tree, loop_stmt).is_some_and(|counter| {
            tree.types.pointer(tree[counter.var].ty).is_none()
                && !matches!(counter.comparison, BinaryOp::Eq | BinaryOp::Ne)
                && matches!(
                    counter.step_op,
                    BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shr | BinaryOp::Div
                )
                && !self.visit_expr(counter.step, control).depends_on_load
        })
    }

    fn visit_initializer(&mut self, var: VarId, control: Uniformity) -> Uniformity {
        let mut uniformity = control;
        if let Some(init) = &self.context.tree[var].init {
            init.each_value(&mut |value| {
                uniformity = uniformity.join(self.visit_expr(value, control))
            });
        }
        self.join_into(UniformityKey::Var(var), uniformity);
        self.get_variable_uniformity(var)
    }

    fn get_variable_uniformity(&self, id: VarId) -> Uniformity {
        let var = &self.context.tree[id];
        match var.quals.space {
            Space::Constant | Space::Global => Uniformity::default(),
            _ if var.is_register() && !var.may_skip_init && self.pass_count <= MAX_PASSES => {
                self.function_uniformity.get(UniformityKey::Var(id))
            }
            _ => Uniformity::VARYING,
        }
    }

    fn visit_operands(&mut self, id: ExprId, control: Uniformity) -> Uniformity {
        let mut uniformity = Uniformity::default();
        self.context
            .tree
            .each_child(id.into(), |operand| match operand {
                Node::Expr(operand) => {
                    uniformity = uniformity.join(self.visit_expr(operand, control))
                }
                Node::Stmt(body) => self.visit_stmt(body, control),
            });
        uniformity
    }

    fn visit_expr(&mut self, id: ExprId, control: Uniformity) -> Uniformity {
        let tree = self.context.tree;
        match &tree[id].kind {
            _ if self.context.race_free_reads.contains(&id) => {
                self.visit_operands(id, control).join(Uniformity::LOADED)
            }
            ExprKind::Var(var) => self.get_variable_uniformity(*var),
            ExprKind::Temporary(var) => self.visit_initializer(*var, control),
            ExprKind::Deref { .. } => {
                let loaded_value = if self.context.pointers.read_only.contains(&id) {
                    Uniformity::LOADED
                } else {
                    Uniformity::VARYING
                };
                self.visit_operands(id, control).join(loaded_value)
            }
            ExprKind::Element { .. } => self.visit_operands(id, control).join(Uniformity::LOADED),
            ExprKind::Logical {
                left: cond,
                right: then,
                ..
            } => self.visit_conditional(id, *cond, &[*then], control),
            ExprKind::Choose {
                cond,
                then,
                otherwise,
            } => self.visit_conditional(id, *cond, &[*then, *otherwise], control),
            ExprKind::Assign { place, .. } => {
                let uniformity = self.visit_operands(id, control);
                tree.root_var(*place).map_or(uniformity, |var| {
                    self.join_into(UniformityKey::Var(var), uniformity.join(control))
                })
            }
            ExprKind::Call(function, args) => args.iter().zip(&tree[*function].params).fold(
                self.context.results[function],
                |result, (&arg, &param)| {
                    let uniformity = self.visit_expr(arg, control);
                    let passed = self.function_uniformity.arguments.entry(param).or_default();
                    *passed = passed.join(uniformity);
                    result.join(uniformity)
                },
            ),
            ExprKind::Builtin(builtin) => {
                let mut args = Uniformity::default();
                for (index, &arg) in builtin.args.iter().enumerate() {
                    let uniformity = self.visit_expr(arg, control);
                    if let Role::Collective { scope, .. } = builtin.role
                        && builtin.name.ends_with("broadcast")
                        && index > 0
                        && uniformity.scope > scope.into()
                    {
                        self.function_uniformity.non_uniform_broadcasts.insert(id);
                    }
                    args = args.join(uniformity);
                }
                self.visit_builtin(builtin, args)
            }
            _ => self.visit_operands(id, control),
        }
    }

    fn visit_conditional(
        &mut self,
        id: ExprId,
        cond: ExprId,
        branches: &[ExprId],
        control: Uniformity,
    ) -> Uniformity {
        let cond = self.visit_expr(cond, control);
        self.join_into(UniformityKey::Condition(id.into()), cond);
        branches.iter().fold(cond, |uniformity, &branch| {
            uniformity.join(self.visit_expr(branch, control.join(cond)))
        })
    }

    fn visit_builtin(&self, builtin: &Builtin, args: Uniformity) -> Uniformity {
        let tree = self.context.tree;
        match builtin.role {
            Role::Query(Query::GlobalId | Query::LocalId | Query::SubGroupLane, _) => Uniformity {
                scope: UniformityScope::WorkItem,
                depends_on_load: false,
            },
            Role::Query(Query::SubGroup, _) => Uniformity {
                scope: UniformityScope::SubGroup,
                depends_on_load: false,
            },
            Role::Collective {
                scope,
                agrees: true,
            } => args.after_check(Some(scope)).join(Uniformity {
                scope: scope.into(),
                depends_on_load: false,
            }),
            Role::ReadImage(_)
                if matches!(
                    tree.types[tree[builtin.args[0]].ty],
                    TypeKind::Image(_, ImageAccess::ReadOnly)
                ) =>
            {
                args.join(Uniformity::LOADED)
            }
            Role::Collective { .. }
            | Role::ReadImage(_)
            | Role::Atomic
            | Role::TypedAtomic
            | Role::Printf => Uniformity::VARYING,
            _ => args,
        }
    }
}
