//! Expands each [`Op::Check`] into a comparison and the code that records its failure.
//!
//! An index is evaluated once. A bad write is dropped. A bad read gives zero, or one of the object's elements if it is
//! sure to have any, which needs no branch.

mod pointer;
mod record;

use super::Context;
use super::fault_state::FaultField;
use crate::ir::{
    BinaryOp, Builder, ByteSize, Check, CheckForm, Length, Module, Op, Subject, TypeId, Value,
};
use crate::plan::NARROW_LIMIT;

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let returning = module.find_functions_with(
        |op| matches!(op, Op::Check(check) if check.form == CheckForm::Return),
    );
    module.rewrite(|builder, value| match &builder[value].op {
        Op::Check(check) => {
            let (check, ty) = ((**check).clone(), builder[value].ty);
            let outcome = Expansion {
                check: &check,
                context,
            }
            .expand(builder);
            Some(builder.emit(Op::Construct(vec![outcome.passed, outcome.operand]), ty))
        }
        Op::Call(callee, _) if returning.contains(callee) => {
            builder.push(value);
            let has_faulted = builder.has_faulted();
            builder.return_zero_if(has_faulted);
            Some(value)
        }
        _ => None,
    });
}

/// The members of a check's value.
struct Outcome {
    passed: Value,
    operand: Value,
}

struct Expansion<'a> {
    check: &'a Check,
    context: &'a Context<'a>,
}

impl Expansion<'_> {
    fn expand(&self, builder: &mut Builder<'_>) -> Outcome {
        let make_length = |size, unit, object| Length {
            size,
            unit,
            object,
            counts_bytes: false,
        };
        match self.check.subject {
            Subject::Index { index, length } => {
                let is_narrow = (1..NARROW_LIMIT).contains(&length);
                let outcome = self.check_index(
                    builder,
                    index,
                    make_length(ByteSize::Fixed(length), 1, 0),
                    is_narrow,
                );
                let operand = builder.convert(outcome.operand, TypeId::ULONG);
                Outcome { operand, ..outcome }
            }
            Subject::Elements {
                pointer,
                index,
                stride: 1,
                count: 1,
                ..
            } if let Op::Argument(argument) = &builder[pointer].op => {
                let unit = builder.types.get_size(builder.get_pointer(pointer).pointee);
                let length = make_length(
                    ByteSize::Argument(argument.index),
                    unit.unwrap_or(1).max(1),
                    argument.object,
                );
                let is_narrow = argument.is_narrow;
                let outcome = self.check_index(builder, index, length, is_narrow);
                let operand = builder.offset(pointer, outcome.operand);
                Outcome { operand, ..outcome }
            }
            Subject::Elements {
                pointer,
                index,
                stride,
                count,
                object,
            } => self.check_pointer(builder, pointer, index, (stride, count), object),
            Subject::Coordinate { coordinate, extent } => {
                let is_inside = builder.is_less(coordinate, extent);
                let fields = [
                    (FaultField::Index, coordinate),
                    (FaultField::Length, extent),
                ];
                Outcome {
                    passed: self.record_unless(builder, is_inside, &fields, None),
                    operand: coordinate,
                }
            }
            Subject::Alignment { pointer, align } => {
                let word = TypeId::of(builder.types.word);
                let address = builder.convert(pointer, word);
                let excess = builder.binary(BinaryOp::Rem, address, i128::from(align));
                let is_aligned = builder.is_false(excess);
                Outcome {
                    passed: self.record_unless(builder, is_aligned, &[], None),
                    operand: pointer,
                }
            }
        }
    }

    /// Checks an index against `length`, which is from 1 to 2³¹ − 1 if `is_narrow`.
    fn check_index(
        &self,
        builder: &mut Builder<'_>,
        index: Value,
        length: Length,
        is_narrow: bool,
    ) -> Outcome {
        // An index that passes is not negative, so the driver need not extend its sign.
        let (ty, field) = match builder.get_integer(index) {
            Some(scalar) if is_narrow && scalar.size() <= 4 => {
                (TypeId::UINT, FaultField::NarrowIndex)
            }
            _ => (TypeId::ULONG, FaultField::Index),
        };
        let index = builder.convert(index, ty);
        if self.check.form == CheckForm::Tracked {
            return self.track_index(builder, index, length, ty);
        }
        self.defer_length(builder, length);
        let count = builder.get_length(length);
        let count = builder.convert(count, ty);
        let is_inside = builder.is_less(index, count);
        let passed = self.record_unless(builder, is_inside, &[(field, index)], None);
        if !(self.check.is_read && is_narrow) || self.context.flags.vectorizes_work_items {
            // To a vectorizer, indexes that may have been substituted are no longer consecutive.
            return Outcome {
                passed,
                operand: index,
            };
        }
        let last = builder.subtract(count, 1);
        Outcome {
            operand: builder.select(passed, index, last),
            passed: builder.make_int(1, TypeId::INT),
        }
    }
}
