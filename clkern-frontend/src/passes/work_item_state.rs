//! Gathers the state variables in a private struct, whose address the kernel passes to the functions that use them.
//!
//! OpenCL C has no variable that is private and also at program scope.

use super::Context;
use crate::Space;
use crate::ir::{Member, Module, Op, Place, Projection, Root, Variable, VariableId};

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    let kernel = module.kernel;
    let get_state_variable = |module: &Module, op: &Op| -> Option<VariableId> {
        (op.get_place()?.get_variable()).filter(|&variable| module[variable].is_state)
    };
    let mut fields: Vec<_> = module
        .walk_all()
        .filter_map(|(_, op)| get_state_variable(module, op))
        .collect();
    fields.sort_unstable();
    fields.dedup();
    if fields.is_empty() {
        return;
    }
    let users = module.find_functions_with(|op| get_state_variable(module, op).is_some());
    let members =
        (fields.iter()).map(|&field| Member::new(module[field].name.clone(), module[field].ty));
    let ty = module
        .types
        .add_struct("state", members.collect::<Vec<_>>());
    let pointer_type = module.types.intern_pointer(ty, Space::Private);

    for function in module
        .list_functions()
        .into_iter()
        .filter(|function| users.contains(function))
    {
        let variable = module.add_variable(Variable::new(
            "state",
            if function == kernel { ty } else { pointer_type },
        ));
        if function != kernel {
            module[function].params.insert(0, variable);
        }
        module.rebuild_function(function, |builder, body| {
            let (pointer, root) = if function == kernel {
                (builder.take_address(variable), Root::Variable(variable))
            } else {
                let pointer = builder.load(variable);
                (pointer, Root::Pointer(pointer))
            };
            let body = builder.rewrite_block(body, |builder, value| {
                let field = get_state_variable(builder, &builder[value].op);
                match &mut builder[value].op {
                    Op::Call(callee, args) if users.contains(callee) => args.insert(0, pointer),
                    op => {
                        let (index, place) =
                            (fields.binary_search(&field?).ok()?, op.get_place_mut()?);
                        let path = std::iter::once(Projection::member(index))
                            .chain(place.path.drain(..))
                            .collect();
                        *place = Place { root, path };
                    }
                }
                None
            });
            builder.splice(body)
        });
    }
}
