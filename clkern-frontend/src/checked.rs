//! A kernel that can be launched safely.

mod races;

use std::sync::Arc;

use crate::analyse::{Access, Analysis, ProofObligation};
use crate::compile::Request;
use crate::program::Program;
use crate::prove::{Launch, Outcome, Proofs, RaceProofs, UnprovedReason};
use crate::stack;
use crate::tree::{ExprKind, VarId};
use crate::{
    AccessReport, ArgFact, CheckSet, Emitted, Fault, FaultRecord, Geometry, Instrumentation,
    ParamSet, Usage, Variant,
};

/// A kernel that has been analysed, and that can be made safe for any launch.
#[derive(Debug)]
pub struct Checked {
    program: Arc<Program>,
    analysis: Analysis,
    proofs: Proofs,
    /// The depth for [`stack::run`].
    depth: u32,
    race_proofs: RaceProofs,
    /// The objects that `allow_races` names.
    racy_objects: Vec<VarId>,
}

impl Checked {
    pub(crate) fn new(program: Arc<Program>, analysis: Analysis, depth: u32) -> Self {
        Self {
            program,
            analysis,
            proofs: Proofs::default(),
            depth,
            race_proofs: RaceProofs::default(),
            racy_objects: Vec::new(),
        }
    }

    /// What the kernel's body does.
    pub fn usage(&self) -> &Usage {
        &self.analysis.usage
    }

    /// The checks that a launch needs on the device, given one fact for each parameter.
    ///
    /// The first launch of its kind makes a proof. Later ones test a few inequalities, and take no lock.
    pub fn needed_checks(&self, geometry: &Geometry, args: &[ArgFact<'_>]) -> CheckSet {
        self.proofs.needed_checks(
            &self.program.tree,
            &self.analysis,
            Launch { geometry, args },
            self.depth,
        )
    }

    /// The value parameters that any answer of [`Self::needed_checks`] or [`Self::check_races`] has depended on so far.
    pub fn relevant_params(&self) -> ParamSet {
        ParamSet(self.proofs.relevant_params().0 | self.race_proofs.relevant_params().0)
    }

    /// The program that the driver compiles. The variant's checks must have come from this kernel.
    pub fn emit(&self, variant: Variant) -> Emitted {
        self.compile(variant, |request| request.emit_program())
    }

    /// The instrumentation in the program that [`Self::emit`] gives.
    pub fn describe_instrumentation(&self, variant: Variant) -> Instrumentation {
        self.compile(variant, |request| request.describe_instrumentation())
    }

    fn compile<T: Send>(&self, variant: Variant, run: impl Fn(&Request<'_>) -> T + Sync) -> T {
        let outcome = self.proofs.outcome(variant.checks).unwrap_or_default();
        let request = Request {
            program: &self.program,
            analysis: &self.analysis,
            proved: &outcome.proved,
            padding: variant.padding,
            has_offsets: variant.has_offsets,
            entry: &self.program.make_entry_name(self.analysis.kernel),
        };
        stack::run(self.depth, || run(&request))
    }

    /// What a record that this kernel wrote means.
    pub fn fault(&self, record: &FaultRecord) -> Fault {
        stack::run(self.depth, || self.program.fault(record))
    }

    /// How each access is kept safe in code that makes these checks.
    pub fn explain(&self, checks: CheckSet) -> Vec<AccessReport> {
        let (program, outcome) = (&self.program, self.proofs.outcome(checks));
        let report = |access: &Access| {
            let (proved, reason) = self.verdict(access, outcome.as_ref());
            let position = program.sources.position(program.tree[access.expr].loc);
            AccessReport {
                object: program.describe(access.expr),
                is_write: access.writes,
                proved,
                reason: reason.into(),
                position,
            }
        };
        stack::run(self.depth, || {
            self.analysis.pointers.accesses.iter().map(report).collect()
        })
    }

    fn verdict(&self, access: &Access, outcome: Option<&Outcome>) -> (bool, &'static str) {
        let tree = &self.program.tree;
        match (&tree[access.expr].kind, outcome) {
            (ExprKind::Builtin(call), _) if tree.unclamped_coordinates(call).is_none() => {
                (true, "the sampler keeps it inside the image")
            }
            (&ExprKind::Element { base, index }, _) if tree.is_constant_index(base, index) => {
                (true, "the index is a constant in range")
            }
            (_, None) => (false, "every check is forced"),
            (_, Some(outcome))
                if outcome
                    .proved
                    .contains(&ProofObligation::Bounds(access.expr)) =>
            {
                (
                    true,
                    "it is in range for this grid, these arguments and these lengths",
                )
            }
            (_, Some(outcome)) => (
                false,
                match outcome.unproved_reasons.get(&access.expr) {
                    Some(UnprovedReason::Loaded) => {
                        "the index depends on data that only the device sees"
                    }
                    Some(UnprovedReason::Negative) => {
                        "the index could not be shown to be at least 0"
                    }
                    Some(UnprovedReason::TooLarge) => {
                        "the index could not be shown to be below the length"
                    }
                    Some(UnprovedReason::Origin) | None => {
                        "the pointer or image could not be traced to one object"
                    }
                },
            ),
        }
    }
}
