//! Points-to analysis.
//!
//! It is flow-insensitive and field-sensitive. A call's result is context-sensitive: it depends on that call's
//! arguments.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Access, Reachability};
use crate::Space;
use crate::tree::{
    AssignForm, ExprId, ExprKind, FunctionId, Init, Node, Result, Role, StmtKind, Tree, Ty,
    TypeKind, VarId, needs_unsafe,
};

pub(super) const PROGRAM_SCOPE_WRITE_MESSAGE: &str = "a program-scope variable that a kernel writes is shared by launches that no borrow orders; pass a buffer instead";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Target {
    Param(usize),
    Var(VarId),
    /// Not an object: the pointer may have only this alignment.
    Underaligned(u64),
    /// Not an object: the pointer may have a non-zero offset.
    NonZeroOffset,
}

/// A set of memory locations that store pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum AbstractLocation {
    Var(VarId),
    /// This member of every record of the type.
    Member(Ty, usize),
    /// Every pointer of the type that is accessed through another pointer.
    Indirect(Ty),
    Result(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Target(Target),
    Location(AbstractLocation),
}

pub(super) struct PointsToAnalysis<'a> {
    pub tree: &'a Tree,
    incoming_edges: FxHashMap<AbstractLocation, Vec<Source>>,
    /// What each function returns, in terms of its own parameters.
    pub return_sources: FxHashMap<FunctionId, Vec<Source>>,
    pub points_to: FxHashMap<AbstractLocation, BTreeSet<Target>>,
    pub accesses: Vec<Access>,
    /// Casts from the generic address space.
    pub address_space_casts: Vec<ExprId>,
}

impl<'a> PointsToAnalysis<'a> {
    pub fn new(tree: &'a Tree, kernel: FunctionId, reachability: &Reachability) -> Result<Self> {
        let mut analysis = PointsToAnalysis {
            tree,
            incoming_edges: FxHashMap::default(),
            return_sources: FxHashMap::default(),
            points_to: FxHashMap::default(),
            accesses: Vec::new(),
            address_space_casts: Vec::new(),
        };
        reachability
            .constants
            .iter()
            .for_each(|&var| analysis.visit_initializer(var));
        for &function in &reachability.functions {
            analysis.visit_function(function)?;
        }
        for (index, &param) in tree[kernel].params.iter().enumerate() {
            analysis
                .incoming_edges
                .entry(AbstractLocation::Var(param))
                .or_default()
                .push(Source::Target(Target::Param(index)));
        }
        analysis.solve();
        Ok(analysis)
    }

    fn is_tracked(&self, ty: Ty) -> bool {
        matches!(
            self.tree.types[ty],
            TypeKind::Pointer(..) | TypeKind::Image(..)
        )
    }

    fn visit_function(&mut self, function: FunctionId) -> Result<()> {
        let tree = self.tree;
        // Whether the parent expression reads and writes each place. A place without an entry is only read.
        let mut modes = FxHashMap::<ExprId, (bool, bool)>::default();
        for node in tree.nodes(tree.body(function)) {
            match node {
                Node::Expr(id) => self.visit_expr(id, &mut modes)?,
                Node::Stmt(id) => match tree[id].kind {
                    StmtKind::Declare(var) => self.visit_initializer(var),
                    StmtKind::Return(Some(value)) => {
                        self.add_assignment(value, AbstractLocation::Result(function))
                    }
                    _ => {}
                },
            }
        }
        let (mut pending, mut seen, mut return_sources) = (
            vec![Source::Location(AbstractLocation::Result(function))],
            FxHashSet::default(),
            Vec::new(),
        );
        while let Some(source) = pending.pop() {
            match source {
                _ if !seen.insert(source) => {}
                Source::Location(
                    location @ (AbstractLocation::Var(_) | AbstractLocation::Result(_)),
                ) => {
                    pending.extend(self.incoming_edges.get(&location).into_iter().flatten());
                    return_sources.extend(
                        matches!(location, AbstractLocation::Var(var) if tree.is_param(var))
                            .then_some(source),
                    );
                }
                _ => return_sources.push(source),
            }
        }
        self.return_sources.insert(function, return_sources);
        Ok(())
    }

    fn visit_expr(
        &mut self,
        id: ExprId,
        modes: &mut FxHashMap<ExprId, (bool, bool)>,
    ) -> Result<()> {
        let tree = self.tree;
        let kind = &tree[id].kind;
        let own_mode = if modes.is_empty() {
            None
        } else {
            modes.remove(&id)
        };
        let (reads, writes) = own_mode.unwrap_or((true, false));
        match *kind {
            ExprKind::Var(var) if writes && tree[var].owner.is_none() => {
                return needs_unsafe(tree[id].loc, PROGRAM_SCOPE_WRITE_MESSAGE);
            }
            ExprKind::Temporary(var) => self.visit_initializer(var),
            ExprKind::Member { base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::Element { base, .. } => modes.extend(own_mode.map(|mode| (base, mode))),
            ExprKind::Operand {
                place,
                reads,
                writes,
            } => _ = modes.insert(place, (reads, writes)),
            ExprKind::Address(place) => {
                modes.insert(place, (false, false));
                let element_type = tree.types.innermost(tree[place].ty);
                if self.is_tracked(element_type) {
                    self.unify(
                        self.get_location(place),
                        AbstractLocation::Indirect(element_type),
                    );
                }
            }
            ExprKind::Assign { place, value, form } => {
                modes.insert(place, (form != AssignForm::Plain, true));
                if self.is_tracked(tree[id].ty) {
                    self.add_assignment(value, self.get_location(place));
                }
            }
            ExprKind::Convert(inner) => self.visit_conversion(id, inner),
            ExprKind::Call(function, ref args) => args
                .iter()
                .zip(&tree[function].params)
                .for_each(|(&arg, &param)| self.add_assignment(arg, AbstractLocation::Var(param))),
            ExprKind::Builtin(ref builtin)
                if matches!(builtin.role, Role::ReadImage(_) | Role::WriteImage(_)) =>
            {
                let writes = matches!(builtin.role, Role::WriteImage(_));
                self.accesses.push(Access {
                    expr: id,
                    reads: !writes,
                    writes,
                });
            }
            _ => {}
        }
        if matches!(kind, ExprKind::Deref { .. } | ExprKind::Element { .. }) && (reads || writes) {
            self.accesses.push(Access {
                expr: id,
                reads,
                writes,
            });
        }
        Ok(())
    }

    fn visit_conversion(&mut self, id: ExprId, inner: ExprId) {
        let types = &self.tree.types;
        let mut pointers = types
            .pointer(self.tree[id].ty)
            .zip(types.pointer(self.tree[inner].ty));
        if pointers.is_some_and(|(to, from)| {
            from.1.space == Space::Generic && to.1.space != Space::Generic
        }) {
            self.address_space_casts.push(id);
        }
        while let Some((to, from)) = pointers {
            let (to, from) = (types.innermost(to.0), types.innermost(from.0));
            pointers = types.pointer(to).zip(types.pointer(from));
            if pointers.is_some() {
                self.unify(
                    AbstractLocation::Indirect(to),
                    AbstractLocation::Indirect(from),
                );
            }
        }
    }

    fn unify(&mut self, a: AbstractLocation, b: AbstractLocation) {
        self.incoming_edges
            .entry(a)
            .or_default()
            .push(Source::Location(b));
        self.incoming_edges
            .entry(b)
            .or_default()
            .push(Source::Location(a));
    }

    fn visit_initializer(&mut self, var: VarId) {
        if let Some(init) = self.tree[var]
            .init
            .as_ref()
            .filter(|_| self.tree.types.holds_pointers(self.tree[var].ty))
        {
            self.visit_initializer_part(init, self.tree[var].ty, AbstractLocation::Var(var));
        }
    }

    fn visit_initializer_part(&mut self, init: &Init, ty: Ty, location: AbstractLocation) {
        match init {
            Init::Value(value) => self.add_assignment(*value, location),
            Init::List(items) => {
                for (position, item) in items {
                    let location = if self.tree.types.record(ty).is_some() {
                        AbstractLocation::Member(ty, *position as usize)
                    } else {
                        location
                    };
                    self.visit_initializer_part(
                        item,
                        self.tree.types.part(ty, *position),
                        location,
                    );
                }
            }
        }
    }

    fn add_assignment(&mut self, value: ExprId, into: AbstractLocation) {
        if self.is_tracked(self.tree[value].ty) {
            let sources = self.collect_sources(value);
            self.incoming_edges.entry(into).or_default().extend(sources);
        }
    }

    fn get_location(&self, mut place: ExprId) -> AbstractLocation {
        loop {
            match self.tree[place].kind {
                ExprKind::Element { base, .. } => place = base,
                ExprKind::Var(var) | ExprKind::Temporary(var) => return AbstractLocation::Var(var),
                ExprKind::Member { base, field } => {
                    return AbstractLocation::Member(self.tree[base].ty, field);
                }
                _ => {
                    return AbstractLocation::Indirect(
                        self.tree.types.innermost(self.tree[place].ty),
                    );
                }
            }
        }
    }

    pub fn collect_sources(&self, value: ExprId) -> Vec<Source> {
        let (tree, types) = (self.tree, &self.tree.types);
        let pointee_align = |id: ExprId| {
            types
                .pointer(tree[id].ty)
                .map_or(1, |(pointee, _)| types.align(pointee))
        };
        let (mut pending, mut sources) = (vec![value], Vec::new());
        while let Some(id) = pending.pop() {
            let mut record_alignment = |align: u64| {
                sources.extend(
                    (align < pointee_align(id))
                        .then_some(Source::Target(Target::Underaligned(align))),
                )
            };
            match &tree[id].kind {
                ExprKind::Address(place) => {
                    record_alignment(tree.place_align(*place));
                    let is_part = !matches!(tree[*place].kind, ExprKind::Var(_));
                    sources.extend(is_part.then_some(Source::Target(Target::NonZeroOffset)));
                    match tree[tree.whole(*place)].kind {
                        ExprKind::Var(var) | ExprKind::Temporary(var) => {
                            sources.push(Source::Target(Target::Var(var)))
                        }
                        ExprKind::Deref { pointer, .. } => pending.push(pointer),
                        _ => {}
                    }
                }
                ExprKind::Convert(inner) => {
                    record_alignment(pointee_align(*inner));
                    pending.push(*inner);
                }
                ExprKind::Offset { pointer, .. } => {
                    sources.push(Source::Target(Target::NonZeroOffset));
                    pending.push(*pointer);
                }
                ExprKind::Sequence(_, inner) | ExprKind::Block(_, Some(inner)) => {
                    pending.push(*inner)
                }
                ExprKind::Assign { place, value, form } => {
                    pending.push(if *form == AssignForm::Plain {
                        *value
                    } else {
                        *place
                    })
                }
                ExprKind::Choose {
                    then, otherwise, ..
                } => pending.extend([then, otherwise]),
                ExprKind::Builtin(builtin) => pending.extend(builtin.args.first()),
                ExprKind::Call(function, args) => {
                    for &source in &self.return_sources[function] {
                        match tree[*function].params.iter().position(|&param| {
                            source == Source::Location(AbstractLocation::Var(param))
                        }) {
                            Some(position) => pending.push(args[position]),
                            None => sources.push(source),
                        }
                    }
                }
                ExprKind::Null | ExprKind::Current => {}
                _ => sources.push(Source::Location(self.get_location(id))),
            }
        }
        sources
    }

    fn solve(&mut self) {
        let (mut outgoing_edges, mut pending) = (
            FxHashMap::<AbstractLocation, Vec<AbstractLocation>>::default(),
            Vec::new(),
        );
        for (&location, sources) in &self.incoming_edges {
            for &source in sources {
                match source {
                    Source::Target(target) => pending.push((location, target)),
                    Source::Location(from) => {
                        outgoing_edges.entry(from).or_default().push(location)
                    }
                }
            }
        }
        while let Some((location, target)) = pending.pop() {
            if self.points_to.entry(location).or_default().insert(target) {
                pending.extend(
                    outgoing_edges
                        .get(&location)
                        .into_iter()
                        .flatten()
                        .map(|&next| (next, target)),
                );
            }
        }
    }

    pub fn collect_targets(&self, value: ExprId) -> BTreeSet<Target> {
        let mut targets = BTreeSet::new();
        for source in self.collect_sources(value) {
            match source {
                Source::Target(target) => _ = targets.insert(target),
                Source::Location(location) => {
                    targets.extend(self.points_to.get(&location).into_iter().flatten())
                }
            }
        }
        targets
    }
}
