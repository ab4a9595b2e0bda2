//! The accesses that can take part in a data race: those to `global` or `local` objects that the kernel may write.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pointers, Reachability};
use crate::Space;
use crate::tree::{AssignForm, ExprId, ExprKind, Role, Tree, TypeKind, VarId};

/// A load, a store, an update or an atomic operation on memory that work-items share.
#[derive(Clone, Debug)]
pub(crate) struct SharedAccess {
    /// The outermost place that is accessed, or the call of an image function.
    pub place: ExprId,
    pub writes: bool,
    pub is_atomic: bool,
    pub is_volatile_local: bool,
    /// The right operand of a plain assignment.
    pub stored_value: Option<ExprId>,
    /// The writable variables and kernel parameters that it may access.
    pub objects: Vec<VarId>,
}

impl SharedAccess {
    fn new(place: ExprId, writes: bool) -> Self {
        Self {
            place,
            writes,
            is_atomic: false,
            is_volatile_local: false,
            stored_value: None,
            objects: Vec::new(),
        }
    }

    /// The offset and the size of each run of accessed bytes. A swizzle's offsets are relative to its vector.
    pub fn get_byte_ranges(&self, tree: &Tree) -> Vec<(u64, u64)> {
        let ty = tree[self.place].ty;
        match &tree[self.place].kind {
            ExprKind::Swizzle { lanes, .. } => {
                let lane_size = tree.types.shape(ty).map_or(1, |(lane, _)| lane.size());
                let runs = lanes.chunk_by(|&lane, &next| lane + 1 == next);
                runs.map(|run| (u64::from(run[0]) * lane_size, run.len() as u64 * lane_size))
                    .collect()
            }
            ExprKind::Deref { count, .. } => vec![(0, tree.types.size(ty) * u64::from(*count))],
            // An image is addressed in pixels.
            ExprKind::Builtin(_) => vec![(0, 1)],
            _ => vec![(0, tree.types.size(ty))],
        }
    }
}

/// The address space of a variable, or of the memory that a kernel parameter points to. An image is `global`.
pub(crate) fn get_object_space(tree: &Tree, object: VarId) -> Space {
    let declared = &tree[object];
    let is_kernel_param =
        tree.is_param(object) && declared.owner.is_some_and(|owner| tree[owner].is_kernel);
    match tree.types[declared.ty] {
        TypeKind::Pointer(_, quals) if is_kernel_param => quals.space,
        TypeKind::Image(..) => Space::Global,
        _ => declared.quals.space,
    }
}

pub(super) fn find_shared_accesses(
    tree: &Tree,
    reachability: &Reachability,
    pointers: &Pointers,
) -> Vec<SharedAccess> {
    let mut accesses = Vec::new();
    // How the parent expression uses each place; `None` if it only takes a part or the address.
    let mut uses = FxHashMap::<ExprId, Option<SharedAccess>>::default();
    let exprs =
        (reachability.functions.iter()).flat_map(|&function| tree.exprs_in(tree.body(function)));
    for (id, kind) in exprs {
        if let Some(quals) = tree.place_quals(id)
            && quals.space != Space::Private
            && let Some(access) =
                (uses.remove(&id)).unwrap_or_else(|| Some(SharedAccess::new(id, false)))
        {
            accesses.push(SharedAccess {
                is_volatile_local: quals.is_volatile && quals.space != Space::Global,
                ..access
            });
        }
        match *kind {
            ExprKind::Member { base, .. }
            | ExprKind::Swizzle { base, .. }
            | ExprKind::Element { base, .. }
            | ExprKind::Address(base) => _ = uses.insert(base, None),
            ExprKind::Assign { place, value, form } => {
                let is_plain = form == AssignForm::Plain;
                let mut access = SharedAccess::new(place, true);
                access.stored_value = is_plain.then_some(value);
                uses.insert(place, Some(access));
            }
            ExprKind::Builtin(ref call) => {
                if let Role::ReadImage(_) | Role::WriteImage(_) = call.role {
                    let writes = matches!(call.role, Role::WriteImage(_));
                    accesses.push(SharedAccess::new(id, writes));
                }
                for (index, &arg) in call.args.iter().enumerate() {
                    if let ExprKind::Operand { place, writes, .. } = tree[arg].kind {
                        let is_init = call.name == "atomic_init";
                        let mut access = SharedAccess::new(place, writes);
                        access.is_atomic = index == 0
                            && !is_init
                            && matches!(call.role, Role::Atomic | Role::TypedAtomic);
                        uses.insert(place, Some(access));
                    }
                }
            }
            _ => {}
        }
    }
    let mut written = FxHashSet::default();
    for access in &mut accesses {
        let is_shared = |&object: &VarId| {
            matches!(get_object_space(tree, object), Space::Global | Space::Local)
        };
        access.objects = pointers
            .get_objects(tree, access.place)
            .filter(is_shared)
            .collect();
        written.extend(access.objects.iter().copied().filter(|_| access.writes));
    }
    accesses.retain_mut(|access| {
        access.objects.retain(|object| written.contains(object));
        !access.objects.is_empty()
    });
    accesses
}
