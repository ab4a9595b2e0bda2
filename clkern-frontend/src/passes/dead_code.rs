//! Removes unused values and labels, empty branches, and jumps to the next instruction.

use std::mem;

use rustc_hash::FxHashSet;

use super::Context;
use crate::ir::{Block, Effect, Label, Module, Op, TypeId, Value};

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    for function in module.list_functions() {
        let body = mem::take(&mut module[function].body);
        module[function].body = remove_dead_code(module, body, &mut FxHashSet::default(), &[]);
        let targets: FxHashSet<_> = (module.walk_function(function))
            .flat_map(|(_, op)| op.list_targets())
            .collect();
        module.rewrite_function(function, |builder, value| match builder[value].op {
            Op::Label(label) if !targets.contains(&label) => Some(Value::VOID),
            _ => None,
        });
    }
}

/// Visits `block` backwards, so every use of a value precedes its definition. Execution reaches the labels in
/// `following` right after it.
fn remove_dead_code(
    module: &mut Module,
    block: Block,
    used: &mut FxHashSet<Value>,
    following: &[Label],
) -> Block {
    used.extend(block.result);
    let mut following = if block.result.is_none() {
        following.to_vec()
    } else {
        Vec::new()
    };
    let mut instructions = Vec::new();
    for value in block.instructions.into_iter().rev() {
        let has_effect = module.get_effect(value) == Effect::Write;
        let mut op = mem::replace(&mut module[value].op, Op::Zero);
        let is_branch = matches!(op, Op::If(_));
        if is_branch && !used.contains(&value) {
            module[value].ty = TypeId::VOID;
            op.blocks_mut().for_each(|block| block.result = None);
        }
        for nested in op.blocks_mut().rev() {
            *nested = remove_dead_code(
                module,
                mem::take(nested),
                used,
                if is_branch { &following } else { &[] },
            );
        }
        let is_live = match op {
            Op::Jump(label) => !following.contains(&label),
            _ => {
                has_effect
                    || used.contains(&value)
                    || op.blocks().any(|block| !block.instructions.is_empty())
            }
        };
        if is_live {
            match op {
                Op::Label(label) => following.push(label),
                _ => following.clear(),
            }
            op.for_each_operand(|&operand| _ = used.insert(operand));
            instructions.push(value);
        }
        module[value].op = op;
    }
    instructions.reverse();
    Block {
        instructions,
        ..block
    }
}
