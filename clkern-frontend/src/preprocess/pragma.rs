//! `#pragma` and `_Pragma`.

use super::{Preprocessor, Result};
use crate::lex::{Token, TokenKind};

impl Preprocessor<'_> {
    /// Executes a pragma that is meant for the preprocessor, and makes a token of any other.
    pub(super) fn handle_pragma(
        &mut self,
        site: Token,
        mut words: Vec<Token>,
        end: Token,
    ) -> Result<Option<Token>> {
        match (
            words.first().map_or("", |&word| self.text(word)),
            words.as_slice(),
        ) {
            ("", _) => return Ok(None),
            ("once", _) => {
                self.file.source.once.set(true);
                return Ok(None);
            }
            (verb @ ("push_macro" | "pop_macro"), &[_, _, name, _]) => {
                self.save_or_restore_macro(verb == "push_macro", name)?;
                return Ok(None);
            }
            // The drivers expand macros in these, and not in `OPENCL EXTENSION cl_khr_fp64`.
            ("unroll" | "clang" | "pack", _) => {
                let operands = self.expand_line(&words[1..], end)?;
                words.splice(1.., operands);
            }
            _ => {}
        }
        let length = words.iter().map(|&word| self.text(word).len()).sum();
        self.charge_expansion(length, site.loc)?;
        let text = words
            .iter()
            .map(|&word| self.text(word))
            .collect::<Vec<_>>()
            .join(" ");
        Ok(Some(self.make_token(TokenKind::Pragma, &text, site)))
    }

    pub(super) fn handle_pragma_operator(&mut self, site: Token) -> Result<Option<Token>> {
        let operand = self.read_operand(site)?;
        let [literal] = self.expand_line(&operand, site)?[..] else {
            return Err(self.make_error(site.loc, "`_Pragma` takes one string"));
        };
        let text = self.unquote(literal)?;
        self.charge_expansion(text.len(), site.loc)?;
        let words = self.lex_at(&text, site.loc);
        self.handle_pragma(site, words, site)
    }

    fn save_or_restore_macro(&mut self, save: bool, literal: Token) -> Result<()> {
        let name = self.unquote(literal)?;
        let name = self.names.intern(&name);
        let current = self.resolve_macro(name);
        let entry = self.macros.entry(name);
        if save {
            entry.saved.push(current);
        } else {
            entry.meaning = entry.saved.pop().unwrap_or(current);
        }
        Ok(())
    }
}
