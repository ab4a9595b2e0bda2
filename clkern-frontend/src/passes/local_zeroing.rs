//! Zeroes `local` memory, which holds what an earlier work-group or program left.

use super::Context;
use crate::ir::{Builder, Module, Op, Query, TypeId, Value};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    module.rewrite_function(module.kernel, |builder, value| {
        let Op::ZeroLocal(ranges) = builder[value].op.clone() else {
            return None;
        };
        let [mut start, mut stride] = [0, 1].map(|number| builder.make_int(number, TypeId::UINT));
        let mut takes_part = builder.make_int(1, TypeId::INT);
        if context.flags.runs_group_on_one_core {
            takes_part = builder.is_first_work_item();
        } else {
            for axis in [2, 1, 0] {
                let [id, size] = [Query::LocalId, Query::LocalSize].map(|query| {
                    let value = builder.query(query, axis);
                    builder.convert(value, TypeId::UINT)
                });
                let row_start = builder.multiply(start, size);
                (start, stride) = (builder.add(row_start, id), builder.multiply(stride, size));
            }
        }
        builder.emit_if(takes_part, |builder| {
            for (pointer, count) in ranges {
                builder.emit_counted_loop([start, count, stride], |builder, index| {
                    zero_element(builder, pointer, index)
                });
            }
            Value::VOID
        });
        Some(builder.emit_barrier())
    });
}

fn zero_element(builder: &mut Builder<'_>, pointer: Value, index: Value) -> Value {
    let ty = builder.get_pointer(pointer).pointee;
    let (element, zero) = (builder.offset(pointer, index), builder.make_zero(ty));
    builder.store(element, zero)
}
