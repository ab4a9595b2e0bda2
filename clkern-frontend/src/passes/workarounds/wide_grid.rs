//! Computes the ids and sizes of a grid with 2³¹ work-items or more from their factors. NVIDIA multiplies them as `int`.

use crate::ir::{Builder, Module, Op, Query, TypeId};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.padding.is_wide {
        return;
    }
    module.rewrite(|builder, value| {
        let Op::Query(query, axis) = builder[value].op else {
            return None;
        };
        let ty = builder[value].ty;
        let get_factor = |builder: &mut Builder<'_>, query| {
            let factor = builder.query(query, axis);
            let factor = builder.convert(factor, TypeId::UINT);
            builder.convert(factor, ty)
        };
        let count_items = |builder: &mut Builder<'_>, groups| {
            let (groups, size) = (
                get_factor(builder, groups),
                get_factor(builder, Query::LocalSize),
            );
            builder.multiply(groups, size)
        };
        Some(match query {
            Query::GlobalSize => count_items(builder, Query::GroupCount),
            Query::GlobalId => {
                let (start, local_id) = (
                    count_items(builder, Query::GroupId),
                    get_factor(builder, Query::LocalId),
                );
                builder.add(start, local_id)
            }
            _ => get_factor(builder, query),
        })
    });
}
