//! Searches for two work-items that race whatever the buffers hold, by comparing the traces of sampled work-items.

use rustc_hash::{FxHashMap, FxHashSet};

use super::RaceQuery;
use super::interpreter::{Interpreter, Stop, TracedAccess};
use super::intervals::has_unsequenced_barrier;
use super::value::Value;
use crate::analyse::get_object_space;
use crate::tree::{ExprKind, VarId};
use crate::{AccessKind, ArgFact, Space};

/// The maximum number of nodes that one search evaluates, and what starting a work-item counts as.
const MAX_STEPS: u32 = 60_000;
const STEPS_PER_WORK_ITEM: u32 = 20;
/// The maximum number of the kernel's literals and arguments that are tried as distances between work-items.
const MAX_CONSTANTS: usize = 24;
/// Traced accesses are indexed by blocks of this many bytes.
const BLOCK_BYTES: u64 = 16;
/// The maximum number of blocks of one access, and of the reads and the writes that a block keeps for each interval.
const MAX_BLOCKS: usize = 8;
const MAX_ACCESSES_PER_BLOCK: usize = 24;

/// Two accesses that race. The first writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Witness(pub [TracedAccess; 2]);

#[derive(Default)]
pub(super) struct SearchResult {
    pub witness: Option<Witness>,
    /// Whether a work-item wrote independently of the data, or faulted. If none did, other arguments are unlikely to
    /// give a witness.
    pub has_definite_write: bool,
}

pub(super) fn search_witness(query: &RaceQuery<'_>, objects: &[VarId]) -> SearchResult {
    let mut result = SearchResult::default();
    if objects.is_empty() {
        return result;
    }
    let mut interpreter = Interpreter::new(query, objects);
    let mut history = AccessHistory {
        query,
        knows_barrier_order: !has_unsequenced_barrier(query.tree, query.analysis),
        blocks: FxHashMap::default(),
    };
    let (mut visited, mut step_count) = (FxHashSet::default(), 0);
    for work_item in sample_work_items(query).filter(|&work_item| visited.insert(work_item)) {
        let has_faulted = matches!(interpreter.run_work_item(work_item), Err(Stop::Fault));
        result.has_definite_write |=
            has_faulted || interpreter.trace.iter().any(|access| access.writes);
        if has_faulted {
            break;
        }
        result.witness =
            (interpreter.trace.iter()).find_map(|access| history.find_conflict(access));
        step_count += interpreter.step_count + STEPS_PER_WORK_ITEM;
        if result.witness.is_some() || step_count > MAX_STEPS {
            break;
        }
        interpreter
            .trace
            .iter()
            .for_each(|access| history.insert(access));
    }
    result
}

/// The global ids to try, likeliest first: neighbors of a few base points, at growing distances along each axis.
fn sample_work_items(query: &RaceQuery<'_>) -> impl Iterator<Item = [u64; 3]> {
    let geometry = query.launch.geometry;
    let (size, group) = (geometry.global, geometry.local);
    // The origin, a point inside a stencil's border, and the first work-item of the middle group.
    let bases = [
        [0; 3],
        size.map(|size| (size - 1).min(1)),
        [0, 1, 2].map(|axis| size[axis] / 2 / group[axis].max(1) * group[axis]),
    ];
    let constants = find_constants(query)
        .into_iter()
        .flat_map(|constant| [constant, constant - 1]);
    let distances = ([0, 1].into_iter().chain(group).chain([2, 3]))
        .chain(group.map(|size| size.saturating_sub(1)))
        .chain(constants)
        .chain((2..u64::BITS).map(|exponent| 1 << exponent));
    let neighbors = distances.flat_map(move |distance| {
        bases.into_iter().flat_map(move |base| {
            (0..3).filter_map(move |axis| {
                let mut id = base;
                id[axis] = id[axis]
                    .checked_add(distance)
                    .filter(|&id| id < size[axis])?;
                Some(id)
            })
        })
    });
    let in_order = (0..size[2])
        .flat_map(move |z| (0..size[1]).flat_map(move |y| (0..size[0]).map(move |x| [x, y, z])));
    // The last work-item is the likeliest to be out of bounds, which is then the error to report.
    [size.map(|size| size - 1)]
        .into_iter()
        .chain(neighbors)
        .chain(in_order)
}

/// The integer arguments and literals above 3. Colliding work-items are often that far apart, as in `a[i % n]`.
fn find_constants(query: &RaceQuery<'_>) -> Vec<u64> {
    let RaceQuery {
        tree,
        analysis,
        launch,
        ..
    } = *query;
    let arguments = (tree[analysis.kernel].params.iter().zip(launch.args)).filter_map(
        |(&param, arg)| match *arg {
            ArgFact::Value(bytes)
                if let Value::Int(value) = Value::decode(tree, bytes, tree[param].ty) =>
            {
                Some(value)
            }
            _ => None,
        },
    );
    let literals = (analysis.reachability.functions.iter().rev())
        .flat_map(|&function| tree.exprs_in(tree.body(function)))
        .filter_map(|(_, kind)| match *kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        });
    let mut visited = FxHashSet::default();
    (arguments.chain(literals))
        .filter_map(|value| u64::try_from(value).ok())
        .filter(|&value| value > 3 && visited.insert(value))
        .take(MAX_CONSTANTS)
        .collect()
}

/// A block of one object; each group has its own `local` objects.
type BlockKey = (VarId, Option<[u64; 3]>, u64);

/// The accesses of the work-items that have been executed.
struct AccessHistory<'a> {
    query: &'a RaceQuery<'a>,
    knows_barrier_order: bool,
    blocks: FxHashMap<BlockKey, Vec<TracedAccess>>,
}

impl AccessHistory<'_> {
    /// `None` if the kernel does not depend on its work-group, and so has no barrier.
    fn get_group(&self, work_item: [u64; 3]) -> Option<[u64; 3]> {
        let size = self.query.launch.geometry.local;
        (self.query.analysis.usage.depends_on_work_group)
            .then(|| [0, 1, 2].map(|axis| work_item[axis] / size[axis]))
    }

    fn get_warp(&self, work_item: [u64; 3]) -> Option<u64> {
        let size = self.query.launch.geometry.local;
        let linear_id = (0..3).rfold(0, |id, axis| id * size[axis] + work_item[axis] % size[axis]);
        Some(linear_id / self.query.flags.warp_size?)
    }

    fn is_local(&self, access: &TracedAccess) -> bool {
        get_object_space(self.query.tree, access.object) == Space::Local
    }

    fn get_block_keys(&self, access: &TracedAccess) -> impl Iterator<Item = BlockKey> + use<> {
        let (object, group) = (
            access.object,
            self.get_group(access.work_item)
                .filter(|_| self.is_local(access)),
        );
        let blocks =
            access.offset / BLOCK_BYTES..(access.offset + access.size).div_ceil(BLOCK_BYTES);
        blocks
            .take(MAX_BLOCKS)
            .map(move |block| (object, group, block))
    }

    fn insert(&mut self, access: &TracedAccess) {
        for key in self.get_block_keys(access) {
            let known = self.blocks.entry(key).or_default();
            let similar = || {
                (known.iter())
                    .filter(|other| other.kind == access.kind && other.interval == access.interval)
            };
            let is_repeated = similar().any(|other| {
                (other.work_item, other.offset, other.size, other.stored_bits)
                    == (
                        access.work_item,
                        access.offset,
                        access.size,
                        access.stored_bits,
                    )
            });
            if !is_repeated && similar().count() < MAX_ACCESSES_PER_BLOCK {
                known.push(*access);
            }
        }
    }

    /// Compares `access` with those of the earlier work-items.
    fn find_conflict(&self, access: &TracedAccess) -> Option<Witness> {
        let mut earlier = (self.get_block_keys(access))
            .filter_map(|key| self.blocks.get(&key))
            .flatten();
        let other = earlier.find(|other| self.is_race(other, access))?;
        Some(Witness(if other.writes {
            [*other, *access]
        } else {
            [*access, *other]
        }))
    }

    fn is_race(&self, a: &TracedAccess, b: &TracedAccess) -> bool {
        let overlap = a.offset.max(b.offset)..(a.offset + a.size).min(b.offset + b.size);
        if overlap.is_empty() || !(a.writes || b.writes) {
            return false;
        }
        let is_conflict = match (a.kind, b.kind, a.stored_bits.zip(b.stored_bits)) {
            (AccessKind::Atomic, AccessKind::Atomic, _) => false,
            // Stores of unknown values may be equal.
            (AccessKind::Write, AccessKind::Write, bits) => bits.is_some_and(|(first, second)| {
                let get_byte = |bits: u64, index: u64| bits.to_le_bytes()[index as usize];
                overlap.into_iter().any(|byte| {
                    get_byte(first, byte - a.offset) != get_byte(second, byte - b.offset)
                })
            }),
            _ => true,
        };
        let group = self.get_group(a.work_item);
        if group.is_none() || group != self.get_group(b.work_item) {
            return is_conflict;
        }
        let warp = (self.get_warp(a.work_item))
            .filter(|_| a.is_volatile_local && b.is_volatile_local && self.is_local(a));
        let is_lock_step = warp.is_some() && warp == self.get_warp(b.work_item);
        is_conflict && self.knows_barrier_order && a.interval == b.interval && !is_lock_step
    }
}
