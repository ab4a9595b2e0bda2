//! Each mistake in a declaration or a call gives exactly one compile error.
//!
//! `snapshots/` holds the errors that the macros emit, which contain none of rustc's wording.
//! `annotated/` holds those that rustc words or wraps: only their code, their span and clkern's own
//! text are compared, so a new compiler does not invalidate them.

mod annotation;
mod rustc;

use std::fs;

use annotation::{find_mismatches, parse_annotations};
use rustc::compile_errors;

#[test]
fn macro_errors_match_their_snapshots() {
    trybuild::TestCases::new().compile_fail("snapshots/*.rs");
}

#[test]
fn compiler_errors_match_their_annotations() {
    let mut mismatches = Vec::new();
    for entry in fs::read_dir("annotated").unwrap() {
        let path = entry.unwrap().path();
        let annotations = parse_annotations(&fs::read_to_string(&path).unwrap());
        assert!(!annotations.is_empty(), "{path:?} has no annotation");
        for mismatch in find_mismatches(&annotations, &compile_errors(&path)) {
            mismatches.push(format!("{}: {mismatch}", path.display()));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn a_wrong_code_span_or_text_is_a_mismatch() {
    let path = "annotated/calls.rs";
    let source = fs::read_to_string(path).unwrap();
    let errors = compile_errors(path.as_ref());
    for (correct, wrong, mismatch_count) in [
        ("E0502", "E0499", 2),
        (" ^^^^^", "^^^^^^", 2),
        ("is not a grid", "is a grid", 2),
        ("takes the queue", "takes a queue", 2),
        ("//~ E0133", "", 1),
    ] {
        let annotations = parse_annotations(&source.replace(correct, wrong));
        let mismatches = find_mismatches(&annotations, &errors);
        assert_eq!(mismatches.len(), mismatch_count, "{wrong}: {mismatches:?}");
    }
}
