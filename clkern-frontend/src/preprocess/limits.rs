//! The limits that keep any input from exhausting time, memory or the stack. docs/command.md states them.

use super::{Preprocessor, Result};
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::source::Loc;
use crate::stack;

pub(super) const INCLUDE_DEPTH: usize = 200;
pub(super) const INCLUDES: usize = 100_000;
pub(super) const MACRO_PARAMETERS: usize = 1024;
pub(super) const OUTPUT_TOKENS: usize = 16_000_000;
/// Of macro calls inside arguments, and of operators in an `#if`.
const NESTING: usize = 1024;
/// Expansion is counted in tokens copied, and in bytes of the tokens that `#` and `##` make.
const EXPANSION_PER_USE: usize = 4_000_000;
const EXPANSION: usize = 64_000_000;

/// How much of each limit is used.
#[derive(Default)]
pub(super) struct Budget {
    pub includes: usize,
    nesting: usize,
    expansion: usize,
    expansion_before_use: usize,
}

impl Budget {
    /// Marks the start of a use of a macro in the source itself.
    pub fn start_use(&mut self) {
        self.expansion_before_use = self.expansion;
    }
}

impl Preprocessor<'_> {
    pub(super) fn make_limit_error(&self, loc: Loc, message: String) -> Diagnostic {
        self.sources.diagnostic(DiagnosticKind::Limit, loc, message)
    }

    pub(super) fn charge_expansion(&mut self, tokens: usize, loc: Loc) -> Result<()> {
        self.budget.expansion += tokens;
        let (subject, limit) =
            if self.budget.expansion - self.budget.expansion_before_use > EXPANSION_PER_USE {
                ("this macro expands", EXPANSION_PER_USE)
            } else if self.budget.expansion > EXPANSION {
                ("the program's macros expand", EXPANSION)
            } else {
                return Ok(());
            };
        Err(self.make_limit_error(loc, format!("{subject} past the limit of {limit} tokens")))
    }

    /// Runs one level of a recursion.
    pub(super) fn run_nested<T>(
        &mut self,
        loc: Loc,
        level: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.budget.nesting == NESTING || !stack::has_room(1) {
            return Err(self.make_limit_error(
                loc,
                format!("nesting exceeds the limit of {NESTING} levels"),
            ));
        }
        self.budget.nesting += 1;
        let result = level(self);
        self.budget.nesting -= 1;
        result
    }
}
