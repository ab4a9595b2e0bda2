//! Calls each work-item function at the start of its function.
//!
//! LLVM merges the calls in `c ? get_local_size(1) : get_local_size(0)` into one whose axis is not constant, which
//! PoCL 7 cannot link.

use rustc_hash::FxHashMap;

use crate::ir::{Module, Op, Query};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.needs_constant_query_axes {
        return;
    }
    for function in module.list_functions() {
        let mut queries: Vec<(Query, u8)> = (module.walk_function(function))
            .filter_map(|(_, op)| match *op {
                Op::Query(query, axis) => Some((query, axis)),
                _ => None,
            })
            .collect();
        queries.sort_unstable_by_key(|&(query, axis)| (query as u8, axis));
        queries.dedup();
        module.rebuild_function(function, |builder, body| {
            let mut hoisted = FxHashMap::default();
            for &(query, axis) in &queries {
                // Only calls of one function can be merged.
                if queries
                    .iter()
                    .any(|&(other, other_axis)| other == query && other_axis != axis)
                {
                    hoisted.insert((query, axis), builder.query(query, axis));
                }
            }
            let body = builder.rewrite_block(body, |builder, value| match builder[value].op {
                Op::Query(query, axis) => hoisted.get(&(query, axis)).copied(),
                _ => None,
            });
            builder.splice(body)
        });
    }
}
