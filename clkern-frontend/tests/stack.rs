//! No stage overflows the stack that docs/command.md requires, and deep input loses no proof.

use std::thread;

use clkern_frontend::{
    ArgFact, Geometry, Headers, Input, MacroProbe, Padding, Target, Unit, Variant,
};

const CALLER_STACK_BYTES: usize = 512 << 10;

/// Runs every stage on a kernel, with one element and `n` = 0. Returns whether all its accesses were proved.
fn compile_on_small_stack(declarations: &str, body: &str) -> bool {
    let text = format!("{declarations}\nkernel void k(global int *out, int n) {{ {body} }}");
    let compile = move || {
        let input = Input {
            text: text.into_bytes().into(),
            ..Input::default()
        };
        let (target, mut headers) = (Target::common(), Headers::default());
        assert!(MacroProbe::new(&input, &target, &mut headers).is_none());
        let checked = Unit::parse(&input, &target, &mut headers)
            .unwrap()
            .check(0)
            .unwrap();
        let geometry = Geometry {
            global: [1; 3],
            local: [1; 3],
        };
        let args = [
            ArgFact::Memory { bytes: 4, align: 4 },
            ArgFact::Value(&[0; 4]),
        ];
        let checks = checked.needed_checks(&geometry, &args);
        // Two work-items, so that the search for a race runs too.
        let global = [2, 1, 1];
        _ = checked.check_races(&Geometry { global, ..geometry }, &args);
        checked.emit(Variant {
            checks,
            padding: Padding::default(),
            has_offsets: false,
        });
        checked.explain(checks).iter().all(|access| access.proved)
    };
    let builder = thread::Builder::new().stack_size(CALLER_STACK_BYTES);
    builder.spawn(compile).unwrap().join().unwrap()
}

/// `template` for each number below `count`, with `OLD` replaced by that number and `NEW` by the next.
fn chain(count: usize, template: &str) -> String {
    let link = |n: usize| {
        template
            .replace("OLD", &n.to_string())
            .replace("NEW", &(n + 1).to_string())
    };
    (0..count).map(link).collect()
}

#[test]
fn nesting_of_any_depth_fits() {
    for depth in [10, 25, 50, 60, 100, 900] {
        let nest = |open: &str, core: &str, close: &str| {
            [&open.repeat(depth), core, &close.repeat(depth)].concat()
        };
        for body in [
            format!("out[{}] = 1;", nest("(", "n", ")")),
            format!("out[{}] = 1;", nest("ID(", "n", ")")),
            format!("out[{}] = 1;", nest("", "0", " * 1")),
            format!("out[0] = {};", nest("min(n, ", "n", ")")),
            format!("out[0] = {};", nest("n ? 1 : ", "n", "")),
            nest("if (n < 9) ", "out[n] = 1;", ""),
        ] {
            assert!(
                compile_on_small_stack("#define ID(x) x", &body),
                "{depth}: {body:.60}"
            );
        }
        let functions = "int f0(int n) { return n; }".to_owned()
            + &chain(depth, "int fNEW(int n) { return fOLD(n); }");
        assert!(
            compile_on_small_stack(&functions, &format!("out[f{depth}(n)] = 1;")),
            "{depth}"
        );
    }
}

#[test]
fn long_chains_of_values_fit() {
    let constants = chain(1000, "const int cNEW = cOLD;");
    let body = format!("const int c0 = 1; {constants} int a[c1000]; out[sizeof a - 4] = 1;");
    assert!(compile_on_small_stack("", &body));
    let body = chain(1000, "n = (n ^ OLD) / 2;") + "if (n < 0) out[n] = 1;";
    assert!(compile_on_small_stack("", &body));
}

#[test]
fn the_deepest_type_fits() {
    let template = format!("typedef struct {{ TOLD a{}; }} TNEW;", "[1]".repeat(30));
    let types = "typedef int T0;".to_owned() + &chain(64, &template);
    assert!(compile_on_small_stack(
        &types,
        "T64 deep = { n }; *(global T64 *)out = deep;"
    ));
}
