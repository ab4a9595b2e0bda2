//! The kernels of coding.cl, with their data.

use clkern::{Buffer, Float2, Local};
use clkern_benches::Result;

use crate::harness::{Entry, Harness, Loaded, Shape, Step, entries};
use crate::operand::Operand;
use crate::{Case, Scale, pairs, random, running_totals, words};

entries! {
    "coding.cl":
    fn crc_records(sums: &mut Buffer<u32>, records: &Buffer<u8>, table: &Buffer<u32>, length: u32, n: u32);
    fn base64(text: &mut Buffer<u8>, bytes: &Buffer<u8>, alphabet: &Buffer<u8>, n: u32);
    fn fft_local(spectra: &mut Buffer<Float2>, signals: &Buffer<Float2>, roots: &Buffer<Float2>);
    fn scan_tree(out: &mut Buffer<u32>, input: &Buffer<u32>, tree: Local<u32>, n: i32);
    fn expand_runs(out: &mut Buffer<u32>, symbols: &Buffer<u32>, ends: &Buffer<u32>, runs: u32);
    fn probe_table(found: &mut Buffer<u32>, queries: &Buffer<u32>, keys: &Buffer<u32>, values: &Buffer<u32>, capacity: u32, n: u32);
}

pub const CASES: &[Case] = &[
    Case("crc_records", Scale::ROWS, |harness, n| {
        crc_records(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            random(20 * n, |rng| rng.u8(..)),
            words(256),
            20,
            n as u32,
        )
    }),
    Case("base64", Scale::LINE, |harness, n| {
        let (len, alphabet) = (3 * n - 1, (b'0'..).take(64).collect());
        base64(
            harness,
            Shape::free(&[n]),
            vec![0; 4 * n],
            random(len, |rng| rng.u8(..)),
            alphabet,
            len as u32,
        )
    }),
    Case("fft_local", Scale::LINE, |harness, n| {
        let len = n / 256 * 256;
        fft_local(
            harness,
            Shape::grouped(&[len / 2], &[128]),
            pairs(len),
            pairs(len),
            pairs(128),
        )
    }),
    Case("scan_tree", Scale::LINE, |harness, n| {
        scan_tree(
            harness,
            Shape::grouped(&[n.div_ceil(2)], &[128]),
            vec![0; n],
            words(n),
            Local::new(256),
            n as i32,
        )
    }),
    Case("expand_runs", Scale::ROWS, |harness, n| {
        let ends = running_totals(n, 1..=8).split_off(1);
        expand_runs(
            harness,
            Shape::free(&[n]),
            vec![0; ends[n - 1] as usize],
            words(n),
            ends,
            n as u32,
        )
    }),
    Case("probe_table", Scale::ROWS, |harness, n| {
        let (queries, mut keys) = (words(n), vec![0; n]);
        for &key in queries.iter().step_by(2) {
            let home = key.wrapping_mul(2_654_435_761) as usize % n;
            let free = (home..n).chain(0..home).find(|&slot| keys[slot] == 0);
            keys[free.ok_or("the table is full")?] = key;
        }
        probe_table(
            harness,
            Shape::free(&[n]),
            vec![0; n],
            queries,
            keys,
            words(n),
            n as u32,
            n as u32,
        )
    }),
];
