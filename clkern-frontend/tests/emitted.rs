//! The text that each kernel in `tests/kernels` is compiled to for each target. `INSTA_UPDATE=always` renews it.
//!
//! A kernel is launched over 1,024 work-items in groups of 64, with buffers of 64 KiB, and 1,000 for each number. Its
//! comments may give build options after `// options:`, and after `// variant:` the words that [`emit`] looks for.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use clkern_frontend::{
    ArgFact, CheckSet, Geometry, Headers, Input, Options, Padding, ParamKind, Target, Unit, Variant,
};

struct Case {
    name: String,
    source: String,
}

impl Case {
    fn get_comment(&self, prefix: &str) -> &str {
        (self
            .source
            .lines()
            .find_map(|line| line.strip_prefix(prefix)))
        .unwrap_or_default()
    }

    /// Each distinct text, with the targets that get it.
    fn emit_for_all_targets(&self) -> Vec<(Vec<&'static str>, String)> {
        let mut texts: Vec<(Vec<_>, String)> = Vec::new();
        for name in Target::list_names() {
            let text = emit(self, &Target::from_name(name).unwrap());
            match texts.iter_mut().find(|(_, known)| *known == text) {
                Some((targets, _)) => targets.push(name),
                None => texts.push((vec![name], text)),
            }
        }
        texts
    }
}

fn read_cases() -> Vec<Case> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    let read_case = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        Case {
            name: path.file_stem().unwrap().to_str().unwrap().into(),
            source: fs::read_to_string(path).unwrap(),
        }
    };
    let cases: Vec<_> = fs::read_dir(directory).unwrap().map(read_case).collect();
    assert!(!cases.is_empty());
    cases
}

fn emit(case: &Case, target: &Target) -> String {
    let input = Input {
        path: format!("{}.cl", case.name).into(),
        text: case.source.as_bytes().to_vec().into(),
        options: Options::parse(case.get_comment("// options:")).unwrap(),
        ..Input::default()
    };
    let unit = Unit::parse(&input, target, &mut Headers::default())
        .unwrap_or_else(|error| panic!("{error}"));
    let kernel = unit.check(0).unwrap_or_else(|error| panic!("{error}"));
    let number = 1000i32.to_ne_bytes();
    let args: Vec<_> = (unit.kernels()[0].params.iter())
        .map(|param| match param.kind {
            ParamKind::Value(_) => ArgFact::Value(&number),
            ParamKind::Pointer { .. } => ArgFact::Memory {
                bytes: 64 << 10,
                align: 128,
            },
            ParamKind::Image(..) => ArgFact::Image([1024, 1024, 1]),
            ParamKind::Sampler => ArgFact::Sampler,
        })
        .collect();
    let geometry = Geometry {
        global: [1024, 1, 1],
        local: [64, 1, 1],
    };
    let has = |word| case.get_comment("// variant:").contains(word);
    let variant = Variant {
        checks: if has("all-checks") {
            CheckSet::ALL
        } else {
            kernel.needed_checks(&geometry, &args)
        },
        padding: Padding {
            dimensions: has("padded").into(),
            is_wide: has("wide"),
            coarse_axis: has("coarse").then_some(0),
        },
        has_offsets: has("views"),
    };
    // The entry's name may hold a hash of the text.
    let emitted = kernel.emit(variant);
    emitted.text.replace(&emitted.entry, "clkern_k")
}

#[test]
fn the_text_matches_its_snapshot() {
    for case in read_cases() {
        let mut snapshot = String::new();
        for (targets, text) in case.emit_for_all_targets() {
            snapshot += &format!("// ---- {} ----\n", targets.join(", "));
            // The preamble and the `#line` directives would only hide the code.
            snapshot.extend(
                text.split_inclusive('\n')
                    .filter(|line| !line.starts_with('#')),
            );
            snapshot.push('\n');
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(&*case.name, snapshot);
        });
    }
}

#[test]
fn clang_accepts_the_text_without_a_warning() {
    for case in read_cases() {
        for (targets, text) in case.emit_for_all_targets() {
            let triple = if targets == ["nvidia"] {
                "nvptx64-nvidia-nvcl"
            } else {
                "spir64"
            };
            let mut clang = Command::new("clang")
                .args([
                    "-x",
                    "cl",
                    "-target",
                    triple,
                    "-fsyntax-only",
                    "-Wall",
                    "-Werror",
                    "-cl-std=CL1.2",
                ])
                .args(case.get_comment("// options:").split_whitespace())
                .arg("-")
                .stdin(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .expect("clang is installed");
            clang
                .stdin
                .take()
                .unwrap()
                .write_all(text.as_bytes())
                .unwrap();
            let output = clang.wait_with_output().unwrap();
            let messages = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success(),
                "{} for {targets:?}:\n{messages}\n{text}",
                case.name
            );
        }
    }
}
