//! Rewrites and copies instructions.
//!
//! A rewrite calls a function for each instruction, in order, after rewriting the blocks nested in it. The function
//! may append instructions. It returns `None` to keep the instruction after those, or the value that replaces it.

use std::mem;

use rustc_hash::FxHashMap;

use super::*;

/// The value that stands for each replaced one.
pub(crate) type Replacements = FxHashMap<Value, Value>;

fn replace(value: &mut Value, replacements: &Replacements) {
    *value = replacements.get(value).copied().unwrap_or(*value);
}

impl Module {
    /// Rewrites every function that the kernel reaches, callees first.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>) {
        for function in self.list_functions() {
            self.rewrite_function(function, &mut rewrite);
        }
    }

    pub fn rewrite_function(
        &mut self,
        function: FunctionId,
        rewrite: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>,
    ) {
        let body = mem::take(&mut self[function].body);
        self[function].body = Builder::new(self, function).rewrite_block(body, rewrite);
    }

    /// Replaces the body of `function` by what `build` emits, given the old body.
    pub fn rebuild_function(
        &mut self,
        function: FunctionId,
        build: impl FnOnce(&mut Builder<'_>, Block) -> Value,
    ) {
        let body = mem::take(&mut self[function].body);
        self[function].body =
            Builder::new(self, function).build_block(|builder| build(builder, body));
    }
}

impl Builder<'_> {
    pub fn rewrite_block(
        &mut self,
        block: Block,
        mut rewrite: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>,
    ) -> Block {
        let span = self.span;
        let block = self.rewrite_nested(block, &mut Replacements::default(), &mut rewrite);
        self.span = span;
        block
    }

    fn rewrite_nested(
        &mut self,
        block: Block,
        replacements: &mut Replacements,
        rewrite: &mut dyn FnMut(&mut Builder<'_>, Value) -> Option<Value>,
    ) -> Block {
        let enclosing = self.begin_block();
        for value in block.instructions {
            let mut op = mem::replace(&mut self[value].op, Op::Zero);
            op.for_each_operand_mut(|operand| replace(operand, replacements));
            for nested in op.blocks_mut() {
                *nested = self.rewrite_nested(mem::take(nested), replacements, rewrite);
            }
            self[value].op = op;
            self.span = self[value].span;
            match rewrite(self, value) {
                None => _ = self.push(value),
                Some(replacement) => {
                    if let Some(name) = self[value].name.take() {
                        self.name_value(replacement, name);
                    }
                    replacements.insert(value, replacement);
                }
            }
        }
        let mut result = block.result.unwrap_or(Value::VOID);
        replace(&mut result, replacements);
        self.end_block(enclosing, result)
    }

    /// Gives `value` the name of a source variable, unless it has one or is a constant.
    pub fn name_value(&mut self, value: Value, name: Box<str>) {
        if !self[value].op.is_constant() {
            self[value].name.get_or_insert(name);
        }
    }

    /// Appends copies of `instructions`, with fresh labels for those that they define. Returns each one's copy.
    pub fn emit_copy(&mut self, instructions: &[Value]) -> Replacements {
        let defined: Vec<_> = (self.walk(instructions))
            .flat_map(|(_, op)| op.list_labels())
            .collect();
        let labels = (defined.into_iter())
            .map(|label| (label, self.make_label()))
            .collect();
        let mut copies = Replacements::default();
        for &value in instructions {
            let copy = self.copy_instruction(value, &labels, &mut copies);
            self.push(copy);
        }
        copies
    }

    fn copy_instruction(
        &mut self,
        value: Value,
        labels: &FxHashMap<Label, Label>,
        copies: &mut Replacements,
    ) -> Value {
        let mut instruction = self[value].clone();
        let op = &mut instruction.op;
        op.for_each_operand_mut(|operand| replace(operand, copies));
        op.for_each_label_mut(|label| *label = labels.get(label).copied().unwrap_or(*label));
        for block in op.blocks_mut() {
            for nested in &mut block.instructions {
                *nested = self.copy_instruction(*nested, labels, copies);
            }
            block
                .result
                .iter_mut()
                .for_each(|result| replace(result, copies));
        }
        let copy = self.add_instruction(instruction);
        copies.insert(value, copy);
        copy
    }
}
