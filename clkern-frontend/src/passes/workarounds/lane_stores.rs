//! Stores each lane of a shared vector as a scalar.
//!
//! Clang compiles `v[i].x = a` to a load and a store of the whole vector, which undoes another work-item's store to
//! `v[i].y`.

use crate::Space;
use crate::ir::{Module, Op, Projection, TypeId, Value};
use crate::passes::Context;

pub(in crate::passes) fn run(module: &mut Module, _: &Context<'_>) {
    module.rewrite(|builder, value| {
        let Op::Store(place, stored) = &builder[value].op else {
            return None;
        };
        let (mut vector, stored) = (place.clone(), *stored);
        let projection = vector.path.pop()?;
        let vector_type = builder.compute_place_type(&vector);
        let (scalar, _) = builder.types.get_shape(vector_type)?;
        if builder.describe_root(vector.root).space == Space::Private {
            return None;
        }
        let indexes = match projection {
            Projection::Lanes(lanes) => (lanes.iter())
                .map(|&lane| builder.make_int(lane.into(), TypeId::INT))
                .collect(),
            Projection::Index(index) => vec![index],
            Projection::Member { .. } => unreachable!("a vector has no members"),
        };
        let is_packed = builder
            .list_enclosing_records(&vector)
            .any(|(record, _)| record.is_packed);
        let address = builder.take_address(vector);
        let first_lane = builder.cast_pointer(address, TypeId::of(scalar));
        for (position, index) in (0..).zip(indexes) {
            let (pointer, lane) = (
                builder.offset(first_lane, index),
                builder.extract_lane(stored, position),
            );
            let target = if is_packed {
                builder.wrap_unaligned(pointer, 1)
            } else {
                pointer.into()
            };
            builder.store(target, lane);
        }
        Some(Value::VOID)
    });
}
