//! Loop-invariant values, and their evaluation before the loop.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, Builder, Effect, Module, Op, Value, VariableId};
use crate::stack;

pub(super) struct LoopScope {
    pub loop_value: Value,
    /// The instructions in the loop.
    inside: FxHashSet<Value>,
    /// The variables that the loop declares or stores to.
    written: FxHashSet<VariableId>,
    /// The copy before the loop of each value that has been speculated, or `None` if it cannot be.
    speculated: FxHashMap<Value, Option<Value>>,
}

impl LoopScope {
    pub fn new(module: &Module, loop_value: Value) -> Self {
        Self {
            loop_value,
            inside: module.walk(&[loop_value]).map(|(value, _)| value).collect(),
            written: (module.walk(&[loop_value]))
                .filter_map(|(_, op)| op.get_written_variable())
                .collect(),
            speculated: FxHashMap::default(),
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.inside.contains(&value)
    }

    fn is_unchanged_load(&self, module: &Module, value: Value) -> bool {
        (module.get_loaded_register(value))
            .is_some_and(|variable| !self.written.contains(&variable))
    }

    /// Moves the invariant instructions of the header before the loop. The header runs at least once, so this
    /// evaluates nothing that the loop would not, and loads and their checks can move too.
    pub fn hoist_from_header(&mut self, builder: &mut Builder<'_>) {
        let mut header = mem::take(&mut builder.get_loop_mut(self.loop_value).header.instructions);
        header.retain(|&value| {
            let parts: FxHashSet<_> = builder.walk(&[value]).map(|(part, _)| part).collect();
            let is_available = |operand: Value| parts.contains(&operand) || !self.contains(operand);
            let is_invariant = builder.walk(&[value]).all(|(part, op)| {
                let results = op.blocks().filter_map(|block| block.result);
                op.list_operands()
                    .into_iter()
                    .chain(results)
                    .all(is_available)
                    && match op {
                        Op::Check(_) => true,
                        Op::Load {
                            is_read_only: true, ..
                        } => builder.get_effect(part) == Effect::Read,
                        _ => {
                            builder.get_effect(part) == Effect::None
                                || self.is_unchanged_load(builder, part)
                        }
                    }
            });
            if is_invariant {
                self.inside.retain(|inner| !parts.contains(inner));
                builder.push(value);
            }
            !is_invariant
        });
        builder.get_loop_mut(self.loop_value).header.instructions = header;
    }

    /// `value` evaluated before the loop, if it is invariant and that is harmless even where the loop would not
    /// evaluate it.
    pub fn speculate(&mut self, builder: &mut Builder<'_>, value: Value) -> Option<Value> {
        if !self.contains(value) {
            return Some(value);
        }
        if let Some(&known) = self.speculated.get(&value) {
            return known;
        }
        let copy = stack::has_room(1)
            .then(|| self.copy_invariant(builder, value))
            .flatten();
        self.speculated.insert(value, copy);
        copy
    }

    fn copy_invariant(&mut self, builder: &mut Builder<'_>, value: Value) -> Option<Value> {
        use BinaryOp::*;
        let is_integer = |value| builder.get_integer(value).is_some();
        let mut op = match builder[value].op {
            // An overflow that is impossible in the loop may be possible before it.
            Op::Binary(op @ (Add | Sub | Mul), left, right)
            | Op::Wrapping(op @ (Add | Sub | Mul), left, right)
                if is_integer(value) =>
            {
                Op::Wrapping(op, left, right)
            }
            Op::Convert(operand) if is_integer(operand) && is_integer(value) => {
                Op::Convert(operand)
            }
            ref op @ (Op::Query(..) | Op::Implicit(_) | Op::Offset(..)) => op.clone(),
            // An index into a register variable may be valid only in the loop.
            ref op @ Op::Load { .. }
                if self.is_unchanged_load(builder, value) && op.list_operands().is_empty() =>
            {
                op.clone()
            }
            _ => return None,
        };
        let mut is_invariant = true;
        op.for_each_operand_mut(|operand| match self.speculate(builder, *operand) {
            Some(copy) => *operand = copy,
            None => is_invariant = false,
        });
        let ty = builder[value].ty;
        is_invariant.then(|| builder.emit(op, ty))
    }
}
