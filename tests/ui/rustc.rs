//! Compiles one file against clkern, and reads rustc's JSON diagnostics.

use std::iter::successors;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

#[derive(Debug)]
pub struct CompileError {
    pub line: usize,
    pub columns: Range<usize>,
    /// Such as `E0502`, or `error` if there is none.
    pub code: String,
    /// The message, the labels and the notes, without the quoted source.
    pub text: String,
}

/// The arguments that let rustc find clkern and its dependencies.
static LIBRARY_ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    // With the flags of `scripts/test`, cargo finds everything built and only lists it.
    let output = Command::new(env!("CARGO"))
        .args(["test", "--workspace", "--all-features", "--test=ui"])
        .args(["--no-run", "--quiet", "--message-format=json"])
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "cargo failed: {}", output.status);
    let mut arguments = Vec::new();
    for artifact in parse_json_lines(&output.stdout) {
        for file in array_items(&artifact["filenames"]).filter_map(Value::as_str) {
            let directory = Path::new(file).parent().unwrap();
            arguments.push(format!("-Ldependency={}", directory.display()));
            if artifact["target"]["name"] == "clkern" && file.ends_with(".rmeta") {
                arguments.push(format!("--extern=clkern={file}"));
            }
        }
    }
    arguments.dedup();
    arguments
});

pub fn compile_errors(path: &Path) -> Vec<CompileError> {
    let output = Command::new("rustc")
        .args(["--edition=2024", "--emit=metadata", "--error-format=json"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .args(&*LIBRARY_ARGUMENTS)
        .arg(path)
        .output()
        .unwrap();
    parse_json_lines(&output.stderr)
        .filter(|diagnostic| diagnostic["level"] == "error")
        .filter_map(|diagnostic| parse_error(&diagnostic, path))
        .collect()
}

/// `None` for the final summary, which has no span.
fn parse_error(diagnostic: &Value, path: &Path) -> Option<CompileError> {
    let primary = array_items(&diagnostic["spans"]).find(|span| span["is_primary"] == true)?;
    // The span of a `panic!` is in the standard library; rustc shows its call site.
    let span = successors(Some(primary), |span| span["expansion"].get("span"))
        .find(|span| span["file_name"].as_str() == path.to_str())
        .unwrap_or(primary);
    let get_number = |key: &str| span[key].as_u64().unwrap() as usize;
    let notes = array_items(&diagnostic["children"]).map(|child| &child["message"]);
    let texts: Vec<_> = [&diagnostic["message"], &primary["label"]]
        .into_iter()
        .chain(notes)
        .filter_map(Value::as_str)
        .collect();
    Some(CompileError {
        line: get_number("line_start"),
        columns: get_number("column_start")..get_number("column_end"),
        code: (diagnostic["code"]["code"].as_str().unwrap_or("error")).to_owned(),
        text: texts.join("\n"),
    })
}

fn parse_json_lines(bytes: &[u8]) -> impl Iterator<Item = Value> {
    let values = serde_json::Deserializer::from_slice(bytes).into_iter();
    values.map(Result::unwrap)
}

fn array_items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
