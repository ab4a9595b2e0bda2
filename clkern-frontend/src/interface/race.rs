//! What the front end reports about data races.

use std::collections::BTreeSet;
use std::fmt;

use super::Position;
use crate::{Diagnostic, DiagnosticKind};

/// Checks a name that was given to `allow_races`.
///
/// # Errors
///
/// If `name` is not among `shared_objects`.
pub fn validate_racy_object(
    name: &str,
    shared_objects: &BTreeSet<String>,
) -> Result<(), Diagnostic> {
    if shared_objects.contains(name) {
        return Ok(());
    }
    let quoted: Vec<_> = shared_objects
        .iter()
        .map(|object| format!("`{object}`"))
        .collect();
    let choices = if quoted.is_empty() {
        "there are none".to_owned()
    } else {
        format!("the choices are {}", quoted.join(", "))
    };
    let message = format!(
        "`allow_races` names `{}`, which is not a `global` or `local` parameter or variable of the OpenCL C source; {choices}",
        name.escape_debug()
    );
    Err(Diagnostic::new(DiagnosticKind::Input, message))
}

/// The accesses of a kernel whose race freedom a launch leaves unproved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RaceCheckSet(pub(crate) u64);

impl RaceCheckSet {
    /// Every access is race-free, or is allowed to race.
    pub const NONE: Self = Self(0);
    /// No access is proved.
    pub const ALL: Self = Self(u64::MAX);

    /// Whether this set contains every access of `needed`.
    pub const fn covers(self, needed: Self) -> bool {
        needed.0 & !self.0 == 0
    }

    /// The accesses of both sets.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the proof says about one access in one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RaceVerdict {
    /// It races with no access of another work-item.
    RaceFree,
    /// `allow_races` names each object that it may access.
    Allowed,
    /// Neither race freedom nor a race was proved.
    Unproved(RaceReason),
}

/// Why an access was not proved race-free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RaceReason {
    /// Its index, or that of a conflicting access, depends on loaded data.
    DataDependentIndex,
    /// Its address, or that of a conflicting access, could not be expressed.
    UnknownAddress,
    /// Two work-items could not be shown to access different bytes.
    MayOverlap,
    /// The kernel or the launch exceeds a limit of the prover.
    LimitExceeded,
}

impl fmt::Display for RaceVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self {
            Self::RaceFree => return f.write_str("race-free"),
            Self::Allowed => return f.write_str("races allowed"),
            Self::Unproved(RaceReason::DataDependentIndex) => {
                "an index depends on data that only the device sees"
            }
            Self::Unproved(RaceReason::UnknownAddress) => "an address could not be traced",
            Self::Unproved(RaceReason::MayOverlap) => {
                "two work-items may access the same bytes between two barriers"
            }
            Self::Unproved(RaceReason::LimitExceeded) => "the proof exceeded its limits",
        };
        write!(f, "not proved race-free: {reason}")
    }
}

/// Two accesses that race whatever the buffers hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataRace {
    /// The parameter or `local` variable.
    pub object: String,
    /// The element of `object` that both access, counted across all dimensions of an array.
    pub index: u64,
    /// The accesses; the first writes.
    pub accesses: [RacingAccess; 2],
}

/// One of the two accesses of a [`DataRace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RacingAccess {
    /// The global id of the work-item.
    pub work_item: [u64; 3],
    /// What it does.
    pub kind: AccessKind,
    /// Where.
    pub position: Position,
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// An atomic operation.
    Atomic,
}
