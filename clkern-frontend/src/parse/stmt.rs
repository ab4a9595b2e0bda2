//! Statements.

use rustc_hash::FxHashSet;

use super::Parser;
use super::attribute::Attributes;
use super::keyword::Word;
use crate::Scalar;
use crate::lex::{Punct, TokenKind};
use crate::source::{Loc, Symbol};
use crate::tree::{
    ExprId, ExprKind, FunctionId, Loop, Result, StmtId, StmtKind, Tree, Ty, VarId, invalid,
    needs_unsafe, wrap,
};

/// Where the statement being parsed may jump to.
#[derive(Default)]
pub(super) struct Flow {
    break_target: Option<StmtId>,
    continue_target: Option<StmtId>,
    switches: Vec<Switch>,
    /// How many statements enclose this one.
    depth: u32,
    labels: FxHashSet<Symbol>,
    gotos: Vec<(Symbol, Loc)>,
    unstructured: bool,
    in_expression: bool,
}

struct Switch {
    scalar: Scalar,
    cases: FxHashSet<Option<i128>>,
    depth: u32,
}

impl Flow {
    pub fn declared_in_switch(&self, var: VarId, tree: &mut Tree) {
        tree[var].may_skip_init |= tree[var].owner.is_some()
            && self
                .switches
                .last()
                .is_some_and(|switch| switch.depth == self.depth);
    }
}

impl Parser<'_> {
    pub(super) fn parse_function_body(&mut self, function: FunctionId) -> Result<StmtId> {
        self.flow = Flow::default();
        let loc = self.loc();
        let stmts = self.parse_braced_statements();
        let flow = std::mem::take(&mut self.flow);
        let stmts = stmts?;
        if let Some(&(label, loc)) = flow
            .gotos
            .iter()
            .find(|(label, _)| !flow.labels.contains(label))
        {
            return invalid(loc, format!("there is no label `{}`", self.text(label)));
        }
        self.build.tree[function].unstructured = flow.unstructured;
        Ok(self.build.add_stmt(StmtKind::Block(stmts), loc))
    }

    pub(super) fn parse_statement_expression(&mut self) -> Result<ExprId> {
        let loc = self.loc();
        if self.build.function.is_none() {
            return invalid(loc, "a statement expression must be inside a function");
        }
        let outer = std::mem::replace(
            &mut self.flow,
            Flow {
                in_expression: true,
                ..Flow::default()
            },
        );
        let depth = self.scopes.enter();
        let mut stmts = self.parse_braced_statements()?;
        self.scopes.leave_to(depth);
        self.flow = outer;
        let value = match stmts.last().map(|&last| &self.build.tree[last].kind) {
            Some(&StmtKind::Expr(value)) => {
                stmts.pop();
                Some(self.build.decay(value)?)
            }
            _ => None,
        };
        let body = self.build.add_stmt(StmtKind::Block(stmts), loc);
        self.build.add_expr(
            ExprKind::Block(body, value),
            value.map_or(Ty::VOID, |value| self.build.tree[value].ty),
            loc,
        )
    }

    fn parse_braced_statements(&mut self) -> Result<Vec<StmtId>> {
        self.expect(Punct::LBrace)?;
        let mut stmts = Vec::new();
        while !self.eat(Punct::RBrace) {
            if self.peek().kind == TokenKind::End {
                return self.fail_expecting("`}`");
            }
            self.parse_statement(&mut stmts)?;
        }
        Ok(stmts)
    }

    /// Parses statements in a scope of their own, as one block.
    fn parse_block(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<Vec<StmtId>>,
    ) -> Result<StmtId> {
        let loc = self.loc();
        let depth = self.scopes.enter();
        self.flow.depth += 1;
        let stmts = self.parse_nested(parse)?;
        self.flow.depth -= 1;
        self.scopes.leave_to(depth);
        Ok(self.build.add_stmt(StmtKind::Block(stmts), loc))
    }

    /// The body of a branch or loop, which is a block with or without braces.
    fn parse_body(&mut self) -> Result<StmtId> {
        self.parse_block(|parser| {
            if parser.is_at(Punct::LBrace) {
                return parser.parse_braced_statements();
            }
            let mut stmts = Vec::new();
            parser.parse_statement(&mut stmts)?;
            Ok(stmts)
        })
    }

    fn parse_statement(&mut self, stmts: &mut Vec<StmtId>) -> Result<()> {
        while let Some(label) = self.parse_label()? {
            stmts.push(label);
            if self.is_at(Punct::RBrace) {
                return Ok(());
            }
        }
        let mut attributes = Attributes {
            unroll: self.find_unroll_pragma(),
            ..Attributes::default()
        };
        let start = self.at;
        self.parse_attributes(&mut attributes)?;
        let loc = self.loc();
        let kind = match self.peek_word() {
            Some(Word::If) => self.parse_if()?,
            Some(word @ (Word::Switch | Word::While | Word::Do)) => {
                // Jumps in the body name the statement, so it is added first.
                let id = self.build.add_stmt(StmtKind::Block(Vec::new()), loc);
                self.build.tree[id].kind = match word {
                    Word::Switch => self.parse_switch(id)?,
                    _ => StmtKind::Loop(self.parse_plain_loop(id, attributes.unroll)?),
                };
                stmts.push(id);
                return Ok(());
            }
            Some(Word::For) => {
                stmts.push(self.parse_block(|parser| parser.parse_for_loop(attributes.unroll))?);
                return Ok(());
            }
            Some(word @ (Word::Break | Word::Continue | Word::Goto | Word::Return)) => {
                self.parse_jump(word, stmts)?
            }
            Some(Word::Asm) => return needs_unsafe(loc, "inline assembly cannot be checked"),
            _ if self.is_at(Punct::LBrace) => {
                stmts.push(self.parse_body()?);
                return Ok(());
            }
            _ if self.eat(Punct::Semi) => return Ok(()),
            _ => {
                self.at = start;
                return self.parse_simple_statement(stmts);
            }
        };
        stmts.push(self.build.add_stmt(kind, loc));
        Ok(())
    }

    /// A declaration or an expression, with its semicolon.
    fn parse_simple_statement(&mut self, stmts: &mut Vec<StmtId>) -> Result<()> {
        let extends_expression = self.text(self.peek().text) == "__extension__"
            && self.peek_second().kind != TokenKind::Ident;
        if extends_expression {
            self.advance();
        } else if self.starts_type(self.peek()) || self.peek_word() == Some(Word::StaticAssert) {
            return self.parse_declaration(stmts);
        }
        let loc = self.loc();
        let value = self.parse_expression()?;
        let value = self.build.decay(value)?;
        stmts.push(self.build.add_stmt(StmtKind::Expr(value), loc));
        self.expect(Punct::Semi)
    }

    /// The unrolling that the pragmas just before this token ask for.
    fn find_unroll_pragma(&self) -> Option<u32> {
        let pragmas = self.tokens[..self.at]
            .iter()
            .rev()
            .take_while(|token| token.kind == TokenKind::Pragma);
        pragmas.map(|token| self.text(token.text)).find_map(|text| {
            let mut words = text.split([' ', '(', ')']).filter(|word| !word.is_empty());
            match words.next()? {
                "nounroll" => Some(1),
                "unroll" => Some(
                    words
                        .next()
                        .and_then(|count| count.parse().ok())
                        .filter(|&count| count <= 1 << 16)
                        .unwrap_or(0),
                ),
                _ => None,
            }
        })
    }

    fn parse_label(&mut self) -> Result<Option<StmtId>> {
        let token = self.peek();
        let kind = match self.peek_word() {
            Some(word @ (Word::Case | Word::Default)) => {
                self.advance();
                let value = if word == Word::Case {
                    Some(self.parse_constant("a `case` label")?)
                } else {
                    None
                };
                if self.is_at(Punct::Ellipsis) {
                    return needs_unsafe(token.loc, "ranges in `case` labels are not supported");
                }
                let Some(switch) = self.flow.switches.last_mut() else {
                    return invalid(token.loc, "this label is outside any `switch`");
                };
                let value = value.map(|value| wrap(value, switch.scalar));
                if !switch.cases.insert(value) {
                    return invalid(token.loc, "this `switch` already has this label");
                }
                self.flow.unstructured |= switch.depth != self.flow.depth;
                StmtKind::Case(value)
            }
            Some(Word::Name) if self.peek_second().kind == TokenKind::Punct(Punct::Colon) => {
                self.advance();
                self.reject_jump_in_expression(token.loc)?;
                if !self.flow.labels.insert(token.text) {
                    return invalid(token.loc, "this label is defined twice");
                }
                self.flow.unstructured = true;
                StmtKind::Label(token.text)
            }
            _ => return Ok(None),
        };
        if self.flow.unstructured {
            self.reject_jump_in_expression(token.loc)?;
        }
        self.expect(Punct::Colon)?;
        Ok(Some(self.build.add_stmt(kind, token.loc)))
    }

    fn reject_jump_in_expression(&self, loc: Loc) -> Result<()> {
        if self.flow.in_expression {
            needs_unsafe(
                loc,
                "a jump into or out of a statement expression cannot be checked",
            )
        } else {
            Ok(())
        }
    }

    fn parse_parenthesized(&mut self) -> Result<ExprId> {
        self.expect(Punct::LParen)?;
        let value = self.parse_expression()?;
        self.expect(Punct::RParen)?;
        Ok(value)
    }

    fn parse_condition(&mut self) -> Result<ExprId> {
        let cond = self.parse_parenthesized()?;
        self.build.build_condition(cond)
    }

    fn parse_if(&mut self) -> Result<StmtKind> {
        self.advance();
        let cond = self.parse_condition()?;
        let then = self.parse_body()?;
        let otherwise = if self.eat_word(Word::Else) {
            Some(self.parse_body()?)
        } else {
            None
        };
        Ok(StmtKind::If {
            cond,
            then,
            otherwise,
        })
    }

    fn parse_switch(&mut self, id: StmtId) -> Result<StmtKind> {
        let loc = self.advance().loc;
        let value = self.parse_parenthesized()?;
        let value = self.build.promote(value)?;
        let Some(scalar) = self.build.tree.types.integer(self.build.tree[value].ty) else {
            return invalid(loc, "`switch` needs an integer");
        };
        self.flow.switches.push(Switch {
            scalar,
            cases: FxHashSet::default(),
            depth: self.flow.depth + 1,
        });
        let outer_target = self.flow.break_target.replace(id);
        let body = self.parse_body()?;
        self.flow.break_target = outer_target;
        self.flow.switches.pop();
        Ok(StmtKind::Switch { value, body })
    }

    fn parse_loop_body(&mut self, id: StmtId) -> Result<StmtId> {
        let outer_targets = (
            self.flow.break_target.replace(id),
            self.flow.continue_target.replace(id),
        );
        let body = self.parse_body()?;
        (self.flow.break_target, self.flow.continue_target) = outer_targets;
        Ok(body)
    }

    fn parse_plain_loop(&mut self, id: StmtId, unroll: Option<u32>) -> Result<Loop> {
        let tests_first = self.peek_word() == Some(Word::While);
        self.advance();
        let (cond, body) = if tests_first {
            (self.parse_condition()?, self.parse_loop_body(id)?)
        } else {
            let body = self.parse_loop_body(id)?;
            if !self.eat_word(Word::While) {
                return self.fail_expecting("`while`");
            }
            let cond = self.parse_condition()?;
            self.expect(Punct::Semi)?;
            (cond, body)
        };
        Ok(Loop {
            cond: Some(cond),
            step: None,
            body,
            tests_first,
            unroll,
        })
    }

    fn parse_for_loop(&mut self, unroll: Option<u32>) -> Result<Vec<StmtId>> {
        let loc = self.advance().loc;
        self.expect(Punct::LParen)?;
        let mut stmts = Vec::new();
        if !self.eat(Punct::Semi) {
            self.parse_simple_statement(&mut stmts)?;
        }
        let cond = self
            .parse_expression_before(Punct::Semi)?
            .map(|cond| self.build.build_condition(cond))
            .transpose()?;
        let step = self.parse_expression_before(Punct::RParen)?;
        let id = self.build.add_stmt(StmtKind::Block(Vec::new()), loc);
        self.build.tree[id].kind = StmtKind::Loop(Loop {
            cond,
            step,
            body: self.parse_loop_body(id)?,
            tests_first: true,
            unroll,
        });
        stmts.push(id);
        Ok(stmts)
    }

    fn parse_expression_before(&mut self, end: Punct) -> Result<Option<ExprId>> {
        if self.eat(end) {
            return Ok(None);
        }
        let value = self.parse_expression()?;
        self.expect(end)?;
        self.build.decay(value).map(Some)
    }

    fn parse_jump(&mut self, word: Word, stmts: &mut Vec<StmtId>) -> Result<StmtKind> {
        let loc = self.advance().loc;
        let kind = match word {
            Word::Break if let Some(target) = self.flow.break_target => StmtKind::Break(target),
            Word::Continue if let Some(target) = self.flow.continue_target => {
                StmtKind::Continue(target)
            }
            _ => {
                self.reject_jump_in_expression(loc)?;
                match word {
                    Word::Return => return self.parse_return_value(stmts, loc),
                    Word::Goto => {
                        let label = self.expect_name()?;
                        self.flow.gotos.push((label, loc));
                        StmtKind::Goto {
                            label,
                            backward: self.flow.labels.contains(&label),
                        }
                    }
                    _ => return invalid(loc, "this jump is outside any loop"),
                }
            }
        };
        self.expect(Punct::Semi)?;
        Ok(kind)
    }

    fn parse_return_value(&mut self, stmts: &mut Vec<StmtId>, loc: Loc) -> Result<StmtKind> {
        let returns = self
            .build
            .function
            .map_or(Ty::VOID, |function| self.build.tree[function].returns);
        Ok(StmtKind::Return(
            match self.parse_expression_before(Punct::Semi)? {
                None if returns == Ty::VOID => None,
                None => {
                    return invalid(
                        loc,
                        format!("this function must return `{}`", self.build.spell(returns)),
                    );
                }
                Some(value) if returns == Ty::VOID && self.build.tree[value].ty == Ty::VOID => {
                    stmts.push(self.build.add_stmt(StmtKind::Expr(value), loc));
                    None
                }
                Some(value) => Some(self.build.convert_for_assignment(value, returns)?),
            },
        ))
    }
}
