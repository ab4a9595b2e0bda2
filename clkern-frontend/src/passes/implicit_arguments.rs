//! Adds the kernel parameters through which a launch passes lengths, offsets and the fault record.
//!
//! The numbers share one struct, since each parameter adds to the time of a launch.

use rustc_hash::FxHashMap;

use super::Context;
use crate::ir::{Builder, Member, Module, Op, Place, Projection, TypeId, Value, Variable};
use crate::{FaultRecord, ImplicitArgument, Space};

pub(super) fn run(module: &mut Module, _: &Context<'_>) {
    let kernel = module.kernel;
    let get_argument = |op: &Op| match *op {
        Op::Implicit(argument) => Some(argument),
        Op::FaultRecord => Some(ImplicitArgument::FaultSlot),
        _ => None,
    };
    let mut arguments: Vec<_> = module
        .walk_all()
        .filter_map(|(_, op)| get_argument(op))
        .collect();
    arguments.sort_unstable();
    arguments.dedup();
    if arguments.is_empty() {
        return;
    }

    let members =
        (arguments.iter()).map(|&argument| Member::new(name_argument(argument), TypeId::ULONG));
    let ty = module
        .types
        .add_struct("implicit_arguments", members.collect());
    let numbers = module.add_variable(Variable::new("implicit", ty));
    module[kernel].params.push(numbers);
    let record_type = module.types.intern_pointer(TypeId::UINT, Space::Global);
    let records = arguments.contains(&ImplicitArgument::FaultSlot).then(|| {
        let records = module.add_variable(Variable::new("fault_records", record_type));
        module[kernel].params.push(records);
        records
    });
    let evaluate = |builder: &mut Builder<'_>, argument: ImplicitArgument| -> Value {
        let index = arguments
            .binary_search(&argument)
            .expect("each use was collected");
        let number = builder.load(Place::from(numbers).project(Projection::member(index)));
        let Some(records) = records.filter(|_| argument == ImplicitArgument::FaultSlot) else {
            return number;
        };
        let word_count = (size_of::<FaultRecord>() / size_of::<u32>()) as i128;
        let (records, first_word) = (builder.load(records), builder.multiply(number, word_count));
        builder.offset(records, first_word)
    };

    // Other functions read a copy in the work-item's state.
    let mut copies = FxHashMap::default();
    module.rewrite(|builder, value| {
        let argument = get_argument(&builder[value].op)?;
        if builder.function == kernel {
            return Some(evaluate(builder, argument));
        }
        let ty = builder[value].ty;
        let copy = *(copies.entry(argument))
            .or_insert_with(|| builder.get_state(&name_argument(argument), ty));
        Some(builder.load(copy))
    });
    module.rebuild_function(kernel, |builder, body| {
        for argument in &arguments {
            if let Some(&copy) = copies.get(argument) {
                let value = evaluate(builder, *argument);
                builder.store(copy, value);
            }
        }
        builder.splice(body)
    });
    module.implicit_arguments = arguments;
}

fn name_argument(argument: ImplicitArgument) -> String {
    match argument {
        ImplicitArgument::Offset(index) => format!("offset{index}"),
        ImplicitArgument::Size(index) => format!("size{index}"),
        ImplicitArgument::GlobalSize(axis) => format!("global_size{axis}"),
        ImplicitArgument::FaultSlot => "fault_slot".into(),
    }
}
