//! Initializers, with their designators and omitted braces resolved.

use super::Parser;
use crate::lex::{Punct, TokenKind};
use crate::source::Loc;
use crate::tree::{ExprId, ExprKind, Init, Result, Ty, TypeKind, invalid, needs_unsafe};

type Items = Vec<(u64, Init)>;

impl Parser<'_> {
    /// Parses the initializer of an object of type `ty`, and completes an array's length.
    pub(super) fn parse_initializer(&mut self, ty: Ty) -> Result<(Init, Ty)> {
        let loc = self.loc();
        let init = if self.is_at(Punct::LBrace) {
            self.parse_braced(ty)?
        } else {
            let value = self.parse_assignment()?;
            self.parse_whole_value(ty, value)?
        };
        let ty = match (self.build.tree.types[ty], &init) {
            (TypeKind::Array(element, 0), Init::List(items)) => {
                self.make_array_type(element, items.last().map_or(0, |item| item.0 + 1), loc)?
            }
            _ => ty,
        };
        Ok((init, ty))
    }

    /// Whether `value` initializes all of an aggregate, and not just its first part.
    fn initializes_aggregate(&self, ty: Ty, value: ExprId) -> bool {
        let (types, value) = (&self.build.tree.types, &self.build.tree[value]);
        match types[ty] {
            TypeKind::Array(element, _) => {
                matches!(value.kind, ExprKind::Str(_))
                    && types
                        .integer(element)
                        .is_some_and(|scalar| scalar.size() == 1)
            }
            TypeKind::Record(_) => value.ty == ty,
            _ => true,
        }
    }

    fn parse_whole_value(&mut self, ty: Ty, value: ExprId) -> Result<Init> {
        let loc = self.build.tree[value].loc;
        match (
            self.build.tree.types.array(ty),
            self.build.tree[value].kind.clone(),
        ) {
            (Some((element, len)), ExprKind::Str(bytes))
                if self.initializes_aggregate(ty, value) =>
            {
                let kept = if len == 0 { usize::MAX } else { len as usize };
                let chars = bytes.iter().copied().chain([0]).take(kept);
                Ok(Init::List(
                    (0..)
                        .zip(chars.map(|byte| {
                            Init::Value(self.build.build_int(byte.into(), element, loc))
                        }))
                        .collect(),
                ))
            }
            _ => Ok(Init::Value(self.build.convert_for_assignment(value, ty)?)),
        }
    }

    fn parse_braced(&mut self, ty: Ty) -> Result<Init> {
        self.parse_nested(|parser| {
            let loc = parser.advance().loc;
            if !parser.build.tree.types.is_aggregate(ty) {
                return parser.parse_braced_number(ty, loc);
            }
            let mut items = Items::new();
            let mut cursor = vec![0];
            while !parser.eat(Punct::RBrace) {
                if parser.is_at(Punct::Dot) || parser.is_at(Punct::LBracket) {
                    cursor = parser.parse_designators(ty)?;
                }
                if let Some(whole) = parser.parse_item(ty, &mut cursor, &mut items)? {
                    items = whole;
                }
                if !parser.is_at(Punct::RBrace) {
                    parser.expect(Punct::Comma)?;
                }
            }
            Ok(Init::List(items))
        })
    }

    /// `{1}` for a scalar, or `{1, 2}` for a vector, whose missing lanes are zero.
    fn parse_braced_number(&mut self, ty: Ty, loc: Loc) -> Result<Init> {
        let mut parts = Vec::new();
        while !self.eat(Punct::RBrace) {
            parts.push(self.parse_assignment()?);
            if !self.is_at(Punct::RBrace) {
                self.expect(Punct::Comma)?;
            }
        }
        self.build_number_from_items(ty, parts, loc)
    }

    fn build_number_from_items(
        &mut self,
        ty: Ty,
        mut parts: Vec<ExprId>,
        loc: Loc,
    ) -> Result<Init> {
        let tree = &self.build.tree;
        let given: u64 = parts.iter().map(|&part| self.split_lanes(part)).sum();
        for _ in given..tree.types.len(ty) {
            parts.push(self.build.build_int(0, Ty::INT, loc));
        }
        Ok(Init::Value(match parts[..] {
            [only] => self.build.convert_for_assignment(only, ty)?,
            _ => self.build.build_vector(ty, parts, loc)?,
        }))
    }

    fn split_lanes(&self, value: ExprId) -> u64 {
        let tree = &self.build.tree;
        tree.types
            .shape(tree[value].ty)
            .map_or(1, |shape| shape.1.into())
    }

    /// The path that `.member` and `[index]` designators spell.
    fn parse_designators(&mut self, mut ty: Ty) -> Result<Vec<u64>> {
        let mut path = Vec::new();
        loop {
            let loc = self.loc();
            let first = path.len();
            if self.eat(Punct::Dot) {
                let name = self.expect_name()?;
                path.extend(
                    self.build
                        .find_member_path(ty, name, loc)?
                        .into_iter()
                        .map(|field| field as u64),
                );
            } else if self.eat(Punct::LBracket) {
                let index = self.parse_constant("a designator")?;
                if self.is_at(Punct::Ellipsis) {
                    return needs_unsafe(loc, "ranges in designators are not supported");
                }
                self.expect(Punct::RBracket)?;
                match (u64::try_from(index), self.build.tree.types.array(ty)) {
                    (Ok(index), Some((_, len)))
                        if index < len || (len == 0 && path.is_empty() && index < 1 << 32) =>
                    {
                        path.push(index)
                    }
                    _ => {
                        return invalid(
                            loc,
                            format!("`{}` has no element {index}", self.build.spell(ty)),
                        );
                    }
                }
            } else {
                self.expect(Punct::Assign)?;
                return Ok(path);
            }
            ty = self.get_type_at(ty, &path[first..]);
        }
    }

    fn get_type_at(&self, ty: Ty, path: &[u64]) -> Ty {
        path.iter()
            .fold(ty, |ty, &position| self.build.tree.types.part(ty, position))
    }

    fn count_parts(&self, ty: Ty) -> u64 {
        let types = &self.build.tree.types;
        types
            .record(ty)
            .map_or(types.len(ty), |record| record.members.len() as u64)
    }

    /// Parses one item into the part at `cursor`, and moves the cursor on.
    /// Returns the whole list instead if the item is a string that fills it.
    fn parse_item(
        &mut self,
        whole: Ty,
        cursor: &mut Vec<u64>,
        items: &mut Items,
    ) -> Result<Option<Items>> {
        let loc = self.loc();
        let open_ended = matches!(self.build.tree.types[whole], TypeKind::Array(_, 0));
        let is_excess = cursor[0] >= self.count_parts(whole) && !open_ended;
        if is_excess {
            // clang warns of an excess item and drops it.
            if self.is_at(Punct::LBrace) {
                self.skip_group(Punct::LBrace, Punct::RBrace)?;
            } else {
                self.parse_assignment()?;
            }
            return Ok(None);
        }
        let mut ty = self.get_type_at(whole, cursor);
        let init = if self.is_at(Punct::LBrace) {
            self.parse_braced(ty)?
        } else {
            let value = self.parse_assignment()?;
            if items.is_empty()
                && self.build.tree.types.array(whole).is_some()
                && self.initializes_aggregate(whole, value)
            {
                let Init::List(chars) = self.parse_whole_value(whole, value)? else {
                    unreachable!("a string gives a list")
                };
                return Ok(Some(chars));
            }
            while !self.initializes_aggregate(ty, value) {
                if self.count_parts(ty) == 0 {
                    return invalid(
                        loc,
                        format!("`{}` has nothing to initialize", self.build.spell(ty)),
                    );
                }
                cursor.push(0);
                ty = self.get_type_at(ty, &[0]);
            }
            if self.build.tree.types.vector(ty).is_some() && self.split_lanes(value) == 1 {
                self.parse_unbraced_vector(ty, value)?
            } else {
                self.parse_whole_value(ty, value)?
            }
        };
        if matches!(self.build.tree.types[ty], TypeKind::Array(_, 0)) {
            return invalid(
                loc,
                "an array member without a length cannot be initialized",
            );
        }
        self.store_item(whole, cursor, init, items)?;
        self.advance_cursor(whole, cursor);
        Ok(None)
    }

    /// Scalars in a list fill a vector lane by lane.
    fn parse_unbraced_vector(&mut self, ty: Ty, first: ExprId) -> Result<Init> {
        let mut parts = vec![first];
        let ends = [Punct::RBrace, Punct::Dot, Punct::LBracket].map(TokenKind::Punct);
        while (parts.len() as u64) < self.build.tree.types.len(ty)
            && self.is_at(Punct::Comma)
            && !ends.contains(&self.peek_second().kind)
        {
            self.advance();
            parts.push(self.parse_assignment()?);
        }
        self.build_number_from_items(ty, parts, self.build.tree[first].loc)
    }

    fn store_item(
        &self,
        mut ty: Ty,
        path: &[u64],
        init: Init,
        mut items: &mut Items,
    ) -> Result<()> {
        for (depth, &position) in path.iter().enumerate() {
            if self
                .build
                .tree
                .types
                .record(ty)
                .is_some_and(|record| record.is_union)
            {
                items.retain(|item| item.0 == position);
            }
            let at = items
                .binary_search_by_key(&position, |item| item.0)
                .unwrap_or_else(|at| {
                    items.insert(at, (position, Init::List(Items::new())));
                    at
                });
            if depth + 1 == path.len() {
                items[at].1 = init;
                break;
            }
            let Init::List(inner) = &mut items[at].1 else {
                return needs_unsafe(
                    self.loc(),
                    "overriding a part of an initialized struct is not supported",
                );
            };
            items = inner;
            ty = self.get_type_at(ty, &[position]);
        }
        Ok(())
    }

    fn advance_cursor(&self, whole: Ty, cursor: &mut Vec<u64>) {
        loop {
            let last = cursor.len() - 1;
            let parent = self.get_type_at(whole, &cursor[..last]);
            let is_union = self
                .build
                .tree
                .types
                .record(parent)
                .is_some_and(|record| record.is_union);
            cursor[last] = if is_union { u64::MAX } else { cursor[last] + 1 };
            if last == 0 || cursor[last] < self.count_parts(parent) {
                return;
            }
            cursor.pop();
        }
    }
}
