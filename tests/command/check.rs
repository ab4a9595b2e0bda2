use serde_json::{Value, json};

use super::*;

fn check(text: &str, flags: &[&str]) -> Output {
    run_clkern(
        create_directory(&[("k.cl", text)]),
        &[&["check", "k.cl"], flags].concat(),
    )
}

fn kernels(output: Output) -> Value {
    serde_json::from_str::<Value>(&expect_success(output)).unwrap()["kernels"].take()
}

#[test]
fn a_pointer_that_is_never_written_needs_no_mut() {
    let expected =
        "#[kernel(file = \"k.cl\")]\npub fn saxpy(y: &mut Buffer<f32>, x: &Buffer<f32>, a: f32);\n";
    assert_eq!(
        expect_success(check(SAXPY, &[])),
        format!("use clkern::{{Buffer, kernel}};\n\n{expected}")
    );
}

#[test]
fn the_declarations_in_layouts_rs_are_what_check_prints() {
    let here = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command");
    let args = [
        "check",
        "layouts.cl",
        "-D",
        "LANES=4",
        "-DREAL=float",
        "-DTWICE(x)=(2 * (x))",
    ];
    assert_eq!(
        expect_success(run_clkern(here, &args)),
        include_str!("layouts.rs")
    );
}

#[test]
fn json_describes_each_parameter() {
    let text = "typedef float4 pixel; typedef struct { int a; } S;
        kernel void k(global pixel *out, constant S *s, local unsigned *tile, long n, read_only image2d_t in) { *out = 0; }";
    let param = |name, space, ty, pointer, written| json!({"name": name, "space": space, "type": ty, "pointer": pointer, "written": written});
    let params = [
        param("out", "global", "float4", true, true),
        param("s", "constant", "struct S", true, false),
        param("tile", "local", "uint", true, false),
        param("n", "private", "long", false, false),
        param("in", "global", "image2d_t", false, false),
    ];
    let expected = json!([{"name": "k", "file": "k.cl", "line": 2, "safe": true, "reason": null, "params": params}]);
    assert_eq!(kernels(check(text, &["--json"])), expected);
}

#[test]
fn a_kernel_that_needs_unsafe_is_no_failure() {
    let rust = expect_success(check(FORGED, &[]));
    assert!(
        rust.contains("/// Not checked: k.cl:2: ") && rust.contains("pub unsafe fn poke("),
        "{rust}"
    );
    let kernel = &kernels(check(FORGED, &["--json"]))[0];
    assert_eq!(kernel["safe"], false);
    assert!(kernel["reason"].as_str().unwrap().starts_with("k.cl:2: "));
}

#[test]
fn a_parameter_that_the_host_cannot_share_is_explained() {
    let rust = expect_success(check("kernel void k(global bool *flags) {}", &[]));
    assert!(
        rust.starts_with("// `k` cannot be declared") && rust.contains("`uchar`"),
        "{rust}"
    );
}

#[test]
fn flags_reach_the_preprocessor_and_the_attribute() {
    let directory = create_directory(&[
        ("mes noyaux é/k.cl", "#include <t.h>\nkernel void k(T x) {}"),
        (
            "my headers/t.h",
            "#if WIDE && __OPENCL_C_VERSION__ == 200\ntypedef long T;\n#endif",
        ),
    ]);
    let args = [
        "check",
        "mes noyaux é/k.cl",
        "-I",
        "my headers",
        "-DWIDE",
        "--options",
        "-cl-std=CL2.0",
    ];
    let rust = expect_success(run_clkern(&directory, &args));
    for part in [
        "k(x: i64)",
        "define(WIDE = 1)",
        "include = \"my headers\"",
        "options = \"-cl-std=CL2.0\"",
    ] {
        assert!(rust.contains(part), "{rust}");
    }
}

#[test]
fn an_invalid_file_fails_with_each_error_at_its_position() {
    let syntax = expect_failure(check("kernel void k() {\n    int x = ;\n}", &[]));
    assert!(
        syntax.starts_with("error: ") && syntax.contains("k.cl:2:13"),
        "{syntax}"
    );
    let types = expect_failure(check(
        "void f() { a = 1; }\nkernel void k() { b = 1; }",
        &["--json"],
    ));
    assert!(types.contains("`a`") && types.contains("`b`"), "{types}");
}

#[test]
fn an_unreadable_file_fails_with_the_cause() {
    let directory = create_directory(&[("sub/k.cl", "")]);
    assert!(
        expect_failure(run_clkern(&directory, &["check", "k.cl"]))
            .starts_with("error: cannot read `k.cl`: ")
    );
    assert!(expect_failure(run_clkern(&directory, &["check", "sub"])).contains("is a directory"));
    assert!(expect_failure(check("", &["--options", "-O3"])).contains("`-O3` is not an allowed"));
    assert!(expect_failure(check("", &["--options", "-I sub"])).contains("a flag of its own"));
}
