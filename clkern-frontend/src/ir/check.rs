//! Run-time checks, and what the code that reports their faults must know.

use std::collections::{BTreeMap, BTreeSet};

use super::{TypeId, Value, VariableId};

#[derive(Clone, Debug)]
pub(crate) struct Check {
    /// The code that names it in a fault record.
    pub site: u32,
    pub subject: Subject,
    /// Whether the access only reads, so that a valid element may be substituted for an invalid one.
    pub is_read: bool,
    pub form: CheckForm,
}

impl Check {
    /// The member of its value that tells whether the access may be made.
    pub const PASSED: usize = 0;
    /// The member of its value that holds the index or the pointer to use.
    pub const OPERAND: usize = 1;
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    /// An index into an array or vector.
    Index { index: Value, length: u64 },
    /// `count` elements, from `pointer[index * stride]` on.
    Elements {
        pointer: Value,
        index: Value,
        stride: u8,
        count: u8,
        object: Option<KnownObject>,
    },
    /// An image coordinate.
    Coordinate { coordinate: Value, extent: Value },
    /// The address of an atomic operation.
    Alignment { pointer: Value, align: u64 },
}

/// The only object that the points-to analysis finds for an access. It selects cheaper code, under conditions that
/// are tested at run time, so safety does not depend on it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownObject {
    pub code: u32,
    pub size: ByteSize,
    /// Whether the access is to one aligned number or vector of an array of those, with 1 to 2³¹ − 1 elements.
    pub is_narrow_array: bool,
    /// Whether the pointer is at the start of the object.
    pub is_zero_offset: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ByteSize {
    Fixed(u64),
    /// The size of the kernel argument with this index.
    Argument(usize),
}

/// How a check records its fault. See `passes::check_forms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckForm {
    /// Conditional moves keep the first fault.
    Select,
    /// A rarely taken branch keeps the first fault.
    Branch,
    /// A branch writes the fault record and ends the work-item with a device instruction.
    Exit,
    /// A branch returns from each function, to the kernel's end.
    Return,
    /// The highest index is kept, and compared with the length later.
    Tracked,
}

/// The fields of a pointer's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BoundsField {
    /// The address of the object, as a pointer to `char`.
    Base,
    /// The pointer's distance from that in bytes, modulo 2⁶⁴.
    Offset,
    Size,
    /// The code that names the object in a fault record.
    Object,
}

/// The length that an index is checked against. Any function can compute it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Length {
    pub size: ByteSize,
    /// The size of an element.
    pub unit: u64,
    /// The code that names the object, if the access itself does not.
    pub object: u32,
    /// Whether a fault's index and length are recorded in bytes, as for a pointer with bounds.
    pub counts_bytes: bool,
}

/// The highest index that one access has used.
#[derive(Clone, Debug)]
pub(crate) struct MaxIndexTracker {
    pub length: Length,
    /// The maximum of the low 32 bits.
    pub low: VariableId,
    /// The union of the high 32 bits, if the index has them.
    pub high: Option<VariableId>,
    /// The type as which a fault shows the index.
    pub index_type: TypeId,
}

/// The parts of a fault record that are filled in at the kernel's end, so that they occupy no register until then.
#[derive(Default)]
pub(crate) struct FaultTable {
    /// By site.
    pub trackers: BTreeMap<u32, MaxIndexTracker>,
    /// The sites that use each length.
    pub lengths: BTreeMap<Length, BTreeSet<u32>>,
}
