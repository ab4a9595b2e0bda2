//! The grammar of expressions.

use super::Parser;
use super::keyword::Word;
use super::scope::Meaning;
use super::specifier::Declared;
use crate::Space;
use crate::lex::{Punct, TokenKind};
use crate::source::Loc;
use crate::tree::{BinaryOp, ExprId, Result, Ty, TypeKind, UnaryOp, invalid, needs_unsafe};

enum Infix {
    Binary(BinaryOp),
    Logical { all: bool },
}

/// The operator that `punct` is, and whether it also assigns.
fn classify_operator(punct: Punct) -> Option<(BinaryOp, bool)> {
    use {BinaryOp as Op, Punct as P};
    Some(match punct {
        P::Star | P::StarAssign => (Op::Mul, punct != P::Star),
        P::Slash | P::SlashAssign => (Op::Div, punct != P::Slash),
        P::Percent | P::PercentAssign => (Op::Rem, punct != P::Percent),
        P::Plus | P::PlusAssign => (Op::Add, punct != P::Plus),
        P::Minus | P::MinusAssign => (Op::Sub, punct != P::Minus),
        P::Shl | P::ShlAssign => (Op::Shl, punct != P::Shl),
        P::Shr | P::ShrAssign => (Op::Shr, punct != P::Shr),
        P::Amp | P::AmpAssign => (Op::And, punct != P::Amp),
        P::Caret | P::CaretAssign => (Op::Xor, punct != P::Caret),
        P::Pipe | P::PipeAssign => (Op::Or, punct != P::Pipe),
        P::Lt => (Op::Lt, false),
        P::Gt => (Op::Gt, false),
        P::Le => (Op::Le, false),
        P::Ge => (Op::Ge, false),
        P::EqEq => (Op::Eq, false),
        P::Ne => (Op::Ne, false),
        _ => return None,
    })
}

impl Parser<'_> {
    fn peek_punct(&self) -> Option<Punct> {
        match self.tokens[self.at].kind {
            TokenKind::Punct(punct) => Some(punct),
            _ => None,
        }
    }

    pub(super) fn parse_expression(&mut self) -> Result<ExprId> {
        let mut value = self.parse_assignment()?;
        while self.eat(Punct::Comma) {
            let next = self.parse_assignment()?;
            value = self.build.build_sequence(value, next)?;
        }
        Ok(value)
    }

    pub(super) fn parse_assignment(&mut self) -> Result<ExprId> {
        let place = self.parse_conditional()?;
        let op = match self.peek_punct() {
            Some(Punct::Assign) => None,
            punct => match punct.and_then(classify_operator) {
                Some((op, true)) => Some(op),
                _ => return Ok(place),
            },
        };
        let loc = self.advance().loc;
        let value = self.parse_nested(Self::parse_assignment)?;
        match op {
            Some(op) => self.build.build_update(place, op, value, false, loc),
            None => self.build.build_assignment(place, value, loc),
        }
    }

    pub(super) fn parse_conditional(&mut self) -> Result<ExprId> {
        let cond = self.parse_binary(1)?;
        if !self.is_at(Punct::Question) {
            return Ok(cond);
        }
        let loc = self.advance().loc;
        let then = if self.is_at(Punct::Colon) {
            None
        } else {
            Some(self.parse_nested(Self::parse_expression)?)
        };
        self.expect(Punct::Colon)?;
        let otherwise = self.parse_nested(Self::parse_conditional)?;
        match then {
            Some(then) => self.build.build_conditional(cond, then, otherwise, loc),
            None => self.build.build_elvis(cond, otherwise, loc),
        }
    }

    fn parse_binary(&mut self, least: u8) -> Result<ExprId> {
        let mut left = self.parse_unary()?;
        loop {
            let (infix, level) = match self.peek_punct() {
                Some(Punct::PipePipe) => (Infix::Logical { all: false }, 1),
                Some(Punct::AmpAmp) => (Infix::Logical { all: true }, 2),
                punct => match punct.and_then(classify_operator) {
                    Some((op, false)) => (Infix::Binary(op), op.syntax().1),
                    _ => return Ok(left),
                },
            };
            if level < least {
                return Ok(left);
            }
            let loc = self.advance().loc;
            let right = self.parse_binary(level + 1)?;
            left = match infix {
                Infix::Binary(op) => self.build.build_binary(op, left, right, loc)?,
                Infix::Logical { all } => self.build.build_logical(all, left, right, loc)?,
            };
        }
    }

    fn is_at_parenthesized_type(&mut self) -> bool {
        self.is_at(Punct::LParen) && self.starts_type(self.peek_second())
    }

    fn parse_parenthesized_type(&mut self) -> Result<Declared> {
        self.advance();
        let declared = self.parse_nested(Self::parse_type_name)?;
        self.expect(Punct::RParen)?;
        Ok(declared)
    }

    fn parse_unary(&mut self) -> Result<ExprId> {
        let loc = self.loc();
        if self.is_at_parenthesized_type() {
            return self.parse_nested(|parser| parser.parse_cast(loc));
        }
        let Some(punct) = self.peek_punct().filter(|&punct| punct != Punct::LParen) else {
            let primary = self.parse_primary()?;
            return self.parse_postfix(primary);
        };
        if punct == Punct::Caret {
            return needs_unsafe(loc, "blocks cannot be checked");
        }
        if !matches!(
            punct,
            Punct::Plus
                | Punct::Minus
                | Punct::Tilde
                | Punct::Bang
                | Punct::Star
                | Punct::Amp
                | Punct::PlusPlus
                | Punct::MinusMinus
        ) {
            return self.fail_expecting("an expression");
        }
        self.advance();
        let operand = self.parse_nested(Self::parse_unary)?;
        match punct {
            Punct::Plus => self.build.promote(operand),
            Punct::Minus => self.build.build_unary(UnaryOp::Negate, operand, loc),
            Punct::Tilde => self.build.build_unary(UnaryOp::Complement, operand, loc),
            Punct::Bang => self.build.compare_with_zero(BinaryOp::Eq, operand),
            Punct::Star => self.build.dereference(operand, loc),
            Punct::Amp => self.build.build_address(operand, loc),
            _ => self.build_increment(operand, punct, false, loc),
        }
    }

    fn build_increment(
        &mut self,
        place: ExprId,
        punct: Punct,
        postfix: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let one = self.build.build_int(1, Ty::INT, loc);
        let op = if punct == Punct::PlusPlus {
            BinaryOp::Add
        } else {
            BinaryOp::Sub
        };
        self.build.build_update(place, op, one, postfix, loc)
    }

    /// A cast, a compound literal or a vector literal.
    fn parse_cast(&mut self, loc: Loc) -> Result<ExprId> {
        let declared = self.parse_parenthesized_type()?;
        if self.is_at(Punct::LBrace) {
            self.require_data(declared.ty, loc)?;
            let (init, ty) = self.parse_initializer(declared.ty)?;
            let literal =
                self.build
                    .build_literal(ty, init, declared.quals(Space::Private).is_const, loc)?;
            return self.parse_postfix(literal);
        }
        let is_vector = self.build.tree.types.vector(declared.ty).is_some();
        let opens_list =
            self.is_at(Punct::LParen) && self.peek_second().kind != TokenKind::Punct(Punct::LBrace);
        let operand = if is_vector && opens_list && !self.is_at_parenthesized_type() {
            let parts = self.parse_arguments()?;
            let literal = match parts[..] {
                // One operand in parentheses is cast, after its own postfix operators.
                [only]
                    if self
                        .build
                        .tree
                        .types
                        .scalar(self.build.tree[only].ty)
                        .is_none()
                        || self.is_at(Punct::PlusPlus)
                        || self.is_at(Punct::MinusMinus) =>
                {
                    let operand = self.parse_postfix(only)?;
                    return self.build.build_cast(operand, declared.ty, loc);
                }
                _ => self.build.build_vector(declared.ty, parts, loc)?,
            };
            return self.parse_postfix(literal);
        } else {
            self.parse_unary()?
        };
        self.build.build_cast(operand, declared.ty, loc)
    }

    fn parse_arguments(&mut self) -> Result<Vec<ExprId>> {
        self.expect(Punct::LParen)?;
        let mut args = Vec::new();
        while !self.eat(Punct::RParen) {
            if !args.is_empty() && !self.eat(Punct::Comma) {
                return self.fail_expecting("`,` or `)`");
            }
            args.push(self.parse_nested(Self::parse_assignment)?);
        }
        Ok(args)
    }

    fn parse_postfix(&mut self, mut value: ExprId) -> Result<ExprId> {
        while let Some(
            punct @ (Punct::LBracket
            | Punct::Dot
            | Punct::Arrow
            | Punct::PlusPlus
            | Punct::MinusMinus),
        ) = self.peek_punct()
        {
            let loc = self.advance().loc;
            value = match punct {
                Punct::LBracket => {
                    let index = self.parse_nested(Self::parse_expression)?;
                    self.expect(Punct::RBracket)?;
                    self.build.build_subscript(value, index, loc)?
                }
                Punct::Dot | Punct::Arrow => {
                    let base = if punct == Punct::Arrow {
                        self.build.dereference(value, loc)?
                    } else {
                        value
                    };
                    let loc = self.loc();
                    let name = self.expect_name()?;
                    self.build.build_member(base, name, loc)?
                }
                _ => self.build_increment(value, punct, true, loc)?,
            };
        }
        Ok(value)
    }

    fn parse_primary(&mut self) -> Result<ExprId> {
        let token = self.peek();
        match (token.kind, self.peek_word()) {
            (TokenKind::Number, _) => {
                self.advance();
                self.parse_number(token)
            }
            (TokenKind::Char, _) => {
                self.advance();
                self.parse_character(token)
            }
            (TokenKind::Str, _) => self.parse_string(),
            (TokenKind::Punct(Punct::LParen), _) => {
                self.advance();
                let value = if self.is_at(Punct::LBrace) {
                    self.parse_nested(Self::parse_statement_expression)?
                } else {
                    self.parse_nested(Self::parse_expression)?
                };
                self.expect(Punct::RParen)?;
                Ok(value)
            }
            (_, Some(word @ (Word::Sizeof | Word::Alignof | Word::VecStep))) => {
                self.parse_type_query(word)
            }
            (_, Some(Word::Offsetof)) => self.parse_offsetof(),
            (_, Some(Word::Name | Word::Predefined(_))) if !self.starts_type(token) => {
                self.parse_name()
            }
            _ => self.fail_expecting("an expression"),
        }
    }

    fn parse_name(&mut self) -> Result<ExprId> {
        let token = self.advance();
        let (text, loc) = (self.text(token.text), token.loc);
        match self.scopes.names.get(token.text).cloned() {
            Some(Meaning::Var(var)) => self.build.build_var(var, loc),
            Some(Meaning::Enumerator(value, ty)) => Ok(self.build.build_int(value, ty, loc)),
            Some(Meaning::Sampler(value)) => self.build.add_expr(
                self.build.tree[value].kind.clone(),
                self.build.tree[value].ty,
                loc,
            ),
            Some(Meaning::Functions(overloads)) if self.is_at(Punct::LParen) => {
                let args = self.parse_arguments()?;
                self.build.build_call(&overloads, args, loc)
            }
            Some(_) => invalid(loc, format!("`{text}` can only be called")),
            None if text == "asm" => needs_unsafe(loc, "inline assembly cannot be checked"),
            None if self.is_at(Punct::LParen) => {
                let args = self.parse_arguments()?;
                self.build.build_builtin_call(text, args, loc)
            }
            None => match self
                .build
                .function
                .filter(|_| matches!(text, "__func__" | "__FUNCTION__"))
            {
                Some(function) => {
                    self.build_string(self.text(self.build.tree[function].name).into(), loc)
                }
                None if self.peek().kind == TokenKind::Ident => {
                    invalid(loc, format!("unknown type `{text}`"))
                }
                None => self.build.build_builtin_constant(text, loc),
            },
        }
    }

    /// The type of the operand of `sizeof`, `_Alignof` or `vec_step`, which is never evaluated.
    pub(super) fn parse_operand_type(&mut self) -> Result<Ty> {
        if self.is_at_parenthesized_type() {
            let start = self.at;
            let ty = self.parse_parenthesized_type()?.ty;
            if !self.is_at(Punct::LBrace) {
                return Ok(ty);
            }
            self.at = start;
        }
        let value = self.parse_nested(Self::parse_unary)?;
        Ok(self.build.tree[value].ty)
    }

    fn parse_type_query(&mut self, word: Word) -> Result<ExprId> {
        let loc = self.advance().loc;
        let ty = self.parse_operand_type()?;
        if ty != Ty::VOID {
            self.require_data(ty, loc)?;
        }
        let types = &self.build.tree.types;
        let (value, result) = match word {
            Word::Sizeof => (types.size(ty), Ty::of(types.word)),
            Word::Alignof => (types.align(ty), Ty::of(types.word)),
            _ => (types.len(ty).next_power_of_two(), Ty::INT),
        };
        Ok(self.build.build_int(value.into(), result, loc))
    }

    fn parse_offsetof(&mut self) -> Result<ExprId> {
        let loc = self.advance().loc;
        self.expect(Punct::LParen)?;
        let mut ty = self.parse_nested(Self::parse_type_name)?.ty;
        self.expect(Punct::Comma)?;
        let mut offset = 0i128;
        loop {
            let name = self.expect_name()?;
            for field in self.build.find_member_path(ty, name, loc)? {
                let member = &self
                    .build
                    .tree
                    .types
                    .record(ty)
                    .expect("a member path runs through records")
                    .members[field];
                (offset, ty) = (offset + i128::from(member.offset), member.ty);
            }
            while let (TypeKind::Array(element, _), true) =
                (self.build.tree.types[ty], self.is_at(Punct::LBracket))
            {
                self.advance();
                offset += self.parse_nested(|parser| parser.parse_constant("this index"))?
                    * i128::from(self.build.tree.types.size(element));
                ty = element;
                self.expect(Punct::RBracket)?;
            }
            if !self.eat(Punct::Dot) {
                self.expect(Punct::RParen)?;
                return Ok(self
                    .build
                    .build_int(offset, Ty::of(self.build.tree.types.word), loc));
            }
        }
    }
}
