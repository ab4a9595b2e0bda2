//! The kernels of synthetic.cl, with their data.

use clkern::Buffer;
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, random};

entries! {
    "synthetic.cl":
    fn lookups_100(out: &mut Buffer<u32>, table: &Buffer<u32>, n: i32);
    fn lookups_1000(out: &mut Buffer<u32>, table: &Buffer<u32>, n: i32);
    fn lookups_256_by_pragma(out: &mut Buffer<u32>, table: &Buffer<u32>, n: i32);
    fn conditional_barriers_3(state: &mut Buffer<u32>);
    fn conditional_barriers_6(state: &mut Buffer<u32>);
}

const TABLE_LENGTH: usize = 256;
const GROUP: usize = 64;

pub const CASES: &[Case] = &[
    Case("lookups_100", Scale::PAIRS, |harness, n| {
        lookups_100(
            harness,
            Shape::free(&[n]),
            table_indexes(n),
            table_indexes(TABLE_LENGTH),
            n as i32,
        )
    }),
    Case("lookups_1000", Scale::PAIRS, |harness, n| {
        lookups_1000(
            harness,
            Shape::free(&[n]),
            table_indexes(n),
            table_indexes(TABLE_LENGTH),
            n as i32,
        )
    }),
    Case("lookups_256_by_pragma", Scale::PAIRS, |harness, n| {
        lookups_256_by_pragma(
            harness,
            Shape::free(&[n]),
            table_indexes(n),
            table_indexes(TABLE_LENGTH),
            n as i32,
        )
    }),
    Case("conditional_barriers_3", Scale::PAIRS, |harness, n| {
        conditional_barriers_3(harness, Shape::grouped(&[n], &[GROUP]), stage_flags(n))
    }),
    Case("conditional_barriers_6", Scale::PAIRS, |harness, n| {
        conditional_barriers_6(harness, Shape::grouped(&[n], &[GROUP]), stage_flags(n))
    }),
];

fn table_indexes(len: usize) -> Vec<u32> {
    random(len, |rng| rng.u32(0..TABLE_LENGTH as u32))
}

/// A flag for each stage, then room for the results of `item_count` work-items.
fn stage_flags(item_count: usize) -> Vec<u32> {
    random(GROUP + item_count.next_multiple_of(GROUP), |rng| {
        rng.u32(0..2)
    })
}
