//! `#if` and its relatives: choosing one branch and skipping the others.

use super::{Preprocessor, Result};
use crate::lex::Token;
use crate::source::{Loc, Symbol};

/// An `#if` whose `#endif` is yet to come.
pub(super) struct Conditional {
    pub loc: Loc,
    /// Whether one of its branches has been chosen.
    decided: bool,
    in_else: bool,
    /// The macro that it tests, while it may still prove to be an include guard.
    guard: Option<Symbol>,
}

impl Preprocessor<'_> {
    pub(super) fn open_conditional(
        &mut self,
        name: Token,
        tokens: &[Token],
        end: Token,
        opens_file: bool,
    ) -> Result<()> {
        let decided = self.evaluate_condition(name, tokens, end)?;
        let guard = (opens_file && self.text(name) == "ifndef").then(|| tokens[0].text);
        let conditional = Conditional {
            loc: name.loc,
            decided,
            in_else: false,
            guard,
        };
        if decided {
            self.file.conditionals.push(conditional);
            return Ok(());
        }
        self.skip_branches(conditional)
    }

    /// Executes the `#elif`, `#else` or `#endif` that ends the branch being read.
    pub(super) fn end_taken_branch(&mut self, name: Token) -> Result<()> {
        let Some(mut conditional) = self.file.conditionals.pop() else {
            return Err(self.make_error(
                name.loc,
                format!("this `#{}` has no `#if`", self.text(name)),
            ));
        };
        if self.text(name) == "endif" {
            self.close_conditional(&conditional);
            return Ok(());
        }
        self.start_branch(&mut conditional, name)?;
        self.skip_branches(conditional)
    }

    /// Skips to the first later branch that is to be read, or past the `#endif`.
    fn skip_branches(&mut self, mut conditional: Conditional) -> Result<()> {
        let mut depth = 0_usize;
        while self.file.lexer.skip_to_directive() {
            let name = self.file.lexer.next_in_line(&mut self.names);
            match self.text(name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "endif" => {
                    self.read_rest_of_line();
                    self.close_conditional(&conditional);
                    return Ok(());
                }
                "elif" | "elifdef" | "elifndef" | "else" if depth == 0 => {
                    self.start_branch(&mut conditional, name)?;
                    let (tokens, end) = self.read_rest_of_line();
                    if !conditional.decided && self.evaluate_condition(name, &tokens, end)? {
                        conditional.decided = true;
                        break;
                    }
                }
                _ => {}
            }
        }
        self.file.conditionals.push(conditional);
        Ok(())
    }

    fn start_branch(&self, conditional: &mut Conditional, name: Token) -> Result<()> {
        if conditional.in_else {
            return Err(self.make_error(
                name.loc,
                format!("this `#{}` comes after `#else`", self.text(name)),
            ));
        }
        conditional.in_else = self.text(name) == "else";
        conditional.guard = None;
        Ok(())
    }

    fn close_conditional(&mut self, conditional: &Conditional) {
        if let Some(guard) = conditional.guard
            && self.file.lexer.is_at_end()
        {
            self.file.source.guard.set(Some(guard));
        }
    }

    fn evaluate_condition(&mut self, name: Token, tokens: &[Token], end: Token) -> Result<bool> {
        let expected = match self.text(name) {
            "else" => return Ok(true),
            "if" | "elif" => return self.evaluate(tokens, end),
            "ifdef" | "elifdef" => true,
            _ => false,
        };
        Ok(self.is_defined(self.parse_macro_name(tokens, end)?) == expected)
    }
}
