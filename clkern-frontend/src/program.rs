//! What the parser leaves for the later stages.

use crate::Diagnostic;
use crate::lex::Token;
use crate::parse::Definition;
use crate::source::{Names, SourceMap};
use crate::target::CodegenFlags;
use crate::tree::{FunctionId, Problem, Tree};

#[derive(Debug)]
pub(crate) struct Program {
    pub tokens: Vec<Token>,
    pub names: Names,
    pub sources: SourceMap,
    pub tree: Tree,
    pub definitions: Vec<Definition>,
    pub forbids_contraction: bool,
    pub flags: CodegenFlags,
}

impl Program {
    pub(crate) fn diagnostic(&self, problem: &Problem) -> Diagnostic {
        self.sources
            .diagnostic(problem.kind, problem.loc, &problem.message)
    }

    /// A name for the kernel that none of the driver's macros or built-ins has.
    pub(crate) fn make_entry_name(&self, kernel: FunctionId) -> String {
        let own = self
            .names
            .text(self.tree[kernel].name)
            .chars()
            .filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_');
        // PoCL names a cache directory after the kernel.
        "clkern_".chars().chain(own.take(64)).collect()
    }
}
