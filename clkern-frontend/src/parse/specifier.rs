//! The part of a declaration before its declarators.

use super::Parser;
use super::attribute::Attributes;
use super::keyword::Word;
use super::scope::Meaning;
use crate::lex::{Punct, Token, TokenKind};
use crate::tree::{Problem, Qualifiers, Result, Ty, TypeKind, invalid};
use crate::{DiagnosticKind, ImageAccess, Scalar, Space};

/// A type with the qualifiers written on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Declared {
    pub ty: Ty,
    pub space: Option<Space>,
    pub is_const: bool,
    pub is_volatile: bool,
    /// The alignment that a typedef gave it.
    pub align: Option<u64>,
}

impl Declared {
    pub fn plain(ty: Ty) -> Self {
        Self {
            ty,
            space: None,
            is_const: false,
            is_volatile: false,
            align: None,
        }
    }

    pub fn quals(self, default: Space) -> Qualifiers {
        Qualifiers {
            space: self.space.unwrap_or(default),
            is_const: self.is_const,
            is_volatile: self.is_volatile,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Automatic,
    Typedef,
    Static,
    Extern,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Specifiers {
    pub base: Declared,
    pub storage: Storage,
    pub is_kernel: bool,
    pub attributes: Attributes,
}

/// The keywords that together name an integer type.
#[derive(Default)]
struct IntegerWords {
    size: Option<Scalar>,
    signed: Option<bool>,
}

impl Parser<'_> {
    pub(super) fn starts_type(&mut self, token: Token) -> bool {
        self.classify_word(token).is_some_and(Word::is_specifier)
            || self.find_named_type(token).is_some()
    }

    fn find_named_type(&mut self, token: Token) -> Option<Declared> {
        let word = self.classify_word(token)?;
        match (self.scopes.names.get(token.text), word) {
            (Some(Meaning::Typedef(declared)), _) => Some(*declared),
            (None, Word::Predefined(kind)) => {
                Some(Declared::plain(self.build.tree.types.intern(kind)))
            }
            _ => None,
        }
    }

    /// Takes one of the qualifiers that may also follow a `*`.
    pub(super) fn eat_qualifier(&mut self, into: &mut Declared) -> Result<bool> {
        match self.peek_word() {
            Some(Word::Const) => into.is_const = true,
            Some(Word::Volatile) => into.is_volatile = true,
            Some(Word::Space(space)) if into.space.is_none_or(|old| old == space) => {
                into.space = Some(space)
            }
            Some(Word::Space(_)) => {
                return invalid(self.loc(), "a type can be in only one address space");
            }
            Some(Word::Ignored) => {}
            _ => return Ok(false),
        }
        self.advance();
        Ok(true)
    }

    pub(super) fn parse_specifiers(&mut self) -> Result<Specifiers> {
        let mut found = Specifiers {
            base: Declared::plain(Ty::VOID),
            storage: Storage::Automatic,
            is_kernel: false,
            attributes: Attributes::default(),
        };
        let (mut named, mut integer) = (None::<Declared>, None::<IntegerWords>);
        let (mut access, mut is_pipe) = (None, false);
        while let Some(word) = self.peek_word() {
            let token = self.peek();
            let has_type = named.is_some() || integer.is_some();
            if self.eat_qualifier(&mut found.base)? {
                continue;
            }
            match word {
                Word::Attribute => self.parse_attributes(&mut found.attributes)?,
                Word::Name | Word::Predefined(_) if has_type => break,
                Word::Name | Word::Predefined(_) => {
                    named = self.find_named_type(token);
                    if named.is_none() {
                        break;
                    }
                    self.advance();
                }
                _ if !word.is_specifier() => break,
                Word::Type(_) | Word::Struct | Word::Union | Word::Enum | Word::Typeof
                    if has_type =>
                {
                    return self.fail_expecting("a name");
                }
                Word::Char
                | Word::Short
                | Word::Int
                | Word::Long
                | Word::Signed
                | Word::Unsigned
                    if named.is_some() =>
                {
                    return self.fail_expecting("a name");
                }
                _ => {
                    self.advance();
                    match word {
                        Word::Type(kind) => {
                            named = Some(Declared::plain(self.build.tree.types.intern(kind)))
                        }
                        Word::Struct | Word::Union => {
                            named =
                                Some(Declared::plain(self.parse_nested(|parser| {
                                    parser.parse_record(word == Word::Union)
                                })?))
                        }
                        Word::Enum => {
                            named =
                                Some(Declared::plain(self.parse_nested(Self::parse_enumeration)?))
                        }
                        Word::Typeof => named = Some(Declared::plain(self.parse_operand_type()?)),
                        Word::Alignas => self
                            .parse_nested(|parser| parser.parse_alignment(&mut found.attributes))?,
                        Word::Access(written) => access = Some(written),
                        Word::Pipe => is_pipe = true,
                        Word::Typedef => found.storage = Storage::Typedef,
                        Word::Static => found.storage = Storage::Static,
                        Word::Extern => found.storage = Storage::Extern,
                        Word::Kernel => found.is_kernel = true,
                        _ => integer.get_or_insert_default().add(word),
                    }
                }
            }
        }
        let Some(named) = named.or(integer.map(|words| Declared::plain(words.ty()))) else {
            return self.fail_missing_type();
        };
        found.base = Declared {
            ty: self.with_access(named.ty, access, is_pipe),
            space: found.base.space.or(named.space),
            is_const: found.base.is_const || named.is_const,
            is_volatile: found.base.is_volatile || named.is_volatile,
            align: named.align,
        };
        Ok(found)
    }

    fn with_access(&mut self, ty: Ty, access: Option<ImageAccess>, is_pipe: bool) -> Ty {
        let types = &mut self.build.tree.types;
        match (types[ty], access) {
            _ if is_pipe => types.intern(TypeKind::Opaque("pipe")),
            (TypeKind::Image(shape, _), Some(access)) => {
                types.intern(TypeKind::Image(shape, access))
            }
            _ => ty,
        }
    }

    fn fail_missing_type<T>(&mut self) -> Result<T> {
        let token = self.peek();
        if self.peek_word() == Some(Word::Name)
            && matches!(
                self.peek_second().kind,
                TokenKind::Ident | TokenKind::Punct(Punct::Star)
            )
        {
            return Problem::at(
                DiagnosticKind::Type,
                token.loc,
                format!("unknown type `{}`", self.text(token.text)),
            );
        }
        self.fail_expecting("a type")
    }
}

impl IntegerWords {
    fn add(&mut self, word: Word) {
        match word {
            Word::Char => self.size = Some(Scalar::Char),
            Word::Short => self.size = Some(Scalar::Short),
            Word::Long => self.size = Some(Scalar::Long),
            Word::Signed | Word::Unsigned => self.signed = Some(word == Word::Signed),
            _ => {}
        }
    }

    fn ty(&self) -> Ty {
        Ty::of(
            self.size
                .unwrap_or(Scalar::Int)
                .with_sign(self.signed.unwrap_or(true)),
        )
    }
}
