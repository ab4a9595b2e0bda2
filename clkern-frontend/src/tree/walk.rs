//! Traversal.

use rustc_hash::FxHashSet;

use super::{Body, ExprId, ExprKind, FunctionId, Init, Role, StmtId, StmtKind, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Expr(ExprId),
    Stmt(StmtId),
}

impl From<ExprId> for Node {
    fn from(id: ExprId) -> Self {
        Self::Expr(id)
    }
}

impl From<StmtId> for Node {
    fn from(id: StmtId) -> Self {
        Self::Stmt(id)
    }
}

impl Init {
    pub fn values(&self) -> Vec<ExprId> {
        let mut values = Vec::new();
        self.each_value(&mut |value| values.push(value));
        values
    }

    pub fn each_value(&self, visit: &mut impl FnMut(ExprId)) {
        match self {
            Self::Value(value) => visit(*value),
            Self::List(items) => items.iter().for_each(|(_, item)| item.each_value(visit)),
        }
    }
}

impl Tree {
    /// The body of a function that is known to have one.
    pub fn body(&self, function: FunctionId) -> StmtId {
        match self[function].body {
            Body::Parsed(body) => body,
            _ => unreachable!("a kernel that reaches a function without a body is rejected"),
        }
    }

    /// The statements of one that is known to be a block, such as a body.
    pub fn block(&self, block: StmtId) -> &[StmtId] {
        match &self[block].kind {
            StmtKind::Block(stmts) => stmts,
            _ => unreachable!("this is a block"),
        }
    }

    pub fn each_operand(&self, kind: &ExprKind, mut visit: impl FnMut(Node)) {
        use ExprKind::*;
        if let Block(body, _) = kind {
            visit(Node::Stmt(*body));
        }
        let mut visit = |id: ExprId| visit(Node::Expr(id));
        match kind {
            Int(_)
            | Float(_)
            | Named(_)
            | Null
            | Sampler(_)
            | Var(_)
            | Str(_)
            | Current
            | Block(_, None) => {}
            Temporary(var) => self[*var]
                .init
                .iter()
                .for_each(|init| init.each_value(&mut visit)),
            Member { base: a, .. }
            | Swizzle { base: a, .. }
            | Address(a)
            | Operand { place: a, .. }
            | Unary(_, a)
            | Convert(a)
            | Block(_, Some(a)) => visit(*a),
            Deref {
                pointer: a,
                index: b,
                ..
            }
            | Element { base: a, index: b }
            | Offset {
                pointer: a,
                index: b,
                ..
            }
            | Distance(a, b)
            | Binary(_, a, b)
            | Logical {
                left: a, right: b, ..
            }
            | Sequence(a, b)
            | Assign {
                place: a, value: b, ..
            } => [*a, *b].into_iter().for_each(visit),
            Choose {
                cond,
                then,
                otherwise,
            } => [*cond, *then, *otherwise].into_iter().for_each(visit),
            Vector(args) | Call(_, args) | Builtin(super::Builtin { args, .. }) => {
                args.iter().copied().for_each(visit)
            }
        }
    }

    pub fn each_child(&self, node: Node, mut visit: impl FnMut(Node)) {
        use StmtKind::*;
        let stmt = match node {
            Node::Expr(id) => return self.each_operand(&self[id].kind, visit),
            Node::Stmt(id) => &self[id].kind,
        };
        match stmt {
            Case(_) | Label(_) | Goto { .. } | Break(_) | Continue(_) | Return(None) => {}
            Expr(value) | Return(Some(value)) => visit((*value).into()),
            Declare(var) => {
                if let Some(init) = &self[*var].init {
                    init.each_value(&mut |value| visit(value.into()));
                }
            }
            Block(body) => body.iter().for_each(|&stmt| visit(stmt.into())),
            If {
                cond,
                then,
                otherwise,
            } => {
                visit((*cond).into());
                visit((*then).into());
                otherwise.iter().for_each(|&stmt| visit(stmt.into()));
            }
            Loop(it) => {
                it.cond.iter().for_each(|&cond| visit(cond.into()));
                visit(it.body.into());
                it.step.iter().for_each(|&step| visit(step.into()));
            }
            Switch { value, body } => {
                visit((*value).into());
                visit((*body).into());
            }
        }
    }

    /// The statements right below `parent`, without those in its expressions.
    pub fn each_substatement(&self, parent: StmtId, mut visit: impl FnMut(StmtId)) {
        self.each_child(parent.into(), |child| {
            if let Node::Stmt(child) = child {
                visit(child);
            }
        });
    }

    /// `root` and all below it, parents first and in source order. Calls are not followed.
    pub fn nodes(&self, root: impl Into<Node>) -> impl Iterator<Item = Node> {
        let mut pending = vec![root.into()];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let first = pending.len();
            self.each_child(node, |child| pending.push(child));
            pending[first..].reverse();
            Some(node)
        })
    }

    pub fn exprs_in(&self, root: impl Into<Node>) -> impl Iterator<Item = (ExprId, &ExprKind)> {
        self.nodes(root).filter_map(|node| match node {
            Node::Expr(id) => Some((id, &self[id].kind)),
            Node::Stmt(_) => None,
        })
    }

    pub fn stmts_in(&self, root: impl Into<Node>) -> impl Iterator<Item = (StmtId, &StmtKind)> {
        self.nodes(root).filter_map(|node| match node {
            Node::Stmt(id) => Some((id, &self[id].kind)),
            Node::Expr(_) => None,
        })
    }

    /// The jumps in `root` whose target lies outside it, in source order.
    pub fn list_exits(&self, root: impl Into<Node> + Copy) -> impl Iterator<Item = StmtId> {
        let (mut inner_stmts, mut inner_labels) = (FxHashSet::default(), FxHashSet::default());
        for (id, kind) in self.stmts_in(root) {
            match kind {
                StmtKind::Loop(_) | StmtKind::Switch { .. } => inner_stmts.insert(id),
                StmtKind::Label(label) => inner_labels.insert(*label),
                _ => continue,
            };
        }
        self.stmts_in(root).filter_map(move |(id, kind)| {
            let is_exit = match kind {
                StmtKind::Break(target) | StmtKind::Continue(target) => {
                    !inner_stmts.contains(target)
                }
                StmtKind::Goto { label, .. } => !inner_labels.contains(label),
                kind => matches!(kind, StmtKind::Return(_)),
            };
            is_exit.then_some(id)
        })
    }

    /// The operands of a chain of `&&`, in order.
    pub fn conjuncts(&self, cond: ExprId) -> Vec<ExprId> {
        let (mut pending, mut parts) = (vec![cond], Vec::new());
        while let Some(part) = pending.pop() {
            match self[part].kind {
                ExprKind::Logical {
                    all: true,
                    left,
                    right,
                } => pending.extend([right, left]),
                _ => parts.push(part),
            }
        }
        parts
    }

    /// Whether an expression is a barrier of the whole group that orders `local` memory.
    pub fn is_local_barrier(&self, id: ExprId) -> bool {
        matches!(&self[id].kind, ExprKind::Builtin(call)
            if matches!(call.role, Role::Collective { .. })
                && matches!(&*call.name, "barrier" | "work_group_barrier")
                && self.constant(call.args[0]).is_some_and(|fences| fences & 1 == 1))
    }

    /// Whether `root` holds a label or a case, where a jump may land.
    pub fn has_entry(&self, root: StmtId) -> bool {
        self.stmts_in(root)
            .any(|(_, kind)| matches!(kind, StmtKind::Label(_) | StmtKind::Case(_)))
    }

    /// Each assignment by name below `root`, with its variable.
    pub fn assignments_in(
        &self,
        root: impl Into<Node>,
    ) -> impl Iterator<Item = (super::VarId, ExprId)> {
        self.exprs_in(root).filter_map(|(id, kind)| match kind {
            ExprKind::Assign { place, .. } => Some((self.root_var(*place)?, id)),
            _ => None,
        })
    }

    /// Whether `root` touches no memory and calls no function of the user's.
    pub fn only_computes(&self, root: impl Into<Node>) -> bool {
        self.exprs_in(root).all(|(_, kind)| match kind {
            ExprKind::Builtin(call) => matches!(
                call.role,
                Role::Pure
                    | Role::Cast
                    | Role::Min
                    | Role::Max
                    | Role::Abs
                    | Role::Query(..)
                    | Role::ImageExtent(_)
            ),
            ExprKind::Deref { .. }
            | ExprKind::Element { .. }
            | ExprKind::Call(..)
            | ExprKind::Block(..) => false,
            _ => true,
        })
    }
}
