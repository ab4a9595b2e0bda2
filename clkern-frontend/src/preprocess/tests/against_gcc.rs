//! Seeded programs, preprocessed by us and by `gcc -E`. `CLKERN_SEEDS=1000..2000` picks others.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::*;
use crate::DiagnosticKind;

/// Each macro's name, parameters and number of arguments.
const MACROS: [(&str, &str, usize); 10] = [
    ("A", "", 0),
    ("B", "", 0),
    ("AB", "", 0),
    ("n", "()", 0),
    ("f", "(x)", 1),
    ("fA", "(x)", 1),
    ("g", "(x, y)", 2),
    ("h", "(y,x)", 2),
    ("v", "(x, ...)", 3),
    ("w", "(x, y...)", 1),
];
const BINARY: [&str; 18] = [
    "+", "-", "*", "/", "%", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "&&",
    "||",
];

struct Generator(Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn program(&mut self) -> String {
        let mut text: String = MACROS.map(|signature| self.define(signature)).concat();
        for _ in 0..6 {
            let (signature, tokens) = (self.pick(&MACROS), self.tokens(&[], 3));
            _ = match self.0.u8(..8) {
                0 => write!(text, "#undef {}\n{}", signature.0, self.define(signature)),
                1 => write!(
                    text,
                    "#undef {0}\n#ifndef {0}\n{tokens};\n#endif\n",
                    signature.0
                ),
                2 | 3 => {
                    let (first, second) = (self.expression(4), self.expression(3));
                    write!(
                        text,
                        "#if {first}\n1;\n#elif {second}\n{tokens};\n#else\n3;\n#endif\n"
                    )
                }
                _ => writeln!(
                    text,
                    "{};",
                    tokens.replace("/**/", self.pick(&["\n", "/* a\n*/", " // c\n", " \\\n"]))
                ),
            };
        }
        text
    }

    fn define(&mut self, (name, params, _): (&str, &str, usize)) -> String {
        let names: Vec<_> = [("x", "x"), ("y", "y"), (" ...", "__VA_ARGS__")]
            .into_iter()
            .filter_map(|(written, used)| params.contains(written).then_some(used))
            .collect();
        let mut body = self.tokens(&names, 1);
        if let Some(&last) = names.last() {
            let param = self.pick(&names);
            _ = match (self.0.u8(..8), name) {
                (0, _) => write!(body, " #{param}"),
                (1, _) => write!(body, " {param} ## {}", self.pick(&["A", "B", "1", last])),
                (2, _) => write!(
                    body,
                    " {} ## {param} ## {last}",
                    self.pick(&["f", "A", "x"])
                ),
                (3 | 4, "v" | "w") => write!(body, " (0 , ## {last})"),
                (5, "v") => write!(body, " __VA_OPT__([ {param} ])"),
                _ => Ok(()),
            };
        }
        format!("#define {name}{params} {body}\n")
    }

    fn tokens(&mut self, params: &[&str], depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..self.0.u8(..4) {
            let (name, written, count) = self.pick(&MACROS);
            match self.0.u8(..10) {
                0..4 if !params.is_empty() => text += self.pick(params),
                0..6 if depth > 0 && !written.is_empty() => {
                    let args: Vec<_> = (0..count).map(|_| self.tokens(params, depth - 1)).collect();
                    let callee = if self.0.u8(..6) == 0 && count == 1 {
                        ""
                    } else {
                        name
                    };
                    _ = write!(
                        text,
                        "{callee}{}({})",
                        self.pick(&["", "", "/**/"]),
                        args.join(",")
                    );
                }
                6 => text += self.pick(&["+", "->", "<<=", "1e+3", ".5f", r#""a\"b""#, r"'\\'"]),
                7 => text += self.pick(&["a", "b", "1", "2"]),
                _ => text += name,
            }
            text += self.pick(&[" ", " ", "  ", "/**/"]);
        }
        text
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            let atoms = [
                "0",
                "1",
                "2",
                "7u",
                "63",
                "017",
                "0xffffffffffffffff",
                "'a'",
                "5LL",
                "none",
                "defined A",
                "defined(z)",
            ];
            return self.pick(&atoms).to_owned();
        }
        let [a, b, c] = [(); 3]
            .map(|()| self.0.u32(..depth))
            .map(|depth| self.expression(depth));
        match self.0.u8(..8) {
            0 => format!("{} {a}", self.pick(&["-", "+", "~", "!"])),
            1 => format!("({a} ? {b} : {c})"),
            _ => match self.pick(&BINARY) {
                // gcc gives an unevaluated division by zero the type of its left operand.
                operator @ ("/" | "%") => format!("({a} {operator} ({b} | 1))"),
                operator => format!("{a} {operator} {b}"),
            },
        }
    }
}

fn gcc(text: &str) -> Option<String> {
    let mut child = Command::new("gcc")
        .args([
            "-E",
            "-P",
            "-w",
            "-undef",
            "-nostdinc",
            "-std=gnu17",
            "-x",
            "c",
            "-",
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("this test needs gcc");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    output.status.success().then(|| run(output.stdout))
}

/// Compilers differ on the spaces that `#` keeps beside a macro that expands to nothing.
fn unspace_strings(tokens: String) -> String {
    let mut in_string = false;
    let mut previous = ' ';
    let keep = |&c: &char| {
        in_string ^= c == '"' && previous != '\\';
        previous = c;
        !(in_string && c == ' ')
    };
    tokens.chars().filter(keep).collect()
}

#[test]
fn generated_programs_agree_with_gcc() {
    let seeds = std::env::var("CLKERN_SEEDS").map_or(0..300, |text| {
        let (start, end) = text.split_once("..").expect("CLKERN_SEEDS is a range");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let mut accepted = 0;
    for seed in seeds.clone() {
        let text = Generator(Rng::with_seed(seed)).program();
        let ours = run_with(&input(&text), &[]);
        if ours
            .as_ref()
            .is_err_and(|error| error.kind == DiagnosticKind::Limit)
        {
            continue;
        }
        accepted += u64::from(ours.is_ok());
        let (ours, theirs) = (
            ours.ok().map(unspace_strings),
            gcc(&text).map(unspace_strings),
        );
        assert_eq!(ours, theirs, "seed {seed}:\n{text}");
    }
    assert!(
        accepted > (seeds.end - seeds.start) / 2,
        "only {accepted} programs were valid"
    );
}
