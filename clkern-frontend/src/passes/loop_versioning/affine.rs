//! Counted loops, in which an index is an affine function of the counter: both ends of its range are tested.

use rustc_hash::FxHashMap;

use super::{
    LoopScope, MAX_HOISTED_CHECKS, Version, count_remaining_elements, get_checked_element,
};
use crate::ir::{BinaryOp, Builder, Counter, Op, TypeId, Value, VariableId};
use crate::plan::NARROW_LIMIT;
use crate::stack;

/// A loop with at most this many iterations may run to its end after a fault.
const MAX_TRIP_COUNT: i128 = 1 << 16;
/// The largest step of such a loop. Its counter then moves by at most 2³¹ in all.
const MAX_STEP: i128 = 1 << 15;

/// An integer that has the low bits of `first + slope * distance`, where `distance` is how far the counter has moved.
/// Both are `ulong`, so nothing overflows.
#[derive(Clone, Copy)]
struct AffineIndex {
    first: Value,
    /// `None` if the integer is invariant.
    slope: Option<Value>,
}

/// The version of a loop of the form `for (; counter < bound; counter += step)`, or with `<=`.
pub(super) fn plan_version(builder: &mut Builder<'_>, scope: &mut LoopScope) -> Option<Version> {
    let counter =
        Counter::find(builder, scope.loop_value).filter(|counter| counter.op == BinaryOp::Add)?;
    let (test @ (BinaryOp::Lt | BinaryOp::Le), tested, bound) =
        builder.get_binary(counter.condition)?
    else {
        return None;
    };
    let scalar = builder.get_integer(tested)?;
    if builder.get_loaded_variable(tested) != Some(counter.variable) || !scope.contains(tested) {
        return None;
    }
    let (bound, step) = (
        scope.speculate(builder, bound)?,
        scope.speculate(builder, counter.amount)?,
    );

    let first = builder.load(counter.variable);
    let unsigned = TypeId::of(scalar.with_sign(false));
    let [start, end] = [first, bound].map(|value| builder.convert(value, unsigned));
    let mut span = builder.subtract(end, start);
    let is_bounded = if (test, builder.get_int(step)) == (BinaryOp::Lt, Some(1)) {
        builder.is_at_most(span, MAX_TRIP_COUNT)
    } else {
        span = builder.add(span, i128::from(test == BinaryOp::Le));
        let greatest = builder.make_int(scalar.range().1, unsigned);
        let headroom = builder.subtract(greatest, end);
        let [span, step, headroom] =
            [span, step, headroom].map(|value| builder.convert(value, TypeId::ULONG));
        let (predecessor, max_span) = (
            builder.subtract(step, 1),
            builder.multiply(step, MAX_TRIP_COUNT),
        );
        let conditions = [
            builder.is_less(predecessor, MAX_STEP),
            builder.is_at_most(step, headroom),
            builder.is_at_most(span, max_span),
        ];
        builder.are_all_true(conditions)
    };

    let mut version = Version {
        conditions: vec![is_bounded],
        is_bounded: true,
        ..Version::default()
    };
    let body = &builder.get_loop(scope.loop_value)?.body.instructions;
    let accesses: Vec<_> = (builder.walk(body))
        .filter_map(|(check, _)| Some((check, get_checked_element(builder, check)?)))
        .collect();
    let mut analysis = IndexAnalysis {
        scope,
        counter: counter.variable,
        first,
        known: FxHashMap::default(),
    };
    for (check, (pointer, index)) in accesses {
        if version.checks.len() < MAX_HOISTED_CHECKS
            && let Some(is_inside) = analysis.test_range(builder, pointer, index, span)
        {
            version.conditions.push(is_inside);
            version.checks.push(check);
        }
    }
    Some(version)
}

struct IndexAnalysis<'a> {
    scope: &'a mut LoopScope,
    counter: VariableId,
    /// The counter's value before the loop.
    first: Value,
    known: FxHashMap<Value, Option<AffineIndex>>,
}

impl IndexAnalysis<'_> {
    /// Whether `pointer[index]` is in bounds while the counter moves by less than `span`.
    fn test_range(
        &mut self,
        builder: &mut Builder<'_>,
        pointer: Value,
        index: Value,
        span: Value,
    ) -> Option<Value> {
        let scalar = builder
            .get_integer(index)
            .filter(|scalar| scalar.size() >= 4)?;
        let AffineIndex { first, slope } = self.analyze(builder, index)?;
        let pointer = self.scope.speculate(builder, pointer)?;
        let mut length = count_remaining_elements(builder, pointer);
        if scalar.size() == 4 {
            // Below 2³¹, the low 32 bits are the whole index.
            length = builder.select_min(length, i128::from(NARROW_LIMIT));
        }
        let [unsigned, signed] =
            [false, true].map(|is_signed| TypeId::of(scalar.with_sign(is_signed)));
        let [first, length] = [first, length].map(|value| builder.convert(value, unsigned));
        let starts_inside = builder.is_less(first, length);
        let Some(slope) = slope else {
            return Some(starts_inside);
        };
        let slope = builder.convert(slope, signed);
        let narrowed = builder.convert(slope, TypeId::INT);
        let narrowed = builder.convert(narrowed, signed);
        let is_slope_narrow = builder.is_equal(slope, narrowed);
        // With a slope of 1, the last index cannot wrap in the index's own type.
        let ty = if builder.get_int(slope) == Some(1) {
            unsigned
        } else {
            TypeId::ULONG
        };
        let span = builder.convert(span, TypeId::UINT);
        let distance = builder.subtract(span, 1);
        let [first, slope, distance, length] =
            [first, slope, distance, length].map(|value| builder.convert(value, ty));
        let movement = builder.multiply(slope, distance);
        let last = builder.add(first, movement);
        let ends_inside = builder.is_less(last, length);
        Some(builder.are_all_true([starts_inside, is_slope_narrow, ends_inside]))
    }

    fn is_counter(&self, builder: &Builder<'_>, value: Value) -> bool {
        self.scope.contains(value) && builder.get_loaded_variable(value) == Some(self.counter)
    }

    fn analyze(&mut self, builder: &mut Builder<'_>, value: Value) -> Option<AffineIndex> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let index = stack::has_room(1)
            .then(|| self.analyze_operation(builder, value))
            .flatten();
        self.known.insert(value, index);
        index
    }

    fn analyze_operation(
        &mut self,
        builder: &mut Builder<'_>,
        value: Value,
    ) -> Option<AffineIndex> {
        let scalar = builder.get_integer(value)?;
        if self.is_counter(builder, value) {
            return Some(AffineIndex {
                first: builder.convert(self.first, TypeId::ULONG),
                slope: Some(builder.make_int(1, TypeId::ULONG)),
            });
        }
        if let Some(invariant) = self.scope.speculate(builder, value) {
            let first = builder.convert(invariant, TypeId::ULONG);
            return Some(AffineIndex { first, slope: None });
        }
        if let Op::Convert(operand) = builder[value].op {
            let source = builder.get_integer(operand)?;
            // Only the counter is sure not to wrap before it is widened.
            if scalar.size() < 4
                || (scalar.size() > source.size() && !self.is_counter(builder, operand))
            {
                return None;
            }
            return self.analyze(builder, operand);
        }
        let (op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), left, right) =
            builder.get_binary(value)?
        else {
            return None;
        };
        let (left, right) = (self.analyze(builder, left)?, self.analyze(builder, right)?);
        let zero = builder.make_int(0, TypeId::ULONG);
        let slope = match (op, left.slope, right.slope) {
            (BinaryOp::Mul, Some(_), Some(_)) => return None,
            (BinaryOp::Mul, slope, None) => builder.multiply(slope?, right.first),
            (BinaryOp::Mul, None, slope) => builder.multiply(slope?, left.first),
            _ => builder.binary(op, left.slope.unwrap_or(zero), right.slope.unwrap_or(zero)),
        };
        Some(AffineIndex {
            first: builder.binary(op, left.first, right.first),
            slope: Some(slope),
        })
    }
}
