//! Calls of the user's functions.

use super::Builder;
use crate::source::Loc;
use crate::tree::{ExprId, ExprKind, FunctionId, Result, Ty, TypeKind, invalid};
use crate::{Scalar, Space};

/// The cost of a conversion that is more than a promotion.
const CHANGES_VALUE: u32 = 10;

impl Builder<'_> {
    pub fn build_call(
        &mut self,
        overloads: &[FunctionId],
        args: Vec<ExprId>,
        loc: Loc,
    ) -> Result<ExprId> {
        let args = args
            .into_iter()
            .map(|arg| self.decay(arg))
            .collect::<Result<Vec<_>>>()?;
        let name = self.names.text(self.tree[overloads[0]].name);
        let cost = |function: FunctionId| {
            let params = self.tree[function].params.iter();
            self.rank_call(&args, params.map(|&param| self.tree[param].ty))
        };
        let best = overloads
            .iter()
            .filter_map(|&function| Some((cost(function)?, function)))
            .min();
        // The user may have added overloads to a built-in function, whose own may fit better.
        if let Some((cost, function)) = best
            && self.tree[function].is_overloadable
            && self.rank_builtin(name, &args) < cost
            && let Ok(call) = self.build_builtin_call(name, args.clone(), loc)
        {
            return Ok(call);
        }
        let function = match (best, overloads) {
            (Some((_, function)), _) => function,
            (None, _) => match (self.build_builtin_call(name, args.clone(), loc), overloads) {
                (Ok(call), _) => return Ok(call),
                (_, &[only]) => only,
                _ => {
                    return invalid(
                        loc,
                        format!("no overload of `{name}` takes these arguments"),
                    );
                }
            },
        };
        let params = self.tree[function].params.clone();
        if params.len() != args.len() {
            return invalid(
                loc,
                format!(
                    "`{name}` takes {} arguments, but {} are given",
                    params.len(),
                    args.len()
                ),
            );
        }
        let args = params
            .into_iter()
            .zip(args)
            .map(|(param, arg)| self.convert_for_assignment(arg, self.tree[param].ty))
            .collect::<Result<_>>()?;
        self.add_expr(
            ExprKind::Call(function, args),
            self.tree[function].returns,
            loc,
        )
    }

    /// How far arguments are from a built-in function, if it takes them at all.
    fn rank_builtin(&mut self, name: &str, args: &[ExprId]) -> u32 {
        self.math_params(name, args)
            .and_then(|params| self.rank_call(args, params.into_iter()))
            .unwrap_or(CHANGES_VALUE - 1)
    }

    fn rank_call(&self, args: &[ExprId], params: impl ExactSizeIterator<Item = Ty>) -> Option<u32> {
        if params.len() != args.len() {
            return None;
        }
        let costs = params.zip(args);
        costs.map(|(ty, &arg)| self.rank_conversion(arg, ty)).sum()
    }

    /// How far an argument is from a parameter's type; `None` if it does not convert.
    fn rank_conversion(&self, arg: ExprId, to: Ty) -> Option<u32> {
        let (types, from) = (&self.tree.types, self.ty(arg));
        if from == to {
            return Some(0);
        }
        if let Some((target, target_quals)) = types.pointer(to) {
            let Some((source, quals)) = types.pointer(from).filter(|_| !self.is_null(arg)) else {
                return self.is_null(arg).then_some(10);
            };
            let space_cost = if quals.space == target_quals.space {
                1
            } else {
                (target_quals.space == Space::Generic).then_some(2)?
            };
            return Some(
                space_cost
                    + if types.compatible(source, target) {
                        0
                    } else {
                        100
                    },
            );
        }
        match (types.scalar(from)?, types.shape(to)) {
            _ if types.compatible(from, to) => Some(1),
            (from, Some((Scalar::Int, 1))) if from < Scalar::Int => Some(3),
            (Scalar::Float, Some((Scalar::Double, 1))) => Some(3),
            (_, Some((_, 1))) => Some(CHANGES_VALUE),
            (_, Some(_)) => Some(30),
            (_, None) => (types[to] == TypeKind::Sampler).then_some(0),
        }
    }
}
