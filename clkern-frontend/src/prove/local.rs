//! Proves that `local` memory is written before it is read, so that it need not be zeroed.
//!
//! A store counts if its offset and its enclosing branches and loops depend only on local ids and constants. At a
//! barrier its offsets are enumerated for each work-item, and their union becomes the initialized bytes.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::integer::Operation;
use super::parameter::Function;
use super::poly::{Atom, Poly, less_than};
use super::prover::Prover;
use super::state::{Pointer, State};
use crate::Space;
use crate::analyse::ProofObligation;
use crate::tree::{BinaryOp, ExprId, ExprKind, VarId};

const MAX_STORES: usize = 16;
/// The maximum number of work-items and loop iterations that are enumerated for one store.
const MAX_ENUMERATED: i128 = 1 << 15;

/// Sorted byte ranges that neither overlap nor are adjacent.
type Bytes = Rc<[(i128, i128)]>;

#[derive(Clone, PartialEq)]
struct Store {
    object: VarId,
    offset: Poly,
    size: u64,
    /// Innermost first.
    guards: Vec<Guard>,
}

/// The test of a branch or a loop, which passes exactly if all of `constraints` are at least zero.
#[derive(Clone, PartialEq)]
pub(super) struct Guard {
    constraints: Vec<Poly>,
    /// The iteration counter of a loop.
    iteration: Option<Atom>,
}

/// Evaluates one store's offset for each work-item of a group.
struct OffsetEnumerator<'a> {
    offset: &'a Poly,
    /// The quotients and remainders in the offset, as in `tile[i / 18][i % 18]`.
    divisions: FxHashMap<Atom, &'a (Operation, Poly, Poly)>,
    values: Vec<(Atom, i128)>,
    offsets: Vec<i128>,
    budget: i128,
}

impl OffsetEnumerator<'_> {
    fn value(&self, poly: &Poly) -> Option<i128> {
        let is_known = Cell::new(true);
        let value = poly.evaluate(|atom| {
            self.atom(atom).unwrap_or_else(|| {
                is_known.set(false);
                0
            })
        });
        value.filter(|_| is_known.get())
    }

    fn atom(&self, atom: Atom) -> Option<i128> {
        if let Some(&(_, value)) = self.values.iter().find(|(own, _)| *own == atom) {
            return Some(value);
        }
        let (operation, a, b) = self.divisions.get(&atom)?;
        let (a, b) = (
            self.value(a).filter(|&a| a >= 0)?,
            b.as_constant().filter(|&b| b > 0)?,
        );
        Some(if *operation == Operation::Modulo {
            a % b
        } else {
            a / b
        })
    }

    /// `None` if a guard or the offset depends on any other value.
    fn enumerate(&mut self, guards: &[Guard]) -> Option<()> {
        let Some((
            Guard {
                constraints,
                iteration,
            },
            inner,
        )) = guards.split_last()
        else {
            let offset = self.value(self.offset)?;
            self.offsets.push(offset);
            return Some(());
        };
        let known = self.values.len();
        for count in 0..if iteration.is_some() { i128::MAX } else { 1 } {
            self.budget = Some(self.budget - i128::from(iteration.is_some()))
                .filter(|&budget| budget >= 0)?;
            self.values.truncate(known);
            self.values
                .extend(iteration.map(|iteration| (iteration, count)));
            if !constraints.iter().try_fold(true, |passes, constraint| {
                Some(passes && self.value(constraint)? >= 0)
            })? {
                break;
            }
            self.enumerate(inner)?;
        }
        self.values.truncate(known);
        Some(())
    }
}

#[derive(Clone, Default)]
pub(super) struct Written {
    /// What this work-item has stored since the last barrier.
    own: Vec<Store>,
    /// What the group had stored by then.
    shared: Vec<(VarId, Bytes)>,
}

impl Written {
    pub fn intersect(&mut self, other: &Self) {
        self.own.retain(|store| other.own.contains(store));
        self.shared.retain(|bytes| other.shared.contains(bytes));
    }

    fn add(&mut self, store: Store) {
        if self.own.len() < MAX_STORES && !store.offset.is_top() && !self.own.contains(&store) {
            self.own.push(store);
        }
    }

    /// Adds the additional stores of a path that was entered whenever `guard` passed.
    pub fn add_guarded(&mut self, inside: &State, guard: &Guard) {
        let additional = inside
            .written
            .own
            .iter()
            .filter(|store| !inside.is_dead && !self.own.contains(store));
        for mut store in additional.cloned().collect::<Vec<_>>() {
            store.guards.push(guard.clone());
            self.add(store);
        }
    }

    pub fn exceeds(&self, other: &Self) -> bool {
        self.own.iter().any(|store| !other.own.contains(store))
    }

    fn shared(&self, object: VarId) -> &[(i128, i128)] {
        self.shared
            .iter()
            .find(|(own, _)| *own == object)
            .map_or(&[], |(_, bytes)| bytes)
    }
}

impl Prover<'_> {
    fn may_be_local(&self, place: ExprId) -> bool {
        self.analysis.usage.depends_on_work_group
            && !self.proves_races()
            && self.inference_pass.is_none()
            && self
                .tree
                .place_quals(place)
                .is_some_and(|quals| matches!(quals.space, Space::Local | Space::Generic))
    }

    /// The exact meaning of a condition that only compares integers, if it may matter to `local` memory.
    pub(super) fn create_guard(&mut self, cond: ExprId, iteration: Option<Atom>) -> Option<Guard> {
        let tree = self.tree;
        let is_relevant = self.inference_pass.is_none()
            && !self.proves_races()
            && !self.is_unstructured()
            && !tree[cond].has_effects
            && self.analysis.local_memory(tree).next().is_some();
        if !is_relevant {
            return None;
        }
        let mut constraints = Vec::new();
        for test in tree.conjuncts(cond).into_iter().rev() {
            match tree[test].kind {
                ExprKind::Binary(op, a, b)
                    if op.is_comparison()
                        && op != BinaryOp::Ne
                        && self.tree.only_computes(test) =>
                {
                    tree.types.integer(tree[a].ty)?;
                    let [a, b] = [a, b].map(|side| self.evaluate_speculatively(side));
                    constraints.extend(match op {
                        BinaryOp::Lt => vec![less_than(&a, &b)],
                        BinaryOp::Gt => vec![less_than(&b, &a)],
                        BinaryOp::Le => vec![&b - &a],
                        BinaryOp::Ge => vec![&a - &b],
                        _ => vec![&a - &b, &b - &a],
                    });
                }
                _ => return None,
            }
        }
        let is_enumerable = constraints
            .iter()
            .flat_map(Poly::atoms)
            .all(Atom::is_variable);
        is_enumerable.then_some(Guard {
            constraints,
            iteration,
        })
    }

    /// The offsets at which the work-items of a group make a store, if they depend only on local ids.
    fn enumerate_offsets(&self, store: &Store) -> Option<Vec<i128>> {
        let [Some(x), Some(y), Some(z)] = self
            .axes
            .each_ref()
            .map(|axis| axis.local_size.as_constant())
        else {
            return None;
        };
        let count = x
            .checked_mul(y)?
            .checked_mul(z)
            .filter(|&count| count <= MAX_ENUMERATED)?;
        let is_division = |(operation, ..): &(Operation, Poly, Poly)| {
            matches!(
                operation,
                Operation::Modulo | Operation::Of(Function::Floor)
            )
        };
        let divisions = self
            .results
            .iter()
            .filter(|&(key, &atom)| store.offset.mentions(atom) && is_division(key));
        let mut enumerator = OffsetEnumerator {
            divisions: divisions.map(|(key, &atom)| (atom, key)).collect(),
            offset: &store.offset,
            values: Vec::new(),
            offsets: Vec::new(),
            budget: MAX_ENUMERATED,
        };
        for item in 0..count as u32 {
            let ids = [
                item % x as u32,
                item / x as u32 % y as u32,
                item / (x * y) as u32,
            ];
            enumerator.values.clear();
            enumerator.values.extend(
                self.axes
                    .iter()
                    .zip(ids)
                    .filter_map(|(axis, id)| Some((axis.local_id.as_atom()?, id.into()))),
            );
            enumerator.enumerate(&store.guards)?;
        }
        Some(enumerator.offsets)
    }

    pub(super) fn record_local_write(&mut self, place: ExprId, at: Option<&Pointer>) {
        let (tree, ty) = (self.tree, self.tree[place].ty);
        let is_whole = !matches!(tree[place].kind, ExprKind::Swizzle { .. })
            && !tree.types.has_three_lanes(ty);
        if let Some(Pointer {
            object: Some(object),
            offset,
            ..
        }) = at.filter(|_| is_whole && self.may_be_local(place))
        {
            self.state.written.add(Store {
                object: *object,
                offset: offset.clone(),
                size: tree.types.size(ty),
                guards: Vec::new(),
            });
        }
    }

    pub(super) fn publish_writes(&mut self) {
        for store in std::mem::take(&mut self.state.written.own) {
            let Some(offsets) = self.enumerate_offsets(&store) else {
                continue;
            };
            let Store { object, size, .. } = store;
            let mut bytes = self.state.written.shared(object).to_vec();
            bytes.extend(
                offsets
                    .into_iter()
                    .map(|start| (start, start.saturating_add(size.into()))),
            );
            bytes.sort_unstable();
            bytes.dedup_by(|next, kept| {
                let is_adjacent = next.0 <= kept.1;
                kept.1 = if is_adjacent {
                    kept.1.max(next.1)
                } else {
                    kept.1
                };
                is_adjacent
            });
            self.state.written.shared.retain(|(own, _)| *own != object);
            self.state.written.shared.push((object, bytes.into()));
        }
    }

    pub(super) fn record_local_read(&mut self, place: ExprId, at: Option<&Pointer>) {
        if !self.may_be_local(place) || self.state.is_dead {
            return;
        }
        let (tree, analysis) = (self.tree, self.analysis);
        let (objects, size) = self.extent_of_read(place);
        for object in
            objects.filter(|&object| analysis.local_memory(tree).any(|local| local == object))
        {
            let is_written = match at.filter(|at| at.object == Some(object)) {
                Some(at) => self.is_written(Store {
                    object,
                    offset: at.offset.clone(),
                    size,
                    guards: Vec::new(),
                }),
                None => {
                    tree[object].quals.space == Space::Local
                        && self.state.written.shared(object)
                            == [(0, tree.types.size(tree[object].ty).into())]
                }
            };
            self.record_proof_result(ProofObligation::WrittenBeforeRead(object), is_written);
        }
    }

    fn is_written(&mut self, read: Store) -> bool {
        let (shared, size) = (
            self.state.written.shared(read.object),
            i128::from(read.size),
        );
        if self.state.written.own.contains(&read) {
            return true;
        }
        if let [(0, end)] = *shared {
            return self.prove_nonnegative(&-&read.offset + (end - size));
        }
        let covers = |start: i128| {
            shared
                .get(shared.partition_point(|range| range.1 <= start))
                .is_some_and(|range| range.0 <= start && start.saturating_add(size) <= range.1)
        };
        self.enumerate_offsets(&read)
            .is_some_and(|offsets| offsets.into_iter().all(covers))
    }
}
