//! Declarations that change the meaning of other code.

use clkern::{Error, Queue};

use crate::{assert_computes, assert_out_of_bounds, launch};

#[track_caller]
fn is_rejected(kernel: (&str, &str), words: &str) {
    match launch(&Queue::new().unwrap(), "", kernel, 0) {
        Err(error @ Error::Source(_)) => assert!(error.to_string().contains(words), "{error}"),
        other => panic!("expected a rejection, got {other:?}"),
    }
}

#[test]
fn a_struct_that_gains_a_pointer_after_a_cast() {
    let helpers = |member| {
        format!(
            "struct S; struct S *view(long *p) {{ return (struct S *)p; }} struct S {{ {member}; }};"
        )
    };
    let setup = "long words[8] = { i };";
    is_rejected(
        (
            &helpers("global int *p"),
            &format!("{setup} *view(words)->p = 1;"),
        ),
        "forge a pointer",
    );
    assert_computes(
        "",
        (
            &helpers("long v"),
            &format!("{setup} a[i] = view(words)->v;"),
        ),
        |i| i,
    );
}

#[test]
fn a_variable_keeps_the_type_of_its_first_declaration() {
    for (first, second) in [
        ("int t[1000]", "int t[2] = { 1, 2 }"),
        ("long t[]", "char t[] = { 1 }"),
        ("int *constant t", "long t = 1"),
    ] {
        let helpers =
            format!("extern constant {first}; int f(void) {{ return t[999]; }} constant {second};");
        is_rejected((&helpers, "a[i] = f();"), "`t` was declared before");
    }
}

#[test]
fn an_array_gets_its_length_from_either_declaration() {
    for [first, second] in [["", "3"], ["3", ""]] {
        let helpers = format!(
            "extern constant int t[{first}]; int f(int i) {{ return t[i]; }} constant int t[{second}] = {{ 5, 6 }};"
        );
        assert_computes("", (&helpers, "a[i] = f(i % 3);"), |i| {
            [5, 6, 0][i as usize % 3]
        });
        assert_out_of_bounds("", (&helpers, "a[i] = f(3);"), "t");
    }
}

#[test]
fn a_definition_cannot_drop_a_const_that_hides_a_write() {
    let helpers = "void poke(global const int **p); void pass(global const int *p) { poke(&p); }
        void poke(global int **p) { **p = 1; }";
    is_rejected((helpers, "pass(a);"), "`poke` was declared before");
}

#[test]
fn a_const_that_is_changed_or_skipped_proves_nothing() {
    assert_out_of_bounds(
        "",
        (
            "",
            "const int last = 3; int t[4]; *(int *)&last = n; a[i] = t[last];",
        ),
        "t",
    );
    assert_out_of_bounds(
        "",
        (
            "",
            "const int end = 4; int t[4]; *(int *)&end = n; for (int j = 0; j < end; j++) t[j] = j; a[i] = t[1];",
        ),
        "t",
    );
    assert_out_of_bounds(
        "",
        (
            "",
            "int t[4]; if (n) goto past; const int one = 1; past: a[i] = t[one - 1];",
        ),
        "t",
    );
    assert_computes(
        "",
        (
            "",
            "const int len = 2, *p = &len; int t[len]; a[i] = sizeof t + *p;",
        ),
        |_| 10,
    );
}

#[test]
fn pragma_pack_lays_out_structs() {
    let helpers = "#pragma pack(push, outer, 1)
        struct One { char c; int v; };
        #pragma pack(push)
        #pragma pack(2)
        struct Two { char c; int v; };
        #pragma pack(pop, outer)
        struct Four { char c; int v; };";
    let sizes = "a[i] = 100 * sizeof(struct One) + 10 * sizeof(struct Two) + sizeof(struct Four);";
    assert_computes("", (helpers, sizes), |_| 568);
    let read = "uchar bytes[5] = { 9, i, 1 }; a[i] = ((struct One *)bytes)->v;";
    assert_computes("", (helpers, read), |i| 256 + i);
    is_rejected(("#pragma pack(3)", ""), "`#pragma pack` takes");
}

#[test]
fn either_pragma_keeps_a_product_from_being_fused() {
    // Rounding the square drops its last term, 2⁻²⁴, which a fused operation would keep.
    let body = "float x = n + 0x1.001p0f; a[i] = (x * x - 0x1.002p0f) * 0x1p24f;";
    for family in ["OPENCL", "STDC"] {
        let pragma = format!("#pragma {family} FP_CONTRACT OFF");
        assert_computes("", (&pragma, body), |_| 0);
    }
}

#[test]
fn an_overload_leaves_other_types_to_the_built_in() {
    let helpers = "int __attribute__((overloadable)) sign(int x) { return 100 * x; }";
    assert_computes(
        "",
        (helpers, "a[i] = sign(0.5f) + sign(i) + sign((short)1);"),
        |i| 101 + 100 * i,
    );
}

#[test]
fn the_better_match_of_an_overload_and_a_built_in_is_called() {
    for (overload, call, is_called) in [
        ("int clz(int x)", "clz((uchar)1)", false),
        (
            "int max(float2 x, int y)",
            "((float2)max((float2)7, 1.0f)).x",
            false,
        ),
        (
            "int select(int2 x, int2 y, int which)",
            "select((int2)7, (int2)7, 1u)",
            true,
        ),
    ] {
        let helpers = format!("__attribute__((overloadable)) {overload} {{ return -1; }}");
        let expected = if is_called { -1 } else { 7 };
        assert_computes("", (&helpers, &format!("a[i] = {call};")), |_| expected);
    }
}

#[test]
fn an_extern_variable_is_the_one_that_is_defined_later() {
    let read = "int f(void) { extern constant int m; return m; }";
    let defined = format!("{read} constant int m = 5;");
    assert_computes("", (&defined, "a[i] = f() + m;"), |_| 10);
    assert_computes("", (read, "a[i] = 1;"), |_| 1);
    is_rejected((read, "a[i] = f();"), "`m` is declared but not defined");
    let copied = "extern constant int m; constant int *constant p = &m;";
    is_rejected((copied, "a[i] = *p;"), "`m` is declared but not defined");
}
