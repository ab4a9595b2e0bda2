//! A text form of the IR, for reading. `%` marks a value, `$` a variable and `@` a label.

use std::fmt::{self, Debug, Display, Formatter};

use rustc_hash::FxHashSet;

use super::*;

macro_rules! define_sigils {
    ($($id:ident $sigil:literal)*) => {$(
        impl Debug for $id {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $sigil, self.0)
            }
        }
    )*};
}

define_sigils!(Value "%" VariableId "$" Label "@" FunctionId "fn");

impl Debug for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.root {
            Root::Variable(variable) => write!(f, "{variable:?}")?,
            Root::Pointer(pointer) => write!(f, "*{pointer:?}")?,
        }
        self.path
            .iter()
            .try_for_each(|projection| match projection {
                Projection::Index(index) => write!(f, "[{index:?}]"),
                Projection::Member { index, .. } => write!(f, ".{index}"),
                Projection::Lanes(lanes) => write!(f, ".lanes{lanes:?}"),
            })
    }
}

impl Types {
    pub fn describe(&self, ty: TypeId) -> String {
        match self[ty] {
            Type::Void => "void".into(),
            Type::Number(scalar, 1) => scalar.name().into(),
            Type::Number(scalar, lane_count) => format!("{}{lane_count}", scalar.name()),
            Type::Pointer(pointer) => format!(
                "*{} {}",
                pointer.space.name(),
                self.describe(pointer.pointee)
            ),
            Type::Array(element, length) => format!("[{}; {length}]", self.describe(element)),
            Type::Record(id) => format!("record {}", self[id].name),
            Type::Checked(operand) => format!("checked {}", self.describe(operand)),
            other => format!("{other:?}"),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut dumper = Dumper {
            module: self,
            f,
            shown_constants: FxHashSet::default(),
            shown_variables: FxHashSet::default(),
        };
        dumper.write_block(&self.globals, 0)?;
        for id in self.list_functions() {
            let function = &self[id];
            let return_type = self.types.describe(function.return_type);
            writeln!(
                dumper.f,
                "{id:?} {}{:?} -> {return_type}",
                function.name, function.params
            )?;
            function
                .params
                .iter()
                .try_for_each(|&param| dumper.write_variable(param, 1))?;
            dumper.write_block(&function.body, 1)?;
        }
        Ok(())
    }
}

/// Constants and variables are defined where they are first mentioned.
struct Dumper<'a, 'f> {
    module: &'a Module,
    f: &'a mut Formatter<'f>,
    shown_constants: FxHashSet<Value>,
    shown_variables: FxHashSet<VariableId>,
}

impl Dumper<'_, '_> {
    fn write_line(&mut self, depth: usize, text: fmt::Arguments<'_>) -> fmt::Result {
        writeln!(self.f, "{:1$}{text}", "", 2 * depth)
    }

    fn write_variable(&mut self, id: VariableId, depth: usize) -> fmt::Result {
        if !self.shown_variables.insert(id) {
            return Ok(());
        }
        let variable = &self.module[id];
        let storage = if variable.is_state {
            "state"
        } else {
            variable.space.name()
        };
        let ty = self.module.types.describe(variable.ty);
        self.write_line(
            depth,
            format_args!("{storage} {id:?} {}: {ty}", variable.name),
        )
    }

    fn write_constant(&mut self, value: Value, depth: usize) -> fmt::Result {
        if self.module[value].op.is_constant() && self.shown_constants.insert(value) {
            return self.write_instruction(value, depth);
        }
        Ok(())
    }

    fn write_block(&mut self, block: &Block, depth: usize) -> fmt::Result {
        block
            .instructions
            .iter()
            .try_for_each(|&value| self.write_instruction(value, depth))?;
        let Some(result) = block.result else {
            return Ok(());
        };
        self.write_constant(result, depth)?;
        self.write_line(depth, format_args!("yield {result:?}"))
    }

    fn write_instruction(&mut self, value: Value, depth: usize) -> fmt::Result {
        let Instruction { op, ty, name, .. } = &self.module[value];
        op.list_operands()
            .into_iter()
            .try_for_each(|operand| self.write_constant(operand, depth))?;
        if let Some(variable) = op.get_variable() {
            self.write_variable(variable, depth)?;
        }
        let definition = match (*ty, name) {
            (TypeId::VOID, _) => String::new(),
            (ty, None) => format!("{value:?}: {} = ", self.module.types.describe(ty)),
            (ty, Some(name)) => format!("{value:?} {name}: {} = ", self.module.types.describe(ty)),
        };
        let (text, block_names): (_, &[_]) = match op {
            Op::If(branch) => (format!("If({:?})", branch.condition), &["then", "else"]),
            Op::Loop(repeated) => {
                let Loop {
                    next,
                    exit,
                    tests_first,
                    may_spin,
                    ..
                } = **repeated;
                let text = format!(
                    "Loop(next: {next:?}, exit: {exit:?}, tests_first: {tests_first}, may_spin: {may_spin})"
                );
                (text, &["header", "body", "step"])
            }
            Op::DeferJumps(deferred) => (
                format!("DeferJumps({:?})", deferred.uniform_targets),
                &["body"],
            ),
            Op::Load { place, .. } => (format!("Load({place:?})"), &[]),
            _ => (format!("{op:?}"), &[]),
        };
        self.write_line(depth, format_args!("{definition}{text}"))?;
        for (name, block) in block_names.iter().zip(op.blocks()) {
            if !block.instructions.is_empty() || block.result.is_some() {
                self.write_line(depth + 1, format_args!("{name}:"))?;
                self.write_block(block, depth + 2)?;
            }
        }
        Ok(())
    }
}
