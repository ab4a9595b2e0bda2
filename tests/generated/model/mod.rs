//! A model of a device, which says what a generated kernel does without the help of clkern or a driver.
//!
//! Its buffers are unbounded. One run therefore tells, for any lengths, which accesses are out of range.

mod int;
mod launch;
mod memory;
mod races;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

pub use int::{Int, operate, operator_types};
pub use launch::{LaunchConfig, SCALARS, VALUE_PARAMS};
pub use memory::{Address, Cell, MAX_BYTES, Object, Space};
pub use races::{AccessLog, Fence, Race};

/// The semantics of a source fragment.
pub type Run<T> = Rc<dyn Fn(&mut Machine) -> T>;

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
    Goto(usize),
}

/// The reads or the writes of one object on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccessSite {
    pub line: u32,
    pub object: usize,
    pub is_write: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// The bytes between the lowest and the highest that each site used.
    pub byte_ranges: BTreeMap<AccessSite, Range<i128>>,
    /// What each object that is not private holds.
    pub memory: Vec<Vec<Cell>>,
    /// Whether a device may compute something else, as after a race.
    pub is_nondeterministic: bool,
    /// Whether it did what only a safe kernel may: overflow, read unwritten memory or misalign a pointer.
    pub relies_on_clkern: bool,
    /// The variables in which it read a byte that nothing had written.
    pub read_unwritten: BTreeSet<usize>,
    /// Whether a write may have covered more than one element, and so be only partly out of range.
    pub has_wide_writes: bool,
    /// Whether a loop reached the iteration limit.
    pub hit_iteration_limit: bool,
    /// Whether a device may make other accesses for a reason besides a race.
    pub may_diverge_from_device: bool,
    /// Set if the caller asked for it.
    pub access_log: Option<AccessLog>,
}

pub struct WorkItem {
    pub global_id: [u64; 2],
    pub pointers: BTreeMap<usize, Address>,
    memory: Vec<Vec<Cell>>,
    /// Whether it has used a value that OpenCL leaves unspecified, so that the model cannot follow it.
    used_unspecified_value: bool,
}

pub struct Machine<'a> {
    pub config: &'a LaunchConfig,
    pub outcome: Outcome,
    objects: &'a [Object],
    group: Vec<WorkItem>,
    current: usize,
}

impl<'a> Machine<'a> {
    /// Runs `body` once for each work-group.
    pub fn run(
        objects: &'a [Object],
        config: &'a LaunchConfig,
        body: &Run<Flow>,
        access_log: Option<AccessLog>,
    ) -> Outcome {
        let blank = vec![Vec::new(); objects.len()];
        let outcome = Outcome {
            memory: blank.clone(),
            access_log,
            ..Outcome::default()
        };
        let mut machine = Self {
            config,
            outcome,
            objects,
            group: Vec::new(),
            current: 0,
        };
        for ids in config.groups() {
            let item = |global_id| WorkItem {
                global_id,
                pointers: BTreeMap::new(),
                memory: blank.clone(),
                used_unspecified_value: false,
            };
            machine.group = ids.into_iter().map(item).collect();
            machine.local_memory().for_each(Vec::clear);
            body(&mut machine);
        }
        machine.outcome
    }

    pub fn item(&mut self) -> &mut WorkItem {
        &mut self.group[self.current]
    }

    /// Runs code that has no barrier on each work-item of the group sequentially.
    pub fn each_item(&mut self, code: &Run<Flow>) {
        for index in (0..self.group.len()).rev() {
            self.current = index;
            code(self);
        }
    }

    pub fn barrier(&mut self, fence: Fence) {
        if fence != Fence::Global {
            self.local_memory().flatten().for_each(Cell::pass_barrier);
        }
        if let Some(log) = &mut self.outcome.access_log {
            log.pass_barrier(fence);
        }
    }

    /// A value that OpenCL leaves unspecified.
    pub fn unspecified(&mut self) -> i128 {
        self.item().used_unspecified_value = true;
        self.outcome.is_nondeterministic = true;
        self.outcome.may_diverge_from_device = true;
        0
    }

    /// Runs iterations of a loop until one returns its result.
    pub fn repeat(&mut self, mut round: impl FnMut(&mut Self) -> Option<Flow>) -> Flow {
        (0..300).find_map(|_| round(self)).unwrap_or_else(|| {
            self.unspecified();
            self.outcome.hit_iteration_limit = true;
            Flow::Return
        })
    }

    fn local_memory(&mut self) -> impl Iterator<Item = &mut Vec<Cell>> {
        let pairs = self.outcome.memory.iter_mut().zip(self.objects);
        pairs.filter_map(|(cells, object)| (object.space == Space::Local).then_some(cells))
    }
}
