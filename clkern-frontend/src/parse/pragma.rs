//! The pragmas that change what a program means.

use crate::DiagnosticKind;
use crate::lex::{Integer, Token, TokenKind};
use crate::source::Names;
use crate::tree::{Problem, Result};

/// They are read before parsing, since the parser passes some tokens twice.
#[derive(Default)]
pub(super) struct Pragmas {
    /// Whether `#pragma OPENCL FP_CONTRACT OFF` appears.
    pub forbids_contraction: bool,
    /// Each `#pragma pack`, as its token's index and the packing from there on.
    packings: Vec<(usize, Option<u64>)>,
}

impl Pragmas {
    pub fn read(tokens: &[Token], names: &Names) -> Result<Self> {
        let (mut found, mut packing) = (Self::default(), Packing::default());
        for (at, token) in tokens.iter().enumerate() {
            if !matches!(token.kind, TokenKind::Pragma) {
                continue;
            }
            let text = names.text(token.text);
            found.forbids_contraction |=
                matches!(text, "OPENCL FP_CONTRACT OFF" | "STDC FP_CONTRACT OFF");
            if let Some(operands) = text.strip_prefix("pack (") {
                if packing.apply(operands).is_none() {
                    let message =
                        "`#pragma pack` takes `push`, `pop`, a label, and 1, 2, 4, 8 or 16";
                    return Problem::at(DiagnosticKind::Syntax, token.loc, message);
                }
                found.packings.push((at, packing.current));
            }
        }
        Ok(found)
    }

    /// The greatest alignment of a member, in a record that starts at this token.
    pub fn packing_at(&self, token: usize) -> Option<u64> {
        let passed = self.packings.partition_point(|&(at, _)| at < token);
        self.packings[..passed].last()?.1
    }
}

#[derive(Default)]
struct Packing<'a> {
    current: Option<u64>,
    /// What `push` saved, with its label.
    saved: Vec<(Option<&'a str>, Option<u64>)>,
}

impl<'a> Packing<'a> {
    fn apply(&mut self, operands: &'a str) -> Option<()> {
        let mut words: Vec<_> = operands
            .strip_suffix(')')?
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .collect();
        let bytes = words
            .last()
            .and_then(|word| Integer::parse(word))
            .map(|number| number.value);
        words.truncate(words.len() - usize::from(bytes.is_some()));
        let label = words.get(1).copied();
        match words[..] {
            [] => self.current = None,
            ["show"] => {}
            ["push"] | ["push", _] => self.saved.push((label, self.current)),
            ["pop"] | ["pop", _] => {
                if let Some(at) = self
                    .saved
                    .iter()
                    .rposition(|saved| label.is_none() || saved.0 == label)
                {
                    self.current = self.saved[at].1;
                    self.saved.truncate(at);
                }
            }
            _ => return None,
        }
        match bytes {
            None => {}
            Some(0) => self.current = None,
            Some(1 | 2 | 4 | 8 | 16) => self.current = bytes,
            Some(_) => return None,
        }
        Some(())
    }
}
