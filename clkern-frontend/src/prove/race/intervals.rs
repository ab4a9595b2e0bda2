//! Barrier intervals: which barrier a work-item has passed last, and in which loop iterations.
//!
//! A group passes each barrier together, so two of its accesses are unordered exactly if the same dynamic barrier
//! precedes both. A barrier orders only the address spaces that its flags name.

use crate::Space;
use crate::analyse::Analysis;
use crate::prove::poly::{Atom, Poly};
use crate::prove::unsequenced::get_unordered_operands;
use crate::tree::{Builtin, ExprKind, Node, Role, Tree};

/// `local` and `global` memory, in the order of their bits in a barrier's flags.
pub(super) const FENCED_SPACES: [Space; 2] = [Space::Local, Space::Global];

pub(super) fn get_space_index(space: Space) -> usize {
    usize::from(space != Space::Local)
}

pub(super) fn is_group_barrier(call: &Builtin) -> bool {
    matches!(call.role, Role::Collective { .. })
        && matches!(&*call.name, "barrier" | "work_group_barrier")
}

/// Whether C leaves the order of a barrier and a shared access unspecified, as in `a[i] + reduce(a)`.
pub(super) fn has_unsequenced_barrier(tree: &Tree, analysis: &Analysis) -> bool {
    let accesses_shared_memory = |root: Node, stored_place| {
        tree.exprs_in(root).any(|(id, kind)| {
            matches!(kind, ExprKind::Call(..))
                || Some(id) != stored_place
                    && (analysis.shared_accesses.iter()).any(|access| access.place == id)
        })
    };
    let has_barrier = |node: &Node| analysis.convergence.has_collective(*node);
    let nodes = (analysis.reachability.functions.iter())
        .flat_map(|&function| tree.nodes(tree.body(function)));
    analysis.reachability.has_collectives
        && nodes.filter(has_barrier).any(|node| {
            // An assignment stores after both its operands are evaluated.
            let stored_place = match node {
                Node::Expr(id) if let ExprKind::Assign { place, .. } = tree[id].kind => Some(place),
                _ => None,
            };
            let operands = get_unordered_operands(tree, node);
            operands
                .iter()
                .filter(|operand| has_barrier(operand))
                .any(|operand| {
                    (operands.iter().filter(|&other| other != operand))
                        .any(|&other| accesses_shared_memory(other, stored_place))
                })
        })
}

/// An index into [`IntervalTable::boundaries`].
type BoundaryId = usize;

/// For each of [`FENCED_SPACES`], the boundaries of which one was passed last; `None` if it may be any.
#[derive(Clone, Default, PartialEq)]
pub(in crate::prove) struct CurrentIntervals([Option<Vec<BoundaryId>>; 2]);

impl CurrentIntervals {
    pub fn join(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            match (own.as_mut(), other) {
                (Some(own), Some(other)) => {
                    own.extend(other);
                    own.sort_unstable();
                    own.dedup();
                }
                _ => *own = None,
            }
        }
    }
}

/// One dynamic barrier interval, in terms of the atoms of the path that is in it.
#[derive(Clone, PartialEq)]
pub(super) struct Interval {
    /// The barrier or the kernel's entry that starts it, or the header of a loop that is still being executed.
    pub boundary: BoundaryId,
    /// The iteration of each loop around that barrier, outermost first, where it is known.
    pub iterations: Vec<Option<Poly>>,
    /// The iteration counters that are zero on a path that is in this interval.
    pub zero_counters: Vec<Atom>,
}

enum Boundary {
    /// A barrier, or the header of a loop that is still being executed, with the counters of the enclosing loops.
    Open(Vec<Atom>),
    /// The header of a finished loop, with the intervals that reach it.
    Resolved(Option<Vec<Interval>>),
}

/// A loop with barriers that is being executed.
pub(in crate::prove) struct LoopHeader {
    first_boundary: BoundaryId,
    entry: CurrentIntervals,
}

#[derive(Default)]
pub(super) struct IntervalTable {
    boundaries: Vec<Boundary>,
    /// The iteration counters of the enclosing loops that have barriers.
    counters: Vec<Atom>,
}

impl IntervalTable {
    /// Starts a new interval in each space whose bit is set in `flags`.
    pub fn pass_barrier(&mut self, current: &mut CurrentIntervals, flags: i128) {
        for (index, intervals) in current.0.iter_mut().enumerate() {
            if flags >> index & 1 == 1 {
                *intervals = Some(vec![self.boundaries.len()]);
                self.boundaries.push(Boundary::Open(self.counters.clone()));
            }
        }
    }

    /// Moves `current` to the header of the iteration `counter`. The header's intervals are known only after the body.
    pub fn enter_loop(&mut self, current: &mut CurrentIntervals, counter: Atom) -> LoopHeader {
        let header = LoopHeader {
            first_boundary: self.boundaries.len(),
            entry: current.clone(),
        };
        self.pass_barrier(current, !0);
        self.counters.push(counter);
        header
    }

    /// Resolves `header` from the intervals on its back edge, which is `None` if it is never taken.
    pub fn exit_loop(&mut self, header: LoopHeader, back_edge: Option<&CurrentIntervals>) {
        let counter = self.counters.pop().expect("the loop was entered");
        let depth = self.counters.len();
        for index in 0..FENCED_SPACES.len() {
            let boundary = header.first_boundary + index;
            let entry = self.resolve(&header.entry, index);
            let back = back_edge.map_or(Some(Vec::new()), |back| self.resolve(back, index));
            let intervals = entry.zip(back).map(|(mut entry, mut back)| {
                let always_passes_barrier =
                    back.iter().all(|interval| interval.boundary != boundary);
                back.retain(|interval| interval.boundary != boundary);
                for interval in &mut entry {
                    (interval.zero_counters).extend(always_passes_barrier.then_some(counter));
                }
                for interval in &mut back {
                    // The atoms of the body now stand for the values of the next iteration.
                    let is_previous =
                        always_passes_barrier && interval.iterations[depth] == Some(counter.into());
                    interval.iterations[depth..].fill(None);
                    interval.iterations[depth] = is_previous.then(|| &Poly::from(counter) - 1);
                    interval.zero_counters.clear();
                }
                [entry, back].concat()
            });
            self.boundaries[boundary] = Boundary::Resolved(intervals);
        }
    }

    /// The intervals of the space `space_index` that `current` stands for; `None` if it may be any.
    pub fn resolve(&self, current: &CurrentIntervals, space_index: usize) -> Option<Vec<Interval>> {
        let mut resolved = Vec::new();
        let mut pending: Vec<_> = (current.0[space_index].as_ref()?.iter())
            .map(|&boundary| Interval {
                boundary,
                iterations: match &self.boundaries[boundary] {
                    Boundary::Open(counters) => counters
                        .iter()
                        .map(|&counter| Some(counter.into()))
                        .collect(),
                    Boundary::Resolved(_) => Vec::new(),
                },
                zero_counters: Vec::new(),
            })
            .collect();
        while let Some(interval) = pending.pop() {
            match &self.boundaries[interval.boundary] {
                Boundary::Open(_) if resolved.contains(&interval) => {}
                Boundary::Open(_) if resolved.len() == MAX_INTERVALS => return None,
                Boundary::Open(_) => resolved.push(interval),
                Boundary::Resolved(sources) => {
                    pending.extend(sources.as_ref()?.iter().map(|source| Interval {
                        zero_counters:
                            [&source.zero_counters[..], &interval.zero_counters].concat(),
                        ..source.clone()
                    }))
                }
            }
        }
        Some(resolved)
    }
}

/// A program point that may be in more intervals than this counts as being in any.
const MAX_INTERVALS: usize = 32;
