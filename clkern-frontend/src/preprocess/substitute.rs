//! A macro's body with its arguments put in, and `#` and `##` executed.

use super::define::{Macro, Part, PartKind};
use super::expand::Item;
use super::{Preprocessor, Result};
use crate::lex::{Punct, Token, TokenKind, single_token};

/// One use of a macro.
pub(super) struct Call {
    name: Token,
    args: Vec<Vec<Item>>,
    /// Each argument is expanded at most once, and only if the body needs that.
    expanded: Vec<Option<Vec<Item>>>,
    /// The index of the variadic parameter.
    variadic: Option<usize>,
}

impl Call {
    pub fn new(name: Token, called: &Macro, args: Vec<Vec<Item>>) -> Self {
        let variadic = called
            .params
            .as_ref()
            .filter(|params| params.variadic)
            .map(|params| params.names.len() - 1);
        Self {
            name,
            expanded: vec![None; args.len()],
            args,
            variadic,
        }
    }

    fn arg(&self, index: usize) -> &[Item] {
        self.args.get(index).map_or(&[], Vec::as_slice)
    }
}

/// `text` as a string literal.
pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

impl Preprocessor<'_> {
    pub(super) fn substitute(&mut self, body: &[Part], call: &mut Call) -> Result<Vec<Item>> {
        let loc = call.name.loc;
        self.charge_expansion(body.len() + 1, loc)?;
        let mut out: Vec<Item> = Vec::with_capacity(body.len());
        // Where the operand starts that `##` is building, and whether this part joins it.
        let (mut operand_start, mut joins) = (0, false);
        let mut space = false;
        for part in body {
            let start = out.len();
            if !joins {
                operand_start = start;
                space |= part.token.space_before;
            }
            let mut has_left = start > operand_start;
            match part.kind {
                PartKind::Literal => out.push(Item {
                    token: Token { loc, ..part.token },
                    is_unexpandable: false,
                }),
                PartKind::Stringified(index) => {
                    out.push(self.stringify(call.arg(index), call.name)?.into())
                }
                PartKind::Param(index) => {
                    // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if the arguments are left out.
                    if has_left
                        && call.variadic == Some(index)
                        && out[start - 1].token.kind == COMMA
                    {
                        has_left = false;
                        out.truncate(start - usize::from(index == call.args.len()));
                    }
                    let arg = if joins || part.pastes {
                        call.arg(index)
                    } else {
                        self.expand_argument(call, index)?
                    };
                    self.charge_expansion(arg.len(), loc)?;
                    out.extend_from_slice(arg);
                }
                PartKind::Optional(ref parts) => {
                    if let Some(index) = call.variadic
                        && !self.expand_argument(call, index)?.is_empty()
                    {
                        out.extend(self.substitute(parts, call)?);
                    }
                }
            }
            if out.len() > start {
                if has_left {
                    let right = out.remove(start).token;
                    out[start - 1] = self.paste(out[start - 1].token, right, call.name)?.into();
                } else if start == operand_start {
                    out[start].token.space_before = space;
                }
                space = false;
            }
            joins = part.pastes;
        }
        Ok(out)
    }

    fn expand_argument<'c>(&mut self, call: &'c mut Call, index: usize) -> Result<&'c [Item]> {
        let Some(slot) = call.expanded.get_mut(index) else {
            return Ok(&[]);
        };
        Ok(match slot {
            Some(expanded) => expanded,
            None => slot.insert(self.expand_all(&call.args[index], call.name)?),
        })
    }

    fn stringify(&mut self, arg: &[Item], site: Token) -> Result<Token> {
        let mut literal = String::from('"');
        for (index, &Item { token, .. }) in arg.iter().enumerate() {
            self.charge_expansion(self.text(token).len(), site.loc)?;
            if token.space_before && index > 0 {
                literal.push(' ');
            }
            match token.kind {
                TokenKind::Str | TokenKind::Char => literal.push_str(&escape(self.text(token))),
                _ => literal.push_str(self.text(token)),
            }
        }
        literal.push('"');
        if single_token(&literal) != Some(TokenKind::Str) {
            return Err(self.make_error(
                site.loc,
                "`#` gives no valid string for this macro's argument",
            ));
        }
        Ok(self.make_token(TokenKind::Str, &literal, site))
    }

    fn paste(&mut self, left: Token, right: Token, site: Token) -> Result<Token> {
        let text = [self.text(left), self.text(right)].concat();
        self.charge_expansion(text.len(), site.loc)?;
        match single_token(&text) {
            Some(kind) => Ok(self.make_token(kind, &text, left)),
            None => {
                let (left, right) = (self.text(left), self.text(right));
                Err(self.make_error(
                    site.loc,
                    format!("`##` cannot join `{left}` and `{right}` into one token"),
                ))
            }
        }
    }
}

const COMMA: TokenKind = TokenKind::Punct(Punct::Comma);
