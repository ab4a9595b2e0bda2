//! `__attribute__((…))`. Only those known here reach the driver, in normalized form.

use super::Parser;
use super::keyword::Word;
use crate::lex::{Punct, TokenKind};
use crate::tree::{Result, invalid, needs_unsafe};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Attributes {
    pub packed: bool,
    pub align: Option<u64>,
    pub overloadable: bool,
    pub required_group: Option<[u64; 3]>,
    pub sub_group_size: Option<u64>,
    pub unroll: Option<u32>,
    /// `ext_vector_type`.
    pub lanes: Option<u8>,
}

const MAX_ALIGN: i128 = 4096;

/// These change a program's meaning. Any other unknown attribute is a hint, and is dropped.
const UNSUPPORTED: [&str; 7] = [
    "address_space",
    "alias",
    "cleanup",
    "endian",
    "mode",
    "transparent_union",
    "vector_size",
];

impl Parser<'_> {
    pub(super) fn parse_attributes(&mut self, into: &mut Attributes) -> Result<()> {
        while self.eat_word(Word::Attribute) {
            self.expect(Punct::LParen)?;
            self.expect(Punct::LParen)?;
            while !self.eat(Punct::RParen) {
                if !self.eat(Punct::Comma) {
                    self.parse_attribute(into)?;
                }
            }
            self.expect(Punct::RParen)?;
        }
        Ok(())
    }

    fn parse_attribute(&mut self, into: &mut Attributes) -> Result<()> {
        if self.peek().kind != TokenKind::Ident {
            return self.fail_expecting("an attribute");
        }
        let token = self.advance();
        let name = self.text(token.text).trim_matches('_');
        match name {
            "packed" => into.packed = true,
            "overloadable" => into.overloadable = true,
            "aligned" if self.is_at(Punct::LParen) => self.parse_alignment(into)?,
            "aligned" => into.align = into.align.max(Some(16)),
            "reqd_work_group_size" => into.required_group = Some(self.parse_counts::<3>()?),
            "opencl_unroll_hint" if self.is_at(Punct::LParen) => {
                into.unroll = Some(self.parse_counts::<1>()?[0] as u32)
            }
            "opencl_unroll_hint" => into.unroll = Some(0),
            "ext_vector_type" => match self.parse_counts::<1>()? {
                [lanes @ (2 | 3 | 4 | 8 | 16)] => into.lanes = Some(lanes as u8),
                _ => return invalid(token.loc, "a vector has 2, 3, 4, 8 or 16 lanes"),
            },
            "intel_reqd_sub_group_size" => into.sub_group_size = Some(self.parse_counts::<1>()?[0]),
            _ if UNSUPPORTED.contains(&name) => {
                return needs_unsafe(
                    token.loc,
                    format!("the attribute `{name}` is not supported"),
                );
            }
            _ if self.is_at(Punct::LParen) => self.skip_group(Punct::LParen, Punct::RParen)?,
            _ => {}
        }
        Ok(())
    }

    /// The parenthesized operand of `aligned` or `_Alignas`.
    pub(super) fn parse_alignment(&mut self, into: &mut Attributes) -> Result<()> {
        self.expect(Punct::LParen)?;
        let loc = self.loc();
        let align = if self.starts_type(self.peek()) {
            let ty = self.parse_type_name()?.ty;
            self.build.tree.types.align(ty).into()
        } else {
            self.parse_constant("an alignment")?
        };
        if !(1..=MAX_ALIGN).contains(&align) || align.count_ones() != 1 {
            return invalid(
                loc,
                format!("an alignment must be a power of two up to {MAX_ALIGN}"),
            );
        }
        into.align = into.align.max(Some(align as u64));
        self.expect(Punct::RParen)
    }

    fn parse_counts<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut counts = [0; N];
        for (position, count) in counts.iter_mut().enumerate() {
            self.expect(if position == 0 {
                Punct::LParen
            } else {
                Punct::Comma
            })?;
            let loc = self.loc();
            match self.parse_constant("an attribute's argument")? {
                value @ 1..=0x7fff_ffff => *count = value as u64,
                value => {
                    return invalid(
                        loc,
                        format!("this argument must be a positive `int`, but is {value}"),
                    );
                }
            }
        }
        self.expect(Punct::RParen)?;
        Ok(counts)
    }
}
