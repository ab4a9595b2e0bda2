//! Results of the points-to analysis: which parameters a kernel reads and writes, and which pointers are rejected.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reachability;
use super::points_to::{
    AbstractLocation, PROGRAM_SCOPE_WRITE_MESSAGE, PointsToAnalysis, Source, Target,
};
use crate::source::Names;
use crate::tree::{ExprId, ExprKind, FunctionId, Result, Role, Tree, Ty, VarId, needs_unsafe};
use crate::{ParamUsage, Space};

/// A dereference, an indexed array or vector, or an image function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub expr: ExprId,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Pointers {
    pub params: Vec<ParamUsage>,
    pub accesses: Vec<Access>,
    /// The guaranteed alignment of each dereference whose type requires more.
    pub underaligned: FxHashMap<ExprId, u64>,
    /// The dereferences of memory that nothing writes during the launch.
    pub read_only: FxHashSet<ExprId>,
    /// The variables and kernel parameters that each dereference may access.
    pub objects: FxHashMap<ExprId, Arc<[VarId]>>,
    /// The dereferences whose pointer is null or at the start of its object.
    pub zero_offset: FxHashSet<ExprId>,
}

impl Pointers {
    /// The object that `deref` accesses, if there is exactly one.
    pub fn get_unique_object(&self, deref: ExprId) -> Option<VarId> {
        <[VarId; 1]>::try_from(&**self.objects.get(&deref)?)
            .ok()
            .map(|[only]| only)
    }

    /// The variables and kernel parameters that may contain `place`.
    pub fn get_objects<'a>(
        &'a self,
        tree: &Tree,
        place: ExprId,
    ) -> impl Iterator<Item = VarId> + use<'a> {
        let pointees = self.objects.get(&tree.whole(place));
        (pointees.into_iter())
            .flat_map(|objects| objects.iter().copied())
            .chain(tree.root_var(place))
    }

    pub fn new(
        tree: &Tree,
        names: &Names,
        kernel: FunctionId,
        reachability: &Reachability,
    ) -> Result<Self> {
        let analysis = PointsToAnalysis::new(tree, kernel, reachability)?;
        analysis.reject_escaping_pointers(names, kernel)?;
        analysis.reject_invalid_address_space_casts(kernel)?;
        analysis.summarize(kernel)
    }
}

impl PointsToAnalysis<'_> {
    /// Rejects a pointer to a function's variable that may be used after the function has returned.
    fn reject_escaping_pointers(&self, names: &Names, kernel: FunctionId) -> Result<()> {
        let (tree, types) = (self.tree, &self.tree.types);
        let exposes_pointers =
            |ty: Ty| types.holds_pointers(types.pointer(ty).map_or(ty, |(pointee, _)| pointee));
        let can_store_pointers = |ty: Ty| {
            types
                .pointer(ty)
                .is_some_and(|(pointee, _)| types.holds_pointers(pointee))
                || (types.record(ty).is_some() && types.holds_pointers(ty))
        };
        let may_leak_pointers = |function: FunctionId| {
            exposes_pointers(tree[function].returns)
                || tree[function]
                    .params
                    .iter()
                    .any(|&param| can_store_pointers(tree[param].ty))
        };
        let stored = self
            .points_to
            .iter()
            .filter(|(location, _)| {
                matches!(
                    location,
                    AbstractLocation::Member(..) | AbstractLocation::Indirect(_)
                )
            })
            .flat_map(|(_, targets)| targets);
        let stored = stored.filter_map(|&target| match target {
            Target::Var(var) => tree[var]
                .owner
                .filter(|&owner| owner != kernel && may_leak_pointers(owner))
                .map(|_| var),
            _ => None,
        });
        let return_sources = self
            .return_sources
            .iter()
            .flat_map(|(&function, sources)| sources.iter().map(move |source| (function, source)));
        let return_sources = return_sources.filter_map(|(function, source)| {
            let get_own_variable = |target: &Target| match *target {
                Target::Var(var) if tree[var].owner == Some(function) => Some(var),
                _ => None,
            };
            match source {
                Source::Target(target) => get_own_variable(target),
                Source::Location(location) => self
                    .points_to
                    .get(location)?
                    .iter()
                    .find_map(get_own_variable),
            }
        });
        match stored.chain(return_sources).min() {
            Some(var) => {
                let name = tree[var].name.map_or("this value".into(), |name| {
                    format!("`{}`", names.text(name))
                });
                needs_unsafe(
                    tree[var].loc,
                    format!("a pointer to {name} may outlive its function"),
                )
            }
            None => Ok(()),
        }
    }

    fn get_address_space(&self, target: Target, kernel: FunctionId) -> Option<Space> {
        match target {
            Target::Param(index) => self
                .tree
                .types
                .pointer(self.tree[self.tree[kernel].params[index]].ty)
                .map(|(_, quals)| quals.space),
            Target::Var(var) => Some(self.tree[var].quals.space),
            Target::Underaligned(_) | Target::NonZeroOffset => None,
        }
    }

    fn reject_invalid_address_space_casts(&self, kernel: FunctionId) -> Result<()> {
        for &cast in &self.address_space_casts {
            let space = self.tree.pointer_space(cast);
            if self
                .collect_targets(cast)
                .into_iter()
                .filter_map(|target| self.get_address_space(target, kernel))
                .any(|actual| actual != space)
            {
                return needs_unsafe(
                    self.tree[cast].loc,
                    format!(
                        "this pointer may not point into {0} memory; use `to_{0}`",
                        space.name()
                    ),
                );
            }
        }
        Ok(())
    }

    fn summarize(self, kernel: FunctionId) -> Result<Pointers> {
        let tree = self.tree;
        let mut result = Pointers {
            params: vec![ParamUsage::default(); tree[kernel].params.len()],
            ..Pointers::default()
        };
        // Memoized, because many accesses share a pointer that may have many targets.
        let (mut summaries, mut shared) = (FxHashMap::default(), Vec::new());
        for &Access {
            expr,
            reads,
            writes,
        } in &self.accesses
        {
            let (pointer, pixels) = match &tree[expr].kind {
                ExprKind::Deref { pointer, .. } => (*pointer, None),
                ExprKind::Builtin(call) => match call.role {
                    Role::ReadImage(pixels) | Role::WriteImage(pixels) => {
                        (call.args[0], Some(pixels))
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let summary = (summaries.entry(self.collect_sources(pointer)))
                .or_insert_with(|| Rc::new(self.summarize_targets(pointer, kernel)));
            if writes && summary.has_program_scope {
                return needs_unsafe(tree[expr].loc, PROGRAM_SCOPE_WRITE_MESSAGE);
            }
            for &index in &summary.params {
                let usage = &mut result.params[index];
                usage.read |= reads;
                usage.written |= writes;
                if let Some(pixels) = pixels {
                    usage.pixels[pixels as usize] = true;
                }
            }
            let align = summary
                .align
                .filter(|&align| align < tree.types.align(tree[expr].ty));
            result.underaligned.extend(align.map(|align| (expr, align)));
            result
                .zero_offset
                .extend((!summary.may_have_offset).then_some(expr));
            result.objects.insert(expr, Arc::clone(&summary.objects));
            let is_shared = (tree.place_quals(expr))
                .is_some_and(|quals| !matches!(quals.space, Space::Private | Space::Local));
            shared.extend(
                (is_shared && !summary.has_function_scope).then(|| (expr, Rc::clone(summary))),
            );
        }
        let is_read_only = |&index: &usize| {
            !result.params[index].written
                && matches!(
                    self.get_address_space(Target::Param(index), kernel),
                    Some(Space::Global | Space::Constant)
                )
        };
        let read_only = shared
            .iter()
            .filter(|(_, summary)| summary.params.iter().all(is_read_only));
        Ok(Pointers {
            read_only: read_only.map(|&(expr, _)| expr).collect(),
            accesses: self.accesses,
            ..result
        })
    }

    fn summarize_targets(&self, pointer: ExprId, kernel: FunctionId) -> TargetSummary {
        let (tree, mut summary, mut objects) = (self.tree, TargetSummary::default(), Vec::new());
        for target in self.collect_targets(pointer) {
            match target {
                Target::Param(index) => {
                    summary.params.push(index);
                    objects.push(tree[kernel].params[index]);
                }
                Target::Var(var) => {
                    summary.has_program_scope |= tree[var].owner.is_none();
                    summary.has_function_scope |= tree[var].owner.is_some();
                    objects.push(var);
                }
                // Targets are sorted, so the smallest alignment is first.
                Target::Underaligned(align) => summary.align = summary.align.or(Some(align)),
                Target::NonZeroOffset => summary.may_have_offset = true,
            }
        }
        TargetSummary {
            objects: objects.into(),
            ..summary
        }
    }
}

/// A summary of one pointer's targets.
#[derive(Default)]
struct TargetSummary {
    objects: Arc<[VarId]>,
    params: Vec<usize>,
    has_program_scope: bool,
    has_function_scope: bool,
    may_have_offset: bool,
    /// Its minimum alignment, if that is below its type's.
    align: Option<u64>,
}
