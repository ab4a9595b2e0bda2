//! Ends the kernel with the code that hands a work-item's fault to the host, and expands the tests for a fault.
//!
//! [`crate::fault`] has the record's format.

use std::mem;

use super::Context;
use super::fault_state::FaultField;
use crate::fault::STOPPED;
use crate::ir::{
    BinaryOp, Builder, Effect, FaultTable, FunctionId, Length, MaxIndexTracker, Module, Op,
    Pointer, Switch, Type, TypeId, Value,
};

pub(super) fn run(module: &mut Module, context: &Context<'_>) {
    if !context.may_fault {
        return;
    }
    let table = mem::take(&mut module.faults);
    module.rebuild_function(module.kernel, |builder, body| {
        builder.splice(body);
        let (has_faulted, site) = (
            builder.has_faulted(),
            builder.load_fault_field(FaultField::Site),
        );
        let is_own = builder.is_not_equal(site, i128::from(STOPPED));
        let must_report = builder.and(has_faulted, is_own);
        builder.emit_if(must_report, |builder| {
            for (&site, tracker) in &table.trackers {
                record_tracked_fault(builder, site, tracker);
            }
            store_deferred_length(builder, &table);
            builder.emit_statement(Op::WriteFaultRecord)
        })
    });
    let kernel = module.kernel;
    let writer = define_record_writer(&mut Builder::new(module, kernel), context);
    module.rewrite(|builder, value| match builder[value].op {
        Op::WriteFaultRecord => Some(builder.call(writer, Vec::new())),
        Op::HasFaulted => {
            let site = builder.load_fault_field(FaultField::Site);
            let has_site = builder.is_true(site);
            Some(table.trackers.values().fold(has_site, |any, tracker| {
                let is_past_end = is_past_end(builder, tracker);
                builder.or(any, is_past_end)
            }))
        }
        _ => None,
    });
}

fn is_past_end(builder: &mut Builder<'_>, tracker: &MaxIndexTracker) -> Value {
    let count = builder.get_length(tracker.length);
    let (count, low) = (
        builder.convert(count, TypeId::UINT),
        builder.load(tracker.low),
    );
    let is_too_high = builder.binary(BinaryOp::Ge, low, count);
    tracker.high.map_or(is_too_high, |high| {
        let high = builder.load(high);
        let has_high_bits = builder.is_true(high);
        builder.or(is_too_high, has_high_bits)
    })
}

fn record_tracked_fault(builder: &mut Builder<'_>, site: u32, tracker: &MaxIndexTracker) {
    let (is_clear, is_past_end) = (builder.is_site_clear(), is_past_end(builder, tracker));
    let is_first = builder.and(is_clear, is_past_end);
    builder.emit_if(is_first, |builder| {
        let mut index = builder.load(tracker.low);
        if let Some(high) = tracker.high {
            let high = builder.load(high);
            index = builder.call_pure("upsample", [high, index], TypeId::ULONG);
        }
        let index = builder.convert(index, tracker.index_type);
        let mut index = builder.convert(index, TypeId::ULONG);
        if tracker.length.counts_bytes {
            index = builder.multiply(index, i128::from(tracker.length.unit));
        }
        let site = builder.make_int(site.into(), TypeId::UINT);
        builder.store_fault_fields(&[(FaultField::Site, site), (FaultField::Index, index)])
    });
}

/// Fills in the length that the failed check left out. The most common length is the default, which keeps the
/// `switch` small; a site that has no length ignores it.
fn store_deferred_length(builder: &mut Builder<'_>, table: &FaultTable) {
    let Some((most_common, _)) = table.lengths.iter().max_by_key(|(_, sites)| sites.len()) else {
        return;
    };
    let is_missing = builder.is_length_missing();
    builder.emit_if(is_missing, |builder| {
        builder.store_length(*most_common);
        let end = builder.make_label();
        let others: Vec<_> = (table.lengths.iter())
            .filter(|(length, _)| *length != most_common)
            .map(|(&length, sites)| (length, sites, builder.make_label()))
            .collect();
        if others.is_empty() {
            return Value::VOID;
        }
        let switch = Switch {
            value: builder.load_fault_field(FaultField::Site),
            cases: (others.iter())
                .flat_map(|&(_, sites, label)| sites.iter().map(move |&site| (site.into(), label)))
                .collect(),
            default: end,
        };
        builder.emit_statement(Op::Switch(Box::new(switch)));
        for (length, _, label) in others {
            builder.emit_label(label);
            builder.store_length(length);
            builder.jump(end);
        }
        builder.emit_label(end)
    });
}

impl Builder<'_> {
    pub(super) fn is_length_missing(&mut self) -> Value {
        let [length, unit] =
            [FaultField::Length, FaultField::Unit].map(|field| self.load_fault_field(field));
        let either = self.or(length, unit);
        self.is_false(either)
    }

    pub(super) fn store_length(&mut self, length: Length) -> Value {
        let (count, unit) = match length.counts_bytes {
            false => (self.get_length(length), 0),
            true => (self.get_byte_size(length.size), length.unit),
        };
        let [unit, object] =
            [unit, length.object.into()].map(|number| self.make_int(number.into(), TypeId::ULONG));
        self.store_fault_fields(&[
            (FaultField::Length, count),
            (FaultField::Unit, unit),
            (FaultField::Object, object),
        ])
    }
}

/// The function that writes the record, unless another work-item has claimed it.
fn define_record_writer(builder: &mut Builder<'_>, context: &Context<'_>) -> FunctionId {
    builder.define_function("write_fault_record", &[], TypeId::VOID, |builder, _| {
        let pointer = Pointer::new(TypeId::UINT, crate::Space::Global);
        let ty = builder.types.intern(Type::Pointer(pointer));
        let record = builder.emit(Op::FaultRecord, ty);
        let may_claim = if context.flags.runs_group_on_one_core {
            builder.make_int(1, TypeId::INT)
        } else {
            // Many work-items may fault at once, and a load is cheaper than a contended atomic operation.
            let claimed_site = builder.load(record);
            builder.is_false(claimed_site)
        };
        let is_claimed = builder.and_then(may_claim, |builder| {
            let (zero, site) = (
                builder.make_int(0, TypeId::UINT),
                builder.load_fault_field(FaultField::Site),
            );
            let old = builder.call_builtin(
                "atomic_cmpxchg",
                [record, zero, site],
                Effect::Write,
                TypeId::UINT,
            );
            builder.is_false(old)
        });
        builder.emit_if(is_claimed, |builder| {
            use FaultField::*;
            let [object, dropped, index, narrow_index, length, unit] =
                [Object, Dropped, Index, NarrowIndex, Length, Unit]
                    .map(|field| builder.load_fault_field(field));
            let narrow_index = builder.convert(narrow_index, TypeId::ULONG);
            let mut words = vec![object];
            for wide in [builder.or(index, narrow_index), length] {
                let high = builder.binary(BinaryOp::Shr, wide, 32);
                words.extend([wide, high].map(|half| builder.convert(half, TypeId::UINT)));
            }
            let unit = builder.select_min(unit, i128::from(u32::MAX));
            words.extend([builder.convert(unit, TypeId::UINT), dropped]);
            for (position, word) in (1..).zip(words) {
                let target = builder.offset(record, position);
                builder.store(target, word);
            }
            Value::VOID
        })
    })
}
