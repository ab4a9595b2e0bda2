//! Hides the work-items that round a grid up to whole groups: they return at once, and `get_global_size` omits them.

use super::Context;
use crate::ImplicitArgument;
use crate::ir::{BinaryOp, Builder, Module, Op, Query, TypeId, Value};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let padding = context.padding;
    if padding.dimensions == 0 {
        return;
    }
    module.rewrite(|builder, value| match builder[value].op {
        Op::Query(Query::GlobalSize, axis) if usize::from(axis) < padding.dimensions => {
            let ty = builder[value].ty;
            Some(get_user_size(builder, axis.into(), ty))
        }
        _ => None,
    });
    let ty = if padding.is_wide {
        TypeId::ULONG
    } else {
        TypeId::UINT
    };
    module.rebuild_function(module.kernel, |builder, body| {
        let mut is_padding = builder.make_int(0, TypeId::INT);
        for axis in (0..padding.dimensions).filter(|&axis| context.plan.needs_grid_guard[axis]) {
            let id = builder.query(Query::GlobalId, axis as u8);
            let (id, size) = (builder.convert(id, ty), get_user_size(builder, axis, ty));
            let is_past_end = builder.binary(BinaryOp::Ge, id, size);
            is_padding = builder.or(is_padding, is_past_end);
        }
        builder.return_zero_if(is_padding);
        builder.splice(body)
    });
}

fn get_user_size(builder: &mut Builder<'_>, axis: usize, ty: TypeId) -> Value {
    let size = builder.emit(
        Op::Implicit(ImplicitArgument::GlobalSize(axis)),
        TypeId::ULONG,
    );
    builder.convert(size, ty)
}
