//! Sources changed a word or a bracketed group at a time. Many stay valid, and so reach the analyses and the emitter.

#![no_main]

use std::ops::Range;

use fastrand::Rng;

const WORDS: &str = include_str!("../words.txt");

libfuzzer_sys::fuzz_target!(|text: &[u8]| clkern_fuzz::run_front_end(text));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    let text = &data[..size];
    let starts: Vec<_> = (0..size).filter(|&at| is_start(text, at)).collect();
    let Some(&start) = rng.choice(&starts) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    };
    let old = find_piece(text, start);
    let alike = |other: &&[u8]| classify_piece(other[0]) == classify_piece(text[start]);
    let candidates: Vec<_> = if rng.bool() {
        starts
            .iter()
            .map(|&at| &text[find_piece(text, at)])
            .filter(alike)
            .collect()
    } else {
        WORDS
            .lines()
            .flat_map(|line| line.split("  "))
            .map(str::as_bytes)
            .filter(alike)
            .collect()
    };
    let new = rng.choice(candidates).unwrap_or_default();
    let kept = if text[start] == b';' || rng.u8(..16) == 0 {
        old.start
    } else {
        old.end
    };
    let changed = [&text[..old.start], new, &text[kept..]].concat();
    let size = changed.len().min(most).min(data.len());
    data[..size].copy_from_slice(&changed[..size]);
    size
});

/// Pieces of one class can often stand for each other.
fn classify_piece(byte: u8) -> u8 {
    match byte {
        b'_' | b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => b'a',
        b'(' | b'[' | b'{' | b';' => byte,
        b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!' => b'+',
        _ => b' ',
    }
}

fn is_start(text: &[u8], at: usize) -> bool {
    match classify_piece(text[at]) {
        b' ' => false,
        own @ (b'a' | b'+') => at == 0 || classify_piece(text[at - 1]) != own,
        _ => true,
    }
}

/// The word, operator or bracketed group at `start`.
fn find_piece(text: &[u8], start: usize) -> Range<usize> {
    let own = classify_piece(text[start]);
    let mut depth = 0;
    let len = text[start..].iter().position(|&byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        if b"a+".contains(&own) {
            classify_piece(byte) != own
        } else {
            depth == 0
        }
    });
    start..len.map_or(text.len(), |len| {
        start + len + usize::from(!b"a+".contains(&own))
    })
}
