//! Loop versioning: tests the bounds of an innermost loop's accesses once, before it, and runs a copy without their
//! checks if the test passes. Checks in every iteration take time, and keep the driver from unrolling and vectorizing.

mod affine;
mod invariance;
mod monotonic;

use rustc_hash::FxHashMap;

use super::Context;
use crate::ir::{BoundsField, Builder, Module, Op, Subject, TypeId, Value};
use invariance::LoopScope;

/// More tests would cost a short loop more than they save.
const MAX_HOISTED_CHECKS: usize = 16;

/// What the fast copy of a loop may assume, and the conditions for that.
#[derive(Default)]
struct Version {
    conditions: Vec<Value>,
    /// The checks that pass.
    checks: Vec<Value>,
    /// The comparisons of pointers that stay inside their object.
    comparisons: Vec<Value>,
    /// Whether the trip count is small, whatever the loop loads.
    is_bounded: bool,
}

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    // A driver that splits loops crashes on two copies of one.
    if !context.may_fault || context.driver_splits_loops() {
        return;
    }
    let collectives = module.find_collective_instructions();
    module.rewrite(|builder, value| {
        let may_spin = builder
            .get_loop(value)
            .filter(|repeated| repeated.tests_first)?
            .may_spin;
        let is_innermost = (builder.walk(&[value]).skip(1))
            .all(|(_, op)| !matches!(op, Op::Loop(_) | Op::Label(_)));
        if !is_innermost || collectives.contains(&value) {
            return None;
        }
        let mut scope = LoopScope::new(builder, value);
        scope.hoist_from_header(builder);
        let version = affine::plan_version(builder, &mut scope)
            .unwrap_or_else(|| monotonic::plan_version(builder, &mut scope));
        if version.checks.is_empty() && !(may_spin && version.is_bounded) {
            return None;
        }
        let mut is_fast = builder.are_all_true(version.conditions.iter().copied());
        if context.flags.prefers_branches {
            is_fast = builder.expect_true(is_fast);
        }
        let fast = builder.build_block(|builder| emit_fast_copy(builder, value, &version));
        builder.get_loop_mut(value).is_cold = version.is_bounded;
        let slow = builder.build_block(|builder| builder.push(value));
        Some(builder.emit_branch(is_fast, fast, slow))
    });
}

fn emit_fast_copy(builder: &mut Builder<'_>, original: Value, version: &Version) -> Value {
    let mut copies = FxHashMap::default();
    let block = builder.build_block(|builder| {
        copies = builder.emit_copy(&[original]);
        Value::VOID
    });
    builder.get_loop_mut(copies[&original]).may_spin &= !version.is_bounded;
    let is_copy_of =
        |originals: &[Value], value| originals.iter().any(|original| copies[original] == value);
    let block = builder.rewrite_block(block, |builder, value| match builder[value].op {
        Op::Check(_) if is_copy_of(&version.checks, value) => {
            let (pointer, index) = get_checked_element(builder, value)?;
            let members = vec![
                builder.make_int(1, TypeId::INT),
                builder.offset(pointer, index),
            ];
            let ty = builder[value].ty;
            Some(builder.emit(Op::Construct(members), ty))
        }
        Op::Binary(op, distance, _) if is_copy_of(&version.comparisons, value) => {
            match builder[distance].op {
                Op::Distance(left, right) => Some(builder.binary(op, left, right)),
                _ => None,
            }
        }
        _ => None,
    });
    builder.splice(block)
}

/// The pointer and the index of `value`, if it checks one element.
fn get_checked_element(module: &Module, value: Value) -> Option<(Value, Value)> {
    match &module[value].op {
        Op::Check(check) => match check.subject {
            Subject::Elements {
                pointer,
                index,
                stride: 1,
                count: 1,
                ..
            } => Some((pointer, index)),
            _ => None,
        },
        _ => None,
    }
}

/// The number of elements from `pointer` to the end of its object, or 0 if it lies outside.
fn count_remaining_elements(builder: &mut Builder<'_>, pointer: Value) -> Value {
    let [offset, size] =
        [BoundsField::Offset, BoundsField::Size].map(|field| builder.get_bounds(pointer, field));
    let (is_inside, byte_count) = (
        builder.is_at_most(offset, size),
        builder.subtract(size, offset),
    );
    let byte_count = builder.select(is_inside, byte_count, 0);
    let pointee = builder.get_pointer(pointer).pointee;
    let unit = builder.make_unit_of(pointee);
    builder.divide(byte_count, unit)
}
