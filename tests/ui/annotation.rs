//! Comments that state the compile errors of the line of code above them.
//!
//! | Comment | Expects |
//! | --- | --- |
//! | `//~ E0502` | an error with this code; `error` stands for one without a code |
//! | `//~ E0080: text` | the same, with `text` in its message, labels or notes |
//! | `//   ^^^ E0080: text` | the same, with its primary span on these columns |
//! | `//\| text` | more text in the previous error |

use std::ops::Range;

use crate::rustc::CompileError;

#[derive(Debug)]
pub struct Annotation {
    line: usize,
    columns: Option<Range<usize>>,
    code: String,
    texts: Vec<String>,
}

impl Annotation {
    fn matches(&self, error: &CompileError) -> bool {
        self.line == error.line
            && self.code == error.code
            && (self.columns.as_ref()).is_none_or(|columns| *columns == error.columns)
            && self.texts.iter().all(|text| error.text.contains(text))
    }
}

pub fn parse_annotations(source: &str) -> Vec<Annotation> {
    let mut annotations = Vec::<Annotation>::new();
    let mut code_line = 0;
    for (number, line) in (1..).zip(source.lines()) {
        let Some(comment) = line.trim_start().strip_prefix("//") else {
            code_line = number;
            continue;
        };
        let (marker, rest) = comment.trim_start().split_once(' ').unwrap_or_default();
        if marker == "|" {
            annotations.last_mut().unwrap().texts.push(rest.to_owned());
        } else if marker.starts_with(['~', '^']) {
            let (code, text) = rest.split_once(": ").unwrap_or((rest, ""));
            let start = line.find(marker).unwrap() + 1;
            annotations.push(Annotation {
                line: code_line,
                columns: (marker != "~").then_some(start..start + marker.len()),
                code: code.to_owned(),
                texts: vec![text.to_owned()],
            });
        }
    }
    annotations
}

/// Describes each annotation without an error, and each error without an annotation.
pub fn find_mismatches(annotations: &[Annotation], errors: &[CompileError]) -> Vec<String> {
    let mut unmatched: Vec<_> = errors.iter().collect();
    let mut mismatches = Vec::new();
    for annotation in annotations {
        match unmatched.iter().position(|error| annotation.matches(error)) {
            Some(index) => _ = unmatched.remove(index),
            None => mismatches.push(format!("missing {annotation:?}")),
        }
    }
    mismatches.extend(
        unmatched
            .iter()
            .map(|error| format!("unexpected {error:?}")),
    );
    mismatches
}
