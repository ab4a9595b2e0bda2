//! Objects, and what happens when a work-item reads or writes one.

use std::ops::Range;

use super::races::Operation;
use super::{AccessSite, Int, Machine};

/// Bytes of a buffer past this are not stored, and no launch on a device has them.
pub const MAX_BYTES: i128 = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
}

impl Space {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Local => "local",
            Self::Global => "global",
            Self::Constant => "constant",
        }
    }
}

/// A variable, or the memory behind a parameter.
pub struct Object {
    pub name: String,
    pub space: Space,
    /// `None` for a parameter, whose size each launch chooses.
    pub bytes: Option<i128>,
}

#[derive(Clone, Debug, Default)]
pub struct Address {
    pub object: usize,
    pub offset: i128,
    /// The row or member that it came from. To leave that but not the object may or may not be a fault.
    pub subobject_bounds: Option<Range<i128>>,
}

impl Address {
    pub fn of(object: usize) -> Self {
        Self {
            object,
            ..Self::default()
        }
    }

    pub fn plus(&self, bytes: i128) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self.clone()
        }
    }

    pub fn with_subobject_bounds(self, bytes: i128) -> Self {
        Self {
            subobject_bounds: Some(self.offset..self.offset + bytes),
            ..self
        }
    }
}

/// The work-items that have used a byte since the last barrier.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Accessors {
    #[default]
    None,
    One([u64; 2]),
    Many,
}

impl Accessors {
    fn has_other_than(self, item: [u64; 2]) -> bool {
        self != Self::None && self != Self::One(item)
    }

    fn add(&mut self, item: [u64; 2]) {
        *self = if self.has_other_than(item) {
            Self::Many
        } else {
            Self::One(item)
        };
    }
}

/// One byte.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// `None` until it is written.
    pub value: Option<u8>,
    /// Whether it may hold something other than `value`.
    pub is_uncertain: bool,
    /// The size of the type that it was written as.
    width: i128,
    readers: Accessors,
    writers: Accessors,
}

impl Cell {
    pub(super) fn pass_barrier(&mut self) {
        (self.readers, self.writers) = (Accessors::None, Accessors::None);
    }
}

impl Machine<'_> {
    pub fn load(&mut self, line: u32, at: &Address, ty: Int) -> i128 {
        self.record_access(line, at, ty.bytes, false);
        let (item, object) = (self.item().global_id, &self.objects[at.object]);
        let is_buffer = object.bytes.is_none() && object.space != Space::Local;
        let mut value = 0;
        for byte in 0..ty.bytes {
            self.log_access(line, at, byte, Operation::Load);
            let (mut seen, mut is_inside) = (Cell::default(), false);
            if let Some(cell) = self.cell(at.object, at.offset + byte) {
                cell.readers.add(item);
                (seen, is_inside) = (*cell, true);
            }
            let breaks_aliasing = seen.width > 1 && ty.bytes > 1 && seen.width != ty.bytes;
            self.outcome.is_nondeterministic |=
                seen.is_uncertain || seen.writers.has_other_than(item) || breaks_aliasing;
            let bits = seen.value.unwrap_or_else(|| {
                if is_buffer {
                    return self.config.initial_byte(at.object, at.offset + byte);
                }
                self.outcome.relies_on_clkern = true;
                if is_inside && !self.item().used_unspecified_value {
                    self.outcome.read_unwritten.insert(at.object);
                }
                0
            });
            value |= i128::from(bits) << (8 * byte);
        }
        ty.wrap(value)
    }

    pub fn store(&mut self, line: u32, at: &Address, ty: Int, value: i128) {
        self.record_access(line, at, ty.bytes, true);
        self.outcome.has_wide_writes |= line != 0 && at.offset.rem_euclid(4) + ty.bytes > 4;
        let item = self.item().global_id;
        for byte in 0..ty.bytes {
            self.log_access(
                line,
                at,
                byte,
                Operation::Store((value >> (8 * byte)) as u8),
            );
            let Some(cell) = self.cell(at.object, at.offset + byte) else {
                continue;
            };
            let bits = Some((value >> (8 * byte)) as u8);
            cell.is_uncertain =
                cell.writers.has_other_than(item) && (cell.is_uncertain || cell.value != bits);
            let breaks_aliasing = cell.width > 1 && ty.bytes > 1 && cell.width != ty.bytes;
            (cell.value, cell.width) = (bits, ty.bytes);
            cell.writers.add(item);
            self.outcome.is_nondeterministic |=
                cell.readers.has_other_than(item) || breaks_aliasing;
        }
    }

    pub fn add_atomically(&mut self, line: u32, at: &Address, ty: Int, amount: i128) {
        let access_log = self.outcome.access_log.take();
        let old = self.load(0, at, ty);
        self.store(line, at, ty, old + amount);
        self.release(at, ty.bytes);
        self.outcome.access_log = access_log;
        (0..ty.bytes).for_each(|byte| self.log_access(line, at, byte, Operation::Atomic));
    }

    /// Lets any work-item use these bytes next, as any type.
    pub fn release(&mut self, at: &Address, bytes: i128) {
        for byte in 0..bytes {
            if let Some(cell) = self.cell(at.object, at.offset + byte) {
                cell.pass_barrier();
                cell.width = 0;
            }
        }
    }

    /// Reaches the declaration of a private variable. What an earlier iteration of a loop left there may stay.
    pub fn declare(&mut self, object: usize) {
        for cell in &mut self.item().memory[object] {
            cell.is_uncertain = cell.value.is_some();
        }
    }

    /// Records an access, unless its line is 0.
    fn record_access(&mut self, line: u32, at: &Address, bytes: i128, is_write: bool) {
        let (start, end) = (at.offset, at.offset + bytes);
        let leaves_subobject = at
            .subobject_bounds
            .as_ref()
            .is_some_and(|subobject_bounds| {
                start < subobject_bounds.start || end > subobject_bounds.end
            });
        // An offset that overflows may come back into range.
        let wraps = Int::LONG.wrap(start) != start;
        self.outcome.is_nondeterministic |= wraps || leaves_subobject;
        self.outcome.may_diverge_from_device |= wraps || leaves_subobject;
        if line != 0 && !wraps && !self.item().used_unspecified_value {
            let site = AccessSite {
                line,
                object: at.object,
                is_write,
            };
            let byte_range = self.outcome.byte_ranges.entry(site).or_insert(start..end);
            *byte_range = byte_range.start.min(start)..byte_range.end.max(end);
        }
    }

    fn cell(&mut self, object: usize, offset: i128) -> Option<&mut Cell> {
        if !(0..self.objects[object].bytes.unwrap_or(MAX_BYTES)).contains(&offset) {
            return None;
        }
        let cells = match self.objects[object].space {
            Space::Private => &mut self.item().memory[object],
            _ => &mut self.outcome.memory[object],
        };
        cells.resize(cells.len().max(offset as usize + 1), Cell::default());
        cells.get_mut(offset as usize)
    }
}
