//! Conversions of pointers, none of which may forge one.

use super::Builder;
use crate::Space;
use crate::source::Loc;
use crate::tree::{ExprId, ExprKind, FunctionId, Result, Ty, invalid, needs_unsafe};

/// A conversion between two pointer types.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    from: Ty,
    to: Ty,
    loc: Loc,
    pub function: Option<FunctionId>,
}

impl Builder<'_> {
    pub(super) fn convert_pointer(
        &mut self,
        id: ExprId,
        to: Ty,
        is_cast: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let types = &self.tree.types;
        let (from, (source, source_quals), (target, target_quals)) = (
            self.ty(id),
            types.pointer(self.ty(id)).expect("a pointer"),
            types.pointer(to).expect("a pointer"),
        );
        let spaces_agree = match (source_quals.space, target_quals.space) {
            (a, b) if a == b => true,
            (Space::Constant, _) | (_, Space::Constant) => false,
            (_, Space::Generic) => true,
            (space, _) => space == Space::Generic && is_cast,
        };
        if !spaces_agree {
            let (a, b) = (source_quals.space.name(), target_quals.space.name());
            return invalid(
                loc,
                format!(
                    "`{}` does not convert to `{}`: one points into {a} memory, the other into {b} memory",
                    self.spell(from),
                    self.spell(to)
                ),
            );
        }
        let conversion = Conversion {
            from,
            to,
            loc,
            function: self.function,
        };
        self.reject_pointer_forgery(conversion)?;
        if [source, target]
            .iter()
            .any(|&ty| types.record(ty).is_some_and(|record| !record.is_complete))
        {
            self.deferred_conversions.push(conversion);
        }
        self.add_expr(ExprKind::Convert(id), to, loc)
    }

    pub(super) fn reject_pointer_forgery(
        &self,
        Conversion { from, to, loc, .. }: Conversion,
    ) -> Result<()> {
        let types = &self.tree.types;
        let [source, target] =
            [from, to].map(|ty| types.innermost(types.pointer(ty).expect("a pointer").0));
        if (types.holds_pointers(source) || types.holds_pointers(target))
            && !types.compatible(source, target)
        {
            let (from, to) = (self.spell(from), self.spell(to));
            return needs_unsafe(
                loc,
                format!("converting `{from}` to `{to}` could forge a pointer"),
            );
        }
        Ok(())
    }

    /// The value of the classic `offsetof`, `&((T *)0)->member`.
    pub(super) fn evaluate_null_offset(&self, id: ExprId) -> Option<i128> {
        let tree = &self.tree;
        match tree[id].kind {
            ExprKind::Null => Some(0),
            ExprKind::Address(inner) | ExprKind::Convert(inner) => self.evaluate_null_offset(inner),
            ExprKind::Member { base, field } => {
                Some(self.evaluate_null_offset(base)? + i128::from(tree.member(base, field).offset))
            }
            ExprKind::Deref {
                pointer: base,
                index,
                ..
            }
            | ExprKind::Element { base, index } => Some(
                self.evaluate_null_offset(base)?
                    + tree.as_int(index)? * i128::from(tree.types.size(tree[id].ty)),
            ),
            _ => None,
        }
    }
}
