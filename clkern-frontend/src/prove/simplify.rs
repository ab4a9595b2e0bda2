//! Simplifies a precondition, so that it is faster to test.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Atoms;
use super::parameter::{Function, LaunchParameter};
use super::poly::{Atom, Poly};

/// An inequality with this much slack guards against overflow, and similar launches will satisfy it too.
const MIN_SLACK: i128 = 1 << 20;
/// The maximum number of terms in the failed conditions, and of derived parameters that only they need.
const MAX_FAILED_TERMS: usize = 40;
const MAX_FAILED_DERIVED: usize = 2;

/// Inequalities that imply `required`, and hold in this launch too. Few of them need a division.
pub(super) fn eliminate_quotients(atoms: &Atoms<'_>, required: Vec<Poly>) -> Vec<Poly> {
    let mut simplified = Vec::new();
    for mut poly in deduplicate(required, i128::min) {
        // The newest come first, since each is replaced by older ones.
        let mut done = None;
        while let Some(atom) = poly
            .atoms()
            .filter(|&atom| done.is_none_or(|done| atom < done))
            .max()
        {
            if let LaunchParameter::Derived(Function::Floor, a, b) =
                &atoms.parameters[atom.index()].parameter
                && let Some(stronger) =
                    multiply_out(&poly, atom, a, b).or_else(|| round_down(atoms, &poly, atom, a, b))
            {
                poly = stronger.tightened();
                simplified.push((b - 1).tightened());
            }
            done = Some(atom);
        }
        simplified.push(poly);
    }
    simplified
}

/// `⌊a / b⌋ + rest` is non-negative exactly if `a + b * rest` is, given that `b` is positive.
fn multiply_out(poly: &Poly, quotient: Atom, a: &Poly, b: &Poly) -> Option<Poly> {
    let (factor, rest) = poly.split(quotient);
    let whole = (factor.as_constant() == Some(1)).then(|| a + &(b * &rest))?;
    (!whole.is_top()).then_some(whole)
}

/// `poly` with `a - b + 1` for `b * ⌊a / b⌋`, which is a lower bound, if `poly` has enough slack.
fn round_down(atoms: &Atoms<'_>, poly: &Poly, quotient: Atom, a: &Poly, b: &Poly) -> Option<Poly> {
    let scale = Poly::from(b.terms().next()?.0.checked_abs()?);
    let (factor, rest) = (poly * &scale).split(quotient);
    let times = factor
        .divided_by(b)?
        .as_constant()
        .filter(|&times| times > 0)?;
    let stronger = &rest + &(&(&(a - b) + 1) * &times.into());
    (atoms.value(&stronger)? >= MIN_SLACK).then_some(stronger)
}

/// Of the inequalities that differ only in their constant, keeps the one that `pick` picks.
pub(super) fn deduplicate(polys: Vec<Poly>, pick: fn(i128, i128) -> i128) -> Vec<Poly> {
    let (mut positions, mut kept) = (FxHashMap::default(), Vec::<Poly>::new());
    for poly in polys {
        let position = *positions
            .entry(&poly - poly.constant())
            .or_insert(kept.len());
        match kept.get_mut(position) {
            Some(old) if pick(old.constant(), poly.constant()) == old.constant() => {}
            Some(old) => *old = poly,
            None => kept.push(poly),
        }
    }
    kept
}

/// Whether `poly` only guards against an overflow that this launch is far from.
pub(super) fn is_overflow_guard(atoms: &Atoms<'_>, poly: &Poly) -> bool {
    let limit = poly.constant();
    limit >= 1 << 27
        && atoms
            .value(poly)
            .is_some_and(|value| value.abs_diff(limit) < limit.unsigned_abs() / 4)
}

/// The `failed_conditions` that are cheap to test and closest to holding; marks their parameters in `is_used`. Omitting
/// one only keeps a run-time check.
pub(super) fn select_failed_conditions(
    atoms: &Atoms<'_>,
    failed_conditions: Vec<Poly>,
    is_used: &mut [bool],
) -> Vec<Poly> {
    let mut failed_conditions = deduplicate(failed_conditions, i128::max);
    failed_conditions.sort_by_cached_key(|poly| Reverse(atoms.value(poly)));
    let (mut terms, mut derived) = (0, 0);
    failed_conditions.retain(|poly| {
        let new = find_unused_parameters(atoms, poly, is_used);
        let known = || new.iter().map(|&index| &atoms.parameters[index]);
        let is_narrow = |value: i128| i64::try_from(value).is_ok();
        let with = (
            terms + poly.terms().count(),
            derived + known().filter(|known| known.parameter.is_derived()).count(),
        );
        let is_cheap = with.0 <= MAX_FAILED_TERMS
            && with.1 <= MAX_FAILED_DERIVED
            && atoms.value(poly).is_some_and(is_narrow)
            && known().all(|known| is_narrow(known.value));
        if is_cheap {
            (terms, derived) = with;
            new.iter().for_each(|&index| is_used[index] = true);
        }
        is_cheap
    });
    failed_conditions
}

/// The launch parameters that `poly` depends on and that `is_used` does not mark.
pub(super) fn find_unused_parameters(
    atoms: &Atoms<'_>,
    poly: &Poly,
    is_used: &[bool],
) -> FxHashSet<usize> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![poly]);
    while let Some(poly) = pending.pop() {
        for index in poly.atoms().map(Atom::index) {
            if !is_used[index]
                && found.insert(index)
                && let LaunchParameter::Derived(_, a, b) = &atoms.parameters[index].parameter
            {
                pending.extend([a, b]);
            }
        }
    }
    found
}
