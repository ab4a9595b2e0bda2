//! Expressions that name memory, and their addresses.

use super::Builder;
use crate::Space;
use crate::source::{Loc, Symbol};
use crate::tree::{ExprId, ExprKind, Init, Result, Ty, TypeKind, VarId, invalid, needs_unsafe};

impl Builder<'_> {
    pub fn build_var(&mut self, var: VarId, loc: Loc) -> Result<ExprId> {
        let ty = self.tree[var].ty;
        self.require_checkable(ty, self.tree[var].quals.space, loc)?;
        self.add_expr(ExprKind::Var(var), ty, loc)
    }

    fn require_checkable(&self, ty: Ty, space: Space, loc: Loc) -> Result<()> {
        let types = &self.tree.types;
        if let TypeKind::Opaque(what) = types[types.innermost(ty)] {
            return needs_unsafe(loc, format!("`{what}` cannot be checked"));
        }
        if matches!(space, Space::Global | Space::Local) && types.holds_pointers(ty) {
            return needs_unsafe(
                loc,
                format!(
                    "a pointer kept in {} memory cannot be checked, since other work-items can change it",
                    space.name()
                ),
            );
        }
        Ok(())
    }

    /// A compound literal.
    pub fn build_literal(
        &mut self,
        ty: Ty,
        init: Init,
        is_const: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        if let (None, Init::Value(value)) = (self.function, &init) {
            return Ok(*value);
        }
        let var = self.create_temporary(ty, loc)?;
        self.tree[var].init = Some(init);
        self.tree[var].quals.is_const = is_const;
        self.add_expr(ExprKind::Temporary(var), ty, loc)
    }

    /// `id` as a place, copied into a temporary if it is an rvalue.
    pub(super) fn materialize(&mut self, id: ExprId) -> Result<ExprId> {
        let (ty, loc) = (self.ty(id), self.tree[id].loc);
        match self.tree[id].kind {
            ExprKind::Swizzle { .. } => self.build_literal(ty, Init::Value(id), true, loc),
            _ if self.tree.place_quals(id).is_some() => Ok(id),
            ExprKind::Member { base, field } => {
                let base = self.materialize(base)?;
                self.add_expr(ExprKind::Member { base, field }, ty, loc)
            }
            _ if self.function.is_none() => invalid(loc, "this is not a constant"),
            _ => self.build_literal(ty, Init::Value(id), true, loc),
        }
    }

    pub(super) fn convert_index(&mut self, index: ExprId) -> Result<ExprId> {
        if self.tree.types.integer(self.ty(index)).is_some() {
            self.promote(index)
        } else {
            self.fail_expecting(index, "an integer index")
        }
    }

    pub fn build_subscript(&mut self, base: ExprId, index: ExprId, loc: Loc) -> Result<ExprId> {
        let (base, index) = if self.tree.types.integer(self.ty(base)).is_some() {
            (index, base)
        } else {
            (base, index)
        };
        let element = match self.tree.types[self.ty(base)] {
            TypeKind::Array(element, _) if !self.is_open_ended(base) => element,
            TypeKind::Vector(lane, lanes) => match self
                .tree
                .as_int(index)
                .filter(|lane| (0..lanes.into()).contains(lane))
            {
                Some(only) => return self.build_swizzle(base, vec![only as u8], loc),
                None => Ty::of(lane),
            },
            _ => return self.build_elements(base, index, 1, 1, loc),
        };
        let (base, index) = (self.materialize(base)?, self.convert_index(index)?);
        self.add_expr(ExprKind::Element { base, index }, element, loc)
    }

    fn is_open_ended(&self, array: ExprId) -> bool {
        matches!(self.tree[array].kind, ExprKind::Member { base, field } if self.tree.member_is_open_ended(base, field))
    }

    /// The place of `count` elements from `pointer[index * stride]` on.
    pub(super) fn build_elements(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        stride: u8,
        count: u8,
        loc: Loc,
    ) -> Result<ExprId> {
        let pointer = self.decay(pointer)?;
        let Some((pointee, quals)) = self.tree.types.pointer(self.ty(pointer)) else {
            return self.fail_expecting(pointer, "a pointer or an array");
        };
        self.require_checkable(pointee, quals.space, loc)?;
        let index = self.convert_index(index)?;
        // `*(p + i)` is `p[i]`, whose check is cheaper.
        let (pointer, index) = match self.tree[pointer].kind {
            ExprKind::Offset {
                pointer,
                index: inner,
                backward: false,
            } if stride == 1 && self.tree.as_int(index) == Some(0) => (pointer, inner),
            _ => (pointer, index),
        };
        // An error about `p[i]` should point at `p`.
        let loc = self.tree[pointer].loc;
        self.add_expr(
            ExprKind::Deref {
                pointer,
                index,
                stride,
                count,
            },
            pointee,
            loc,
        )
    }

    pub fn dereference(&mut self, pointer: ExprId, loc: Loc) -> Result<ExprId> {
        let zero = self.build_int(0, Ty::INT, loc);
        self.build_elements(pointer, zero, 1, 1, loc)
    }

    pub fn build_address(&mut self, place: ExprId, loc: Loc) -> Result<ExprId> {
        let is_lane = match self.tree[place].kind {
            ExprKind::Swizzle { .. } => true,
            ExprKind::Element { base, .. } => self.tree.types.vector(self.ty(base)).is_some(),
            _ => false,
        };
        if is_lane
            || self.tree.place_quals(place).is_none()
            || matches!(
                self.tree.types[self.ty(place)],
                TypeKind::Image(..) | TypeKind::Sampler
            )
        {
            return invalid(loc, "this has no address");
        }
        match self.tree[place].kind {
            ExprKind::Deref { pointer, index, .. } => self.add_expr(
                ExprKind::Offset {
                    pointer,
                    index,
                    backward: false,
                },
                self.ty(pointer),
                loc,
            ),
            _ => self.build_pointer_into(place, self.ty(place), loc),
        }
    }

    /// The address of `place`, as a pointer to `pointee`.
    pub(super) fn build_pointer_into(
        &mut self,
        place: ExprId,
        pointee: Ty,
        loc: Loc,
    ) -> Result<ExprId> {
        let quals = self
            .tree
            .place_quals(place)
            .expect("only places have addresses");
        if let Some(var) = self.tree.root_var(place) {
            self.tree[var].address_taken = true;
        }
        let ty = self.tree.types.intern(TypeKind::Pointer(pointee, quals));
        self.add_expr(ExprKind::Address(place), ty, loc)
    }

    pub(super) fn require_writable(&mut self, place: ExprId) -> Result<()> {
        let loc = self.tree[place].loc;
        let Some(quals) = self.tree.place_quals(place) else {
            return invalid(loc, "this cannot be assigned to");
        };
        let types = &self.tree.types;
        if quals.is_const || quals.space == Space::Constant {
            return invalid(
                loc,
                format!(
                    "this cannot be assigned to, since it is `{}`",
                    if quals.is_const { "const" } else { "constant" }
                ),
            );
        }
        if !types.is_complete(self.ty(place))
            || matches!(
                types[self.ty(place)],
                TypeKind::Array(..) | TypeKind::Image(..) | TypeKind::Sampler
            )
        {
            return invalid(
                loc,
                format!("`{}` cannot be assigned to", self.spell(self.ty(place))),
            );
        }
        if let ExprKind::Swizzle { lanes, .. } = &self.tree[place].kind
            && (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at]))
        {
            return invalid(loc, "a lane cannot be assigned to twice");
        }
        if let Some(var) = self.tree.root_var(place) {
            self.tree[var].assigned = true;
        }
        Ok(())
    }

    /// The fields that lead to the member `name`, through anonymous structs and unions.
    pub fn find_member_path(&self, ty: Ty, name: Symbol, loc: Loc) -> Result<Vec<usize>> {
        let mut path = self.find_reversed_path(ty, name).map_or_else(
            || {
                invalid(
                    loc,
                    format!(
                        "`{}` has no member `{}`",
                        self.spell(ty),
                        self.names.text(name)
                    ),
                )
            },
            Ok,
        )?;
        path.reverse();
        Ok(path)
    }

    fn find_reversed_path(&self, ty: Ty, name: Symbol) -> Option<Vec<usize>> {
        self.tree
            .types
            .record(ty)?
            .members
            .iter()
            .enumerate()
            .find_map(|(field, member)| {
                let mut path = match member.name {
                    Some(own) => (own == name).then(Vec::new)?,
                    None => self.find_reversed_path(member.ty, name)?,
                };
                path.push(field);
                Some(path)
            })
    }

    pub fn build_member(&mut self, mut base: ExprId, name: Symbol, loc: Loc) -> Result<ExprId> {
        if let Some((_, count)) = self.tree.types.vector(self.ty(base)) {
            return match parse_swizzle(self.names.text(name), count) {
                Some(lanes) => self.build_swizzle(base, lanes, loc),
                None => invalid(
                    loc,
                    format!(
                        "`{}` has no lanes `{}`",
                        self.spell(self.ty(base)),
                        self.names.text(name)
                    ),
                ),
            };
        }
        for field in self.find_member_path(self.ty(base), name, loc)? {
            if self
                .tree
                .types
                .record(self.ty(base))
                .is_some_and(|record| record.is_union && record.holds_pointers)
            {
                return needs_unsafe(loc, "a union that holds a pointer could forge it");
            }
            base = self.add_expr(
                ExprKind::Member { base, field },
                self.tree.member(base, field).ty,
                loc,
            )?;
        }
        Ok(base)
    }

    fn build_swizzle(&mut self, base: ExprId, lanes: Vec<u8>, loc: Loc) -> Result<ExprId> {
        let (lane, _) = self.shape(base).expect("only vectors have lanes");
        let ty = self.tree.types.shaped(lane, lanes.len() as u8);
        let (base, lanes) = match &self.tree[base].kind {
            ExprKind::Swizzle { base, lanes: inner } => (
                *base,
                lanes
                    .iter()
                    .map(|&lane| inner[usize::from(lane).min(inner.len() - 1)])
                    .collect(),
            ),
            _ => (base, lanes.into()),
        };
        self.add_expr(ExprKind::Swizzle { base, lanes }, ty, loc)
    }
}

/// The lanes that `name` picks from a vector. `hi` and `odd` of three lanes include lane 3.
fn parse_swizzle(name: &str, count: u8) -> Option<Vec<u8>> {
    let half = count.next_power_of_two() / 2;
    let among = |letters: &str, name: &str| {
        name.bytes()
            .map(|letter| {
                letters
                    .bytes()
                    .position(|own| own == letter)
                    .map(|lane| lane as u8)
            })
            .collect::<Option<Vec<_>>>()
    };
    let lanes = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|lane| 2 * lane).collect()),
        "odd" => return Some((0..half).map(|lane| 2 * lane + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => among("0123456789abcdef", &digits.to_ascii_lowercase())?,
            None => among("xyzw", name).or_else(|| among("rgba", name))?,
        },
    };
    (matches!(lanes.len(), 1 | 2 | 3 | 4 | 8 | 16) && lanes.iter().all(|&lane| lane < count))
        .then_some(lanes)
}
