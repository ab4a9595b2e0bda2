//! Errors in OpenCL C source, and how they are shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::interface::Position;

/// What is wrong with a source, and where.
///
/// It displays as its message, followed by the offending line with a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The class of the error.
    pub kind: DiagnosticKind,
    details: Box<Details>,
}

/// The class of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiagnosticKind {
    /// The text is not OpenCL C.
    Syntax,
    /// A name or a type is used wrongly.
    Type,
    /// The kernel is valid, but cannot be made safe.
    Unsafe,
    /// The source exceeds one of the documented limits.
    Limit,
    /// A file, a define or an option cannot be used.
    Input,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    excerpt: Option<Excerpt>,
}

/// The line that a diagnostic shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub position: Position,
    pub line: String,
    /// The bytes of `line` to underline.
    pub span: Range<usize>,
}

impl Diagnostic {
    /// An error without a source position.
    pub fn new(kind: DiagnosticKind, message: impl Into<String>) -> Self {
        let details = Box::new(Details {
            message: message.into(),
            excerpt: None,
        });
        Self { kind, details }
    }

    pub(crate) fn with_excerpt(mut self, excerpt: Excerpt) -> Self {
        self.details.excerpt = Some(excerpt);
        self
    }

    /// The message, without the position.
    pub fn message(&self) -> &str {
        &self.details.message
    }

    /// The source position, if the error has one.
    pub fn position(&self) -> Option<&Position> {
        Some(&self.details.excerpt.as_ref()?.position)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Excerpt {
            position,
            line,
            span,
        }) = &self.details.excerpt
        else {
            return f.write_str(self.message());
        };
        let snippet = Snippet::source(line)
            .path(&position.file)
            .line_start(position.line as usize)
            .annotation(AnnotationKind::Primary.span(span.clone()));
        let report = Level::ERROR
            .no_name()
            .primary_title(self.message())
            .element(snippet);
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

impl std::error::Error for Diagnostic {}
