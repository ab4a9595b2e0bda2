//! Reporting which accesses were proved, and forcing every check.

use std::mem;
use std::sync::Arc;

use clkern_frontend::{CheckSet, RaceCheckSet};

use super::group::Shape;
use crate::program::Instance;
use crate::queue::LaunchOptions;
use crate::sync::lock;
use crate::{AccessReport, LaunchReport, Queue, Result};

impl Queue {
    /// The same queue, on which launches make every check on the device, even where a proof holds.
    ///
    /// `CLKERN_CHECK=all` does this forevery queue of the process.
    #[must_use]
    pub fn checking_all(&self) -> Self {
        self.with_launch_options(LaunchOptions {
            checks_all: true,
            ..self.launch_options().clone()
        })
    }

    /// Runs `work` on this queue, and reports how each of its launches was kept safe.
    ///
    /// ```
    /// # use clkern_runtime as clkern;
    /// use clkern::{Buffer, Program, Queue, Source};
    ///
    /// let queue = Queue::new()?;
    /// let source = Source::new(
    ///     "kernel void mark(global int *seen, global const int *at) {
    ///          seen[at[get_global_id(0)]] = 1;
    ///      }",
    /// );
    /// let mark = Program::new(queue.context(), &source)?
    ///     .kernel::<(&mut Buffer<i32>, &Buffer<i32>)>("mark")?;
    /// let (mut seen, at) = (queue.zeros(10)?, queue.upload(&[7, 2])?);
    ///
    /// let launches = queue.explain(|queue| mark.launch(queue, 2, (&mut seen, &at)))?;
    /// println!("{}", launches[0]);
    /// let store = launches[0].accesses.iter().find(|access| access.is_write).unwrap();
    /// assert!(!store.proved, "its index comes from memory");
    /// # Ok::<(), clkern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever `work` returns.
    pub fn explain(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Vec<LaunchReport>> {
        let reports = Arc::default();
        work(&self.with_launch_options(LaunchOptions {
            reports: Some(Arc::clone(&reports)),
            ..*self.launch_options()
        }))?;
        Ok(mem::take(&mut lock(&reports)))
    }
}

/// Builds the report for a launch of `shape` that made `checks`, with `races` unproved.
pub(super) fn build_report(
    instance: &Instance,
    shape: &Shape,
    checks: CheckSet,
    races: RaceCheckSet,
) -> LaunchReport {
    let sizes = |size: [u64; 3]| size.map(|size| size as usize)[..shape.grid.dimensions].to_vec();
    let accesses = instance
        .checked()
        .into_iter()
        .flat_map(|checked| checked.explain_with_races(checks, races));
    let accesses = accesses.map(|(access, race)| AccessReport {
        race,
        object: access.object,
        is_write: access.is_write,
        proved: access.proved,
        reason: access.reason,
        file: access.position.file,
        line: access.position.line,
        column: access.position.column,
    });
    LaunchReport {
        kernel: instance.signature.name.clone(),
        grid: sizes(shape.grid.size),
        group: sizes(shape.group),
        padded: shape.is_padded(),
        coarse: shape.coarse_axis.is_some(),
        accesses: accesses.collect(),
    }
}
