//! The data races of one execution of the model.

use std::collections::{BTreeMap, BTreeSet};

use super::{Address, Machine, Space};

/// Which address spaces a barrier orders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fence {
    Local,
    Global,
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Load,
    /// With the stored byte.
    Store(u8),
    Atomic,
}

/// One work-item's access to one byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ByteAccess {
    line: u32,
    operation: Operation,
    work_item: [u64; 2],
    group: [u64; 2],
    /// How many barriers that order the byte the group has passed.
    interval: u32,
}

impl ByteAccess {
    fn races_with(&self, other: &Self) -> bool {
        let is_unordered = self.group != other.group || self.interval == other.interval;
        self.work_item != other.work_item && self.operation != other.operation && is_unordered
    }
}

/// An object and the lines of two accesses to it that race, the lower first.
pub type Race = (usize, [u32; 2]);

/// An object, its group if it is `local`, and a byte offset.
type Location = (usize, Option<[u64; 2]>, i128);

#[derive(Default)]
pub struct AccessLog {
    accesses: Vec<(Location, ByteAccess)>,
    local_interval: u32,
    global_interval: u32,
}

impl AccessLog {
    pub(super) fn pass_barrier(&mut self, fence: Fence) {
        self.local_interval += u32::from(fence != Fence::Global);
        self.global_interval += u32::from(fence != Fence::Local);
    }

    pub fn find_races(&self) -> BTreeSet<Race> {
        let mut by_location = BTreeMap::<Location, BTreeSet<ByteAccess>>::new();
        for &(location, access) in &self.accesses {
            by_location.entry(location).or_default().insert(access);
        }
        let mut races = BTreeSet::new();
        for ((object, ..), accesses) in by_location {
            for write in accesses
                .iter()
                .filter(|access| access.operation != Operation::Load)
            {
                let others = accesses.iter().filter(|other| write.races_with(other));
                races.extend(others.map(|other| {
                    (
                        object,
                        [write.line.min(other.line), write.line.max(other.line)],
                    )
                }));
            }
        }
        races
    }
}

impl Machine<'_> {
    /// Logs an access to the byte `byte` after `at`, if races are being logged and work-items share that byte.
    pub(super) fn log_access(&mut self, line: u32, at: &Address, byte: i128, operation: Operation) {
        let (space, work_item) = (self.objects[at.object].space, self.item().global_id);
        let (Some(log), Space::Global | Space::Local) = (&mut self.outcome.access_log, space)
        else {
            return;
        };
        let group = [0, 1].map(|axis| work_item[axis] / self.config.local[axis]);
        let (owner, interval) = match space {
            Space::Local => (Some(group), log.local_interval),
            _ => (None, log.global_interval),
        };
        let access = ByteAccess {
            line,
            operation,
            work_item,
            group,
            interval,
        };
        log.accesses
            .push(((at.object, owner, at.offset + byte), access));
    }
}
