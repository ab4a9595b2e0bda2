//! Puts each conditional loop under a condition that is always true, but not uniform.
//!
//! PoCL 7 adds barriers to a uniform loop, and can abort if that loop is in one arm of a uniform branch.

use rustc_hash::FxHashSet;

use crate::ir::{Block, FunctionId, Module, Op, Query, Value};
use crate::passes::Context;

/// No work-group is this wide. The driver learns that only after it has placed its barriers.
const UNREACHED_LOCAL_ID: i128 = 1 << 20;

pub(in crate::passes) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.flags.splits_all_loops {
        return;
    }
    let mut search = Search {
        module,
        collectives: module.find_collective_instructions(),
        conditional_functions: FxHashSet::default(),
        loops: FxHashSet::default(),
    };
    for function in module.list_functions().into_iter().rev() {
        search.visit_block(
            &module[function].body,
            search.conditional_functions.contains(&function),
        );
    }
    let loops = search.loops;
    module.rewrite(|builder, value| {
        loops.contains(&value).then(|| {
            let id = builder.query(Query::LocalId, 0);
            let is_reached = builder.is_not_equal(id, UNREACHED_LOCAL_ID);
            builder.emit_if(is_reached, |builder| builder.push(value))
        })
    });
}

struct Search<'a> {
    module: &'a Module,
    collectives: FxHashSet<Value>,
    conditional_functions: FxHashSet<FunctionId>,
    loops: FxHashSet<Value>,
}

impl Search<'_> {
    fn visit_block(&mut self, block: &Block, mut is_conditional: bool) {
        for &value in &block.instructions {
            let op = &self.module[value].op;
            match op {
                Op::Switch(_) => is_conditional = true,
                Op::Call(callee, _) if is_conditional => {
                    _ = self.conditional_functions.insert(*callee)
                }
                Op::Loop(_) if is_conditional && !self.collectives.contains(&value) => {
                    _ = self.loops.insert(value)
                }
                _ => {}
            }
            op.blocks().for_each(|nested| {
                self.visit_block(nested, is_conditional || matches!(op, Op::If(_)))
            });
        }
    }
}
