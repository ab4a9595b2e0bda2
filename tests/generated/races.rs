//! The race prover against the model: no racy access is proved, and no race-free launch is reported.

use std::collections::BTreeSet;

use clkern_frontend::{CheckSet, Checked, RaceCheckSet, RaceVerdict, Target};
use fastrand::Rng;

use crate::generate::{BUFFERS, Case};
use crate::model::{LaunchConfig, MAX_BYTES, Outcome, Race};
use crate::proofs::{analyze, with_launch_facts};
use crate::{Counters, for_each_seed};

const CONFIG_COUNT: usize = 4;

#[test]
fn planted_races_are_never_proved_and_reports_are_real() {
    let counters = for_each_seed(Case::with_planted_races, 150, check_launches);
    // A prover that neither proves nor reports anything would pass the rest.
    assert!(
        counters.get("race-free and proved") * 2 > counters.get("race-free")
            && counters.get("racy and reported") * 2 > counters.get("racy"),
        "{counters}"
    );
}

#[test]
fn accidental_races_are_never_proved_and_reports_are_real() {
    let counters = for_each_seed(Case::new, 60, check_launches);
    assert!(
        counters.get("race-free and proved") > 0 && counters.get("racy and reported") > 0,
        "{counters}"
    );
}

fn check_launches(case: &Case, rng: &mut Rng, counters: &mut Counters) -> Result<(), String> {
    let checked = analyze(case, &Target::common())?;
    for config in case.configs(CONFIG_COUNT, rng) {
        if let Some((_, races)) = find_model_races(case, &config) {
            compare_with_model(case, &checked, &config, &races, counters)
                .map_err(|error| format!("{error} for {config:?}"))?;
        }
    }
    Ok(())
}

/// `None` if the launch faults with buffers of [`MAX_BYTES`], or if the model cannot follow it.
pub fn find_model_races(case: &Case, config: &LaunchConfig) -> Option<(Outcome, BTreeSet<Race>)> {
    let outcome = case.model_with_access_log(config);
    let is_in_bounds = outcome.byte_ranges.iter().all(|(site, range)| {
        range.start >= 0 && range.end <= case.objects[site.object].bytes.unwrap_or(MAX_BYTES)
    });
    let races = outcome.access_log.as_ref()?.find_races();
    (is_in_bounds && !outcome.may_diverge_from_device).then_some((outcome, races))
}

/// Checks the prover's answer for one launch against the model's `races`.
pub fn compare_with_model(
    case: &Case,
    checked: &Checked,
    config: &LaunchConfig,
    races: &BTreeSet<Race>,
    counters: &mut Counters,
) -> Result<(), String> {
    let result = with_launch_facts(
        case,
        config,
        &[MAX_BYTES; BUFFERS.len()],
        |geometry, args| checked.check_races(geometry, args),
    );
    counters.add(if races.is_empty() {
        "race-free"
    } else {
        "racy"
    });
    let checks = match result {
        Ok(checks) => checks,
        Err(race) => {
            counters.add("racy and reported");
            let mut lines = race.accesses.each_ref().map(|access| access.position.line);
            lines.sort_unstable();
            let is_real = (races.iter())
                .any(|known| case.objects[known.0].name == race.object && known.1 == lines);
            return is_real
                .then_some(())
                .ok_or_else(|| format!("{race:?} is not among {races:?}"));
        }
    };
    if races.is_empty() && checks == RaceCheckSet::NONE {
        counters.add("race-free and proved");
    }
    let reports = checked.explain_with_races(CheckSet::ALL, checks);
    let is_unproved = |line: &u32| {
        (reports.iter()).any(|(report, verdict)| {
            report.position.line == *line && *verdict != RaceVerdict::RaceFree
        })
    };
    match races
        .iter()
        .find(|(_, lines)| !lines.iter().all(is_unproved))
    {
        Some((object, lines)) => Err(format!(
            "lines {lines:?} race on `{}`, but one was proved",
            case.objects[*object].name
        )),
        None => Ok(()),
    }
}
