//! Constant folding and algebraic identities on integers and pointers. Floating-point operations are never changed.

use super::*;
use crate::tree::fold;

impl Builder<'_> {
    /// A simpler value that equals `op`, if there is one. It may append instructions.
    pub fn fold(&mut self, op: &Op, ty: TypeId) -> Option<Value> {
        match *op {
            Op::Convert(operand) | Op::Bitcast(operand) if self[operand].ty == ty => Some(operand),
            Op::Convert(operand) => self.fold_conversion(operand, ty),
            Op::Bitcast(operand) => match self[operand].op {
                Op::Bitcast(original) => Some(self.emit(Op::Bitcast(original), ty)),
                _ => None,
            },
            Op::Binary(op, left, right) | Op::Wrapping(op, left, right) => {
                self.fold_binary(op, left, right, ty)
            }
            Op::Select(condition, then, otherwise) => match self.get_int(condition)? {
                0 => Some(otherwise),
                _ => Some(then),
            },
            Op::Offset(pointer, index) => (self.get_int(index)? == 0).then_some(pointer),
            Op::Extract(whole, Projection::Member { index, .. }) => match &self[whole].op {
                Op::Construct(members) => Some(members[index]),
                _ => None,
            },
            Op::Address(Place {
                root: Root::Pointer(pointer),
                ref path,
            }) => path.is_empty().then_some(pointer),
            Op::If(ref branch) => self.fold_branch(branch),
            _ => None,
        }
    }

    fn fold_conversion(&mut self, operand: Value, ty: TypeId) -> Option<Value> {
        if let (Some(number), Some(_)) = (self.get_int(operand), self.types.get_integer(ty)) {
            return Some(self.make_int(number, ty));
        }
        let Op::Convert(original) = self[operand].op else {
            return None;
        };
        let types = [self[original].ty, self[operand].ty, ty];
        let is_redundant = match (
            types.map(|ty| self.types.get_integer(ty)),
            types.map(|ty| self.types.get_pointer(ty)),
        ) {
            ([Some(first), Some(middle), Some(last)], _) => {
                let keeps_value =
                    middle.range().0 <= first.range().0 && first.range().1 <= middle.range().1;
                keeps_value || last.size() <= middle.size()
            }
            (_, [Some(first), Some(middle), Some(_)]) => first.space == middle.space,
            _ => false,
        };
        is_redundant.then(|| self.convert(original, ty))
    }

    fn fold_binary(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        ty: TypeId,
    ) -> Option<Value> {
        use BinaryOp::*;
        let scalar = self.get_integer(left)?;
        match (op, self.get_int(left), self.get_int(right)) {
            (_, Some(left), Some(right)) => Some(self.make_int(fold(op, left, right, scalar)?, ty)),
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0))
            | (Mul | Div, _, Some(1))
            | (Mul | And, Some(0), _) => Some(left),
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) | (Mul | And, _, Some(0)) => {
                Some(right)
            }
            (Eq, ..)
                if let (Op::Implicit(left), Op::Implicit(right)) =
                    (&self[left].op, &self[right].op) =>
            {
                (left == right).then(|| self.make_int(1, ty))
            }
            (Eq, ..) if left == right => Some(self.make_int(1, ty)),
            (Le, Some(0), _) if !scalar.is_signed() => Some(self.make_int(1, ty)),
            (And, Some(1), _) if self.is_boolean(right) => Some(right),
            (And, _, Some(1)) | (Ne, _, Some(0)) if self.is_boolean(left) => Some(left),
            (Eq, _, Some(0)) => {
                let Op::Binary(inner, left, right) = self[left].op else {
                    return None;
                };
                // Comparisons of floats have no inverse, because of NaN.
                self.get_integer(left)?;
                let pairs = [(Lt, Ge), (Gt, Le), (Eq, Ne), (Ge, Lt), (Le, Gt), (Ne, Eq)];
                let (_, inverse) = pairs.into_iter().find(|&(op, _)| op == inner)?;
                Some(self.binary(inverse, left, right))
            }
            _ => None,
        }
    }

    fn fold_branch(&mut self, branch: &If) -> Option<Value> {
        let (taken, skipped) = match self.get_int(branch.condition)? {
            0 => (&branch.otherwise, &branch.then),
            _ => (&branch.then, &branch.otherwise),
        };
        // Only a jump from outside can enter the skipped block, at one of its labels.
        let has_entry =
            (self.walk(&skipped.instructions)).any(|(_, op)| matches!(op, Op::Label(_)));
        (!has_entry).then(|| self.splice(taken.clone()))
    }
}

impl Module {
    /// Whether `value` is known to be an `int` that is always 0 or 1.
    pub fn is_boolean(&self, value: Value) -> bool {
        const MAX_STEPS: usize = 64;
        let mut pending = vec![value];
        for _ in 0..MAX_STEPS {
            let Some(value) = pending.pop() else {
                return true;
            };
            match &self[value].op {
                _ if self[value].ty != TypeId::INT => return false,
                Op::Int(0 | 1) | Op::HasFaulted | Op::CheckUniform(_) => {}
                Op::Binary(op, ..) if op.is_comparison() => {}
                Op::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                    pending.extend([left, right])
                }
                op @ Op::If(_) => pending.extend(op.blocks().filter_map(|block| block.result)),
                _ => return false,
            }
        }
        false
    }
}
