use super::*;

#[test]
fn the_text_is_self_contained_and_holds_only_safe_kernels() {
    let main = format!("#include \"saxpy.h\"\n{FORGED}");
    let text = expect_success(run_clkern(
        create_directory(&[("k.cl", &main), ("saxpy.h", SAXPY)]),
        &["expand", "k.cl"],
    ));
    assert!(
        text.contains(" saxpy(") && !text.contains(" poke(") && !text.contains("#include"),
        "{text}"
    );
}

#[test]
fn the_target_selects_the_workarounds() {
    let expand_for = |target| {
        expect_success(run_clkern(
            create_directory(&[("k.cl", SAXPY)]),
            &["expand", "k.cl", "--target", target],
        ))
    };
    assert!(expand_for("pocl-7").contains("__builtin_expect"));
    assert!(!expand_for("nvidia").contains("__builtin_expect"));
}

#[test]
fn the_ir_has_checks_until_they_are_expanded() {
    let dump_after = |stage| {
        expect_success(run_clkern(
            create_directory(&[("k.cl", SAXPY)]),
            &["expand", "k.cl", "--ir-after", stage],
        ))
    };
    assert!(dump_after("lower").contains("Check("));
    assert!(!dump_after("bounds_checks").contains("Check("));
}

#[test]
fn an_invalid_file_fails() {
    let error = expect_failure(run_clkern(
        create_directory(&[("k.cl", "#error stop")]),
        &["expand", "k.cl"],
    ));
    assert!(error.starts_with("error: #error stop"), "{error}");
}
