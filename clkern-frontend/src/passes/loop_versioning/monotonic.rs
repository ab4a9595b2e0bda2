//! Loops with a monotonic induction variable that moves by varying amounts, as a cursor of a merge does.
//!
//! From the test `cursor < end` until its next change, the cursor lies between its first value and `end`.

use rustc_hash::FxHashSet;

use super::{
    LoopScope, MAX_HOISTED_CHECKS, Version, count_remaining_elements, get_checked_element,
};
use crate::ir::{BinaryOp, Block, BoundsField, Builder, Module, Op, TypeId, Value, VariableId};

/// The most that a cursor may increase in one iteration. It cannot wrap if its end leaves this much room.
const MAX_INCREMENT: i128 = 1 << 10;

/// An operand of the `&&` chain that is the loop's condition.
struct Conjunct<'a> {
    condition: Value,
    /// The blocks of the header that run only if it is true, in order.
    dominated: Vec<&'a Block>,
}

/// A conjunct `cursor < end`.
struct MonotonicInduction {
    condition: Value,
    cursor: VariableId,
    end: Value,
    max_increment: i128,
    /// The loads of the cursor that give the value that was tested.
    tested_loads: FxHashSet<Value>,
}

pub(super) fn plan_version(builder: &mut Builder<'_>, scope: &mut LoopScope) -> Version {
    let mut version = Version::default();
    let inductions = find_inductions(builder, scope);
    let accesses: Vec<_> = (builder.walk(&[scope.loop_value]))
        .filter_map(|(check, _)| Some((check, get_checked_element(builder, check)?)))
        .collect();
    for induction in inductions {
        let Some(end) = scope.speculate(builder, induction.end) else {
            continue;
        };
        for &(check, (pointer, index)) in &accesses {
            if version.checks.len() == MAX_HOISTED_CHECKS {
                break;
            }
            let is_inside =
                if induction.tested_loads.contains(&pointer) && builder.get_int(index) == Some(0) {
                    // A pointer that cannot pass its end stays in its object, where addresses compare as they are.
                    version
                        .comparisons
                        .extend((induction.max_increment <= 1).then_some(induction.condition));
                    test_pointer_range(builder, induction.cursor, end)
                } else if induction.tested_loads.contains(&index)
                    && let Some(pointer) = scope.speculate(builder, pointer)
                {
                    test_index_range(builder, pointer, induction.cursor, end)
                } else {
                    continue;
                };
            version.conditions.push(is_inside);
            version.checks.push(check);
        }
    }
    version
}

fn test_pointer_range(builder: &mut Builder<'_>, cursor: VariableId, end: Value) -> Value {
    let first = builder.load(cursor);
    let [offset, size] =
        [BoundsField::Offset, BoundsField::Size].map(|field| builder.get_bounds(first, field));
    let difference = TypeId::of(builder.types.word.with_sign(true));
    let byte_count = builder.emit(Op::Distance(end, first), difference);
    let byte_count = builder.convert(byte_count, TypeId::ULONG);
    let pointee = builder.get_pointer(first).pointee;
    let unit = builder.make_unit_of(pointee);
    let (end_offset, excess) = (
        builder.add(offset, byte_count),
        builder.binary(BinaryOp::Rem, byte_count, unit),
    );
    let conditions = [
        builder.is_at_most(offset, size),
        builder.is_at_most(end_offset, size),
        builder.is_false(excess),
    ];
    builder.are_all_true(conditions)
}

fn test_index_range(
    builder: &mut Builder<'_>,
    pointer: Value,
    cursor: VariableId,
    end: Value,
) -> Value {
    let first = builder.load(cursor);
    let scalar = builder.get_integer(first).expect("an index is an integer");
    let length = count_remaining_elements(builder, pointer);
    let length = builder.select_min(length, scalar.range().1 - MAX_INCREMENT);
    let [first, end] = [first, end].map(|value| builder.convert(value, TypeId::ULONG));
    let conditions = [
        builder.is_at_most(first, end),
        builder.is_at_most(end, length),
    ];
    builder.are_all_true(conditions)
}

fn find_inductions(module: &Module, scope: &LoopScope) -> Vec<MonotonicInduction> {
    let repeated = module
        .get_loop(scope.loop_value)
        .expect("the scope is a loop's");
    let mut conjuncts = Vec::new();
    collect_conjuncts(
        module,
        repeated.header.result.expect("a loop has a condition"),
        &[],
        &mut conjuncts,
    );
    let analyze = |conjunct: Conjunct<'_>| {
        let (BinaryOp::Lt, tested, end) = module.get_binary(conjunct.condition)? else {
            return None;
        };
        let (tested, end) = match module[tested].op {
            Op::Distance(left, right) if module.get_int(end) == Some(0) => (left, right),
            _ => (tested, end),
        };
        let cursor = module
            .get_loaded_variable(tested)
            .filter(|_| scope.contains(tested))?;
        let writes_cursor = |(_, op): &(Value, &Op)| op.get_written_variable() == Some(cursor);
        if module
            .walk(&repeated.header.instructions)
            .any(|part| writes_cursor(&part))
        {
            return None;
        }
        let max_increment = (module.walk(&[scope.loop_value]).filter(writes_cursor))
            .map(|(_, write)| find_max_increment(module, scope, write, cursor))
            .sum::<Option<i128>>()
            .filter(|&increment| increment <= MAX_INCREMENT)?;
        let mut tested_loads = FxHashSet::default();
        for block in conjunct.dominated.into_iter().chain([&repeated.body]) {
            collect_tested_loads(module, block, cursor, &mut tested_loads);
        }
        Some(MonotonicInduction {
            condition: conjunct.condition,
            cursor,
            end,
            max_increment,
            tested_loads,
        })
    };
    conjuncts
        .into_iter()
        .take(MAX_HOISTED_CHECKS)
        .filter_map(analyze)
        .collect()
}

fn collect_conjuncts<'a>(
    module: &'a Module,
    condition: Value,
    dominated: &[&'a Block],
    found: &mut Vec<Conjunct<'a>>,
) {
    match &module[condition].op {
        Op::If(branch)
            if dominated.len() < MAX_HOISTED_CHECKS
                && let (Some(then), Some(otherwise)) =
                    (branch.then.result, branch.otherwise.result)
                && module.get_int(otherwise) == Some(0) =>
        {
            collect_conjuncts(
                module,
                branch.condition,
                &[&[&branch.then], dominated].concat(),
                found,
            );
            collect_conjuncts(module, then, dominated, found);
        }
        _ => found.push(Conjunct {
            condition,
            dominated: dominated.to_vec(),
        }),
    }
}

/// The most that `write` adds to `cursor`, if it never subtracts.
fn find_max_increment(
    module: &Module,
    scope: &LoopScope,
    write: &Op,
    cursor: VariableId,
) -> Option<i128> {
    let Op::Store(_, value) = write else {
        return None;
    };
    let (BinaryOp::Add, load, amount) = module.get_increment(*value, cursor)? else {
        return None;
    };
    let increment = match module.is_boolean(module.strip_conversions(amount)) {
        true => 1,
        false => module.get_int(amount)?,
    };
    (scope.contains(load) && increment >= 0).then_some(increment)
}

/// Adds the loads in `block` that no write of `cursor` may precede. Returns whether it is still unchanged at the end.
fn collect_tested_loads(
    module: &Module,
    block: &Block,
    cursor: VariableId,
    loads: &mut FxHashSet<Value>,
) -> bool {
    block.instructions.iter().all(|&value| {
        let op = &module[value].op;
        loads.extend((module.get_loaded_variable(value) == Some(cursor)).then_some(value));
        let is_unchanged = op.get_written_variable() != Some(cursor);
        (op.blocks()).fold(is_unchanged, |all, arm| {
            collect_tested_loads(module, arm, cursor, loads) & all
        })
    })
}
