//! Builds and restructures control flow.

use std::mem;

use rustc_hash::FxHashSet;

use super::*;

impl Builder<'_> {
    pub fn emit_branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Value {
        let ty = then.result.map_or(TypeId::VOID, |result| self[result].ty);
        let branch = If {
            condition,
            then,
            otherwise,
        };
        self.emit(Op::If(Box::new(branch)), ty)
    }

    pub fn emit_if(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Value) -> Value {
        self.emit_if_else(condition, then, |_| Value::VOID)
    }

    pub fn emit_if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (then, otherwise) = (self.build_block(then), self.build_block(otherwise));
        self.emit_branch(condition, then, otherwise)
    }

    /// `left && right`, where `right` builds a value that is 0 or 1.
    pub fn and_then(&mut self, left: Value, right: impl FnOnce(&mut Self) -> Value) -> Value {
        self.emit_if_else(left, right, |builder| builder.make_int(0, TypeId::INT))
    }

    pub fn emit_label(&mut self, label: Label) -> Value {
        self.emit_statement(Op::Label(label))
    }

    pub fn jump(&mut self, label: Label) -> Value {
        self.emit_statement(Op::Jump(label))
    }

    pub fn jump_if(&mut self, condition: Value, label: Label) -> Value {
        self.emit_if(condition, |builder| builder.jump(label))
    }

    /// Returns `value` from the function.
    pub fn emit_return(&mut self, value: Value) -> Value {
        let function = self.function;
        if let Some(result) = self[function].result {
            self.store(result, value);
        }
        self.jump(self[function].exit)
    }

    /// Returns zero from the function if `condition` is true.
    pub fn return_zero_if(&mut self, condition: Value) -> Value {
        let return_type = self[self.function].return_type;
        let zero = self.make_zero(return_type);
        self.emit_if(condition, |builder| builder.emit_return(zero))
    }

    /// Emits the function's exit, and returns its return value.
    pub fn emit_exit(&mut self) -> Value {
        let Function { exit, result, .. } = self[self.function];
        self.emit_label(exit);
        result.map_or(Value::VOID, |result| self.load(result))
    }

    /// A loop that has no attribute, and fresh labels.
    pub fn make_loop(&mut self, header: Block, body: Block, step: Block) -> Loop {
        Loop {
            header,
            body,
            step,
            tests_first: true,
            next: self.make_label(),
            exit: self.make_label(),
            unroll: None,
            trip_count: None,
            may_spin: false,
            is_cold: false,
        }
    }

    /// `for (index = start; index < end; index += stride) body(index);`
    pub fn emit_counted_loop(
        &mut self,
        [start, end, stride]: [Value; 3],
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let counter = self.store_in_new_variable("index", start);
        let header = self.build_block(|builder| {
            let index = builder.load(counter);
            builder.is_less(index, end)
        });
        let body = self.build_block(|builder| {
            let index = builder.load(counter);
            body(builder, index)
        });
        let step = self.build_block(|builder| {
            builder.increment(counter, stride);
            Value::VOID
        });
        let repeated = self.make_loop(header, body, step);
        self.emit_statement(Op::Loop(Box::new(repeated)))
    }

    /// Adds `amount` to `variable`, and returns the sum.
    pub fn increment(&mut self, variable: VariableId, amount: impl builder::Operand) -> Value {
        let old = self.load(variable);
        let new = self.add(old, amount);
        self.store(variable, new);
        new
    }

    /// Makes the loop `value` continue only if the 0 or 1 that `condition` builds is true as well.
    pub fn add_loop_condition(&mut self, value: Value, condition: impl FnOnce(&mut Self) -> Value) {
        let header = mem::take(&mut self.get_loop_mut(value).header);
        self.get_loop_mut(value).header = self.build_block(|builder| {
            let original = builder.splice(header);
            builder.and_then(original, condition)
        });
    }

    /// Adds a generated function. `body` gets the values of the parameters, and returns the result.
    pub fn define_function(
        &mut self,
        name: &str,
        params: &[(&str, TypeId)],
        return_type: TypeId,
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
    ) -> FunctionId {
        let params: Vec<_> = (params.iter())
            .map(|&(name, ty)| self.add_variable(Variable::new(name, ty)))
            .collect();
        let function = self.declare_function(name, params.clone(), return_type);
        let block = Builder::new(self, function).build_block(|builder| {
            let args: Vec<_> = params.iter().map(|&param| builder.load(param)).collect();
            let result = body(builder, &args);
            builder.emit_return(result);
            builder.emit_exit()
        });
        self[function].body = block;
        self[function].is_generated = true;
        function
    }

    /// Emits the branch `value` as jumps, with the instructions of both arms in the current block.
    pub fn flatten_branch(&mut self, value: Value) -> Value {
        let ty = self[value].ty;
        let Op::If(branch) = mem::replace(&mut self[value].op, Op::Zero) else {
            unreachable!("only a branch can be flattened")
        };
        let result = (ty != TypeId::VOID).then(|| self.add_variable(Variable::new("choice", ty)));
        let emit_arm = |builder: &mut Self, arm: Block| {
            let value = builder.splice(arm);
            result.map(|result| builder.store(result, value));
        };
        let (otherwise, end) = (self.make_label(), self.make_label());
        let is_false = self.is_false(branch.condition);
        self.jump_if(is_false, otherwise);
        emit_arm(self, branch.then);
        let has_otherwise = result.is_some() || !branch.otherwise.instructions.is_empty();
        if has_otherwise {
            self.jump(end);
        }
        self.emit_label(otherwise);
        if has_otherwise {
            emit_arm(self, branch.otherwise);
            self.emit_label(end);
        }
        result.map_or(Value::VOID, |result| self.load(result))
    }

    /// Emits `instructions`, in which each jump to a label outside them instead stores `number_of(label)` in
    /// `selector` and jumps to their end. Returns those labels.
    pub fn emit_with_deferred_jumps(
        &mut self,
        instructions: Vec<Value>,
        selector: VariableId,
        mut number_of: impl FnMut(Label) -> i128,
    ) -> Vec<Label> {
        let internal: FxHashSet<_> = (self.walk(&instructions))
            .flat_map(|(_, op)| op.list_labels())
            .collect();
        let (end, mut targets) = (self.make_label(), Vec::new());
        let mut defer = |builder: &mut Builder<'_>, target: Label| {
            if !targets.contains(&target) {
                targets.push(target);
            }
            builder.store(selector, number_of(target));
            builder.jump(end)
        };
        let block = Block {
            instructions,
            result: None,
        };
        let block = self.rewrite_block(block, |builder, value| match builder[value].op {
            Op::Jump(target) if !internal.contains(&target) => Some(defer(builder, target)),
            Op::Switch(_) => {
                builder.push(value);
                for target in builder[value].op.list_targets() {
                    if !internal.contains(&target) {
                        let trampoline = builder.make_label();
                        builder[value].op.for_each_label_mut(|label| {
                            if *label == target {
                                *label = trampoline;
                            }
                        });
                        builder.emit_label(trampoline);
                        defer(builder, target);
                    }
                }
                Some(value)
            }
            _ => None,
        });
        self.splice(block);
        self.emit_label(end);
        targets
    }
}
