//! Declarators: the pointer, array and function derivations around a name.

use std::ops::Range;

use super::Parser;
use super::attribute::Attributes;
use super::keyword::Word;
use super::scope::Meaning;
use super::specifier::{Declared, Specifiers};
use crate::lex::{Punct, TokenKind};
use crate::source::{Loc, Symbol};
use crate::tree::{Problem, Result, Ty, TypeKind, Var, VarId, invalid, needs_unsafe};
use crate::{DiagnosticKind, Space};

/// The largest array or struct.
pub(super) const MAX_OBJECT_BYTES: u64 = 1 << 40;
/// The maximum number of pointer and array derivations in one type.
const MAX_DERIVATIONS: usize = 32;

pub(super) struct Declarator {
    pub name: Option<Symbol>,
    pub loc: Loc,
    /// The type of the object, or what the function returns.
    pub declared: Declared,
    pub params: Option<Params>,
    pub attributes: Attributes,
}

pub(super) struct Params {
    pub vars: Vec<VarId>,
    pub tokens: Vec<Range<usize>>,
    pub end: usize,
}

enum Derivation {
    /// With the qualifiers after the `*`.
    Pointer(Declared),
    Array(u64),
    Function(Params),
}

impl Parser<'_> {
    pub(super) fn parse_type_name(&mut self) -> Result<Declared> {
        let specifiers = self.parse_specifiers()?;
        let declarator = self.parse_declarator(&specifiers)?;
        if declarator.name.is_some() || declarator.params.is_some() {
            return Problem::at(
                DiagnosticKind::Syntax,
                declarator.loc,
                "expected a type without a name",
            );
        }
        Ok(declarator.declared)
    }

    pub(super) fn parse_declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let mut found = Declarator {
            name: None,
            loc: self.loc(),
            declared: specifiers.base,
            params: None,
            attributes: specifiers.attributes,
        };
        let derivations = self.parse_derivations(&mut found)?;
        if let (Some(lanes), Some(scalar)) = (
            found.attributes.lanes,
            self.build.tree.types.scalar(found.declared.ty),
        ) {
            found.declared.ty = self.build.tree.types.shaped(scalar, lanes);
        }
        for derivation in derivations {
            if found.params.is_some() {
                return invalid(found.loc, "OpenCL C has no pointers to functions");
            }
            match derivation {
                Derivation::Pointer(own) => {
                    found.declared = Declared {
                        ty: self.make_pointer_type(found.declared, found.loc)?,
                        ..own
                    }
                }
                Derivation::Array(len) => {
                    found.declared.ty = self.make_array_type(found.declared.ty, len, found.loc)?
                }
                Derivation::Function(params) => found.params = Some(params),
            }
        }
        Ok(found)
    }

    fn make_pointer_type(&mut self, pointee: Declared, loc: Loc) -> Result<Ty> {
        if self.build.tree.types.is_complete(pointee.ty) {
            self.require_data(pointee.ty, loc)?;
        }
        let unqualified = if self.build.dialect.generic_space {
            Space::Generic
        } else {
            Space::Private
        };
        self.intern_derived_type(
            TypeKind::Pointer(pointee.ty, pointee.quals(unqualified)),
            loc,
        )
    }

    pub(super) fn make_array_type(&mut self, element: Ty, len: u64, loc: Loc) -> Result<Ty> {
        self.require_data(element, loc)?;
        if self
            .build
            .tree
            .types
            .size(element)
            .max(1)
            .saturating_mul(len)
            > MAX_OBJECT_BYTES
        {
            return Problem::at(
                DiagnosticKind::Limit,
                loc,
                format!("an array may have at most {MAX_OBJECT_BYTES} bytes"),
            );
        }
        self.intern_derived_type(TypeKind::Array(element, len), loc)
    }

    fn intern_derived_type(&mut self, kind: TypeKind, loc: Loc) -> Result<Ty> {
        let types = &mut self.build.tree.types;
        let chain = std::iter::successors(Some(kind), |kind| match kind {
            TypeKind::Pointer(inner, _) | TypeKind::Array(inner, _) => Some(types[*inner]),
            _ => None,
        });
        let length = chain.count();
        if length > MAX_DERIVATIONS {
            return Problem::at(
                DiagnosticKind::Limit,
                loc,
                format!("a type may have at most {MAX_DERIVATIONS} pointer and array levels"),
            );
        }
        types.max_chain_length = types.max_chain_length.max(length as u32);
        Ok(types.intern(kind))
    }

    /// What the declarator does to its base type, in the order in which it applies.
    fn parse_derivations(&mut self, found: &mut Declarator) -> Result<Vec<Derivation>> {
        let mut derivations = Vec::new();
        self.parse_attributes(&mut found.attributes)?;
        while self.eat(Punct::Star) {
            let mut own = Declared::plain(Ty::VOID);
            loop {
                self.parse_attributes(&mut found.attributes)?;
                if !self.eat_qualifier(&mut own)? {
                    break;
                }
            }
            derivations.push(Derivation::Pointer(own));
        }
        if self.is_at(Punct::Caret) {
            return needs_unsafe(self.loc(), "blocks cannot be checked");
        }
        let mut inner = Vec::new();
        let second = self.peek_second();
        if self.is_at(Punct::LParen)
            && second.kind != TokenKind::Punct(Punct::RParen)
            && !self.starts_type(second)
        {
            self.advance();
            inner = self.parse_nested(|parser| parser.parse_derivations(found))?;
            self.expect(Punct::RParen)?;
        } else {
            found.loc = self.loc();
            found.name = self.eat_name();
        }
        let first_suffix = derivations.len();
        loop {
            if self.eat(Punct::LBracket) {
                derivations.push(Derivation::Array(self.parse_array_len()?));
            } else if self.eat(Punct::LParen) {
                let depth = self.scopes.enter();
                let params = self.parse_nested(Self::parse_params)?;
                self.scopes.leave_to(depth);
                derivations.push(Derivation::Function(params));
            } else {
                break;
            }
        }
        derivations[first_suffix..].reverse();
        derivations.append(&mut inner);
        self.parse_nested(|parser| parser.parse_attributes(&mut found.attributes))?;
        Ok(derivations)
    }

    fn parse_array_len(&mut self) -> Result<u64> {
        while self.eat_qualifier(&mut Declared::plain(Ty::VOID))? || self.eat_word(Word::Static) {}
        if self.eat(Punct::RBracket) {
            return Ok(0);
        }
        let loc = self.loc();
        let len = self.parse_nested(|parser| parser.parse_constant("an array's length"))?;
        self.expect(Punct::RBracket)?;
        u64::try_from(len).or_else(|_| invalid(loc, format!("an array's length cannot be {len}")))
    }

    fn parse_params(&mut self) -> Result<Params> {
        let mut params = Params {
            vars: Vec::new(),
            tokens: Vec::new(),
            end: 0,
        };
        while !self.is_at(Punct::RParen) {
            if !params.vars.is_empty() && !self.eat(Punct::Comma) {
                return self.fail_expecting("`,` or `)`");
            }
            if self.is_at(Punct::Ellipsis) {
                self.advance();
                break;
            }
            let start = self.at;
            let specifiers = self.parse_specifiers()?;
            let Declarator {
                name,
                loc,
                mut declared,
                params: own_params,
                ..
            } = self.parse_declarator(&specifiers)?;
            if declared.ty == Ty::VOID && name.is_none() && params.vars.is_empty() {
                break;
            }
            if own_params.is_some() || declared.ty == Ty::VOID {
                return invalid(loc, "a parameter cannot be a function or `void`");
            }
            if let Some((element, _)) = self.build.tree.types.array(declared.ty) {
                declared = Declared::plain(self.make_pointer_type(
                    Declared {
                        ty: element,
                        ..declared
                    },
                    loc,
                )?);
            }
            let is_handle = matches!(
                self.build.tree.types[declared.ty],
                TypeKind::Image(..) | TypeKind::Sampler
            );
            if !is_handle && declared.space.is_some_and(|space| space != Space::Private) {
                return invalid(
                    loc,
                    "only what a parameter points to can have an address space",
                );
            }
            declared.space = None;
            let var = self.build.tree.add_var(Var::new(
                name,
                declared.ty,
                declared.quals(Space::Private),
                loc,
            ));
            if let Some(name) = name {
                self.bind_once(name, Meaning::Var(var), loc)?;
            }
            params.vars.push(var);
            params.tokens.push(start..self.at);
        }
        params.end = self.at;
        self.expect(Punct::RParen)?;
        Ok(params)
    }
}
