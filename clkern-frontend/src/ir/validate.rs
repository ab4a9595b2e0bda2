//! Checks the invariants that passes rely on: scopes, jump targets and types.

use rustc_hash::FxHashSet;

use super::*;

type Result = std::result::Result<(), String>;

fn require(condition: bool, value: Value, rule: &str) -> Result {
    condition.ok_or_else(|| format!("{value:?}: {rule}"))
}

impl Module {
    /// # Errors
    ///
    /// The first instruction that breaks a rule, with that rule.
    pub fn validate(&mut self) -> Result {
        let mut validator = Validator {
            visited: FxHashSet::default(),
            in_scope: FxHashSet::default(),
        };
        validator.check_scopes(self, &self.globals)?;
        for function in self.list_functions() {
            let Function {
                body, return_type, ..
            } = &self[function];
            validator.check_scopes(self, body)?;
            let result = body.result.unwrap_or(Value::VOID);
            require(
                self[result].ty == *return_type,
                result,
                "a function's result has its return type",
            )?;
            let mut labels = FxHashSet::default();
            for (value, op) in self.walk_function(function) {
                require(
                    op.list_labels().all(|label| labels.insert(label)),
                    value,
                    "a label is defined once",
                )?;
            }
            for (value, op) in self.walk_function(function) {
                let is_local = op
                    .list_targets()
                    .iter()
                    .all(|target| labels.contains(target));
                require(is_local, value, "a jump's target is in its function")?;
            }
        }
        let values: Vec<_> = (self.walk(&self.globals.instructions).chain(self.walk_all()))
            .map(|(value, _)| value)
            .collect();
        values.into_iter().try_for_each(|value| {
            require(
                self.is_well_typed(value),
                value,
                "the operands' types fit the operation",
            )
        })
    }

    fn is_well_typed(&mut self, value: Value) -> bool {
        let ty = self[value].ty;
        let place = self[value].op.get_place().cloned();
        let place_type = place.map(|place| self.compute_place_type(&place));
        let type_of = |value: Value| self[value].ty;
        let is_condition = |value: Value| self.get_integer(value).is_some();
        let is_pointer = |value: Value| self.types.get_pointer(type_of(value)).is_some();
        let count_lanes = |value: Value| self.get_shape(value).map(|(_, lane_count)| lane_count);
        let result_type = |block: &Block| block.result.map_or(TypeId::VOID, type_of);
        match &self[value].op {
            Op::Unary(_, operand) => type_of(*operand) == ty,
            Op::Binary(op, left, right) | Op::Wrapping(op, left, right) => {
                let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
                (is_shift || type_of(*left) == type_of(*right))
                    && (op.is_comparison() || type_of(*left) == ty)
            }
            Op::Convert(operand) if is_pointer(*operand) => {
                is_pointer(value) || is_condition(value)
            }
            Op::Convert(operand) => {
                count_lanes(*operand).is_some() && count_lanes(*operand) == count_lanes(value)
            }
            Op::Bitcast(operand) => {
                self.types.get_size(type_of(*operand)) == self.types.get_size(ty)
            }
            Op::Select(condition, then, otherwise) => {
                (is_condition(*condition) || count_lanes(*condition) == count_lanes(value))
                    && [type_of(*then), type_of(*otherwise)] == [ty; 2]
            }
            Op::Offset(pointer, index) => {
                is_pointer(value) && type_of(*pointer) == ty && is_condition(*index)
            }
            Op::Distance(to, from) => is_pointer(*to) && is_pointer(*from) && is_condition(value),
            Op::Address(_) => {
                self.types.get_pointer(ty).map(|pointer| pointer.pointee) == place_type
            }
            Op::Load { .. } => Some(ty) == place_type,
            Op::Store(_, stored) => Some(type_of(*stored)) == place_type,
            Op::Declare(variable, Some(initializer)) => {
                self.is_initializer_of(initializer, self[*variable].ty)
            }
            Op::Call(callee, args) => {
                let params = self[*callee].params.iter().map(|&param| self[param].ty);
                params.eq(args.iter().copied().map(type_of)) && self[*callee].return_type == ty
            }
            Op::If(branch) => {
                is_condition(branch.condition)
                    && [&branch.then, &branch.otherwise].map(result_type) == [ty; 2]
            }
            Op::Loop(repeated) => {
                repeated.header.result.is_some_and(is_condition)
                    && repeated.body.result.or(repeated.step.result).is_none()
            }
            Op::Switch(switch) => is_condition(switch.value),
            _ => true,
        }
    }

    fn is_initializer_of(&self, initializer: &Initializer, ty: TypeId) -> bool {
        match initializer {
            Initializer::Value(value) => self[*value].ty == ty,
            Initializer::List(items) => (items.iter()).all(|(index, item)| {
                self.is_initializer_of(item, self.types.get_part(ty, *index as usize))
            }),
        }
    }
}

struct Validator {
    visited: FxHashSet<Value>,
    in_scope: FxHashSet<Value>,
}

impl Validator {
    fn check_scopes(&mut self, module: &Module, block: &Block) -> Result {
        let is_available = |this: &Self, operand: Value| {
            module[operand].ty != TypeId::VOID
                && (module[operand].op.is_constant() || this.in_scope.contains(&operand))
        };
        for &value in &block.instructions {
            let op = &module[value].op;
            require(
                self.visited.insert(value) && !op.is_constant(),
                value,
                "an instruction occurs once, and a constant never",
            )?;
            let are_available = op
                .list_operands()
                .into_iter()
                .all(|operand| is_available(self, operand));
            require(
                are_available,
                value,
                "an operand is defined earlier, in an enclosing block",
            )?;
            op.blocks()
                .try_for_each(|nested| self.check_scopes(module, nested))?;
            self.in_scope.insert(value);
        }
        if let Some(result) = block.result {
            require(
                is_available(self, result),
                result,
                "a block's result is in scope at its end",
            )?;
        }
        block
            .instructions
            .iter()
            .for_each(|value| _ = self.in_scope.remove(value));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validate(build: impl FnOnce(&mut Builder<'_>) -> Value) -> Result {
        let mut module = Module::new("k", Scalar::ULong);
        module.rebuild_function(module.kernel, |builder, _| {
            build(builder);
            builder.emit_exit()
        });
        module.validate()
    }

    #[test]
    fn a_well_formed_function_is_accepted() {
        let result = validate(|builder| {
            let id = builder.query(Query::GlobalId, 0);
            builder.return_zero_if(id)
        });
        assert_eq!(result, Ok(()));
    }

    #[test]
    fn a_value_cannot_leave_its_block() {
        let result = validate(|builder| {
            let mut id = builder.query(Query::GlobalId, 0);
            builder.emit_if(id, |builder| {
                id = builder.query(Query::LocalId, 0);
                Value::VOID
            });
            builder.add(id, 1)
        });
        assert!(result.unwrap_err().contains("enclosing block"));
    }

    #[test]
    fn a_jump_needs_its_label() {
        let result = validate(|builder| {
            let label = builder.make_label();
            builder.jump(label)
        });
        assert!(result.unwrap_err().contains("target"));
    }

    #[test]
    fn operands_must_have_one_type() {
        let result = validate(|builder| {
            let (id, one) = (
                builder.query(Query::GlobalId, 0),
                builder.make_int(1, TypeId::INT),
            );
            builder.add(id, one)
        });
        assert!(result.unwrap_err().contains("types"));
    }
}
