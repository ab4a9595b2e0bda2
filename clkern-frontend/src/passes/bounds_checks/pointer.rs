//! Checks of accesses through a pointer, against the bounds that it carries.
//!
//! The general test compares 64-bit byte offsets. Where the object is known, a cheaper one stands beside it, under a
//! condition that the driver folds once helpers are inlined. Safety rests on that condition alone.

use super::record::Details;
use super::{Expansion, FaultField, Outcome};
use crate::ir::{
    BinaryOp, BoundsField, Builder, CheckForm, KnownObject, Length, Op, TypeId, Value, Variable,
};

/// The target of a dereference.
#[derive(Clone, Copy)]
struct Access {
    /// The pointer, moved by the index.
    element: Value,
    count: u8,
    object: Option<KnownObject>,
}

impl Expansion<'_> {
    pub(super) fn check_pointer(
        &self,
        builder: &mut Builder<'_>,
        pointer: Value,
        index: Value,
        (stride, count): (u8, u8),
        object: Option<KnownObject>,
    ) -> Outcome {
        let element = builder.offset_by_wrapping_stride(pointer, index, stride);
        let access = Access {
            element,
            count,
            object,
        };
        let offset = builder.add_variable(Variable::new("offset", TypeId::ULONG));
        let check_bytes = |builder: &mut Builder<'_>| {
            let outcome = self.check_bytes(builder, access, None);
            builder.store(offset, outcome.operand);
            outcome.passed
        };
        // An index of 32 bits that counts from the start of the object.
        let narrow_type = (builder.get_integer(index))
            .filter(|scalar| {
                scalar.size() <= 4 && object.is_some_and(|object| object.is_zero_offset)
            })
            .map(TypeId::of);
        let is_tracked = self.check.form == CheckForm::Tracked;
        let passed = match object
            .filter(|object| object.is_narrow_array && (is_tracked || narrow_type.is_some()))
        {
            None => check_bytes(builder),
            Some(object) => {
                let length = describe_length(builder, element, object);
                let mut conditions = Vec::new();
                if narrow_type.is_some() {
                    let offset = builder.get_bounds(pointer, BoundsField::Offset);
                    conditions.push(builder.is_false(offset));
                }
                let size = builder.get_bounds(pointer, BoundsField::Size);
                if is_tracked {
                    let expected = builder.get_byte_size(object.size);
                    conditions.push(builder.is_equal(size, expected));
                }
                let applies = builder.are_all_true(conditions);
                let check_element = |builder: &mut Builder<'_>| {
                    let outcome = match is_tracked {
                        true => self.track_element(builder, pointer, index, length, narrow_type),
                        false => {
                            self.check_narrow_element(builder, access, index, size, length.unit)
                        }
                    };
                    let position = builder.convert(outcome.operand, TypeId::ULONG);
                    let bytes = builder.multiply(position, i128::from(length.unit));
                    builder.store(offset, bytes);
                    outcome.passed
                };
                builder.emit_if_else(applies, check_element, check_bytes)
            }
        };
        let (base, offset) = (
            builder.get_bounds(element, BoundsField::Base),
            builder.load(offset),
        );
        let ty = builder[pointer].ty;
        Outcome {
            passed,
            operand: builder.offset_by_bytes(base, offset, ty),
        }
    }

    /// The general test, unless its result is given as `fits`. The operand is the offset in bytes.
    fn check_bytes(
        &self,
        builder: &mut Builder<'_>,
        access: Access,
        fits: Option<Value>,
    ) -> Outcome {
        let Access {
            element,
            count,
            object,
        } = access;
        let [offset, size, code] = [BoundsField::Offset, BoundsField::Size, BoundsField::Object]
            .map(|field| builder.get_bounds(element, field));
        let pointee = builder.get_pointer(element).pointee;
        let fits = fits.unwrap_or_else(|| {
            let element_size = builder.make_size_of(pointee);
            let byte_count = builder.multiply(element_size, i128::from(count));
            let has_room = builder.is_at_most(byte_count, size);
            let room = builder.subtract(size, byte_count);
            let end = builder.add(room, 1);
            let end = builder.select(has_room, end, 0);
            builder.is_less(offset, end)
        });
        let is_needed = match object {
            Some(object) => {
                let length = describe_length(builder, element, object);
                self.defer_length(builder, length);
                builder.is_not_equal(code, i128::from(object.code))
            }
            None => builder.make_int(1, TypeId::INT),
        };
        let unit = builder.make_unit_of(pointee);
        let fields = &[
            (FaultField::Object, code),
            (FaultField::Length, size),
            (FaultField::Unit, unit),
        ];
        let details = Some(Details { fields, is_needed });
        Outcome {
            passed: self.record_unless(builder, fits, &[(FaultField::Index, offset)], details),
            operand: offset,
        }
    }

    /// Compares 32-bit numbers of elements. The operand is the index.
    fn check_narrow_element(
        &self,
        builder: &mut Builder<'_>,
        access: Access,
        index: Value,
        size: Value,
        unit: u64,
    ) -> Outcome {
        let count = builder.divide(size, i128::from(unit));
        let [index, count] = [index, count].map(|value| builder.convert(value, TypeId::UINT));
        let is_inside = builder.is_less(index, count);
        Outcome {
            passed: self.check_bytes(builder, access, Some(is_inside)).passed,
            operand: index,
        }
    }

    fn track_element(
        &self,
        builder: &mut Builder<'_>,
        pointer: Value,
        index: Value,
        length: Length,
        narrow_type: Option<TypeId>,
    ) -> Outcome {
        let position = if narrow_type.is_some() {
            builder.convert(index, TypeId::UINT)
        } else {
            let offset = builder.get_bounds(pointer, BoundsField::Offset);
            let offset = builder.convert(offset, TypeId::LONG);
            let start = builder.binary(BinaryOp::Shr, offset, i128::from(length.unit.ilog2()));
            let [start, index] = [start, index].map(|value| builder.convert(value, TypeId::ULONG));
            builder.add(start, index)
        };
        self.track_index(
            builder,
            position,
            length,
            narrow_type.unwrap_or(TypeId::ULONG),
        )
    }
}

fn describe_length(builder: &Builder<'_>, pointer: Value, object: KnownObject) -> Length {
    let unit = builder.types.get_size(builder.get_pointer(pointer).pointee);
    Length {
        size: object.size,
        unit: unit.unwrap_or(1).max(1),
        object: object.code,
        counts_bytes: true,
    }
}

impl Builder<'_> {
    /// The address of `pointer[index * stride]`, where the product may overflow.
    fn offset_by_wrapping_stride(&mut self, pointer: Value, index: Value, stride: u8) -> Value {
        let index = self.convert(index, TypeId::ULONG);
        let index = self.multiply(index, i128::from(stride));
        let ty = self[pointer].ty;
        self.emit(Op::Offset(pointer, index), ty)
    }
}
