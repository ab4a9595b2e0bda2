//! Records a failed check in the work-item's state, in the form that was chosen for it.

use super::{Expansion, FaultField, Outcome};
use crate::ir::{
    BinaryOp, Builder, CheckForm, Effect, Length, MaxIndexTracker, Op, TypeId, Value, Variable,
};

/// Fields that are stored only if `is_needed` is true, because the kernel's end can otherwise supply them.
#[derive(Clone, Copy)]
pub(super) struct Details<'a> {
    pub fields: &'a [(FaultField, Value)],
    pub is_needed: Value,
}

impl Expansion<'_> {
    /// Leaves it to the kernel's end to record `length`.
    pub(super) fn defer_length(&self, builder: &mut Builder<'_>, length: Length) {
        (builder.faults.lengths.entry(length).or_default()).insert(self.check.site);
    }

    pub(super) fn hint_likely(&self, builder: &mut Builder<'_>, condition: Value) -> Value {
        match self.context.flags.prefers_branches && builder.get_int(condition).is_none() {
            true => builder.expect_true(condition),
            false => condition,
        }
    }

    /// Records a fault with `fields` if `passes` is 0. Returns whether the access may be made.
    pub(super) fn record_unless(
        &self,
        builder: &mut Builder<'_>,
        passes: Value,
        fields: &[(FaultField, Value)],
        details: Option<Details<'_>>,
    ) -> Value {
        let site = builder.make_int(self.check.site.into(), TypeId::UINT);
        let fields = [&[(FaultField::Site, site)], fields].concat();
        let store_details = |builder: &mut Builder<'_>| match details {
            Some(Details { fields, is_needed }) => {
                builder.emit_if(is_needed, |builder| builder.store_fault_fields(fields))
            }
            None => Value::VOID,
        };
        let [zero, one] = [0, 1].map(|number| builder.make_int(number, TypeId::INT));
        match self.check.form {
            CheckForm::Select | CheckForm::Tracked => {
                let (fails, is_clear) = (builder.is_false(passes), builder.is_site_clear());
                let is_first = builder.and(fails, is_clear);
                for (field, value) in fields {
                    let old = builder.load_fault_field(field);
                    let new = builder.select(is_first, value, old);
                    builder.store_fault_fields(&[(field, new)]);
                }
                builder.emit_if(is_first, store_details);
                passes
            }
            CheckForm::Branch => {
                let passes = self.hint_likely(builder, passes);
                let record = |builder: &mut Builder<'_>| {
                    let is_first = builder.is_site_clear();
                    builder.emit_if(is_first, |builder| {
                        builder.store_fault_fields(&fields);
                        store_details(builder)
                    });
                    zero
                };
                builder.emit_if_else(passes, |_| one, record)
            }
            CheckForm::Exit | CheckForm::Return => {
                let passes = self.hint_likely(builder, passes);
                let fails = builder.is_false(passes);
                builder.emit_if(fails, |builder| {
                    // This fault replaces any earlier one.
                    let stale = [
                        FaultField::Index,
                        FaultField::NarrowIndex,
                        FaultField::Length,
                        FaultField::Unit,
                    ];
                    let stale = stale
                        .into_iter()
                        .filter(|&stale| fields.iter().all(|&(field, _)| field != stale));
                    builder
                        .store_fault_fields(&stale.map(|field| (field, zero)).collect::<Vec<_>>());
                    builder.store_fault_fields(&fields);
                    store_details(builder);
                    self.leave(builder)
                });
                one
            }
        }
    }

    fn leave(&self, builder: &mut Builder<'_>) -> Value {
        if self.check.form == CheckForm::Return {
            let always = builder.make_int(1, TypeId::INT);
            return builder.return_zero_if(always);
        }
        let lengths = builder.faults.lengths.iter();
        let length = lengths
            .filter(|(_, sites)| sites.contains(&self.check.site))
            .map(|(&length, _)| length)
            .next();
        if let Some(length) = length {
            let is_missing = builder.is_length_missing();
            builder.emit_if(is_missing, |builder| builder.store_length(length));
        }
        builder.emit_statement(Op::WriteFaultRecord);
        builder.emit_asm("exit;", None, TypeId::VOID);
        builder.call_builtin("__builtin_unreachable", [], Effect::Write, TypeId::VOID)
    }

    /// Notes a `uint` or `ulong` index in the access's tracker. A fault will show it as an `index_type`.
    pub(super) fn track_index(
        &self,
        builder: &mut Builder<'_>,
        index: Value,
        length: Length,
        index_type: TypeId,
    ) -> Outcome {
        let site = self.check.site;
        self.defer_length(builder, length);
        let mut tracker =
            builder
                .faults
                .trackers
                .remove(&site)
                .unwrap_or_else(|| MaxIndexTracker {
                    length,
                    low: add_tracker_variable(builder, "maximum"),
                    high: None,
                    index_type,
                });
        let low = builder.convert(index, TypeId::UINT);
        let old = builder.load(tracker.low);
        let is_higher = builder.is_less(old, low);
        let new = builder.select(is_higher, low, old);
        builder.store(tracker.low, new);
        if builder[index].ty == TypeId::ULONG {
            let variable =
                *(tracker.high).get_or_insert_with(|| add_tracker_variable(builder, "high_bits"));
            let high = builder.binary(BinaryOp::Shr, index, 32);
            let (high, old) = (builder.convert(high, TypeId::UINT), builder.load(variable));
            let new = builder.or(old, high);
            builder.store(variable, new);
        }
        builder.faults.trackers.insert(site, tracker);

        let count = builder.get_length(length);
        let count = builder.convert(count, TypeId::UINT);
        if self.check.is_read {
            let last = builder.subtract(count, 1);
            return Outcome {
                operand: builder.select_min(low, last),
                passed: builder.make_int(1, TypeId::INT),
            };
        }
        let ty = builder[index].ty;
        let count = builder.convert(count, ty);
        Outcome {
            passed: builder.is_less(index, count),
            operand: index,
        }
    }
}

fn add_tracker_variable(builder: &mut Builder<'_>, name: &str) -> crate::ir::VariableId {
    builder.add_variable(Variable {
        is_state: true,
        ..Variable::new(name, TypeId::UINT)
    })
}
