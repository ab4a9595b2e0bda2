//! How much memory a kernel's variables and values take.

use rustc_hash::FxHashMap;

use super::Reachability;
use crate::Space;
use crate::tree::{ExprId, ExprKind, FunctionId, Tree, Ty};

/// A record up to this size is copied through registers.
const SMALL_VALUE_BYTES: u64 = 64;
/// A variable above this size is counted for each call of its function, since a driver inlines them all.
const SMALL_VARIABLE_BYTES: u64 = 1024;

fn get_emitted_size(tree: &Tree, ty: Ty) -> u64 {
    // A fat pointer is four times the size of a thin pointer.
    let growth = if tree.types.holds_pointers(ty) { 4 } else { 1 };
    tree.types.size(ty).saturating_mul(growth)
}

/// The bytes of the variables in `space`.
pub(super) fn count_variable_bytes(tree: &Tree, reachability: &Reachability, space: Space) -> u64 {
    let vars = reachability
        .variables
        .iter()
        .chain(&reachability.constants)
        .map(|&var| &tree[var]);
    vars.filter(|var| var.quals.space == space)
        .map(|var| get_emitted_size(tree, var.ty))
        .fold(0, u64::saturating_add)
}

/// The private memory of one work-item, with the copies that checks and calls make.
pub(super) fn count_private_bytes(tree: &Tree, reachability: &Reachability) -> u64 {
    let mut inline_counts = FxHashMap::<FunctionId, u64>::default();
    let mut bytes = count_variable_bytes(tree, reachability, Space::Private);
    for &function in reachability.functions.iter().rev() {
        let inline_count = *inline_counts.entry(function).or_insert(1);
        for (_, kind) in tree.exprs_in(tree.body(function)) {
            if let ExprKind::Call(callee, _) = kind {
                let count = inline_counts.entry(*callee).or_default();
                *count = count.saturating_add(inline_count);
            }
        }
        bytes = bytes
            .saturating_add(count_temporary_bytes(tree, function).saturating_mul(inline_count));
    }
    let repeated = reachability
        .variables
        .iter()
        .map(|&var| &tree[var])
        .filter_map(|var| {
            let size =
                Some(get_emitted_size(tree, var.ty)).filter(|&size| size > SMALL_VARIABLE_BYTES)?;
            Some(size.saturating_mul(inline_counts[&var.owner?] - 1))
        });
    repeated.fold(bytes, u64::saturating_add)
}

/// A record that is used as a value may be copied once, and may need a zero-initialized fallback value.
fn count_temporary_bytes(tree: &Tree, function: FunctionId) -> u64 {
    let bytes = |id: ExprId| match tree.types.record(tree[id].ty) {
        Some(record) if record.size > SMALL_VALUE_BYTES => {
            2 * i128::from(get_emitted_size(tree, tree[id].ty))
        }
        _ => 0,
    };
    let values = tree
        .exprs_in(tree.body(function))
        .map(|(id, kind)| match *kind {
            ExprKind::Member { base: place, .. }
            | ExprKind::Address(place)
            | ExprKind::Assign { place, .. }
                if tree.place_quals(place).is_some() =>
            {
                bytes(id) - bytes(place)
            }
            _ => bytes(id),
        });
    values.sum::<i128>().try_into().unwrap_or(u64::MAX)
}
