//! Conversions, implicit and explicit.

use super::Builder;
use crate::Scalar;
use crate::source::Loc;
use crate::tree::{
    BinaryOp, ExprId, ExprKind, Result, Ty, TypeKind, UnaryOp, invalid, needs_unsafe, sampler,
};

/// The type in which two scalars are combined.
pub(super) fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    // The scalars are declared in order of rank, each unsigned one after its signed counterpart.
    a.max(b).max(Scalar::Int)
}

impl Builder<'_> {
    /// `id` as a value: an array becomes a pointer to its first element.
    pub fn decay(&mut self, id: ExprId) -> Result<ExprId> {
        match self.tree.types[self.ty(id)] {
            TypeKind::Array(element, _) => {
                let array = self.materialize(id)?;
                self.build_pointer_into(array, element, self.tree[id].loc)
            }
            TypeKind::Record(record) if !self.tree.types.records[record].is_complete => {
                self.fail_expecting(id, "a type that is defined")
            }
            TypeKind::Void if self.tree.place_quals(id).is_some() => {
                self.fail_expecting(id, "a pointer to something other than `void`")
            }
            _ => Ok(id),
        }
    }

    /// Converts with no regard to whether C allows it.
    pub(super) fn convert(&mut self, id: ExprId, ty: Ty) -> Result<ExprId> {
        let loc = self.tree[id].loc;
        if self.ty(id) == ty {
            return Ok(id);
        }
        if let (Some((lane, _)), Some(_)) = (
            self.tree.types.vector(ty),
            self.tree.types.scalar(self.ty(id)),
        ) {
            let lane = self.convert(id, Ty::of(lane))?;
            return self.add_expr(ExprKind::Convert(lane), ty, loc);
        }
        match self.tree.as_int(id) {
            Some(value) if self.tree.types.integer(ty).is_some() => {
                Ok(self.build_int(value, ty, loc))
            }
            _ => self.add_expr(ExprKind::Convert(id), ty, loc),
        }
    }

    /// A number after C's integer promotions; a vector is unchanged.
    pub fn promote(&mut self, id: ExprId) -> Result<ExprId> {
        match self.shape(id) {
            Some((scalar, 1)) => self.convert(id, Ty::of(common_scalar(scalar, scalar))),
            Some(_) => Ok(id),
            None => self.fail_expecting(id, "a number"),
        }
    }

    /// The type in which two numbers or vectors are combined.
    pub(super) fn find_common_type(&mut self, a: ExprId, b: ExprId, loc: Loc) -> Result<Ty> {
        let fits = |scalar: Scalar, lane: Scalar| lane.is_float() || !scalar.is_float();
        match (self.shape(a), self.shape(b)) {
            (Some((a, 1)), Some((b, 1))) => Ok(Ty::of(common_scalar(a, b))),
            (Some((scalar, 1)), Some((lane, _))) if fits(scalar, lane) => Ok(self.ty(b)),
            (Some((lane, _)), Some((scalar, 1))) if fits(scalar, lane) => Ok(self.ty(a)),
            (Some(_), Some(_)) if self.ty(a) == self.ty(b) => Ok(self.ty(a)),
            _ => invalid(
                loc,
                format!(
                    "`{}` and `{}` cannot be combined",
                    self.spell(self.ty(a)),
                    self.spell(self.ty(b))
                ),
            ),
        }
    }

    /// A scalar that is tested against zero.
    pub fn build_condition(&mut self, id: ExprId) -> Result<ExprId> {
        let id = self.decay(id)?;
        if self.tree.types.pointer(self.ty(id)).is_some() {
            return self.compare_with_zero(BinaryOp::Ne, id);
        }
        if self.tree.types.scalar(self.ty(id)).is_some() {
            Ok(id)
        } else {
            self.fail_expecting(id, "a scalar condition")
        }
    }

    pub fn compare_with_zero(&mut self, op: BinaryOp, id: ExprId) -> Result<ExprId> {
        let loc = self.tree[id].loc;
        let zero = self.build_int(0, Ty::INT, loc);
        self.build_binary(op, id, zero, loc)
    }

    pub(super) fn is_null(&self, id: ExprId) -> bool {
        matches!(self.tree[id].kind, ExprKind::Null | ExprKind::Int(0))
    }

    /// Converts as an assignment does.
    pub fn convert_for_assignment(&mut self, id: ExprId, ty: Ty) -> Result<ExprId> {
        self.build_conversion(id, ty, None)
    }

    pub fn build_cast(&mut self, id: ExprId, ty: Ty, loc: Loc) -> Result<ExprId> {
        self.build_conversion(id, ty, Some(loc))
    }

    fn build_conversion(&mut self, id: ExprId, to: Ty, cast_at: Option<Loc>) -> Result<ExprId> {
        let id = self.decay(id)?;
        let (from, loc) = (self.ty(id), cast_at.unwrap_or(self.tree[id].loc));
        let types = &self.tree.types;
        let is_cast = cast_at.is_some();
        match (types[from], types[to]) {
            _ if from == to => Ok(id),
            (_, TypeKind::Void) if is_cast => self.convert(id, to),
            (_, TypeKind::Pointer(..)) if self.is_null(id) => {
                self.add_expr(ExprKind::Null, to, loc)
            }
            (TypeKind::Pointer(..), TypeKind::Pointer(..)) => {
                self.convert_pointer(id, to, is_cast, loc)
            }
            (TypeKind::Pointer(..), TypeKind::Bool) => self
                .build_condition(id)
                .and_then(|cond| self.convert(cond, to)),
            (TypeKind::Pointer(..), _) if is_cast && types.integer(to).is_some() => {
                match self.evaluate_null_offset(id) {
                    Some(offset) => Ok(self.build_int(offset, to, loc)),
                    None => self.convert(id, to),
                }
            }
            (_, TypeKind::Pointer(..)) if types.integer(from).is_some() => {
                needs_unsafe(loc, "a pointer made from an integer cannot be checked")
            }
            (_, TypeKind::Sampler) if types.integer(from).is_some() => self.build_sampler(id, to),
            // As a vector, truth is -1 in each lane.
            (TypeKind::Bool, TypeKind::Vector(..)) => {
                let lane = self.build_unary(UnaryOp::Negate, id, loc)?;
                self.convert(lane, to)
            }
            _ if types.scalar(from).is_some() && types.shape(to).is_some() => self.convert(id, to),
            _ => {
                let hint = if types.vector(from).is_some() && types.len(from) == types.len(to) {
                    format!("; use `convert_{}`", self.spell(to))
                } else {
                    String::new()
                };
                invalid(
                    loc,
                    format!(
                        "`{}` does not convert to `{}`{hint}",
                        self.spell(from),
                        self.spell(to)
                    ),
                )
            }
        }
    }

    fn build_sampler(&mut self, id: ExprId, ty: Ty) -> Result<ExprId> {
        let loc = self.tree[id].loc;
        let Some(bits) = self.tree.declared_constant(id).map(|bits| bits as u32) else {
            return invalid(loc, "a sampler must be a constant or a parameter");
        };
        if bits & sampler::ADDRESSING >= sampler::REPEAT && bits & sampler::NORMALIZED == 0 {
            return needs_unsafe(
                loc,
                "a repeating sampler is undefined without `CLK_NORMALIZED_COORDS_TRUE`",
            );
        }
        self.add_expr(ExprKind::Sampler(bits), ty, loc)
    }

    /// A vector literal. One scalar fills every lane.
    pub fn build_vector(&mut self, ty: Ty, mut parts: Vec<ExprId>, loc: Loc) -> Result<ExprId> {
        let Some((lane, lanes)) = self.tree.types.vector(ty) else {
            return invalid(loc, format!("`{}` takes one value", self.spell(ty)));
        };
        let mut given = 0usize;
        for part in &mut parts {
            match self.shape(*part) {
                Some((_, 1)) => *part = self.convert(*part, Ty::of(lane))?,
                Some((own, _)) if own == lane => {}
                _ => return self.fail_expecting(*part, &format!("lanes of `{}`", lane.name())),
            }
            given += self.tree.types.len(self.ty(*part)) as usize;
        }
        if given == 1 {
            return self.convert(parts[0], ty);
        }
        if given != usize::from(lanes) {
            return invalid(
                loc,
                format!(
                    "`{}` has {lanes} lanes, but {given} are given",
                    self.spell(ty)
                ),
            );
        }
        self.add_expr(ExprKind::Vector(parts), ty, loc)
    }
}
