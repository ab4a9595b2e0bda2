//! Structs, unions and enums.

use super::Parser;
use super::attribute::Attributes;
use super::declarator::MAX_OBJECT_BYTES;
use super::keyword::Word;
use super::scope::Meaning;
use crate::lex::Punct;
use crate::source::{Loc, Symbol};
use crate::stack;
use crate::tree::{Enum, Member, Problem, Record, Result, Ty, TypeKind, holding, invalid};
use crate::{DiagnosticKind, Scalar};

/// The maximum number of members of a struct, counting those of the structs in it.
const MAX_MEMBERS: u64 = 65_536;
const MAX_NESTING: u32 = 64;

impl Parser<'_> {
    /// The tag after `struct`, `union` or `enum`, and the type that it already names.
    fn parse_tag(&mut self, attributes: &mut Attributes) -> Result<(Option<Symbol>, Option<Ty>)> {
        self.parse_attributes(attributes)?;
        let Some(tag) = self.eat_name() else {
            return if self.is_at(Punct::LBrace) {
                Ok((None, None))
            } else {
                self.fail_expecting("a name or `{`")
            };
        };
        let declares = self.is_at(Punct::LBrace) || self.is_at(Punct::Semi);
        let known = if declares {
            self.scopes.tags.get_here(tag)
        } else {
            self.scopes.tags.get(tag)
        };
        Ok((Some(tag), known.copied()))
    }

    fn new_tagged(&mut self, tag: Option<Symbol>, kind: TypeKind) -> Ty {
        let ty = self.build.tree.types.intern(kind);
        if let Some(tag) = tag {
            self.scopes.tags.bind(tag, ty);
        }
        ty
    }

    pub(super) fn parse_record(&mut self, is_union: bool) -> Result<Ty> {
        let loc = self.loc();
        let mut attributes = Attributes::default();
        let (tag, known) = self.parse_tag(&mut attributes)?;
        let packing = self.pragmas.packing_at(self.at).unwrap_or(u64::MAX);
        let ty = known.unwrap_or_else(|| {
            let records = &mut self.build.tree.types.records;
            records.push(Record {
                tag,
                is_union,
                ..Record::default()
            });
            let kind = TypeKind::Record(records.len() - 1);
            self.new_tagged(tag, kind)
        });
        let id = match self.build.tree.types[ty] {
            TypeKind::Record(id) if self.build.tree.types.records[id].is_union == is_union => id,
            _ => return invalid(loc, "this tag already names another kind of type"),
        };
        if !self.eat(Punct::LBrace) {
            return Ok(ty);
        }
        let mut members = Vec::new();
        while !self.eat(Punct::RBrace) {
            self.parse_members(&mut members)?;
        }
        self.parse_attributes(&mut attributes)?;
        let types = &mut self.build.tree.types;
        if types.records[id].is_complete {
            return invalid(loc, format!("`{}` is defined twice", self.build.spell(ty)));
        }
        types.records[id].packed = attributes.packed;
        let members = members
            .into_iter()
            .map(|(mut member, own): (Member, Attributes)| {
                let natural = if attributes.packed || own.packed {
                    1
                } else {
                    member.align
                };
                member.align = natural.max(own.align.unwrap_or(1)).min(packing);
                member
            });
        types.lay_out(id, members.collect(), attributes.align.unwrap_or(1));
        if types.records[id].size > MAX_OBJECT_BYTES
            || types.records[id].total_member_count > MAX_MEMBERS
        {
            return Problem::at(
                DiagnosticKind::Limit,
                loc,
                format!(
                    "a struct may have at most {MAX_OBJECT_BYTES} bytes and {MAX_MEMBERS} members, nested ones included"
                ),
            );
        }
        if types.records[id].depth > MAX_NESTING {
            return Problem::at(
                DiagnosticKind::Limit,
                loc,
                format!("structs may nest at most {MAX_NESTING} deep"),
            );
        }
        types.max_record_depth = types.max_record_depth.max(types.records[id].depth);
        if !stack::has_room(types.max_depth()) {
            return crate::typing::fail_too_deep(loc);
        }
        Ok(ty)
    }

    fn parse_members(&mut self, into: &mut Vec<(Member, Attributes)>) -> Result<()> {
        if self.eat(Punct::Semi) {
            return Ok(());
        }
        if self.peek_word() == Some(Word::StaticAssert) {
            return self.parse_static_assertion();
        }
        let specifiers = self.parse_specifiers()?;
        loop {
            let declarator = self.parse_declarator(&specifiers)?;
            let (declared, loc) = (declarator.declared, declarator.loc);
            let types = &self.build.tree.types;
            if self.is_at(Punct::Colon) {
                return invalid(self.loc(), "OpenCL C has no bit-fields");
            }
            if declarator.params.is_some() {
                return invalid(loc, "a member cannot be a function");
            }
            self.require_data(declared.ty, loc)?;
            if declarator.name.is_some()
                && into.len() < 1024
                && into
                    .iter()
                    .any(|(member, _)| member.name == declarator.name)
            {
                return invalid(loc, "another member has this name");
            }
            let is_anonymous = types
                .record(declared.ty)
                .is_some_and(|record| record.tag.is_none() && record.alias.is_none());
            if declarator.name.is_some() || is_anonymous {
                let align = declared.align.unwrap_or(types.align(declared.ty));
                into.push((
                    Member {
                        name: declarator.name,
                        ty: declared.ty,
                        offset: 0,
                        align,
                        is_volatile: declared.is_volatile,
                    },
                    declarator.attributes,
                ));
            }
            if !self.eat(Punct::Comma) {
                // clang accepts a missing semicolon after the last member.
                return if self.is_at(Punct::RBrace) {
                    Ok(())
                } else {
                    self.expect(Punct::Semi)
                };
            }
        }
    }

    /// Fails unless `ty` can be a member, an element or a pointee that is used.
    pub(super) fn require_data(&self, ty: Ty, loc: Loc) -> Result<()> {
        let types = &self.build.tree.types;
        if !types.is_complete(ty) {
            return invalid(loc, format!("`{}` has no size here", self.build.spell(ty)));
        }
        if matches!(types[ty], TypeKind::Image(..) | TypeKind::Sampler) {
            return invalid(loc, format!("`{}` cannot be stored", self.build.spell(ty)));
        }
        Ok(())
    }

    pub(super) fn parse_enumeration(&mut self) -> Result<Ty> {
        let loc = self.loc();
        let mut attributes = Attributes::default();
        let (tag, known) = self.parse_tag(&mut attributes)?;
        let ty = known.unwrap_or_else(|| {
            let enums = &mut self.build.tree.types.enums;
            enums.push(Enum {
                name: tag,
                repr: Scalar::UInt,
            });
            let kind = TypeKind::Enum(enums.len() - 1);
            self.new_tagged(tag, kind)
        });
        let TypeKind::Enum(id) = self.build.tree.types[ty] else {
            return invalid(loc, "this tag already names another kind of type");
        };
        if !self.eat(Punct::LBrace) {
            return Ok(ty);
        }
        if known.is_some() {
            return invalid(loc, "this enum is already declared");
        }
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        while !self.eat(Punct::RBrace) {
            let name = self.expect_name()?;
            self.parse_attributes(&mut Attributes::default())?;
            let value = if self.eat(Punct::Assign) {
                self.parse_constant("an enumerator")?
            } else {
                next
            };
            let Some(own) = holding(
                [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong],
                value,
                value,
            ) else {
                return invalid(loc, "an enumerator does not fit in 64 bits");
            };
            self.scopes
                .names
                .bind(name, Meaning::Enumerator(value, Ty::of(own)));
            (next, least, greatest) = (value + 1, least.min(value), greatest.max(value));
            if !self.is_at(Punct::RBrace) {
                self.expect(Punct::Comma)?;
            }
        }
        self.parse_attributes(&mut attributes)?;
        let sizes = [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long]
            .into_iter()
            .skip(if attributes.packed { 0 } else { 2 });
        self.build.tree.types.enums[id].repr =
            holding(sizes.map(|size| size.with_sign(least < 0)), least, greatest)
                .unwrap_or(Scalar::Long);
        Ok(ty)
    }
}
