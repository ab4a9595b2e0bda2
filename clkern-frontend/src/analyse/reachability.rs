//! The functions and variables that are reachable from a kernel, and the language features that they use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Space;
use crate::source::{Loc, Names};
use crate::tree::{
    Body, ExprId, ExprKind, FunctionId, Init, Node, Qualifiers, Query, Result, Role, StmtKind,
    Tree, VarId, invalid, needs_unsafe,
};

#[derive(Debug, Default)]
pub(crate) struct Reachability {
    /// In post-order of the call graph, so the kernel is last.
    pub functions: Vec<FunctionId>,
    /// Program-scope variables, each after those that its initializer references.
    pub constants: Vec<VarId>,
    /// The parameters and variables of the functions.
    pub variables: Vec<VarId>,
    pub depends_on_work_group: bool,
    pub has_printf: bool,
    pub has_loops: bool,
    pub has_collectives: bool,
    /// Whether it has barriers, fences, atomics or `volatile` accesses.
    pub orders_memory: bool,
    /// Whether it may read memory as another type than was written.
    pub has_type_punning: bool,
    /// Whether it stores a whole record that holds a vector of three lanes where the host may read it.
    stores_vec3_records: bool,
}

impl Reachability {
    pub fn new(tree: &Tree, names: &Names, kernel: FunctionId) -> Result<Self> {
        let mut traversal = Traversal {
            tree,
            names,
            kernel,
            reachability: Self::default(),
            finished: FxHashMap::default(),
            visited_variables: FxHashSet::default(),
        };
        traversal.visit_function(kernel, tree[kernel].loc)?;
        let mut reachability = traversal.reachability;
        reachability.depends_on_work_group |= tree[kernel].required_group.is_some();
        for &param in &tree[kernel].params {
            let pointer = tree.types.pointer(tree[param].ty);
            reachability.depends_on_work_group |=
                pointer.is_some_and(|(_, quals)| quals.space == Space::Local);
            if tree
                .types
                .holds_pointers(pointer.map_or(tree[param].ty, |(pointee, _)| pointee))
            {
                return needs_unsafe(
                    tree[param].loc,
                    "a pointer that comes from the host inside an argument cannot be checked",
                );
            }
        }
        Ok(reachability)
    }

    /// Whether the padding lane of a three-lane vector is observable in memory with the qualifiers `quals`.
    pub fn is_vec3_padding_observable(&self, quals: Qualifiers) -> bool {
        quals.may_be_global() || self.has_type_punning || self.stores_vec3_records
    }
}

struct Traversal<'a> {
    tree: &'a Tree,
    names: &'a Names,
    kernel: FunctionId,
    reachability: Reachability,
    /// False while a function is being visited.
    finished: FxHashMap<FunctionId, bool>,
    visited_variables: FxHashSet<VarId>,
}

impl Traversal<'_> {
    fn visit_function(&mut self, function: FunctionId, call_site: Loc) -> Result<()> {
        let tree = self.tree;
        let name = self.names.text(tree[function].name);
        let body = match (self.finished.get(&function), &tree[function].body) {
            (Some(true), _) => return Ok(()),
            (Some(false), _) => {
                return needs_unsafe(
                    call_site,
                    format!("`{name}` calls itself, and OpenCL C has no recursion"),
                );
            }
            (_, Body::Missing) => {
                return needs_unsafe(call_site, format!("`{name}` is declared but not defined"));
            }
            (_, Body::Rejected(error)) => return Err(error.clone()),
            (_, Body::Parsed(body)) => *body,
        };
        self.finished.insert(function, false);
        tree[function]
            .params
            .iter()
            .try_for_each(|&param| self.visit_variable(param))?;
        self.visit_subtree(body.into())?;
        self.finished.insert(function, true);
        self.reachability.functions.push(function);
        Ok(())
    }

    fn visit_subtree(&mut self, root: Node) -> Result<()> {
        let tree = self.tree;
        tree.nodes(root).try_for_each(|node| match node {
            Node::Expr(id) => self.visit_expr(id),
            Node::Stmt(id) => match tree[id].kind {
                StmtKind::Declare(var) => self.visit_variable(var),
                StmtKind::Loop(_) | StmtKind::Goto { backward: true, .. } => {
                    self.reachability.has_loops = true;
                    Ok(())
                }
                _ => Ok(()),
            },
        })
    }

    fn visit_expr(&mut self, id: ExprId) -> Result<()> {
        let (tree, reachability) = (self.tree, &mut self.reachability);
        match &tree[id].kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => return self.visit_variable(*var),
            ExprKind::Call(function, _) => {
                return self.visit_function(*function, tree[id].loc);
            }
            ExprKind::Deref { .. } => {
                reachability.orders_memory |=
                    tree.place_quals(id).is_some_and(|quals| quals.is_volatile)
            }
            ExprKind::Member { base, field } => {
                reachability.orders_memory |= tree.member(*base, *field).is_volatile;
                reachability.has_type_punning |= tree
                    .types
                    .record(tree[*base].ty)
                    .is_some_and(|record| record.is_union);
            }
            &ExprKind::Assign { place, .. } => {
                let (types, ty) = (&tree.types, tree[place].ty);
                reachability.stores_vec3_records |= types.record(ty).is_some()
                    && tree
                        .place_quals(place)
                        .is_some_and(Qualifiers::may_be_global)
                    && types.contains(ty, &|ty| types.has_three_lanes(ty));
            }
            ExprKind::Convert(inner) => {
                let pointees = tree
                    .types
                    .pointer(tree[id].ty)
                    .zip(tree.types.pointer(tree[*inner].ty));
                reachability.has_type_punning |=
                    pointees.is_some_and(|(to, from)| !tree.types.compatible(to.0, from.0));
            }
            ExprKind::Builtin(builtin) => match builtin.role {
                Role::Query(Query::GlobalId | Query::GlobalSize, _) => {}
                Role::Query(..) => reachability.depends_on_work_group = true,
                Role::Collective { .. } => {
                    (
                        reachability.depends_on_work_group,
                        reachability.has_collectives,
                        reachability.orders_memory,
                    ) = (true, true, true)
                }
                Role::Printf => reachability.has_printf = true,
                Role::Atomic | Role::TypedAtomic | Role::Fence => reachability.orders_memory = true,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn visit_variable(&mut self, id: VarId) -> Result<()> {
        let var = &self.tree[id];
        if !self.visited_variables.insert(id) {
            return Ok(());
        }
        if var.quals.space == Space::Local {
            if var.owner != Some(self.kernel) {
                return needs_unsafe(
                    var.loc,
                    "a kernel that is called as a function cannot declare `local` variables",
                );
            }
            self.reachability.depends_on_work_group = true;
        }
        if var.owner.is_some() {
            self.reachability.variables.push(id);
            return Ok(());
        }
        for value in var.init.iter().flat_map(Init::values) {
            if !self.is_static(value) {
                return invalid(self.tree[value].loc, "this initializer is not a constant");
            }
            self.visit_subtree(value.into())?;
        }
        self.reachability.constants.push(id);
        Ok(())
    }

    fn is_static(&self, value: ExprId) -> bool {
        let tree = self.tree;
        let holds_pointers = |id: ExprId| tree.types.holds_pointers(tree[id].ty);
        if holds_pointers(value) {
            return tree.static_address(value).is_some();
        }
        tree.exprs_in(value).all(|(id, kind)| match kind {
            ExprKind::Var(var) => {
                tree[*var].owner.is_none()
                    && tree[*var].quals.space == Space::Constant
                    && !holds_pointers(id)
            }
            ExprKind::Builtin(builtin) => matches!(builtin.role, Role::Pure | Role::Cast),
            ExprKind::Temporary(_) | ExprKind::Deref { .. } | ExprKind::Address(_) => false,
            _ => !tree[id].has_effects,
        })
    }
}
