//! Turns deeply nested branches, such as a long chain of `else if`, into jumps. Drivers limit the depth of braces.

use rustc_hash::FxHashSet;

use super::Context;
use crate::ir::{Block, Module, Op, Value};

/// Clang allows 256 levels of braces and parentheses together.
const MAX_DEPTH: usize = 64;

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    for function in module.list_functions() {
        let mut too_deep = FxHashSet::default();
        find_deep_branches(module, &module[function].body, 0, &mut too_deep);
        if !too_deep.is_empty() {
            module.rewrite_function(function, |builder, value| {
                too_deep
                    .contains(&value)
                    .then(|| builder.flatten_branch(value))
            });
        }
    }
}

fn find_deep_branches(module: &Module, block: &Block, depth: usize, found: &mut FxHashSet<Value>) {
    for &value in &block.instructions {
        let op = &module[value].op;
        if depth >= MAX_DEPTH && matches!(op, Op::If(_)) {
            found.insert(value);
        }
        op.blocks()
            .for_each(|nested| find_deep_branches(module, nested, depth + 1, found));
    }
}
