use super::*;
use crate::{MacroProbe, Options};

fn holds(condition: &str) -> bool {
    run(format!(
        "#define D defined(D)\n#if {condition}\nyes\n#endif"
    )) == "yes"
}

#[test]
fn expressions_follow_the_rules_of_c() {
    for condition in [
        "-1 > 0u",
        "1 + 2 * 3 == 7",
        "0 && 1 / 0 || 1",
        "(1 ? -1 : 0u) > 0",
        "-8 >> 1 == -4",
        "'\\n' == 10 && '\\377' < 0",
        "010 + 0x10 + 0b10 == 26L",
        "D && !defined E && !E",
        "true && !false",
        "-7 / 2 == -3",
        "0 ? 0 : 0 ? 0 : 1",
    ] {
        assert!(holds(condition), "{condition}");
        assert!(!holds(&format!("!({condition})")), "{condition}");
    }
}

#[test]
fn a_skipped_branch_may_hold_anything() {
    assert_eq!(
        run(
            "#if 0\nit's @ \"\n#bad\n#if 1 /\n#else\n#endif\n/*\n#endif */\n#elif 1\na\n#elif 1 / 0\n#endif"
        ),
        "a"
    );
}

#[test]
fn malformed_conditions_are_named() {
    for (text, message) in [
        ("#if 1", "no `#endif`"),
        ("#if 0", "no `#endif`"),
        ("#endif", "has no `#if`"),
        ("#if 0\n#else\n#else\n#endif", "after `#else`"),
        ("#if 1 / 0\n#endif", "divides by zero"),
        ("#if 1.5\n#endif", "`1.5` is none"),
        ("#if\n#endif", "expected a value"),
        ("#if defined(\n#endif", "name of a macro"),
        ("#if F(1)\n#endif", "`F` is not defined"),
    ] {
        assert!(error(text).message().contains(message), "{}", error(text));
    }
}

#[test]
fn device_macros_follow_the_target_and_options() {
    assert!(holds(
        "cl_khr_fp64 && __IMAGE_SUPPORT__ && __OPENCL_C_VERSION__ == CL_VERSION_1_2 && defined CLK_RGBA"
    ));
    assert!(!holds(
        "defined cl_khr_fp16 || defined __opencl_c_fp64 || defined __FAST_RELAXED_MATH__"
    ));
    assert!(holds(
        "__has_attribute(__packed__) && !__has_builtin(__builtin_trap) && defined __has_include"
    ));
    let options = Options::parse("-cl-std=CL3.0 -cl-fast-relaxed-math").unwrap();
    let source = Input {
        options,
        ..input("__OPENCL_C_VERSION__ __opencl_c_fp64 __FAST_RELAXED_MATH__")
    };
    assert_eq!(run_with(&source, &[]).unwrap(), "300 1 1");
}

#[test]
fn the_driver_is_asked_only_what_the_source_tests() {
    let probe =
        |source: &Input, target: &Target| MacroProbe::new(source, target, &mut headers(&[]));
    let mut target = Target::common();
    let portable = input(
        "#ifndef __GUARD__\n#define __GUARD__\n#if FAST || cl_khr_fp64 && cl_khr_int64_base_atomics || __cplusplus\n#endif\n#endif",
    );
    assert!(probe(&portable, &target).is_none());

    let source = input(
        "#ifndef __clang__\n#error no\n#elif __clang_major__ > 9 && !_X\n__clang_major__\n#endif",
    );
    for (name, answer) in [("__clang__", "(1)\n\0"), ("__clang_major__", "\n(15)\n\0")] {
        let probe = probe(&source, &target).unwrap();
        assert!(probe.source().contains(&format!("#ifdef {name}\n")));
        probe.record_answer(answer.as_bytes(), &mut target);
    }
    assert!(probe(&source, &target).is_none());
    assert_eq!(
        spell(&preprocess(&source, &target, &mut headers(&[])).unwrap()),
        "15"
    );
}

#[test]
fn extension_macros_follow_the_compiler_and_not_the_extension_list() {
    let source = input("#ifdef cl_khr_subgroups\nyes\n#else\nno\n#endif");
    for (is_listed, answer, expected) in [
        (true, "\n\0", "no"),
        (true, "(1)\n\0", "yes"),
        (false, "(1)\n\0", "yes"),
    ] {
        let mut target = Target::common();
        (target.extensions).extend(is_listed.then(|| "cl_khr_subgroups".to_owned()));
        let probe = MacroProbe::new(&source, &target, &mut headers(&[])).unwrap();
        probe.record_answer(answer.as_bytes(), &mut target);
        assert!(MacroProbe::new(&source, &target, &mut headers(&[])).is_none());
        let preprocessed = preprocess(&source, &target, &mut headers(&[])).unwrap();
        assert_eq!(spell(&preprocessed), expected);
    }
}
