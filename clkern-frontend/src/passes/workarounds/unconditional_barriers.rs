//! If-conversion around barriers: every work-item executes every barrier, and only the code between them is conditional.
//!
//! PoCL copies all that follows a conditional barrier once for each path, so its build time grows exponentially. The
//! group's first work-item then picks the copy for all, so a guard such as `if (i < n)` can be ignored. PoCL 5 crashes on
//! some loops with barriers and several exits.
//!
//! A jump past a barrier instead stores its target in a variable, and the code between barriers is skipped until that
//! target is reached. The uniformity checks ensure that all work-items leave a loop with barriers together.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Block, Builder, FunctionId, Label, Loop, Module, Op, TypeId, Value, Variable, VariableId,
};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.miscompiles_conditional_barriers {
        return;
    }
    let collectives = module.find_collective_instructions();
    // The functions that are called while a jump may be pending, and the condition of each such call.
    let (mut skippable, mut skip_conditions) = (FxHashSet::default(), FxHashMap::default());
    for function in module.list_functions().into_iter().rev() {
        if !module[function]
            .body
            .instructions
            .iter()
            .any(|value| collectives.contains(value))
        {
            continue;
        }
        module.rewrite_function(function, |builder, value| {
            (collectives.contains(&value) && matches!(builder[value].op, Op::If(_)))
                .then(|| builder.flatten_branch(value))
        });
        module.rebuild_function(function, |builder, body| {
            let mut converter = Converter {
                collectives: &collectives,
                pending_jump: builder.add_variable(Variable::new("pending_jump", TypeId::INT)),
                numbers: FxHashMap::default(),
                pending: Vec::new(),
                skip_conditions: &mut skip_conditions,
                skippable: &mut skippable,
            };
            let mut instructions = body.instructions;
            if converter.skippable.contains(&function) {
                instructions.splice(0..0, add_skip_param(builder, function).instructions);
            }
            converter.convert(builder, instructions);
            body.result.unwrap_or(Value::VOID)
        });
    }
    module.rewrite(|builder, value| {
        let zero = builder.make_int(0, TypeId::INT);
        if let Op::Call(callee, args) = &mut builder[value].op
            && skippable.contains(callee)
        {
            args.push(skip_conditions.get(&value).copied().unwrap_or(zero));
        }
        None
    });
}

/// Adds a parameter that makes `function` execute only its barriers, and returns the code that tests it.
fn add_skip_param(builder: &mut Builder<'_>, function: FunctionId) -> Block {
    let param = builder.add_variable(Variable::new("is_skipped", TypeId::INT));
    builder[function].params.push(param);
    builder.build_block(|builder| {
        let is_skipped = builder.load(param);
        builder.return_zero_if(is_skipped)
    })
}

struct Converter<'a> {
    collectives: &'a FxHashSet<Value>,
    /// The number of the label that the work-item is skipping to, or 0.
    pending_jump: VariableId,
    numbers: FxHashMap<Label, i128>,
    /// The labels that a work-item may be skipping to at this point.
    pending: Vec<Label>,
    skip_conditions: &'a mut FxHashMap<Value, Value>,
    skippable: &'a mut FxHashSet<FunctionId>,
}

impl Converter<'_> {
    fn convert(&mut self, builder: &mut Builder<'_>, instructions: Vec<Value>) {
        let mut interval = Vec::new();
        for value in instructions {
            if !self.collectives.contains(&value) {
                interval.push(value);
                continue;
            }
            self.convert_interval(builder, mem::take(&mut interval));
            builder.span = builder[value].span;
            match mem::replace(&mut builder[value].op, Op::Zero) {
                Op::Loop(repeated) => {
                    let exit = self.convert_loop(builder, *repeated);
                    interval = builder
                        .build_block(|builder| builder.emit_label(exit))
                        .instructions;
                }
                op => self.convert_call(builder, value, op),
            }
        }
        self.convert_interval(builder, interval);
    }

    /// Emits instructions without a barrier, which a work-item enters at their start, at its pending label, or not at all.
    fn convert_interval(&mut self, builder: &mut Builder<'_>, instructions: Vec<Value>) {
        if instructions.is_empty() {
            return;
        }
        let defined: FxHashSet<_> = builder
            .walk(&instructions)
            .flat_map(|(_, op)| op.list_labels())
            .collect();
        let end = builder.make_label();
        let entries: Vec<_> = self
            .pending
            .extract_if(.., |label| defined.contains(label))
            .collect();
        let pending_jump = builder.load(self.pending_jump);
        for entry in entries {
            let is_entry = builder.is_equal(pending_jump, self.numbers[&entry]);
            builder.emit_if(is_entry, |builder| {
                builder.store(self.pending_jump, 0);
                builder.jump(entry)
            });
        }
        if !self.pending.is_empty() {
            builder.jump_if(pending_jump, end);
        }
        let targets = builder.emit_with_deferred_jumps(instructions, self.pending_jump, |label| {
            let next = self.numbers.len() as i128 + 1;
            *self.numbers.entry(label).or_insert(next)
        });
        builder.emit_label(end);
        for target in targets {
            if !self.pending.contains(&target) {
                self.pending.push(target);
            }
        }
    }

    fn is_running(&self, builder: &mut Builder<'_>) -> Value {
        let pending_jump = builder.load(self.pending_jump);
        builder.is_false(pending_jump)
    }

    /// Emits a collective operation or a call. Its operands are undefined where their code was skipped.
    fn convert_call(&mut self, builder: &mut Builder<'_>, value: Value, mut op: Op) {
        if !self.pending.is_empty() {
            let is_running = self.is_running(builder);
            op.for_each_operand_mut(|operand| {
                let ty = builder[*operand].ty;
                if !builder[*operand].op.is_constant() && !builder.types.is_opaque(ty) {
                    let zero = builder.make_zero(ty);
                    *operand = builder.select(is_running, *operand, zero);
                }
            });
            if let Op::Call(callee, _) = op {
                self.skippable.insert(callee);
                self.skip_conditions
                    .insert(value, builder.is_false(is_running));
            }
        }
        builder[value].op = op;
        builder.push(value);
    }

    /// Emits a loop with barriers, and returns the label that must follow it.
    fn convert_loop(&mut self, builder: &mut Builder<'_>, mut repeated: Loop) -> Label {
        let [header, body, step] =
            [&mut repeated.header, &mut repeated.body, &mut repeated.step].map(mem::take);
        let (next, exit) = (repeated.next, repeated.exit);
        (repeated.next, repeated.exit) = (builder.make_label(), builder.make_label());
        let mut iteration = body.instructions;
        iteration.extend(
            builder
                .build_block(|builder| builder.emit_label(next))
                .instructions,
        );

        let defined: FxHashSet<_> = builder
            .walk(&iteration)
            .flat_map(|(_, op)| op.list_labels())
            .collect();
        let has_one_exit = (builder
            .walk(&iteration)
            .flat_map(|(_, op)| op.list_targets()))
        .all(|label| defined.contains(&label));
        let has_plain_control = !(header.instructions.iter().chain(&step.instructions))
            .any(|value| self.collectives.contains(value));
        if has_one_exit && has_plain_control && self.pending.is_empty() {
            (repeated.header, repeated.step) = (header, step);
        } else {
            iteration.extend(step.instructions);
            // The only exit is at the end, so even a loop that is skipped executes its barriers once.
            let test = builder.build_block(|builder| {
                let condition = builder.splice(header);
                let is_finished = builder.is_false(condition);
                builder.jump_if(is_finished, exit)
            });
            let position = if repeated.tests_first {
                0
            } else {
                iteration.len()
            };
            iteration.splice(position..position, test.instructions);
            repeated.header = builder.build_block(|builder| self.is_running(builder));
            repeated.tests_first = false;
        }
        repeated.body = builder.build_block(|builder| {
            self.convert(builder, iteration);
            builder.emit_barrier()
        });
        builder.emit_statement(Op::Loop(Box::new(repeated)));
        builder.emit_barrier();
        exit
    }
}
