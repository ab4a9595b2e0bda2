use super::*;

#[test]
fn a_macro_does_not_expand_inside_itself() {
    assert_eq!(run("#define a a b\n#define b a b\na b"), "a a b a b b");
    assert_eq!(
        run("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)"),
        "2 * 9 * g"
    );
    assert_eq!(run("#define id(x) x\n#define z z[0]\nid(id(z))"), "z [ 0 ]");
}

#[test]
fn a_name_without_parentheses_is_no_call() {
    assert_eq!(run("#define f(x) [x]\nf + f\n/* */ (1) f"), "f + [ 1 ] f");
}

#[test]
fn variadic_arguments() {
    let defines = "#define p(f, ...) g(f, ##__VA_ARGS__)\n#define q(rest...) <rest>\n\
                   #define o(...) 0 __VA_OPT__(, (__VA_ARGS__))\n";
    assert_eq!(
        run(format!("{defines}p(1) p(1, 2, 3) p(1,)")),
        "g ( 1 ) g ( 1 , 2 , 3 ) g ( 1 , )"
    );
    assert_eq!(
        run(format!("{defines}q() q(a, (b, c))")),
        "< > < a , ( b , c ) >"
    );
    assert_eq!(run(format!("{defines}o() o(1)")), "0 0 , ( 1 )");
}

#[test]
fn pasting_and_stringifying() {
    assert_eq!(
        run("#define c(a, b, d) a ## b ## d\nc(1,,3) c(,,) c(<,<,=) c(x y, z w, v)"),
        "13 <<= x yz wv"
    );
    assert_eq!(
        run("#define s(x) #x\ns( a  +\n\"q\\n\"'\"' ) s()"),
        r#""a + \"q\\n\"'\"'" """#
    );
    assert_eq!(
        error("#define c(a, b) a ## b\nc(+, -)").message(),
        "`##` cannot join `+` and `-` into one token"
    );
}

#[test]
fn directives_work_among_arguments() {
    assert_eq!(
        run("#define f(a, b) b a\nf(1,\n#if 0\n2\n#else\n3\n#endif\n)"),
        "3 1"
    );
}

#[test]
fn computed_macros() {
    assert_eq!(
        run("__COUNTER__ __COUNTER__\n__LINE__ __FILE__"),
        "0 1 2 \"k/main.cl\""
    );
    assert_eq!(
        run("#line 40 \"a\\\\b.cl\"\n\n__LINE__ __FILE__\n# 7\n__LINE__"),
        r#"41 "a\\b.cl" 7"#
    );
}

#[test]
fn pragmas_become_tokens() {
    assert_eq!(run("#define N 4\n#pragma unroll N\nfor"), "#[unroll 4] for");
    assert_eq!(
        run("#pragma OPENCL EXTENSION cl_khr_fp64:enable"),
        "#[OPENCL EXTENSION cl_khr_fp64 : enable]"
    );
    assert_eq!(
        run("#define P(x) _Pragma(#x)\n#define N 2\na P(unroll N) b"),
        "a #[unroll 2] b"
    );
    assert_eq!(
        run("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA"),
        "A 1"
    );
}

#[test]
fn predefined_macros_can_be_used_and_replaced() {
    assert_eq!(
        run("M_PI_F M_1_PI DBL_MANT_DIG NAN M_X"),
        "3.141592653589793f 0.3183098861837907 53 NAN M_X"
    );
    assert_eq!(
        run("#undef INT_MAX\n#define M_PI 3\nINT_MAX M_PI"),
        "INT_MAX 3"
    );
    assert!(
        run("kernel_exec(64, int4)")
            .starts_with("__kernel __attribute__ ( ( work_group_size_hint ( 64 ,")
    );
}

#[test]
fn a_given_define_cannot_reach_past_its_macro() {
    let with = |name: &str, value: &str| {
        run_with(
            &Input {
                defines: vec![(name.into(), value.into()), ("B".into(), "2".into())],
                ..input("A(1) B")
            },
            &[],
        )
    };
    assert_eq!(with("A(x)", "x + x").unwrap(), "1 + 1 2");
    assert_eq!(with("A", "(x) // c \\").unwrap(), "( x ) ( 1 ) 2");
    for (name, value) in [
        ("A", "1\n#undef B"),
        ("A", "/*"),
        ("A B", "1"),
        ("A() x(", ")"),
        ("A(", ") 1"),
        ("", "A"),
    ] {
        assert_eq!(
            with(name, value).unwrap_err().kind,
            crate::DiagnosticKind::Input,
            "{name}"
        );
    }
}

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let source = Input {
        first_line: 11,
        ..input("#define twice(x) x x\n  int a = twice(1, 2);\n")
    };
    let expected = "\
the macro `twice` takes 1 argument, not 2
  --> k/main.cl:12:11
   |
12 |   int a = twice(1, 2);
   |           ^^^^^";
    assert_eq!(run_with(&source, &[]).unwrap_err().to_string(), expected);
}

#[test]
fn malformed_input_is_named() {
    for (text, message) in [
        ("#define", "expected the name of a macro"),
        ("#define f(a, a)", "two parameters named `a`"),
        ("#define f(a", "expected `)`"),
        ("#define f(a) #b", "followed by a parameter"),
        ("#define f ## b", "a token on each side"),
        ("#define f(a)\nf(1", "no closing `)`"),
        ("#import x", "`#import` is not a directive"),
        ("#error it's   wrong", "#error it's   wrong"),
        ("a /* b", "comment is never closed"),
        ("\"a", "this \" is never closed"),
        ("a \u{2212} b", "U+2212"),
    ] {
        assert!(error(text).message().contains(message), "{}", error(text));
    }
}
