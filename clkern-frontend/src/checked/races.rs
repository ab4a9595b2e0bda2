//! The data race queries of a checked kernel.

use std::collections::BTreeSet;
use std::iter;

use rustc_hash::FxHashMap;

use super::Checked;
use crate::analyse::{Access, get_object_space};
use crate::prove::{Launch, RaceProofs, RaceQuery, Witness};
use crate::tree::{ExprId, ExprKind, VarId};
use crate::{
    AccessReport, ArgFact, CheckSet, DataRace, Geometry, RaceCheckSet, RaceVerdict, RacingAccess,
    Space,
};

impl Checked {
    /// The `global` and `local` parameters and variables, which [`Self::allow_races`] can name.
    fn get_shared_objects(&self) -> impl Iterator<Item = VarId> {
        let (tree, analysis) = (&self.program.tree, &self.analysis);
        let params = (tree[analysis.kernel].params.iter().copied())
            .filter(|&param| get_object_space(tree, param) == Space::Global);
        params.chain(analysis.local_memory(tree))
    }

    /// The names that [`Self::allow_races`] accepts.
    pub fn get_shared_object_names(&self) -> BTreeSet<String> {
        self.get_shared_objects()
            .map(|object| self.program.get_variable_name(object))
            .collect()
    }

    /// Lets work-items race on the parameter or `local` variable `name`, if the kernel has one.
    pub fn allow_races(&mut self, name: &str) {
        let named: Vec<_> = (self.get_shared_objects())
            .filter(|&object| self.program.get_variable_name(object) == name)
            .collect();
        self.racy_objects.extend(named);
        // Earlier proofs did not skip these objects.
        self.race_proofs = RaceProofs::default();
    }

    /// The accesses that are not proved race-free in a launch. It is cached as [`Self::needed_checks`] is.
    ///
    /// # Errors
    ///
    /// If two work-items race whatever the buffers hold.
    pub fn check_races(
        &self,
        geometry: &Geometry,
        args: &[ArgFact<'_>],
    ) -> Result<RaceCheckSet, Box<DataRace>> {
        let query = RaceQuery {
            tree: &self.program.tree,
            analysis: &self.analysis,
            launch: Launch { geometry, args },
            allowed: &self.racy_objects,
            flags: self.program.flags,
            depth: self.depth,
        };
        (self.race_proofs.check_launch(&query)).map_err(|witness| self.describe_witness(&witness))
    }

    #[cold]
    fn describe_witness(&self, Witness(accesses): &Witness) -> Box<DataRace> {
        let (program, object) = (&self.program, accesses[0].object);
        let (types, ty) = (&program.tree.types, program.tree[object].ty);
        let element = types.innermost(types.pointer(ty).map_or(ty, |(pointee, _)| pointee));
        Box::new(DataRace {
            object: program.get_variable_name(object),
            index: accesses[0].offset.max(accesses[1].offset) / types.size(element).max(1),
            accesses: accesses.map(|access| RacingAccess {
                work_item: access.work_item,
                kind: access.kind,
                position: program.sources.position(program.tree[access.place].loc),
            }),
        })
    }

    /// The verdict on each of the analysis's shared accesses, in the launches that `checks` covers.
    pub(crate) fn get_race_verdicts(&self, checks: RaceCheckSet) -> Vec<RaceVerdict> {
        (self.race_proofs).get_verdicts(&self.analysis, &self.racy_objects, checks)
    }

    /// What [`Self::explain`] gives for `checks`, and the accesses to `local` variables that have no index, each with
    /// its race verdict.
    pub fn explain_with_races(
        &self,
        checks: CheckSet,
        races: RaceCheckSet,
    ) -> Vec<(AccessReport, RaceVerdict)> {
        let (program, analysis) = (&self.program, &self.analysis);
        let (mut verdicts, mut unindexed) = (FxHashMap::default(), Vec::new());
        for (access, verdict) in analysis
            .shared_accesses
            .iter()
            .zip(self.get_race_verdicts(races))
        {
            let parts =
                iter::successors(Some(access.place), |&part| match program.tree[part].kind {
                    ExprKind::Element { base, .. }
                    | ExprKind::Member { base, .. }
                    | ExprKind::Swizzle { base, .. } => Some(base),
                    _ => None,
                });
            verdicts.extend(parts.clone().map(|part| (part, verdict)));
            let is_named = |part: ExprId| {
                matches!(
                    program.tree[part].kind,
                    ExprKind::Var(_) | ExprKind::Member { .. } | ExprKind::Swizzle { .. }
                )
            };
            if parts.into_iter().all(is_named) {
                let report = AccessReport {
                    object: program.get_variable_name(access.objects[0]),
                    is_write: access.writes,
                    proved: true,
                    reason: "it has no index".into(),
                    position: program.sources.position(program.tree[access.place].loc),
                };
                unindexed.push((report, verdict));
            }
        }
        // The other accesses are to private or read-only memory.
        let get_verdict = |access: &Access| {
            verdicts
                .get(&access.expr)
                .copied()
                .unwrap_or(RaceVerdict::RaceFree)
        };
        let indexed = self
            .explain(checks)
            .into_iter()
            .zip(analysis.pointers.accesses.iter().map(get_verdict));
        indexed.chain(unindexed).collect()
    }
}
