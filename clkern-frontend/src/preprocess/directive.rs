//! Reading a file's tokens, and executing the directives between them.

use super::define::Meaning;
use super::expand::Item;
use super::{Preprocessor, Result};
use crate::lex::{Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn next_from_file(&mut self) -> Result<Item> {
        loop {
            self.budget.start_use();
            let (token, is_directive) = self.file.lexer.next(&mut self.names);
            if !is_directive {
                self.file.is_at_start = false;
                return Ok(Item {
                    token,
                    is_unexpandable: false,
                });
            }
            if let Some(pragma) = self.handle_directive()? {
                return Ok(pragma.into());
            }
        }
    }

    pub(super) fn read_rest_of_line(&mut self) -> (Vec<Token>, Token) {
        self.file.lexer.rest_of_line(&mut self.names)
    }

    /// Executes the directive whose `#` was just read. A `#pragma` may leave a token for the parser.
    fn handle_directive(&mut self) -> Result<Option<Token>> {
        let opens_file = std::mem::take(&mut self.file.is_at_start);
        let name = self.file.lexer.next_in_line(&mut self.names);
        if self.text(name) == "include" {
            return self.handle_include(name).map(|()| None);
        }
        let (mut tokens, end) = self.read_rest_of_line();
        match self.text(name) {
            "define" => self.handle_define(&tokens, end)?,
            "undef" => self
                .macros
                .set(self.parse_macro_name(&tokens, end)?, Meaning::Undefined),
            "if" | "ifdef" | "ifndef" => self.open_conditional(name, &tokens, end, opens_file)?,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.end_taken_branch(name)?,
            "pragma" => return self.handle_pragma(name, tokens, end),
            "line" => self.handle_line(&tokens, end)?,
            "error" => {
                return Err(self.make_error(
                    name.loc,
                    format!("#error {}", self.spell(&tokens)).trim_end(),
                ));
            }
            "" | "warning" | "ident" => {}
            // `# 12 "file"`, as other preprocessors write it.
            _ if name.kind == TokenKind::Number => {
                tokens.insert(0, name);
                self.handle_line(&tokens, end)?;
            }
            other => {
                return Err(self.make_error(name.loc, format!("`#{other}` is not a directive")));
            }
        }
        Ok(None)
    }

    fn handle_line(&mut self, tokens: &[Token], end: Token) -> Result<()> {
        let tokens = self.expand_line(tokens, end)?;
        let number = tokens.first().copied().unwrap_or(end);
        let line = self
            .text(number)
            .parse()
            .map_err(|_| self.make_error(number.loc, "expected a line number"))?;
        let file = match tokens.get(1) {
            Some(&name) => Some(self.unquote(name)?),
            None => None,
        };
        self.sources.renumber(end.loc, line, file.as_deref());
        Ok(())
    }

    /// The text of a string literal, with `\\` and `\"` undone.
    pub(super) fn unquote(&self, literal: Token) -> Result<String> {
        if literal.kind != TokenKind::Str {
            return Err(self.make_error(literal.loc, "expected a string in double quotes"));
        }
        let text = self.text(literal);
        let pieces: Vec<_> = text[1..text.len() - 1]
            .split("\\\\")
            .map(|piece| piece.replace("\\\"", "\""))
            .collect();
        Ok(pieces.join("\\"))
    }
}
