//! Predefined constants that are not macros with a value of their own.

use super::{Builder, fail_unknown};
use crate::source::Loc;
use crate::tree::{ExprId, ExprKind, Qualifiers, Result, Ty, TypeKind, sampler};
use crate::{Scalar, Space};

/// Image channel orders and types, which count up from the host API's first value.
const ORDERS: [&str; 20] = [
    "R",
    "A",
    "RG",
    "RA",
    "RGB",
    "RGBA",
    "BGRA",
    "ARGB",
    "INTENSITY",
    "LUMINANCE",
    "Rx",
    "RGx",
    "RGBx",
    "DEPTH",
    "DEPTH_STENCIL",
    "sRGB",
    "sRGBx",
    "sRGBA",
    "sBGRA",
    "ABGR",
];
const CHANNELS: [&str; 17] = [
    "SNORM_INT8",
    "SNORM_INT16",
    "UNORM_INT8",
    "UNORM_INT16",
    "UNORM_SHORT_565",
    "UNORM_SHORT_555",
    "UNORM_INT_101010",
    "SIGNED_INT8",
    "SIGNED_INT16",
    "SIGNED_INT32",
    "UNSIGNED_INT8",
    "UNSIGNED_INT16",
    "UNSIGNED_INT32",
    "HALF_FLOAT",
    "FLOAT",
    "UNORM_INT24",
    "UNORM_INT_101010_2",
];

/// Constants whose values differ among drivers, and so are passed on by name.
const NAMED: [(&str, Scalar); 17] = [
    ("NAN", Scalar::Float),
    ("INFINITY", Scalar::Float),
    ("HUGE_VALF", Scalar::Float),
    ("HUGE_VAL", Scalar::Double),
    ("FP_ILOGB0", Scalar::Int),
    ("FP_ILOGBNAN", Scalar::Int),
    ("memory_order_relaxed", Scalar::Int),
    ("memory_order_acquire", Scalar::Int),
    ("memory_order_release", Scalar::Int),
    ("memory_order_acq_rel", Scalar::Int),
    ("memory_order_seq_cst", Scalar::Int),
    ("memory_scope_work_item", Scalar::Int),
    ("memory_scope_sub_group", Scalar::Int),
    ("memory_scope_work_group", Scalar::Int),
    ("memory_scope_device", Scalar::Int),
    ("memory_scope_all_devices", Scalar::Int),
    ("memory_scope_all_svm_devices", Scalar::Int),
];

fn find_flag(name: &str) -> Option<u32> {
    let position = |names: &[&str], first: u32| {
        names
            .iter()
            .position(|own| *own == name)
            .map(|at| first + at as u32)
    };
    Some(match name {
        "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => 0,
        "NORMALIZED_COORDS_TRUE" => sampler::NORMALIZED,
        "ADDRESS_CLAMP_TO_EDGE" => 2,
        "ADDRESS_CLAMP" => 4,
        "ADDRESS_REPEAT" => sampler::REPEAT,
        "ADDRESS_MIRRORED_REPEAT" => 8,
        "FILTER_NEAREST" => 0x10,
        "FILTER_LINEAR" => sampler::LINEAR,
        "LOCAL_MEM_FENCE" => 1,
        "GLOBAL_MEM_FENCE" => 2,
        "IMAGE_MEM_FENCE" => 4,
        _ => position(&ORDERS, 0x10b0).or_else(|| position(&CHANNELS, 0x10d0))?,
    })
}

impl Builder<'_> {
    pub fn build_builtin_constant(&mut self, name: &str, loc: Loc) -> Result<ExprId> {
        if let Some(value) = name.strip_prefix("CLK_").and_then(find_flag) {
            return Ok(self.build_int(value.into(), Ty::INT, loc));
        }
        match name {
            "true" | "false" => Ok(self.build_int((name == "true").into(), Ty::BOOL, loc)),
            "ATOMIC_FLAG_INIT" => Ok(self.build_int(0, Ty::INT, loc)),
            "NULL" => {
                let ty = self
                    .tree
                    .types
                    .intern(TypeKind::Pointer(Ty::VOID, Qualifiers::of(Space::Private)));
                self.add_expr(ExprKind::Null, ty, loc)
            }
            _ => match NAMED.iter().find(|(own, _)| *own == name) {
                Some(&(name, scalar)) => self.add_expr(ExprKind::Named(name), Ty::of(scalar), loc),
                None => fail_unknown(name, "name", loc),
            },
        }
    }
}
