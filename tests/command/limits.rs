//! Sources past the limits in docs/command.md are rejected with an error that names the limit, and those at a limit still work.

use super::*;

fn make_kernel(declarations: &str, body: &str) -> String {
    format!("{declarations}\nkernel void k(global int *out, int n) {{ {body} }}")
}

/// Types `T0` to `T{count}`, where `form` makes each of the one before it.
fn make_chain(count: usize, form: &str) -> String {
    let link = |at: usize| {
        form.replace("OLD", &format!("T{at}"))
            .replace("NEW", &format!("T{}", at + 1))
    };
    "typedef char T0;".to_owned() + &(0..count).map(link).collect::<String>()
}

fn make_nested(depth: usize, open: &str, core: &str, close: &str) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn expand(text: &str) -> Output {
    run_clkern(create_directory(&[("k.cl", text)]), &["expand", "k.cl"])
}

#[test]
fn input_past_a_limit_is_rejected() {
    for (text, limit) in [
        (
            make_kernel("", &make_nested(100_000, "{", "", "}")),
            "4096 levels",
        ),
        (
            make_kernel("", &make_nested(100_000, "(", "n", ")")),
            "4096 levels",
        ),
        (
            make_kernel("", &make_nested(100_000, "", "n", " + n")),
            "4096 levels",
        ),
        (
            make_kernel("", &make_nested(100_000, "if (n) {} else ", ";", "")),
            "4096 levels",
        ),
        (
            make_chain(1000, "typedef OLD *NEW;"),
            "32 pointer and array levels",
        ),
        (
            make_chain(1000, "typedef struct { OLD a; } NEW;"),
            "64 deep",
        ),
        (
            make_chain(60, "typedef union { OLD a, b; } NEW;"),
            "65536 members",
        ),
        (
            make_chain(30, "typedef OLD NEW[1024];"),
            "1099511627776 bytes",
        ),
    ] {
        let error = expect_failure(expand(&text));
        assert!(error.contains(limit), "{error:.300}");
    }
}

#[test]
fn a_call_chain_past_the_limit_needs_unsafe() {
    let calls = make_chain(6000, "void call_NEW(global int *p) { call_OLD(p); }");
    let text = make_kernel(
        &format!("void call_T0(global int *p) {{}} {calls}"),
        "call_T6000(out);",
    );
    let rust = expect_success(run_clkern(
        create_directory(&[("k.cl", &text)]),
        &["check", "k.cl"],
    ));
    assert!(
        rust.contains("16384 levels") && rust.contains("unsafe fn k("),
        "{rust}"
    );
}

#[test]
fn deep_nesting_within_the_limits_fits_the_stack() {
    let calls = make_chain(5000, "void call_NEW(global int *p) { call_OLD(p + 1); }");
    for text in [
        make_kernel(
            "",
            &make_nested(1000, "for (int i = 0; i < n; i++) ", "out[i] = 1;", ""),
        ),
        make_kernel(
            "",
            &make_nested(
                1000,
                "if (out[n]) {} else ",
                "barrier(CLK_LOCAL_MEM_FENCE);",
                "",
            ),
        ),
        make_kernel("", &(make_nested(1000, "out[", "n", "]") + "++;")),
        make_kernel(
            "",
            &format!("out[{}] = 1;", make_nested(4000, "", "n", " + n")),
        ),
        make_kernel(
            &format!("void call_T0(global int *p) {{ *p = 1; }} {calls}"),
            "call_T5000(out);",
        ),
        make_kernel(
            &make_chain(64, "typedef struct { OLD a[1]; } NEW;"),
            "T64 deep = { n }; *(global T64 *)out = deep;",
        ),
    ] {
        assert!(expect_success(expand(&text)).contains(" k("), "{text:.200}");
    }
}
