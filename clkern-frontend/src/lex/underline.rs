//! Errors that point at a token.

use super::scan::token_length;
use crate::diagnostic::{Diagnostic, DiagnosticKind, Excerpt};
use crate::source::{Loc, SourceMap};

impl SourceMap {
    pub fn diagnostic(
        &self,
        kind: DiagnosticKind,
        loc: Loc,
        message: impl Into<String>,
    ) -> Diagnostic {
        let (before, after) = self.line_around(loc);
        Diagnostic::new(kind, message).with_excerpt(Excerpt {
            position: self.position(loc),
            line: [before, after].concat(),
            span: before.len()..before.len() + token_length(after),
        })
    }
}
