//! Any bytes as a source. This reaches the lexer, the preprocessor and the parser's errors.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| clkern_fuzz::run_front_end(text));
