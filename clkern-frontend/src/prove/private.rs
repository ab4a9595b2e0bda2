//! Proves that a private array is written before it is read, so that it need not be zeroed.
//!
//! The array must be filled from its start. The initialized prefix is known as a few lower bounds, in bytes. They stay
//! true through loops and joins, where each *fill index*, a variable that indexes stores, is a candidate for another
//! bound.

use rustc_hash::{FxHashMap, FxHashSet};

use super::poly::Poly;
use super::prover::Prover;
use super::state::{Int, Pointer, State, Value};
use crate::Space;
use crate::analyse::{Analysis, ProofObligation};
use crate::tree::{ExprId, ExprKind, Tree, Ty, VarId};

const MAX_ARRAYS: usize = 16;
const MAX_FILL_INDEXES: usize = 4;
const MAX_BOUNDS: usize = 32;

/// The arrays that have no initializer, each with its fill indexes.
pub(super) type Arrays = FxHashMap<VarId, Vec<VarId>>;

/// An array, and a variable that may count its filled elements.
#[derive(Clone, Copy)]
pub(super) struct FillIndex {
    array: VarId,
    var: VarId,
}

/// Arrays, each with a number of bytes from its start that have been written. A number past the end stands for all.
#[derive(Clone, Default)]
pub(super) struct Filled(Vec<(VarId, Poly)>);

impl Filled {
    fn get_bounds(&self, array: VarId) -> impl DoubleEndedIterator<Item = &Poly> {
        self.0
            .iter()
            .filter(move |(own, _)| *own == array)
            .map(|(_, bytes)| bytes)
    }

    fn trivially_covers(&self, array: VarId, bytes: &Poly) -> bool {
        self.get_bounds(array)
            .any(|known| (known - bytes).as_constant() >= Some(0))
    }

    fn add(&mut self, array: VarId, bytes: Poly) {
        if !bytes.is_top() && !self.trivially_covers(array, &bytes) {
            self.0
                .retain(|(own, known)| *own != array || (known - &bytes).as_constant().is_none());
            self.0
                .extend((self.0.len() < MAX_BOUNDS).then_some((array, bytes)));
        }
    }

    pub fn remove(&mut self, array: VarId) {
        self.0.retain(|(own, _)| *own != array);
    }

    pub fn intersect(&mut self, other: &Self) {
        let own = std::mem::take(self);
        for (from, to) in [(&own, other), (other, &own)] {
            for (array, bytes) in from
                .0
                .iter()
                .filter(|(array, bytes)| to.trivially_covers(*array, bytes))
            {
                self.add(*array, bytes.clone());
            }
        }
    }
}

/// Whether a store of this type defines all its bytes.
fn has_no_padding(tree: &Tree, ty: Ty) -> bool {
    tree.types.shape(ty).is_some_and(|(_, lanes)| lanes != 3)
}

pub(super) fn find_uninitialized_arrays(
    tree: &Tree,
    analysis: &Analysis,
    unsequenced: &FxHashSet<VarId>,
) -> Arrays {
    let is_uninitialized = |var: &&VarId| {
        let own = &tree[**var];
        own.quals.space == Space::Private
            && own.init.is_none()
            && !own.may_skip_init
            && !unsequenced.contains(var)
            && tree.types.array(own.ty).is_some()
            && has_no_padding(tree, tree.types.innermost(own.ty))
    };
    let uninitialized = analysis
        .reachability
        .variables
        .iter()
        .filter(is_uninitialized);
    let mut arrays: Arrays = uninitialized
        .take(MAX_ARRAYS)
        .map(|&array| (array, Vec::new()))
        .collect();
    for store in analysis
        .pointers
        .accesses
        .iter()
        .filter(|access| access.writes)
    {
        let ExprKind::Element { base, index } = tree[store.expr].kind else {
            continue;
        };
        let index = match tree[tree.unconverted(index)].kind {
            ExprKind::Assign { place, .. } => place,
            _ => tree.unconverted(index),
        };
        if let (&ExprKind::Var(array), &ExprKind::Var(fill_index)) =
            (&tree[base].kind, &tree[index].kind)
            && let Some(fill_indexes) = arrays.get_mut(&array)
            && fill_indexes.len() < MAX_FILL_INDEXES
            && !fill_indexes.contains(&fill_index)
        {
            fill_indexes.push(fill_index);
        }
    }
    arrays
}

impl Prover<'_> {
    pub(super) fn declare_array(&mut self, var: VarId) {
        if self.arrays.contains_key(&var) {
            self.state.filled.remove(var);
            self.state.filled.add(var, Poly::ZERO);
        }
    }

    fn is_filled(&mut self, array: VarId, bytes: &Poly) -> bool {
        if self.state.is_dead || self.state.filled.trivially_covers(array, bytes) {
            return true;
        }
        let constraints: Vec<_> = self
            .state
            .filled
            .get_bounds(array)
            .rev()
            .map(|known| known - bytes)
            .collect();
        constraints
            .into_iter()
            .any(|constraint| self.prove_nonnegative(constraint))
    }

    /// The index of `array[index]`, if its type can reach every element.
    fn flat_index(&self, place: ExprId) -> Option<Int> {
        let ExprKind::Element { base, .. } = self.tree[place].kind else {
            return None;
        };
        let len = self.tree.types.len(self.tree[base].ty);
        let index = self
            .indexes
            .get(&place)
            .filter(|index| index.scalar.range().1 >= len.into());
        index
            .filter(|_| matches!(self.tree[base].kind, ExprKind::Var(_)))
            .cloned()
    }

    pub(super) fn record_private_write(&mut self, place: ExprId, at: Option<&Pointer>) {
        let (tree, ty) = (self.tree, self.tree[place].ty);
        let size = tree.types.size(ty);
        // A store outside the array is dropped, but leaves no gap in it. So a stack need not be proved never to overflow.
        let offset = match self.flat_index(place) {
            Some(index) if at.is_none() => Some(&index.poly * &size.into()),
            _ => at.map(|at| at.offset.clone()),
        };
        // A store through a pointer does not count, since C may order it after a read beside it.
        if let Some((array, offset)) = tree.root_var(place).zip(offset)
            && self.arrays.contains_key(&array)
            && self.inference_pass.is_none()
            && matches!(tree[place].kind, ExprKind::Element { .. })
            && has_no_padding(tree, ty)
            && self.is_filled(array, &offset)
        {
            self.state.filled.add(array, &offset + i128::from(size));
        }
    }

    /// Where a checked read is, if it cannot be before the start. Past the end it takes the last element.
    fn offset_of_checked_read(&mut self, place: ExprId, size: u64) -> Option<Poly> {
        let index = self.flat_index(place)?;
        let index = self.make_exact(&index);
        self.prove_nonnegative(index.clone())
            .then(|| &index * &size.into())
    }

    pub(super) fn record_private_read(&mut self, place: ExprId, at: Option<&Pointer>) {
        if self.arrays.is_empty() || self.inference_pass.is_some() {
            return;
        }
        let (objects, size) = self.extent_of_read(place);
        for array in objects {
            if self.arrays.contains_key(&array) {
                let offset = match at {
                    Some(at) => (at.object == Some(array)).then(|| at.offset.clone()),
                    None => self.offset_of_checked_read(place, size),
                };
                let end = offset.map(|offset| &offset + i128::from(size));
                let is_filled =
                    self.state.is_dead || end.is_some_and(|end| self.is_filled(array, &end));
                self.record_proof_result(ProofObligation::WrittenBeforeRead(array), is_filled);
            }
        }
    }

    fn fill_indexes(&self) -> impl Iterator<Item = FillIndex> {
        let arrays = self.arrays.iter().filter(|_| self.inference_pass.is_none());
        arrays.flat_map(|(&array, vars)| vars.iter().map(move |&var| FillIndex { array, var }))
    }

    /// The bytes before the element that a fill index selects.
    fn bytes_before(&self, FillIndex { array, var }: FillIndex, state: &State) -> Option<Poly> {
        let (types, int) = (
            &self.tree.types,
            state.vars.get(&var).and_then(Value::as_int)?,
        );
        let size = types.size(types.part(self.tree[array].ty, 0));
        Some(&int.poly * &size.into())
    }

    /// The fill indexes that are within the initialized prefix on all these paths.
    pub(super) fn find_common_fill_indexes<'s>(
        &self,
        paths: impl Iterator<Item = &'s State> + Clone,
    ) -> Vec<FillIndex> {
        let is_within = |fill_index: FillIndex, state: &State| {
            self.bytes_before(fill_index, state)
                .is_some_and(|bytes| state.filled.trivially_covers(fill_index.array, &bytes))
        };
        self.fill_indexes()
            .filter(|&fill_index| paths.clone().all(|state| is_within(fill_index, state)))
            .collect()
    }

    /// The fill indexes that a loop modifies, and that start within the initialized prefix.
    pub(super) fn find_modified_fill_indexes(&mut self, changed: &[VarId]) -> Vec<FillIndex> {
        let mut fill_indexes = self
            .fill_indexes()
            .filter(|fill_index| changed.contains(&fill_index.var))
            .collect();
        self.preserves_fill_indexes(&mut fill_indexes);
        fill_indexes
    }

    /// Drops the fill indexes that may have left the initialized prefix. Returns whether none has.
    pub(super) fn preserves_fill_indexes(&mut self, fill_indexes: &mut Vec<FillIndex>) -> bool {
        let count = fill_indexes.len();
        fill_indexes.retain(|&fill_index| {
            self.state.is_dead
                || (self.bytes_before(fill_index, &self.state))
                    .is_some_and(|bytes| self.is_filled(fill_index.array, &bytes))
                    && self.never_wraps_up(fill_index.var)
        });
        fill_indexes.len() == count
    }

    /// Whether a variable is at most its polynomial.
    fn never_wraps_up(&mut self, var: VarId) -> bool {
        let int = self.state.vars.get(&var).and_then(Value::as_int).cloned();
        int.is_some_and(|int| {
            int.is_exact || self.prove_nonnegative(&int.poly - int.scalar.range().0)
        })
    }

    pub(super) fn assume_fill_indexes(&mut self, fill_indexes: &[FillIndex]) {
        for &fill_index in fill_indexes {
            if let Some(bytes) = self.bytes_before(fill_index, &self.state) {
                self.state.filled.add(fill_index.array, bytes);
            }
        }
    }
}
