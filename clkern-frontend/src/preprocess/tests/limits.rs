use super::*;
use crate::DiagnosticKind;

#[track_caller]
fn assert_past_limit(result: Result<String, Diagnostic>, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, DiagnosticKind::Limit, "{error}");
    assert!(error.message().contains(words), "{error}");
    assert!(error.to_string().len() < 1000);
}

#[test]
fn runaway_expansion_is_rejected() {
    for (body, seed) in [
        ("x x x x x x x x", "1"),
        ("x x x x x x x x", "()"),
        ("j(x, x)", "a"),
        ("s(x x)", "a"),
    ] {
        let call = format!("{}{seed}{}", "f(".repeat(60), ")".repeat(60));
        let text = format!("#define j(a, b) a ## b\n#define s(a) #a\n#define f(x) {body}\n{call}");
        assert_past_limit(run_with(&input(text), &[]), "this macro expands");
    }
}

#[test]
fn deep_nesting_is_rejected_on_a_small_stack() {
    let nest = |open: &str, close: &str| format!("{}1{}", open.repeat(1100), close.repeat(1100));
    let texts = [
        format!("#define f(x) x\n{}", nest("f(", ")")),
        format!("#if {}", nest("(", ")")),
        format!("#if {}", nest("!", "")),
        format!("#if {}", nest("1 ? 1 : ", "")),
    ];
    let check = move || {
        texts
            .iter()
            .for_each(|text| assert_past_limit(run_with(&input(text), &[]), "nesting"))
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn long_chains_need_no_limit() {
    let chain: String = (0..5000)
        .map(|n| format!("#define m{n} m{}\n", n + 1))
        .collect();
    assert_eq!(
        run(format!(
            "{chain}{}m0\n{}",
            "#if 1\n".repeat(5000),
            "#endif\n".repeat(5000)
        )),
        "m5000"
    );
}

#[test]
fn runaway_inclusion_is_rejected() {
    let source = input("#include \"a.h\"");
    assert_past_limit(
        run_with(&source, &[("k/a.h", "#include \"a.h\"")]),
        "include itself",
    );
    let many = |name| format!("#include \"{name}\"\n").repeat(400);
    assert_past_limit(
        run_with(
            &source,
            &[
                ("k/a.h", &many("b.h")),
                ("k/b.h", &many("c.h")),
                ("k/c.h", ""),
            ],
        ),
        "includes",
    );
}

#[test]
fn a_huge_source_is_rejected() {
    assert_past_limit(run_with(&input(vec![b' '; 65 << 20]), &[]), "64 MiB");
}
