//! Expands the run-time checks that make all work-items reach each collective operation, with the same arguments.

use std::mem;

use super::Context;
use super::fault_state::FaultField;
use crate::Space;
use crate::fault::STOPPED;
use crate::ir::{
    Asm, BinaryOp, Builder, DeferredJumps, Effect, FunctionId, Module, Op, Scope, TypeId, Value,
    Variable,
};

/// Set in the mismatch flags by a work-item whose value differs from the first one's.
const DIFFERENT_VALUE: i128 = 1;
/// A barrier that also tells whether its operand is true in the whole group.
const PTX_ALL_OF_GROUP: &str =
    "{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.and.pred p, 0, p; selp.u32 %0, 1, 0, p; }";

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    let mut checker = None;
    let mut emit_check = |builder: &mut Builder<'_>, site: u32, value: Value, expected: bool| {
        let function = *checker.get_or_insert_with(|| define_checker(builder, context));
        let args = vec![
            builder.make_int(site.into(), TypeId::UINT),
            builder.convert(value, TypeId::ULONG),
            builder.make_int(expected.into(), TypeId::ULONG),
        ];
        builder.call(function, args)
    };
    module.rewrite(|builder, value| match &mut builder[value].op {
        Op::CheckUniform(check) if check.is_only_for_faults && !context.may_fault => {
            Some(builder.make_int(1, TypeId::INT))
        }
        Op::CheckUniform(check) => {
            let check = check.clone();
            Some(emit_check(builder, check.site, check.value, check.expected))
        }
        &mut Op::CheckUniformId { site, id, scope } => {
            Some(take_first_id(builder, site, id, scope))
        }
        Op::DeferJumps(deferred) => {
            let deferred = DeferredJumps {
                site: deferred.site,
                body: mem::take(&mut deferred.body),
                uniform_targets: mem::take(&mut deferred.uniform_targets),
            };
            defer_jumps(builder, deferred, &mut emit_check);
            Some(Value::VOID)
        }
        _ => None,
    });
    if checker.is_some() && context.plan.uniformity_scope == Some(Scope::Group) {
        // Only a kernel can declare `local` variables.
        module.rebuild_function(module.kernel, |builder, body| {
            for (name, ty) in SHARED_VARIABLES {
                let variable = builder.add_variable(Variable {
                    space: Space::Local,
                    is_zeroed: false,
                    ..Variable::new(name, ty)
                });
                let (address, pointer) = (
                    builder.take_address(variable),
                    get_shared_pointer(builder, name, ty),
                );
                builder.store(pointer, address);
            }
            builder.splice(body)
        });
    }
}

const SHARED_VARIABLES: [(&str, TypeId); 2] = [
    ("leader_value", TypeId::ULONG),
    ("mismatch_flags", TypeId::UINT),
];

fn get_shared_pointer(builder: &mut Builder<'_>, name: &str, ty: TypeId) -> crate::ir::VariableId {
    let pointer_type = builder.types.intern_pointer(ty, Space::Local);
    builder.get_state(name, pointer_type)
}

/// Runs the body, checks that all work-items chose the same way past a barrier, and then takes the chosen jump.
fn defer_jumps(
    builder: &mut Builder<'_>,
    deferred: DeferredJumps,
    emit_check: &mut impl FnMut(&mut Builder<'_>, u32, Value, bool) -> Value,
) {
    // The other targets get negative numbers, which the check treats as no jump.
    let mut others = Vec::new();
    let mut number_of = |label| match deferred
        .uniform_targets
        .iter()
        .position(|&target| target == label)
    {
        Some(index) => index as i128 + 1,
        None => {
            others.extend((!others.contains(&label)).then_some(label));
            -1 - others.iter().take_while(|&&other| other != label).count() as i128
        }
    };
    let zero = builder.make_int(0, TypeId::INT);
    let selector = builder.store_in_new_variable("deferred_jump", zero);
    let targets =
        builder.emit_with_deferred_jumps(deferred.body.instructions, selector, &mut number_of);
    let chosen = builder.load(selector);
    let is_negative = builder.is_less(chosen, 0);
    let compared = builder.select(is_negative, zero, chosen);
    let is_uniform = emit_check(builder, deferred.site, compared, false);
    let is_divergent = builder.is_false(is_uniform);
    builder.return_zero_if(is_divergent);
    for target in targets {
        let is_chosen = builder.is_equal(chosen, number_of(target));
        builder.jump_if(is_chosen, target);
    }
}

fn take_first_id(builder: &mut Builder<'_>, site: u32, id: Value, scope: Scope) -> Value {
    let ty = builder[id].ty;
    let (own, zero) = (builder.convert(id, TypeId::UINT), builder.make_int(0, ty));
    let first = match scope {
        Scope::Group => builder.call_collective(
            "work_group_broadcast",
            [own, zero, zero, zero],
            TypeId::UINT,
        ),
        Scope::SubGroup => {
            builder.call_collective("sub_group_broadcast", [own, zero], TypeId::UINT)
        }
    };
    let (differs, has_faulted) = (builder.is_not_equal(own, first), builder.has_faulted());
    let is_clear = builder.is_false(has_faulted);
    let is_first_fault = builder.and(differs, is_clear);
    let site = builder.make_int(site.into(), TypeId::UINT);
    builder.emit_if(is_first_fault, |builder| {
        builder.store_fault_fields(&[(FaultField::Site, site)])
    });
    builder.convert(first, ty)
}

/// The function behind [`Op::CheckUniform`].
fn define_checker(builder: &mut Builder<'_>, context: &Context<'_>) -> FunctionId {
    let params = [
        ("site", TypeId::UINT),
        ("value", TypeId::ULONG),
        ("expected", TypeId::ULONG),
    ];
    builder.define_function("check_uniform", &params, TypeId::INT, |builder, args| {
        let (site, value, expected) = (args[0], args[1], args[2]);
        let has_faulted = builder.has_faulted();
        let is_clear = builder.is_false(has_faulted);
        let flags = if context.plan.uniformity_scope == Some(Scope::Group) {
            if context.flags.has_ptx {
                let opposite = builder.binary(BinaryOp::Xor, expected, 1);
                for candidate in [expected, opposite] {
                    return_if_all_have(builder, value, candidate, is_clear);
                }
            }
            collect_group_flags(builder, value, has_faulted)
        } else {
            collect_sub_group_flags(builder, value, has_faulted)
        };
        let has_flags = builder.is_true(flags);
        let must_record = builder.and(has_flags, is_clear);
        builder.emit_if(must_record, |builder| {
            let is_divergent = builder.is_equal(flags, DIFFERENT_VALUE);
            let code = builder.select(is_divergent, site, i128::from(STOPPED));
            builder.store_fault_fields(&[(FaultField::Site, code)])
        });
        builder.is_false(flags)
    })
}

fn return_if_all_have(builder: &mut Builder<'_>, value: Value, candidate: Value, is_clear: Value) {
    let is_equal = builder.is_equal(value, candidate);
    let asm = Asm {
        template: PTX_ALL_OF_GROUP,
        input: Some(builder.and(is_equal, is_clear)),
        is_volatile: true,
        clobbers_memory: true,
    };
    let (all, one) = (
        builder.emit(Op::Asm(asm), TypeId::INT),
        builder.make_int(1, TypeId::INT),
    );
    builder.emit_if(all, |builder| builder.emit_return(one));
}

/// [`DIFFERENT_VALUE`] if `differs`, plus twice that if `has_faulted`.
fn combine_flags(builder: &mut Builder<'_>, differs: Value, has_faulted: Value) -> Value {
    let fault_flag = builder.binary(BinaryOp::Shl, has_faulted, 1);
    let flags = builder.or(differs, fault_flag);
    builder.convert(flags, TypeId::UINT)
}

fn collect_group_flags(builder: &mut Builder<'_>, value: Value, has_faulted: Value) -> Value {
    let [leader_value, mismatch_flags] = SHARED_VARIABLES.map(|(name, ty)| {
        let pointer = get_shared_pointer(builder, name, ty);
        builder.load(pointer)
    });
    builder.emit_barrier();
    let is_leader = builder.is_first_work_item();
    builder.emit_if(is_leader, |builder| {
        builder.store(leader_value, value);
        builder.store(mismatch_flags, 0)
    });
    builder.emit_barrier();
    let first = builder.load(leader_value);
    let differs = builder.is_not_equal(value, first);
    let flags = combine_flags(builder, differs, has_faulted);
    builder.emit_if(flags, |builder| {
        builder.call_builtin(
            "atomic_or",
            [mismatch_flags, flags],
            Effect::Write,
            TypeId::UINT,
        );
        Value::VOID
    });
    builder.emit_barrier();
    builder.load(mismatch_flags)
}

fn collect_sub_group_flags(builder: &mut Builder<'_>, value: Value, has_faulted: Value) -> Value {
    let zero = builder.make_int(0, TypeId::UINT);
    let first = builder.call_collective("sub_group_broadcast", [value, zero], TypeId::ULONG);
    let [differs, has_faulted] =
        [builder.is_not_equal(value, first), has_faulted].map(|condition| {
            let any = builder.call_collective("sub_group_any", [condition], TypeId::INT);
            builder.is_true(any)
        });
    combine_flags(builder, differs, has_faulted)
}
