//! What [`Queue::explain`](crate::Queue::explain) reports about a launch, and an error about a race.

use std::fmt;

pub use clkern_frontend::{AccessKind, RaceReason, RaceVerdict};

/// How one launch ran, from [`Queue::explain`](crate::Queue::explain). It displays as a line for each access.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchReport {
    /// The kernel's name in OpenCL C.
    pub kernel: String,
    /// The grid, with one entry for each dimension.
    pub grid: Vec<usize>,
    /// The work-group that was given or chosen.
    pub group: Vec<usize>,
    /// Whether idle work-items were added to make whole groups.
    pub padded: bool,
    /// Whether each device work-item ran four logical work-items, as with
    /// [`Grid::coarse`](crate::Grid::coarse).
    pub coarse: bool,
    /// The kernel's memory accesses; none if it is `unsafe`.
    pub accesses: Vec<AccessReport>,
}

/// How one memory access was kept safe in one launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessReport {
    /// The parameter or array that it accesses.
    pub object: String,
    /// Whether it writes.
    pub is_write: bool,
    /// Whether it was proved in range, and ran with no check.
    pub proved: bool,
    /// Why, in words.
    pub reason: String,
    /// Whether it was proved free of data races.
    pub race: RaceVerdict,
    /// Its source file.
    pub file: String,
    /// Its line, counted from 1.
    pub line: u32,
    /// Its column, counted from 1.
    pub column: u32,
}

impl fmt::Display for LaunchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kernel,
            grid,
            group,
            ..
        } = self;
        let padded = if self.padded { ", padded" } else { "" };
        let coarse = if self.coarse { ", coarse" } else { "" };
        write!(
            f,
            "kernel `{kernel}` over {grid:?} in groups of {group:?}{padded}{coarse}"
        )?;
        self.accesses
            .iter()
            .try_for_each(|access| write!(f, "\n  {access}"))
    }
}

impl fmt::Display for AccessReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            object,
            reason,
            race,
            file,
            line,
            column,
            ..
        } = self;
        let kind = if self.is_write { "write to" } else { "read of" };
        let status = if self.proved { "proved" } else { "checked" };
        write!(
            f,
            "{file}:{line}:{column}: {kind} `{object}` is {status}: {reason}; {race}"
        )
    }
}

/// One of the two accesses of an [`Error::DataRace`](crate::Error::DataRace).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RacingAccess {
    /// The global id of the work-item, with one entry for each dimension of the grid.
    pub work_item: Vec<usize>,
    /// What it does.
    pub kind: AccessKind,
    /// Its source file.
    pub file: String,
    /// Its line, counted from 1.
    pub line: u32,
}

impl fmt::Display for RacingAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: work-item ", self.file, self.line)?;
        match &self.work_item[..] {
            [id] => write!(f, "{id}")?,
            ids => write!(f, "{ids:?}")?,
        }
        f.write_str(match self.kind {
            AccessKind::Read => " reads it",
            AccessKind::Write => " writes it",
            AccessKind::Atomic => " accesses it atomically",
        })
    }
}
