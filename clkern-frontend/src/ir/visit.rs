//! Traversal, and the properties of instructions that follow from it.

use rustc_hash::FxHashSet;

use super::*;

/// Defines the visitors of an operation's parts, for shared and for mutable references.
macro_rules! define_visitors {
    ($operands:ident, $blocks:ident, $place:ident, $($mut:tt)?) => {
        impl Initializer {
            fn $operands(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Value)) {
                match self {
                    Self::Value(value) => visit(value),
                    Self::List(items) => {
                        for (_, item) in items {
                            item.$operands(visit);
                        }
                    }
                }
            }
        }

        impl Op {
            /// Visits the values that it uses, other than the results of its blocks.
            pub fn $operands(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
                use Op::*;
                if let Some(Place { root, path }) = self.$place() {
                    if let Root::Pointer(pointer) = root {
                        visit(pointer);
                    }
                    for projection in path {
                        if let Projection::Index(index) = projection {
                            visit(index);
                        }
                    }
                }
                match self {
                    Int(_) | Float(_) | Named(_) | Zero | Sampler(_) | String(_) | SizeOf(_) | OffsetOf(..)
                    | Query(..) | Address(_) | Load { .. } | Declare(_, None) | Loop(_) | Label(_) | Jump(_)
                    | Implicit(_) | DeferJumps(_) | HasFaulted | WriteFaultRecord | FaultRecord
                    | Asm(super::Asm { input: None, .. }) => {}
                    Binary(_, a, b) | Wrapping(_, a, b) | Offset(a, b) | Distance(a, b)
                    | Extract(a, Projection::Index(b)) => [a, b].into_iter().for_each(visit),
                    Unary(_, a) | Convert(a) | Bitcast(a) | Extract(a, _) | Store(_, a) | Bounds(a, _)
                    | CheckUniformId { id: a, .. }
                    | CheckUniform(UniformityCheck { value: a, .. })
                    | Asm(super::Asm { input: Some(a), .. }) => visit(a),
                    Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
                    Construct(args) | Call(_, args) | Builtin(super::Builtin { args, .. }, _)
                    | Collective(super::Builtin { args, .. }) => {
                        for arg in args {
                            visit(arg);
                        }
                    }
                    Declare(_, Some(initializer)) => initializer.$operands(&mut visit),
                    If(branch) => visit(&$($mut)? branch.condition),
                    Switch(switch) => visit(&$($mut)? switch.value),
                    Argument(argument) => visit(&$($mut)? argument.pointer),
                    Check(check) => match &$($mut)? check.subject {
                        Subject::Index { index: a, .. } | Subject::Alignment { pointer: a, .. } => visit(a),
                        Subject::Elements { pointer: a, index: b, .. }
                        | Subject::Coordinate { coordinate: a, extent: b } => [a, b].into_iter().for_each(visit),
                    },
                    ZeroLocal(ranges) => {
                        for (pointer, count) in ranges {
                            visit(pointer);
                            visit(count);
                        }
                    }
                }
            }

            /// The blocks nested in it.
            pub fn $blocks(&$($mut)? self) -> impl DoubleEndedIterator<Item = &$($mut)? Block> {
                let blocks = match self {
                    Op::If(branch) => {
                        let If { then, otherwise, .. } = &$($mut)? **branch;
                        [Some(then), Some(otherwise), None]
                    }
                    Op::Loop(repeated) => {
                        let Loop { header, body, step, .. } = &$($mut)? **repeated;
                        [Some(header), Some(body), Some(step)]
                    }
                    Op::DeferJumps(deferred) => [Some(&$($mut)? deferred.body), None, None],
                    _ => [None, None, None],
                };
                blocks.into_iter().flatten()
            }

            /// The place that it loads, stores or takes the address of.
            pub fn $place(&$($mut)? self) -> Option<&$($mut)? Place> {
                match self {
                    Op::Address(place) | Op::Load { place, .. } | Op::Store(place, _) => Some(place),
                    _ => None,
                }
            }
        }
    };
}

define_visitors!(for_each_operand, blocks, get_place,);
define_visitors!(for_each_operand_mut, blocks_mut, get_place_mut, mut);

impl Op {
    pub fn list_operands(&self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.for_each_operand(|&operand| operands.push(operand));
        operands
    }

    /// The labels that it may jump to.
    pub fn list_targets(&self) -> Vec<Label> {
        match self {
            Op::Jump(label) => vec![*label],
            Op::Switch(switch) => (switch.cases.iter().map(|&(_, label)| label))
                .chain([switch.default])
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The labels that it defines.
    pub fn list_labels(&self) -> impl Iterator<Item = Label> + use<> {
        let labels = match self {
            Op::Label(label) => [Some(*label), None],
            Op::Loop(repeated) => [Some(repeated.next), Some(repeated.exit)],
            _ => [None, None],
        };
        labels.into_iter().flatten()
    }

    /// Visits each label that it defines or mentions.
    pub fn for_each_label_mut(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Op::Label(label) | Op::Jump(label) => visit(label),
            Op::Loop(repeated) => [&mut repeated.next, &mut repeated.exit]
                .into_iter()
                .for_each(visit),
            Op::Switch(switch) => {
                switch.cases.iter_mut().for_each(|(_, label)| visit(label));
                visit(&mut switch.default);
            }
            Op::DeferJumps(deferred) => deferred.uniform_targets.iter_mut().for_each(visit),
            _ => {}
        }
    }

    /// The variable that it names.
    pub fn get_variable(&self) -> Option<VariableId> {
        match self {
            Op::Declare(variable, _) => Some(*variable),
            _ => self.get_place()?.get_variable(),
        }
    }

    /// The variable that it declares or stores to by name.
    pub fn get_written_variable(&self) -> Option<VariableId> {
        match self {
            Op::Store(place, _) => place.get_variable(),
            Op::Declare(variable, _) => Some(*variable),
            _ => None,
        }
    }
}

impl Module {
    /// `instructions` and those nested in them, in pre-order. Calls are not followed.
    pub fn walk<'a>(
        &'a self,
        instructions: &[Value],
    ) -> impl Iterator<Item = (Value, &'a Op)> + use<'a> {
        let mut pending: Vec<_> = instructions.iter().rev().copied().collect();
        std::iter::from_fn(move || {
            let value = pending.pop()?;
            let op = &self[value].op;
            for block in op.blocks().rev() {
                pending.extend(block.instructions.iter().rev());
            }
            Some((value, op))
        })
    }

    pub fn walk_function(&self, function: FunctionId) -> impl Iterator<Item = (Value, &Op)> {
        self.walk(&self[function].body.instructions)
    }

    /// Every instruction of the functions that the kernel reaches.
    pub fn walk_all(&self) -> impl Iterator<Item = (Value, &Op)> {
        (self.list_functions().into_iter()).flat_map(|function| self.walk_function(function))
    }

    /// The functions that the kernel reaches, each after its callees.
    pub fn list_functions(&self) -> Vec<FunctionId> {
        let (mut order, mut visited) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(self.kernel, false)];
        while let Some((function, is_finished)) = pending.pop() {
            if is_finished {
                order.push(function);
            } else if visited.insert(function) {
                pending.push((function, true));
                let first = pending.len();
                pending.extend(self.walk_function(function).filter_map(|(_, op)| match op {
                    Op::Call(callee, _) => Some((*callee, false)),
                    _ => None,
                }));
                pending[first..].reverse();
            }
        }
        order
    }

    /// The functions that contain an operation that satisfies `predicate`, directly or in a callee.
    pub fn find_functions_with(&self, predicate: impl Fn(&Op) -> bool) -> FxHashSet<FunctionId> {
        let mut found = FxHashSet::default();
        for function in self.list_functions() {
            let is_match = |op: &Op| {
                predicate(op) || matches!(op, Op::Call(callee, _) if found.contains(callee))
            };
            if self.walk_function(function).any(|(_, op)| is_match(op)) {
                found.insert(function);
            }
        }
        found
    }

    /// The instructions that execute a collective operation, directly, in a nested block or in a callee.
    pub fn find_collective_instructions(&self) -> FxHashSet<Value> {
        let is_collective = |op: &Op| {
            matches!(
                op,
                Op::Collective(..)
                    | Op::CheckUniform(_)
                    | Op::CheckUniformId { .. }
                    | Op::DeferJumps(_)
                    | Op::ZeroLocal(_)
            )
        };
        let functions = self.find_functions_with(is_collective);
        let mut found = FxHashSet::default();
        // In reverse pre-order, each instruction comes after those nested in it.
        for (value, op) in self.walk_all().collect::<Vec<_>>().into_iter().rev() {
            let mut nested = op.blocks().flat_map(|block| &block.instructions);
            if is_collective(op)
                || matches!(op, Op::Call(callee, _) if functions.contains(callee))
                || nested.any(|inner| found.contains(inner))
            {
                found.insert(value);
            }
        }
        found
    }

    /// The effect of an instruction, without that of its blocks.
    pub fn get_effect(&self, value: Value) -> Effect {
        use Op::*;
        match &self[value].op {
            Load { place, .. } if self.is_volatile(place) => Effect::Write,
            Load { .. } | HasFaulted => Effect::Read,
            Builtin(_, effect) => *effect,
            Asm(asm) if !asm.is_volatile => Effect::None,
            Store(..)
            | Declare(..)
            | Call(..)
            | Collective(..)
            | Asm(_)
            | Loop(_)
            | Switch(_)
            | Label(_)
            | Jump(_)
            | Check(_)
            | CheckUniform(_)
            | CheckUniformId { .. }
            | DeferJumps(_)
            | WriteFaultRecord
            | ZeroLocal(_) => Effect::Write,
            _ => Effect::None,
        }
    }

    /// The register variable that `value` loads, whole or in part.
    pub fn get_loaded_register(&self, value: Value) -> Option<VariableId> {
        match &self[value].op {
            Op::Load { place, .. } if !self.is_volatile(place) => {
                (place.get_variable()).filter(|&variable| self[variable].is_register())
            }
            _ => None,
        }
    }

    /// The register variable that `value` loads as a whole.
    pub fn get_loaded_variable(&self, value: Value) -> Option<VariableId> {
        let is_whole = self[value].op.get_place()?.path.is_empty();
        self.get_loaded_register(value).filter(|_| is_whole)
    }

    /// `value` without the conversions between integers around it.
    pub fn strip_conversions(&self, mut value: Value) -> Value {
        while let Op::Convert(operand) = self[value].op
            && self
                .get_integer(operand)
                .and(self.get_integer(value))
                .is_some()
        {
            value = operand;
        }
        value
    }

    /// The operator and operands of an [`Op::Binary`] or [`Op::Wrapping`].
    pub fn get_binary(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        match self[value].op {
            Op::Binary(op, left, right) | Op::Wrapping(op, left, right) => Some((op, left, right)),
            _ => None,
        }
    }

    pub fn get_loop(&self, value: Value) -> Option<&Loop> {
        match &self[value].op {
            Op::Loop(repeated) => Some(repeated),
            _ => None,
        }
    }

    pub fn get_loop_mut(&mut self, value: Value) -> &mut Loop {
        match &mut self[value].op {
            Op::Loop(repeated) => repeated,
            other => unreachable!("{other:?} is not a loop"),
        }
    }
}
