//! Marks the values that are printed as a subexpression of their user instead of as a statement.
//!
//! That moves a value's evaluation down to its user, so it must have one use, in its own block, and no write in between
//! may change what it reads. It keeps `a * b + c` one expression, which the driver may contract as it would the source.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::ir::{BinaryOp, Block, Effect, Module, Op, Value, VariableId};

/// Drivers limit the depth of parentheses.
const MAX_DEPTH: u32 = 24;

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    let mut inlined: Vec<_> = (module.walk(&module.globals.instructions))
        .filter(|(_, op)| !matches!(op, Op::Declare(..)))
        .map(|(value, _)| value)
        .collect();
    for function in module.list_functions() {
        let mut inliner = Inliner {
            module,
            use_counts: FxHashMap::default(),
            written: FxHashSet::default(),
            uses: FxHashMap::default(),
            time: 0,
            next_writes: FxHashMap::default(),
            next_memory_write: 0,
            next_label: 0,
            inlined: FxHashSet::default(),
        };
        let body = &module[function].body;
        let mut count_use = |&value: &Value| *inliner.use_counts.entry(value).or_default() += 1;
        body.result.iter().for_each(&mut count_use);
        for (_, op) in module.walk_function(function) {
            op.for_each_operand(&mut count_use);
            op.blocks()
                .flat_map(|block| &block.result)
                .for_each(&mut count_use);
            inliner.written.extend(op.get_written_variable());
        }
        inliner.visit_block(body);
        inlined.extend(inliner.inlined);
    }
    inlined
        .into_iter()
        .for_each(|value| module[value].is_inline = true);
}

/// Where a value is evaluated if it is inlined.
#[derive(Clone, Copy)]
struct Use {
    block: *const Block,
    time: u32,
    depth: u32,
}

/// Visits a function backwards, so `time` grows towards its start.
struct Inliner<'a> {
    module: &'a Module,
    use_counts: FxHashMap<Value, u32>,
    written: FxHashSet<VariableId>,
    uses: FxHashMap<Value, Use>,
    time: u32,
    /// The time of the nearest following write to each register variable.
    next_writes: FxHashMap<VariableId, u32>,
    next_memory_write: u32,
    next_label: u32,
    inlined: FxHashSet<Value>,
}

impl Inliner<'_> {
    fn visit_block(&mut self, block: &Block) {
        let module = self.module;
        let make_statement = |time| Use {
            block,
            time,
            depth: 0,
        };
        self.uses.extend(
            block
                .result
                .map(|result| (result, make_statement(self.time))),
        );
        for &value in block.instructions.iter().rev() {
            let op = &module[value].op;
            op.blocks()
                .rev()
                .for_each(|nested| self.visit_block(nested));
            let position = match self.uses.get(&value).copied() {
                Some(position) if self.can_inline(value, block, position) => {
                    self.inlined.insert(value);
                    Use {
                        depth: position.depth + 1,
                        ..position
                    }
                }
                _ => {
                    self.note_write(value);
                    make_statement(self.time)
                }
            };
            op.for_each_operand(|&operand| _ = self.uses.insert(operand, position));
        }
    }

    fn note_write(&mut self, value: Value) {
        let (module, op) = (self.module, &self.module[value].op);
        if module.get_effect(value) != Effect::Write {
            return;
        }
        self.time += 1;
        match op
            .get_written_variable()
            .filter(|&variable| module[variable].is_register())
        {
            Some(variable) => _ = self.next_writes.insert(variable, self.time),
            None if matches!(op, Op::Label(_)) => self.next_label = self.time,
            None => self.next_memory_write = self.time,
        }
    }

    fn can_inline(&self, value: Value, block: &Block, position: Use) -> bool {
        let (module, instruction) = (self.module, &self.module[value]);
        if self.is_always_available(value) {
            return true;
        }
        // Cutting an expression at a product would change its rounding.
        let is_product = matches!(instruction.op, Op::Binary(BinaryOp::Mul, ..));
        self.use_counts[&value] == 1
            && instruction.name.is_none()
            && std::ptr::eq(position.block, block)
            && (position.depth < MAX_DEPTH || (is_product && position.depth == MAX_DEPTH))
            && (instruction
                .op
                .blocks()
                .flat_map(|block| &block.instructions))
            .all(|nested| self.inlined.contains(nested))
            && module
                .walk(&[value])
                .all(|(part, op)| match module.get_effect(part) {
                    _ if matches!(op, Op::Asm(_)) => false,
                    Effect::None => true,
                    Effect::Read => self.find_next_write(part) <= position.time,
                    Effect::Write => false,
                })
    }

    /// Whether `value` is a parameter that never changes, or the address of a variable.
    fn is_always_available(&self, value: Value) -> bool {
        let module = self.module;
        match &module[value].op {
            Op::Address(place) => place.get_variable().is_some() && place.path.is_empty(),
            _ => (module.get_loaded_variable(value))
                .is_some_and(|variable| !self.written.contains(&variable)),
        }
    }

    fn find_next_write(&self, load: Value) -> u32 {
        let next_write = match self.module.get_loaded_register(load) {
            Some(variable) => self.next_writes.get(&variable).copied().unwrap_or(0),
            None => self.next_memory_write,
        };
        next_write.max(self.next_label)
    }
}
