//! The launch-time prover against the model. No device is needed, so the grids and lengths can be huge.

use clkern_frontend::{
    ArgFact, CheckSet, Checked, Geometry, Headers, Input, Target, Unit, Variant,
};
use fastrand::Rng;

use crate::generate::{BUFFERS, Case};
use crate::model::{AccessSite, LaunchConfig, Object, Outcome, SCALARS, Space};
use crate::{Counters, compute_required_bytes, for_each_seed};

const CONFIG_COUNT: usize = 12;

pub fn analyze(case: &Case, target: &Target) -> Result<Checked, String> {
    let input = Input {
        path: "k.cl".into(),
        text: case.source.clone().into_bytes().into(),
        ..Input::default()
    };
    Unit::parse(&input, target, &mut Headers::default())
        .and_then(|unit| unit.check(0))
        .map_err(|error| error.to_string())
}

#[test]
fn no_proved_access_is_out_of_range() {
    let counters = for_each_seed(Case::new, 400, |case, rng, counters| {
        let checked = analyze(case, &Target::common())?;
        case.configs(CONFIG_COUNT, rng)
            .into_iter()
            .try_for_each(|config| check_each_boundary(case, &checked, config, rng, counters))
    });
    // A prover that proves nothing would pass the rest.
    assert!(
        counters.get("sites in range and proved") * 2 > counters.get("sites in range")
            && counters.get("arrays not zeroed") > 0,
        "{counters}"
    );
}

/// Asks for proofs with buffers that just fit, and then with one that is too short for each site in turn.
fn check_each_boundary(
    case: &Case,
    checked: &Checked,
    mut config: LaunchConfig,
    rng: &mut Rng,
    counters: &mut Counters,
) -> Result<(), String> {
    if rng.u8(..4) == 0 {
        config.widen(rng);
    }
    let outcome = case.model(&config);
    let fitting = compute_required_bytes(&outcome).map(|bytes| bytes.min(1 << 62));
    let mut launches = vec![fitting, [1 << 62; BUFFERS.len()]];
    for (site, byte_range) in outcome
        .byte_ranges
        .iter()
        .filter(|(site, byte_range)| site.object < BUFFERS.len() && byte_range.end > 0)
    {
        let (mut sizes, stride) = (launches[rng.usize(..2)], BUFFERS[site.object].3);
        sizes[site.object] = (byte_range.end.min(1 << 62) - 1) / stride * stride;
        launches.push(sizes);
    }
    rng.shuffle(&mut launches[1..]);
    for (number, sizes) in launches.iter().enumerate() {
        counters.add("launches");
        let needed = with_launch_facts(case, &config, sizes, |geometry, args| {
            checked.needed_checks(geometry, args)
        });
        let is_checked = find_device_checks(case, checked, needed);
        if number == 0 {
            check_zeroing(case, checked, needed, &outcome, counters)
                .map_err(|error| format!("{error} for {config:?}"))?;
        }
        for (site, byte_range) in &outcome.byte_ranges {
            let size = case.objects[site.object]
                .bytes
                .unwrap_or_else(|| sizes[site.object]);
            if byte_range.start < 0 || byte_range.end > size {
                counters.add("sites out of range");
                if !is_checked(site) {
                    let name = &case.objects[site.object].name;
                    return Err(format!(
                        "line {} uses bytes {byte_range:?} of the {size} in `{name}`, but was proved for {config:?}",
                        site.line
                    ));
                }
            } else if number == 0 {
                counters.add("sites in range");
                if !is_checked(site) {
                    counters.add("sites in range and proved");
                }
            }
        }
    }
    Ok(())
}

fn check_zeroing(
    case: &Case,
    checked: &Checked,
    checks: CheckSet,
    outcome: &Outcome,
    counters: &mut Counters,
) -> Result<(), String> {
    let is_array = |object: &Object| case.source.contains(&format!(" {}[24];", object.name));
    let is_shared = |object: &Object| object.space == Space::Local && case.group.is_some();
    let mut zeroable = case
        .objects
        .iter()
        .enumerate()
        .filter(|(_, object)| is_shared(object) || is_array(object))
        .peekable();
    if zeroable.peek().is_none() {
        return Ok(());
    }
    let zeroed = checked
        .describe_instrumentation(Variant {
            checks,
            padding: Default::default(),
            has_offsets: false,
        })
        .zeroed_variables;
    for (index, Object { name, .. }) in zeroable {
        let is_zeroed = zeroed.iter().any(|zeroed| zeroed == name);
        match (is_zeroed, outcome.read_unwritten.contains(&index)) {
            (false, true) => return Err(format!("`{name}` is read unwritten, but not zeroed")),
            (false, false) => counters.add("arrays not zeroed"),
            (true, true) => counters.add("arrays read unwritten"),
            (true, false) => counters.add("arrays zeroed without need"),
        }
    }
    Ok(())
}

/// Calls `query` with what the runtime would tell the front end about a launch.
pub fn with_launch_facts<T>(
    case: &Case,
    config: &LaunchConfig,
    sizes: &[i128],
    query: impl FnOnce(&Geometry, &[ArgFact<'_>]) -> T,
) -> T {
    let numbers = config.scalars.iter().zip(SCALARS);
    let mut scalars: Vec<_> = numbers
        .map(|(value, (_, ty))| value.to_le_bytes()[..ty.bytes as usize].to_vec())
        .collect();
    let vector = scalars.split_off(SCALARS.len() - 2).concat();
    let memory = sizes[..case.buffers()]
        .iter()
        .zip(BUFFERS)
        .map(|(&bytes, (.., stride))| ArgFact::Memory {
            bytes: bytes as u64,
            align: stride.min(4) as u64,
        });
    let values = scalars
        .iter()
        .chain([&vector])
        .map(|bytes| ArgFact::Value(bytes));
    let [global, local] = [config.global, config.local].map(|[x, y]| [x, y, 1]);
    query(
        &Geometry { global, local },
        &memory.chain(values).collect::<Vec<_>>(),
    )
}

/// Whether code that makes these checks would check a site on the device.
fn find_device_checks(
    case: &Case,
    checked: &Checked,
    needed: CheckSet,
) -> impl Fn(&AccessSite) -> bool {
    let mut reports = checked.explain(needed);
    reports.retain(|report| !report.proved);
    move |site| {
        // A report names the pointer as the source spells it, which may be a variable or one side of `?:`.
        let is_choice = case
            .source
            .lines()
            .nth(site.line as usize - 1)
            .unwrap()
            .contains('?');
        let may_be_site = |name: &str| {
            let named = case.objects.iter().position(|object| object.name == name);
            is_choice || named.is_none_or(|object| object == site.object)
        };
        reports.iter().any(|report| {
            report.position.line == site.line
                && (report.is_write || !site.is_write)
                && may_be_site(&report.object)
        })
    }
}
