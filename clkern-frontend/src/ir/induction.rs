//! The basic induction variable of a loop.

use super::*;

/// A register variable that a loop's condition compares, and that only one addition in its step changes.
pub(crate) struct Counter {
    pub variable: VariableId,
    /// The comparison that is the loop's condition.
    pub condition: Value,
    /// The step is `variable op= amount`, where `op` is `Add` or `Sub`.
    pub op: BinaryOp,
    pub amount: Value,
}

impl Counter {
    pub fn find(module: &Module, loop_value: Value) -> Option<Self> {
        let repeated = module.get_loop(loop_value)?;
        let condition = repeated.header.result?;
        let (_, left, right) =
            (module.get_binary(condition)).filter(|(op, ..)| op.is_comparison())?;
        let (left, right) = match module[left].op {
            Op::Distance(left, right) => (left, right),
            _ => (left, right),
        };
        [left, right].into_iter().find_map(|side| {
            let load = module.strip_conversions(side);
            let variable = (module.get_loaded_variable(load))
                .filter(|_| repeated.header.instructions.contains(&load))?;
            let (op, amount) = find_step(module, loop_value, variable)?;
            Some(Self {
                variable,
                condition,
                op,
                amount,
            })
        })
    }
}

fn find_step(
    module: &Module,
    loop_value: Value,
    variable: VariableId,
) -> Option<(BinaryOp, Value)> {
    let step = &module.get_loop(loop_value)?.step.instructions;
    let mut writes =
        (module.walk(&[loop_value])).filter(|(_, op)| op.get_written_variable() == Some(variable));
    let (Some((store, Op::Store(_, value))), None) = (writes.next(), writes.next()) else {
        return None;
    };
    let (op, load, amount) = module.get_increment(*value, variable)?;
    (step.contains(&store) && step.contains(&load)).then_some((op, amount))
}

impl Module {
    /// If `value` is `variable` plus or minus an integer, modulo the range of `variable`: the operator, the load of
    /// `variable` and that integer.
    pub fn get_increment(
        &self,
        value: Value,
        variable: VariableId,
    ) -> Option<(BinaryOp, Value, Value)> {
        let size = self.types.get_size(self[variable].ty);
        let strip_lossless = |mut value: Value| {
            while let Op::Convert(operand) = self[value].op
                && self.get_integer(value).is_some()
                && self
                    .get_integer(operand)
                    .is_some_and(|scalar| Some(scalar.size()) >= size)
            {
                value = operand;
            }
            value
        };
        let sum = strip_lossless(value);
        let (op, old, amount) = match self[sum].op {
            Op::Offset(pointer, index) => (BinaryOp::Add, pointer, index),
            _ => self.get_binary(sum)?,
        };
        let load = strip_lossless(old);
        (matches!(op, BinaryOp::Add | BinaryOp::Sub)
            && self.get_integer(amount).is_some()
            && self.get_loaded_variable(load) == Some(variable))
        .then_some((op, load, amount))
    }
}
