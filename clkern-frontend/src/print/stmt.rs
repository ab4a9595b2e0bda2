//! Statements.

use std::fmt::Write;
use std::mem;

use super::Printer;
use super::text::{ExprText, join, quote};
use crate::ir::{Asm, Block, If, Initializer, Label, Loop, Op, Switch, TypeId, Value, VariableId};
use crate::source::Loc;

/// Keeps the size of the text linear in that of deeply nested code.
const MAX_INDENT: usize = 16;

impl Printer<'_> {
    pub(super) fn write_line(&mut self, text: &str) {
        let function = &mut self.function;
        let _ = writeln!(
            function.body,
            "{:1$}{text}",
            "",
            4 * function.depth.min(MAX_INDENT)
        );
        if let Some(position) = &mut function.position {
            position.line += 1;
        }
    }

    /// Writes a line that the driver's messages attribute to the source of `value`.
    fn write_source_line(&mut self, value: Value, text: &str) {
        let span = self.module[value].span;
        if span != Loc::default() {
            let (position, function) = (self.sources.position(span), &mut self.function);
            let _ = match &function.position {
                Some(next) if next.file == position.file && next.line == position.line => Ok(()),
                Some(next) if next.file == position.file => {
                    writeln!(function.body, "#line {}", position.line)
                }
                _ => writeln!(
                    function.body,
                    "#line {} {}",
                    position.line,
                    quote(position.file.as_bytes())
                ),
            };
            function.position = Some(position);
        }
        self.write_line(text);
    }

    fn list_statements(&self, block: &Block) -> Vec<Value> {
        (block.instructions.iter().copied())
            .filter(|&value| !self.module[value].is_inline)
            .collect()
    }

    pub(super) fn print_block(&mut self, block: &Block) {
        self.list_statements(block)
            .into_iter()
            .for_each(|value| self.print_statement(value));
    }

    fn indent(&mut self, print: impl FnOnce(&mut Self)) {
        self.function.depth += 1;
        print(self);
        self.function.depth -= 1;
    }

    fn print_statement(&mut self, value: Value) {
        let instruction = &self.module[value];
        let text = match &instruction.op {
            Op::If(branch) if self.has_statements(value, branch) => {
                return self.print_branch(value, branch);
            }
            Op::Loop(repeated) => return self.print_loop(value, repeated),
            Op::Switch(switch) => return self.print_switch(value, switch),
            Op::Label(label) => {
                let name = self.name_label(*label);
                return self.write_line(&format!("{name}:;"));
            }
            Op::Jump(label) if Some(*label) == self.function.break_target => "break;".into(),
            Op::Jump(label) if Some(*label) == self.function.continue_target => "continue;".into(),
            Op::Jump(label) => format!("goto {};", self.name_label(*label)),
            Op::Declare(variable, initializer) => {
                self.print_declaration(*variable, initializer.as_ref())
            }
            Op::Asm(asm) => self.print_asm(value, asm),
            _ if let Some(source_name) = &instruction.name => {
                let (text, name) = (
                    self.print_expr(value),
                    self.make_local_name('v', source_name),
                );
                let declarator = self.print_typed_name(instruction.ty, &name);
                self.function.value_names.insert(value, name);
                format!("{declarator} = {text};")
            }
            _ => self.print_effect(value) + ";",
        };
        self.write_source_line(value, &text);
    }

    /// A store, a call, or the assignment of a temporary.
    fn print_effect(&mut self, value: Value) -> String {
        match &self.module[value].op {
            Op::Store(place, stored) => format!(
                "{} = {}",
                self.print_place(place),
                self.print_operand(*stored)
            ),
            _ if self.function.used.contains(&value) => {
                let text = self.print_expr(value);
                format!("{} = {text}", self.declare_temporary(value))
            }
            Op::Load { .. } => self.print_expr(value).cast("void").to_string(),
            _ => self.print_expr(value).to_string(),
        }
    }

    /// Declares a name for `value` at the top of the function, where jumps need not end its lifetime.
    fn declare_temporary(&mut self, value: Value) -> String {
        let instruction = &self.module[value];
        let name = self.make_local_name('t', instruction.name.as_deref().unwrap_or_default());
        let declarator = self.print_typed_name(instruction.ty, &name);
        let _ = writeln!(self.function.declarations, "    {declarator};");
        self.function
            .value_names
            .entry(value)
            .or_insert(name)
            .clone()
    }

    pub(super) fn print_declaration(
        &mut self,
        id: VariableId,
        initializer: Option<&Initializer>,
    ) -> String {
        let (variable, declarator) = (&self.module[id], self.print_declarator(id));
        match initializer {
            Some(initializer) => format!(
                "{declarator} = {};",
                self.print_initializer(initializer, variable.ty)
            ),
            None if !variable.is_zeroed => format!("{declarator};"),
            None if self.module.types.is_aggregate(variable.ty) => format!("{declarator} = {{}};"),
            None => format!("{declarator} = 0;"),
        }
    }

    fn name_label(&mut self, label: Label) -> String {
        let numbers = &mut self.function.label_numbers;
        let next = numbers.len();
        format!("label{}", numbers.entry(label).or_insert(next))
    }

    fn print_asm(&mut self, value: Value, asm: &Asm) -> String {
        let input = asm
            .input
            .map(|input| format!(" \"0\"({})", self.print_operand(input)));
        let output = (self.module[value].ty != TypeId::VOID)
            .then(|| format!(" \"=r\"({})", self.declare_temporary(value)));
        let volatile = if asm.is_volatile { " volatile" } else { "" };
        let clobbers = if asm.clobbers_memory {
            " : \"memory\""
        } else {
            ""
        };
        let [input, output] = [input, output].map(Option::unwrap_or_default);
        format!(
            "__asm__{volatile}(\"{}\" :{output} :{input}{clobbers});",
            asm.template
        )
    }

    /// Whether the branch `value` cannot be written as an expression.
    fn has_statements(&self, value: Value, branch: &If) -> bool {
        self.module[value].ty == TypeId::VOID
            || [&branch.then, &branch.otherwise]
                .iter()
                .any(|arm| !self.list_statements(arm).is_empty())
    }

    fn print_branch(&mut self, mut value: Value, branch: &If) {
        let module = self.module;
        let result = (module[value].ty != TypeId::VOID).then(|| self.declare_temporary(value));
        let print_arm = |this: &mut Self, arm: &Block| {
            this.indent(|this| {
                this.print_block(arm);
                if let (Some(name), Some(result)) = (&result, arm.result) {
                    let result = this.print_operand(result);
                    this.write_line(&format!("{name} = {result};"));
                }
            });
        };
        let (mut branch, mut opening) = (branch, "if");
        loop {
            let condition = self.print_operand(branch.condition);
            self.write_source_line(value, &format!("{opening} ({condition}) {{"));
            print_arm(self, &branch.then);
            match self.list_statements(&branch.otherwise)[..] {
                [] if result.is_none() => break,
                [only]
                    if let (Op::If(next), TypeId::VOID, None) =
                        (&module[only].op, module[only].ty, &result) =>
                {
                    (value, branch, opening) = (only, next, "} else if");
                }
                _ => {
                    self.write_line("} else {");
                    print_arm(self, &branch.otherwise);
                    break;
                }
            }
        }
        self.write_line("}");
    }

    fn print_switch(&mut self, value: Value, switch: &Switch) {
        let scalar = self
            .module
            .get_integer(switch.value)
            .expect("a switch is on an integer");
        let operand = self.print_operand(switch.value);
        self.write_source_line(value, &format!("switch ({operand}) {{"));
        let cases = switch.cases.iter().map(|&(number, label)| {
            (
                format!("case {}", ExprText::from_int(number, scalar)),
                label,
            )
        });
        for (case, label) in cases.chain([("default".into(), switch.default)]) {
            let name = self.name_label(label);
            self.write_line(&format!("    {case}: goto {name};"));
        }
        self.write_line("}");
    }

    fn print_loop(&mut self, value: Value, repeated: &Loop) {
        let module = self.module;
        let condition = repeated.header.result.expect("a loop has a condition");
        let steps = self.list_statements(&repeated.step);
        // C's clauses hold only expressions. Anything else goes into the body.
        let has_condition_clause =
            repeated.tests_first && self.list_statements(&repeated.header).is_empty();
        let has_step_clause = repeated.tests_first
            && steps
                .iter()
                .all(|&step| matches!(module[step].op, Op::Store(..)));
        let condition_clause =
            has_condition_clause.then(|| self.print_operand(condition).to_string());
        let step_clause =
            has_step_clause.then(|| join(steps.iter().map(|&step| self.print_effect(step))));
        let [condition_clause, step_clause] =
            [condition_clause, step_clause].map(Option::unwrap_or_default);
        let pragma = match repeated.unroll {
            None => String::new(),
            Some(0) => "_Pragma(\"unroll\") ".into(),
            Some(factor) => format!("_Pragma(\"unroll {factor}\") "),
        };
        self.write_source_line(
            value,
            &format!("{pragma}for (; {condition_clause}; {step_clause}) {{"),
        );

        let outer_break = self.function.break_target.replace(repeated.exit);
        let outer_continue = mem::replace(
            &mut self.function.continue_target,
            has_step_clause.then_some(repeated.next),
        );
        let print_test = |this: &mut Self| {
            this.print_block(&repeated.header);
            let is_finished = this.print_operand(condition).add_prefix("!");
            this.write_source_line(value, &format!("if ({is_finished}) break;"));
        };
        self.indent(|this| {
            if repeated.tests_first && !has_condition_clause {
                print_test(this);
            }
            this.print_block(&repeated.body);
            this.print_label_if_named(repeated.next);
            if !has_step_clause {
                this.print_block(&repeated.step);
            }
            if !repeated.tests_first {
                print_test(this);
            }
        });
        (self.function.break_target, self.function.continue_target) = (outer_break, outer_continue);
        self.write_line("}");
        self.print_label_if_named(repeated.exit);
    }

    fn print_label_if_named(&mut self, label: Label) {
        if self.function.label_numbers.contains_key(&label) {
            let name = self.name_label(label);
            self.write_line(&format!("{name}:;"));
        }
    }
}
