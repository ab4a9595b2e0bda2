use std::path::PathBuf;

use super::*;
use crate::reachable_headers;

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "#define A 1 + \\\n 2 // caf\u{e9}\n#if A\nA __LI\\\nNE__ __LINE__\n#endif\n";
    let latin1: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    for saved in [
        clean.into(),
        latin1,
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace("\\\n", "\\ \t\n").into_bytes(),
        clean.replace(' ', "\u{a0}").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("{clean}\0").into_bytes(),
        clean.trim_end().into(),
    ] {
        assert_eq!(run(&saved), "1 + 2 4 5", "{}", saved.escape_ascii());
    }
}

#[test]
fn text_that_would_be_misread_is_rejected() {
    assert!(error(b"\xff\xfea\0b\0").message().contains("UTF-16"));
    assert!(
        error(b"\"caf\xe9\"")
            .message()
            .contains("save the file as UTF-8")
    );
}

#[test]
fn headers_are_found_beside_their_includer_and_then_in_the_directories() {
    let files = [
        ("k/a.h", "near"),
        ("inc/a.h", "far"),
        ("k/é x/b.h", "#include \"../a.h\"\n__FILE__"),
    ];
    let text = "#include \"a.h\"\n#include <a.h>\n#define H \"é x/b.h\"\n#include H\n#define L <a.h>\n#include L\n\
                #if __has_include(<a.h>) && !__has_include(\"no.h\")\nhas\n#endif";
    let source = Input {
        include_dirs: vec!["inc".into()],
        ..input(text)
    };
    assert_eq!(
        run_with(&source, &files).unwrap(),
        "near far near \"k/é x/b.h\" far has"
    );
    assert_eq!(
        error("#include \"no.h\"").message(),
        "cannot find the header `no.h`; tried `k/no.h`"
    );
}

#[test]
fn a_header_is_skipped_only_if_all_of_it_is_guarded() {
    let twice = |header| {
        run_with(
            &input("#include \"a.h\"\n#include \"./x/../a.h\""),
            &[("k/a.h", header)],
        )
        .unwrap()
    };
    assert_eq!(twice("#pragma once\na"), "a");
    assert_eq!(twice("#ifndef G\n#define G\na\n#endif // G\n"), "a");
    assert_eq!(twice("#ifndef G\n#define G\na\n#endif\nb"), "a b b");
    assert_eq!(twice("b\n#ifndef G\n#define G\na\n#endif"), "b a b");
    assert_eq!(twice("#ifndef G\n#define G\na\n#else\nb\n#endif"), "a b");
    assert_eq!(twice("#ifndef G\na\n#endif"), "a a");
}

#[test]
fn the_prelude_comes_first_and_moves_no_line() {
    let source = Input {
        prelude: "typedef int T;\n\n".into(),
        ..input("__LINE__")
    };
    assert_eq!(run_with(&source, &[]).unwrap(), "typedef int T ; 1");
}

#[test]
fn headers_of_every_branch_are_reachable() {
    let text = "#ifdef __NV\n#include \"nv.h\"\n#define H \"picked.h\"\n#include \"missing.h\"\n#else\n\
                #define S(x) #x\n#define H S(made.h)\n#endif\n#include H\n// #include \"unused.h\"";
    let mut files = headers(&[
        (
            "k/nv.h",
            "#include \"../k/nv.h\"\n#if __has_include(\"maybe.h\")\n#endif",
        ),
        ("k/picked.h", ""),
        ("k/made.h", ""),
        ("k/maybe.h", ""),
        ("k/unused.h", ""),
    ]);
    let mut found = reachable_headers(&input(text), &mut files);
    found.sort();
    assert_eq!(
        found,
        ["k/made.h", "k/maybe.h", "k/nv.h", "k/picked.h"].map(PathBuf::from)
    );
}
