//! Work-item functions, barriers, and work-group and sub-group functions.

use super::{Builder, Call};
use crate::Scalar;
use crate::source::Loc;
use crate::tree::{BinaryOp, ExprId, Query, Result, Role, Scope, Ty};

impl Query {
    pub(crate) fn function(self) -> &'static str {
        match self {
            Self::GlobalId => "get_global_id",
            Self::GlobalSize => "get_global_size",
            Self::LocalId => "get_local_id",
            Self::LocalSize => "get_local_size",
            Self::GroupId => "get_group_id",
            Self::GroupCount => "get_num_groups",
            Self::SubGroup => "get_sub_group_size",
            Self::SubGroupLane => "get_sub_group_local_id",
        }
    }
}

impl Builder<'_> {
    pub(super) fn build_work_item_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        use Query::*;
        let loc = call.loc;
        let name = if call.name == "get_enqueued_local_size" {
            LocalSize.function()
        } else {
            call.name
        };
        if let Some(query) = [
            GlobalId, GlobalSize, LocalId, LocalSize, GroupId, GroupCount,
        ]
        .into_iter()
        .find(|query| query.function() == name)
        {
            let dimension =
                self.convert_for_assignment(call.expect_arguments::<1>()?[0], Ty::UINT)?;
            return self.build_dynamic_query(query, dimension, loc).map(Some);
        }
        let role = match name {
            "get_global_offset" => {
                let zero = self.build_int(0, self.size_type(), loc);
                return self
                    .build_sequence(call.expect_arguments::<1>()?[0], zero)
                    .map(Some);
            }
            "get_global_linear_id" => {
                return call
                    .check_argument_count(0, 0)
                    .and_then(|()| self.build_linear_id(GlobalId, GlobalSize, loc))
                    .map(Some);
            }
            "get_local_linear_id" => {
                return call
                    .check_argument_count(0, 0)
                    .and_then(|()| self.build_local_linear_id(loc))
                    .map(Some);
            }
            "get_work_dim" => Role::Pure,
            "get_sub_group_size"
            | "get_max_sub_group_size"
            | "get_num_sub_groups"
            | "get_enqueued_num_sub_groups"
            | "get_sub_group_id" => Role::Query(SubGroup, 0),
            "get_sub_group_local_id" => Role::Query(SubGroupLane, 0),
            _ => return Ok(None),
        };
        call.check_argument_count(0, 0)?;
        self.finish_call(call, role, Vec::new(), Ty::UINT)
    }

    fn build_query(&mut self, query: Query, dimension: u8, loc: Loc) -> Result<ExprId> {
        if matches!(query, Query::SubGroup) {
            return self.build_builtin(
                query.function(),
                Role::Query(query, 0),
                Vec::new(),
                Ty::UINT,
                loc,
            );
        }
        if dimension > 2 {
            let is_size = matches!(
                query,
                Query::GlobalSize | Query::LocalSize | Query::GroupCount
            );
            return Ok(self.build_int(is_size.into(), self.size_type(), loc));
        }
        let args = vec![self.build_int(dimension.into(), Ty::UINT, loc)];
        self.build_builtin(
            query.function(),
            Role::Query(query, dimension),
            args,
            self.size_type(),
            loc,
        )
    }

    /// A query whose dimension may be known only at run time.
    fn build_dynamic_query(&mut self, query: Query, dimension: ExprId, loc: Loc) -> Result<ExprId> {
        if let Some(dimension) = self.tree.as_int(dimension) {
            return self.build_query(query, dimension.min(3) as u8, loc);
        }
        let (mut assignment, var) = self.spill(dimension)?;
        let mut value = self.build_query(query, 3, loc)?;
        for candidate in 0..3 {
            let (given, expected) = (
                self.build_var(var, loc)?,
                self.build_int(candidate.into(), Ty::UINT, loc),
            );
            // Each query is evaluated outside the conditional, which LLVM would turn into a call that PoCL 7 cannot link.
            let answer = self.build_query(query, candidate, loc)?;
            let (evaluation, answer) = self.spill(answer)?;
            let (cond, then) = (
                self.build_binary(BinaryOp::Eq, given, expected, loc)?,
                self.build_var(answer, loc)?,
            );
            value = self.build_conditional(cond, then, value, loc)?;
            assignment = self.build_sequence(assignment, evaluation)?;
        }
        self.build_sequence(assignment, value)
    }

    fn build_linear_id(&mut self, id: Query, size: Query, loc: Loc) -> Result<ExprId> {
        let mut linear = self.build_query(id, 2, loc)?;
        for dimension in [1, 0] {
            let (size, id) = (
                self.build_query(size, dimension, loc)?,
                self.build_query(id, dimension, loc)?,
            );
            let scaled = self.build_binary(BinaryOp::Mul, linear, size, loc)?;
            linear = self.build_binary(BinaryOp::Add, scaled, id, loc)?;
        }
        Ok(linear)
    }

    pub(super) fn build_local_linear_id(&mut self, loc: Loc) -> Result<ExprId> {
        self.build_linear_id(Query::LocalId, Query::LocalSize, loc)
    }

    pub(super) fn build_group_size(&mut self, loc: Loc) -> Result<ExprId> {
        let [x, y, z] =
            [0, 1, 2].map(|dimension| self.build_query(Query::LocalSize, dimension, loc));
        let plane = self.build_binary(BinaryOp::Mul, x?, y?, loc)?;
        self.build_binary(BinaryOp::Mul, plane, z?, loc)
    }

    pub(super) fn build_collective_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let (scope, operation) = match (
            call.name.strip_prefix("work_group_"),
            call.name
                .trim_start_matches("intel_")
                .strip_prefix("sub_group_"),
        ) {
            (Some(operation), _) => (Scope::Group, operation),
            (_, Some(operation)) => (Scope::SubGroup, operation),
            _ if call.name == "barrier" => (Scope::Group, "barrier"),
            _ => return self.build_fence_call(call),
        };
        if call.name.starts_with("work_group_") {
            self.require_version_2(call)?;
        }
        let (kind, combines) = operation
            .rsplit_once('_')
            .filter(|(_, how)| matches!(*how, "add" | "min" | "max"))
            .map_or((operation, false), |(kind, _)| (kind, true));
        let (most, agrees) = match (kind, combines) {
            ("barrier", false) => {
                call.check_argument_count(1, if call.name == "barrier" { 1 } else { 2 })?;
                let args = self.convert_all(&call.args, Ty::UINT)?;
                return self.finish_call(
                    call,
                    Role::Collective {
                        scope,
                        agrees: true,
                    },
                    args,
                    Ty::VOID,
                );
            }
            ("all" | "any", false) | ("reduce", true) => (1, true),
            ("scan_inclusive" | "scan_exclusive", true) => (1, false),
            ("broadcast", false) => (if scope == Scope::Group { 4 } else { 2 }, true),
            ("shuffle", false) if scope == Scope::SubGroup => (2, false),
            _ => return Ok(None),
        };
        call.check_argument_count(most.min(2), most)?;
        let value = if matches!(kind, "all" | "any") {
            self.convert_for_assignment(call.args[0], Ty::INT)?
        } else if self.has_narrow_overload(call) {
            call.args[0]
        } else {
            self.promote(call.args[0])?
        };
        let mut args = vec![value];
        for (dimension, &item) in (0..).zip(&call.args[1..]) {
            // Drivers use the work-item's number as an index into memory of their own.
            let size = self.build_query(
                if scope == Scope::Group {
                    Query::LocalSize
                } else {
                    Query::SubGroup
                },
                dimension,
                call.loc,
            )?;
            let item = self.convert_for_assignment(item, self.ty(size))?;
            args.push(self.build_binary(BinaryOp::Rem, item, size, call.loc)?);
        }
        self.finish_call(
            call,
            Role::Collective { scope, agrees },
            args,
            self.ty(value),
        )
    }

    /// Whether a collective takes its 8- or 16-bit integer operand without promotion to `int`.
    fn has_narrow_overload(&self, call: &Call<'_>) -> bool {
        let [has_char_shuffle, has_short_shuffle] = self.dialect.has_narrow_intel_shuffles;
        let has_intel_shuffle = match self.ty(call.args[0]) {
            ty if ty == Ty::of(Scalar::Char) || ty == Ty::of(Scalar::UChar) => has_char_shuffle,
            ty if ty == Ty::of(Scalar::Short) || ty == Ty::of(Scalar::UShort) => has_short_shuffle,
            _ => return false,
        };
        match call.name {
            "intel_sub_group_shuffle" => has_intel_shuffle,
            "sub_group_shuffle" => true,
            name if name.starts_with("sub_group_") => self.dialect.has_sub_group_extended_types,
            // Intel's broadcasts, reductions and scans exist for these types only.
            name => name.starts_with("intel_"),
        }
    }

    fn build_fence_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        match call.name {
            "mem_fence" | "read_mem_fence" | "write_mem_fence" => {
                call.check_argument_count(1, 1)?
            }
            "atomic_work_item_fence" => self
                .require_version_2(call)
                .and_then(|()| call.check_argument_count(3, 3))?,
            _ => return Ok(None),
        }
        let args = self.convert_all(&call.args, Ty::UINT)?;
        self.finish_call(call, Role::Fence, args, Ty::VOID)
    }
}
