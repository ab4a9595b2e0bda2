//! The built-in functions and constants. Only those known here reach the driver.
//!
//! Arguments are converted to the exact types of one overload, so the driver cannot pick another.

mod constant;
mod group;
mod image;
mod math;
mod memory;
mod printf;

use std::borrow::Cow;

use super::Builder;
use crate::source::Loc;
use crate::tree::{Builtin, ExprId, ExprKind, Result, Role, Ty, invalid, needs_unsafe};

/// A call being typed.
struct Call<'a> {
    name: &'a str,
    args: Vec<ExprId>,
    loc: Loc,
}

impl Call<'_> {
    fn expect_arguments<const N: usize>(&self) -> Result<[ExprId; N]> {
        self.check_argument_count(N, N)?;
        Ok(std::array::from_fn(|at| self.args[at]))
    }

    fn check_argument_count(&self, least: usize, most: usize) -> Result<()> {
        if (least..=most).contains(&self.args.len()) {
            return Ok(());
        }
        let expected = if least == most {
            least.to_string()
        } else {
            format!("{least} to {most}")
        };
        invalid(
            self.loc,
            format!(
                "`{}` takes {expected} arguments, but {} are given",
                self.name,
                self.args.len()
            ),
        )
    }
}

/// Parts of the names that drivers and extensions provide, and that cannot be checked.
const VENDOR_NAME_PARTS: [&str; 17] = [
    "__",
    "amd_",
    "arm_",
    "intel_",
    "qcom_",
    "sub_group_",
    "work_group_",
    "_pipe",
    "enqueue_",
    "ndrange_",
    "_event",
    "_queue",
    "get_kernel_",
    "reserve_id",
    "CLK_",
    "get_image_",
    "bitfield_",
];

fn fail_unknown<T>(name: &str, what: &str, loc: Loc) -> Result<T> {
    if VENDOR_NAME_PARTS.iter().any(|part| name.contains(part)) {
        return needs_unsafe(
            loc,
            format!("`{name}` is not among the built-ins that can be checked"),
        );
    }
    invalid(loc, format!("unknown {what} `{name}`"))
}

impl Builder<'_> {
    pub fn build_builtin_call(
        &mut self,
        name: &str,
        args: Vec<ExprId>,
        loc: Loc,
    ) -> Result<ExprId> {
        let call = Call {
            name,
            args: args
                .into_iter()
                .map(|arg| self.decay(arg))
                .collect::<Result<_>>()?,
            loc,
        };
        let families = [
            Self::build_work_item_call,
            Self::build_math_call,
            Self::build_conversion_call,
            Self::build_memory_call,
            Self::build_collective_call,
            Self::build_image_call,
            Self::build_printf_call,
        ];
        for family in families {
            if let Some(typed) = family(self, &call)? {
                return Ok(typed);
            }
        }
        fail_unknown(name, "function", loc)
    }

    pub(super) fn build_builtin(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        role: Role,
        args: Vec<ExprId>,
        ty: Ty,
        loc: Loc,
    ) -> Result<ExprId> {
        self.add_expr(
            ExprKind::Builtin(Builtin {
                name: name.into(),
                role,
                args,
            }),
            ty,
            loc,
        )
    }

    /// The node for `call` under its own name.
    fn finish_call(
        &mut self,
        call: &Call<'_>,
        role: Role,
        args: Vec<ExprId>,
        ty: Ty,
    ) -> Result<Option<ExprId>> {
        self.build_builtin(call.name.to_owned(), role, args, ty, call.loc)
            .map(Some)
    }

    fn convert_all(&mut self, args: &[ExprId], ty: Ty) -> Result<Vec<ExprId>> {
        args.iter()
            .map(|&arg| self.convert_for_assignment(arg, ty))
            .collect()
    }

    fn require_version_2(&self, call: &Call<'_>) -> Result<()> {
        if self.dialect.version >= 200 {
            return Ok(());
        }
        invalid(
            call.loc,
            format!(
                "`{}` needs the option `-cl-std=CL2.0` or `-cl-std=CL3.0`",
                call.name
            ),
        )
    }
}
