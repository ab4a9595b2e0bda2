//! Functions that take pointers: vector loads and stores, atomics and asynchronous copies.

use super::math::is_rounding;
use super::{Builder, Call};
use crate::source::Loc;
use crate::tree::{
    BinaryOp, ExprId, ExprKind, Loop, Qualifiers, Result, Role, Scope, StmtKind, Ty, TypeKind,
    VarId, invalid,
};
use crate::typing::lane_count;
use crate::{Scalar, Space};

impl Builder<'_> {
    pub(super) fn build_memory_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        if let Some(rest) = call
            .name
            .strip_prefix("vload")
            .or(call.name.strip_prefix("vstore"))
        {
            return self.build_vector_access(call, rest);
        }
        if let Some(operation) = call
            .name
            .strip_prefix("atomic_")
            .or(call.name.strip_prefix("atom_"))
        {
            return self.build_atomic(call, operation);
        }
        match call.name {
            "async_work_group_copy" | "async_work_group_strided_copy" => {
                self.build_group_copy(call).map(Some)
            }
            "wait_group_events" => {
                let both_fences = self.build_int(3, Ty::UINT, call.loc);
                let barrier = self.build_builtin(
                    "barrier",
                    Role::Collective {
                        scope: Scope::Group,
                        agrees: true,
                    },
                    vec![both_fences],
                    Ty::VOID,
                    call.loc,
                )?;
                self.sequence_all(call.expect_arguments::<2>()?.into(), barrier)
                    .map(Some)
            }
            "prefetch" => {
                let [pointer, count] = call.expect_arguments()?;
                let nothing = self.build_cast(count, Ty::VOID, call.loc)?;
                self.build_sequence(pointer, nothing).map(Some)
            }
            "to_global" | "to_local" | "to_private" if self.dialect.generic_space => {
                let [pointer] = call.expect_arguments()?;
                let (pointee, quals) = self.require_pointee(pointer)?;
                let space = [Space::Global, Space::Local]
                    .into_iter()
                    .find(|space| call.name.ends_with(space.name()))
                    .unwrap_or(Space::Private);
                let [generic, ty] = [Space::Generic, space].map(|space| {
                    self.tree
                        .types
                        .intern(TypeKind::Pointer(pointee, Qualifiers { space, ..quals }))
                });
                let pointer = self.convert_for_assignment(pointer, generic)?;
                self.finish_call(call, Role::ToSpace, vec![pointer], ty)
            }
            _ => Ok(None),
        }
    }

    fn require_pointee(&self, pointer: ExprId) -> Result<(Ty, Qualifiers)> {
        self.tree
            .types
            .pointer(self.ty(pointer))
            .map_or_else(|| self.fail_expecting(pointer, "a pointer"), Ok)
    }

    fn require_scalar_pointee(&self, pointer: ExprId) -> Result<Scalar> {
        self.tree
            .types
            .scalar(self.require_pointee(pointer)?.0)
            .map_or_else(|| self.fail_expecting(pointer, "a pointer to a scalar"), Ok)
    }

    fn build_operand(
        &mut self,
        pointer: ExprId,
        place: ExprId,
        reads: bool,
        writes: bool,
    ) -> Result<ExprId> {
        let loc = self.tree[pointer].loc;
        if writes && self.require_pointee(pointer)?.1.space == Space::Constant {
            return invalid(loc, "`constant` memory cannot be written");
        }
        self.add_expr(
            ExprKind::Operand {
                place,
                reads,
                writes,
            },
            self.ty(pointer),
            loc,
        )
    }

    /// The one `ty` that a built-in function accesses through `pointer`.
    pub(super) fn build_operand_at(
        &mut self,
        pointer: ExprId,
        ty: Ty,
        reads: bool,
        writes: bool,
    ) -> Result<ExprId> {
        if !self
            .tree
            .types
            .compatible(self.require_pointee(pointer)?.0, ty)
        {
            return self.fail_expecting(pointer, &format!("a pointer to `{}`", self.spell(ty)));
        }
        let place = match self.tree[pointer].kind {
            ExprKind::Address(place) if self.tree.types.array(self.ty(place)).is_none() => place,
            _ => self.dereference(pointer, self.tree[pointer].loc)?,
        };
        self.build_operand(pointer, place, reads, writes)
    }

    fn build_vector_access(&mut self, call: &Call<'_>, rest: &str) -> Result<Option<ExprId>> {
        let stores = call.name.starts_with("vstore");
        let (aligned, halves) = (
            rest.starts_with("a_half"),
            rest.strip_prefix("a_half").or(rest.strip_prefix("_half")),
        );
        let (lanes, rounding) = lane_count(halves.unwrap_or(rest));
        let may_round = stores && halves.is_some();
        if !is_rounding(rounding)
            || (!rounding.is_empty() && !may_round)
            || (lanes == 1 && halves.is_none())
        {
            return Ok(None);
        }
        let first = usize::from(stores);
        call.check_argument_count(first + 2, first + 2)?;
        let (offset, pointer) = (call.args[first], call.args[first + 1]);
        let stored = self.require_scalar_pointee(pointer)?;
        let lane = match halves {
            None => stored,
            Some(_) if stored != Scalar::Half => {
                return self.fail_expecting(pointer, "a pointer to `half`");
            }
            Some(_)
                if stores
                    && self
                        .shape(call.args[0])
                        .is_some_and(|shape| shape.0 == Scalar::Double) =>
            {
                Scalar::Double
            }
            Some(_) => Scalar::Float,
        };
        let ty = self.tree.types.shaped(lane, lanes);
        let offset = if self.tree.types.integer(self.ty(offset)).is_some() {
            offset
        } else {
            self.convert_for_assignment(offset, self.size_type())?
        };
        let place = self.build_elements(
            pointer,
            offset,
            if aligned {
                lanes.next_power_of_two()
            } else {
                lanes
            },
            lanes,
            call.loc,
        )?;
        let mut args = self.convert_all(&call.args[..first], ty)?;
        args.extend([
            self.build_int(0, self.size_type(), call.loc),
            self.build_operand(pointer, place, !stores, stores)?,
        ]);
        // The aligned forms are undefined at other addresses; the plain ones do the same work.
        self.build_builtin(
            call.name.replace("a_half", "_half"),
            Role::Memory,
            args,
            if stores { Ty::VOID } else { ty },
            call.loc,
        )
        .map(Some)
    }

    fn build_atomic(&mut self, call: &Call<'_>, operation: &str) -> Result<Option<ExprId>> {
        let plain = operation.strip_suffix("_explicit").unwrap_or(operation);
        let (role, values) = match (operation, plain) {
            ("inc" | "dec", _) => (Role::Atomic, 0),
            ("add" | "sub" | "xchg" | "min" | "max" | "and" | "or" | "xor", _) => (Role::Atomic, 1),
            ("cmpxchg", _) => (Role::Atomic, 2),
            _ if call.name.starts_with("atom_") => return Ok(None),
            (_, "load" | "flag_test_and_set" | "flag_clear") => (Role::TypedAtomic, 0),
            (
                _,
                "init" | "store" | "exchange" | "fetch_add" | "fetch_sub" | "fetch_or"
                | "fetch_xor" | "fetch_and" | "fetch_min" | "fetch_max",
            ) => (Role::TypedAtomic, 1),
            (_, "compare_exchange_strong" | "compare_exchange_weak") => (Role::TypedAtomic, 2),
            _ => return Ok(None),
        };
        if role == Role::TypedAtomic {
            self.require_version_2(call)?;
        }
        let compares = plain.starts_with("compare");
        let orders = if plain == operation {
            0
        } else {
            1 + usize::from(compares)
        };
        call.check_argument_count(1 + values + orders, 1 + values + orders + orders.min(1))?;
        let pointer = call.args[0];
        let scalar = self.require_scalar_pointee(pointer)?;
        let takes_floats = role == Role::TypedAtomic || operation == "xchg";
        if scalar.size() < 4
            || (scalar.is_float() && !takes_floats)
            || matches!(
                self.require_pointee(pointer)?.1.space,
                Space::Private | Space::Constant
            )
        {
            return self.fail_expecting(
                pointer,
                "a pointer to a 32-bit or 64-bit integer in global or local memory",
            );
        }
        let ty = Ty::of(scalar);
        let mut args = vec![self.build_operand_at(pointer, ty, true, plain != "load")?];
        if compares {
            args.push(self.build_operand_at(call.args[1], ty, true, true)?);
        }
        args.extend(self.convert_all(&call.args[args.len()..=values], ty)?);
        args.extend(self.convert_all(&call.args[values + 1..], Ty::INT)?);
        let result = match plain {
            "init" | "store" | "flag_clear" => Ty::VOID,
            _ if compares || plain == "flag_test_and_set" => Ty::BOOL,
            _ => ty,
        };
        self.finish_call(call, role, args, result)
    }

    /// An asynchronous copy, as a loop that the group shares. Waiting for it is a barrier.
    fn build_group_copy(&mut self, call: &Call<'_>) -> Result<ExprId> {
        let loc = call.loc;
        let mut args = call.args.clone();
        if call.name == "async_work_group_copy" {
            call.check_argument_count(4, 4)?;
            args.insert(3, self.build_int(1, Ty::INT, loc));
        } else {
            call.check_argument_count(5, 5)?;
        }
        for arg in &mut args[..2] {
            *arg = self.include_padding_lane(*arg)?;
        }
        let is_gather = self.require_pointee(args[0])?.1.space == Space::Local;
        args.splice(2..4, self.convert_all(&args[2..4], self.size_type())?);
        args[4] = self
            .build_local_linear_id(loc)
            .and_then(|first| self.build_sequence(call.args[call.args.len() - 1], first))?;
        let (mut stmts, mut vars) = (Vec::new(), Vec::new());
        for arg in args {
            let (assignment, var) = self.spill(arg)?;
            stmts.push(self.add_stmt(StmtKind::Expr(assignment), loc));
            vars.push(var);
        }
        let [target, source, count, stride, counter] = vars[..] else {
            unreachable!("there are five arguments")
        };
        let target =
            self.build_strided_element(target, counter, (!is_gather).then_some(stride), loc)?;
        let source =
            self.build_strided_element(source, counter, is_gather.then_some(stride), loc)?;
        let copy = self.build_assignment(target, source, loc)?;
        let body = vec![self.add_stmt(StmtKind::Expr(copy), loc)];
        let body = self.add_stmt(StmtKind::Block(body), loc);
        let (tested, count, stepped, group) = (
            self.build_var(counter, loc)?,
            self.build_var(count, loc)?,
            self.build_var(counter, loc)?,
            self.build_group_size(loc)?,
        );
        let cond = Some(self.build_binary(BinaryOp::Lt, tested, count, loc)?);
        let step = Some(self.build_update(stepped, BinaryOp::Add, group, false, loc)?);
        stmts.push(self.add_stmt(
            StmtKind::Loop(Loop {
                cond,
                step,
                body,
                tests_first: true,
                unroll: None,
            }),
            loc,
        ));
        let (block, event) = (
            self.add_stmt(StmtKind::Block(stmts), loc),
            self.build_int(0, Ty::INT, loc),
        );
        self.add_expr(ExprKind::Block(block, Some(event)), Ty::INT, loc)
    }

    /// A pointer to three lanes as one to four, which is how an asynchronous copy treats them.
    fn include_padding_lane(&mut self, pointer: ExprId) -> Result<ExprId> {
        let (pointee, quals) = self.require_pointee(pointer)?;
        let Some((lane, 3)) = self.tree.types.vector(pointee) else {
            return Ok(pointer);
        };
        let padded = self.tree.types.shaped(lane, 4);
        let ty = self.tree.types.intern(TypeKind::Pointer(padded, quals));
        self.build_cast(pointer, ty, self.tree[pointer].loc)
    }

    fn build_strided_element(
        &mut self,
        pointer: VarId,
        counter: VarId,
        stride: Option<VarId>,
        loc: Loc,
    ) -> Result<ExprId> {
        let (pointer, mut index) = (self.build_var(pointer, loc)?, self.build_var(counter, loc)?);
        if let Some(stride) = stride {
            let stride = self.build_var(stride, loc)?;
            index = self.build_binary(BinaryOp::Mul, index, stride, loc)?;
        }
        self.build_subscript(pointer, index, loc)
    }
}
