//! The macros that exist before a source defines any.

use crate::options::Options;
use crate::target::{COMMON_EXTENSIONS, Target};

/// A macro whose expansion is computed.
#[derive(Clone, Copy)]
pub(super) enum Builtin {
    File,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    /// An operator such as `__has_attribute`, with the operands for which it gives 1.
    Has(&'static [&'static str]),
}

const ATTRIBUTES: &[&str] = &[
    "aligned",
    "always_inline",
    "noinline",
    "opencl_unroll_hint",
    "overloadable",
    "packed",
    "reqd_work_group_size",
    "unused",
    "vec_type_hint",
    "work_group_size_hint",
];

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix('_')? {
            "_FILE__" => Self::File,
            "_LINE__" => Self::Line,
            "_COUNTER__" => Self::Counter,
            "_INCLUDE_LEVEL__" => Self::IncludeLevel,
            "Pragma" => Self::Pragma,
            "_has_include" => Self::HasInclude,
            "_has_attribute" => Self::Has(ATTRIBUTES),
            // These ask what the compiler that reads the source accepts, and that is clkern, not the driver.
            "_has_builtin" | "_has_feature" | "_has_extension" | "_has_warning"
            | "_has_c_attribute" => Self::Has(&[]),
            _ => return None,
        })
    }
}

/// The line that would follow `#define` for a predefined macro.
pub(super) fn find_definition(name: &str, target: &Target, options: &Options) -> Option<String> {
    let value = match name.as_bytes() {
        b"kernel_exec" | b"__kernel_exec" => {
            let attributes =
                "__attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(T)))";
            return Some(format!("{name}(X, T) __kernel {attributes}"));
        }
        b"ATOMIC_VAR_INIT" if options.version() >= 200 => {
            return Some(format!("{name}(x) (x)"));
        }
        _ if is_extension(name) => match target.driver_macros.get(name) {
            Some(value) => value.clone()?,
            None => target.has_extension(name).then(|| "1".to_owned())?,
        },
        [b'A'..=b'Z' | b'_', ..] => {
            let of_driver = || target.driver_macros.get(name)?.clone();
            find_constant_macro(name)
                .or_else(|| find_device_macro(name, target, options))
                .or_else(of_driver)?
        }
        _ => return None,
    };
    Some(format!("{name} {value}"))
}

fn is_extension(name: &str) -> bool {
    name.starts_with("cl_") || name.starts_with("cles_")
}

/// Whether only the driver's compiler can say if it defines `name`.
///
/// A device's extension list does not say so: it includes host-only extensions, and those that need a later
/// `-cl-std`. The macros of `COMMON_EXTENSIONS` follow the list in every version.
pub(super) fn needs_probe(name: &str) -> bool {
    const PREFIXES: [&str; 7] = [
        "_",
        "POCL_",
        "LLVM_",
        "CLANG_",
        "FP_FAST_FMA",
        "CL_VERSION_",
        "CL_DEVICE_",
    ];
    const KNOWN_WITHOUT_PROBE: [&str; 7] = [
        "__cplusplus",
        "__OPENCL_CPP_VERSION__",
        "__IMAGE_SUPPORT__",
        "__ENDIAN_LITTLE__",
        "__EMBEDDED_PROFILE__",
        "__FAST_RELAXED_MATH__",
        "__CUDACC__",
    ];
    name.is_ascii()
        && (is_extension(name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        && !KNOWN_WITHOUT_PROBE.contains(&name)
        && !COMMON_EXTENSIONS.contains(&name)
}

fn find_device_macro(name: &str, target: &Target, options: &Options) -> Option<String> {
    let language = options.version();
    let defined = match name {
        "__OPENCL_VERSION__" => return Some(target.version.max(language).to_string()),
        "__OPENCL_C_VERSION__" => return Some(options.standard.unwrap_or(language).to_string()),
        "__IMAGE_SUPPORT__" => target.images,
        "__ENDIAN_LITTLE__" => target.little_endian,
        "__EMBEDDED_PROFILE__" => target.embedded_profile,
        "__FAST_RELAXED_MATH__" => options.fast_relaxed_math(),
        "ATOMIC_FLAG_INIT" => return (language >= 200).then(|| name.to_owned()),
        _ => language >= 300 && target.has_feature(name),
    };
    defined.then(|| "1".to_owned())
}

/// A macro with one value on every device.
fn find_constant_macro(name: &str) -> Option<String> {
    if let Some(name) = name.strip_prefix("M_") {
        return find_math_constant(name);
    }
    let value = match name {
        // The parser knows these names; they are macros so that `#ifdef` sees them.
        "NAN" | "INFINITY" | "HUGE_VAL" | "HUGE_VALF" | "FP_ILOGB0" | "FP_ILOGBNAN" | "NULL" => {
            name
        }
        _ if name
            .strip_prefix("CLK_")
            .is_some_and(|rest| CLK_NAMES.split(' ').any(|known| known == rest)) =>
        {
            name
        }
        "__STDC__" | "__STDC_HOSTED__" => "1",
        "__STDC_VERSION__" => "199901L",
        // A build must not depend on when it runs.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" => "2147483647",
        "INT_MIN" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "MAXFLOAT" => find_floating_limit("FLT_MAX")?,
        _ => find_floating_limit(name)?,
    };
    Some(value.to_owned())
}

const CLK_NAMES: &str = "LOCAL_MEM_FENCE GLOBAL_MEM_FENCE IMAGE_MEM_FENCE NORMALIZED_COORDS_TRUE \
    NORMALIZED_COORDS_FALSE ADDRESS_NONE ADDRESS_CLAMP ADDRESS_CLAMP_TO_EDGE ADDRESS_REPEAT ADDRESS_MIRRORED_REPEAT \
    FILTER_NEAREST FILTER_LINEAR SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_INT24 UNORM_SHORT_565 \
    UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 \
    UNSIGNED_INT32 HALF_FLOAT FLOAT R A RG RA RGB RGBA BGRA ARGB ABGR INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
    DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA";

fn find_floating_limit(name: &str) -> Option<&'static str> {
    let (ty, property) = name.split_once('_')?;
    let column = ["HALF", "FLT", "DBL"]
        .iter()
        .position(|&known| known == ty)?;
    let row = match property {
        "RADIX" => ["2"; 3],
        "DIG" => ["3", "6", "15"],
        "MANT_DIG" => ["11", "24", "53"],
        "MAX_10_EXP" => ["4", "38", "308"],
        "MAX_EXP" => ["16", "128", "1024"],
        "MIN_10_EXP" => ["(-4)", "(-37)", "(-307)"],
        "MIN_EXP" => ["(-13)", "(-125)", "(-1021)"],
        "MAX" => ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"],
        "MIN" => ["0x1.0p-14h", "0x1.0p-126f", "0x1.0p-1022"],
        "EPSILON" => ["0x1.0p-10h", "0x1.0p-23f", "0x1.0p-52"],
        _ => return None,
    };
    Some(row[column])
}

/// `M_PI`, `M_PI_F`, `M_PI_H` and their like, given the name after `M_`.
fn find_math_constant(name: &str) -> Option<String> {
    use std::f64::consts::*;
    let (name, suffix) = match name.rsplit_once('_') {
        Some((name, "F")) => (name, "f"),
        Some((name, "H")) => (name, "h"),
        _ => (name, ""),
    };
    let value = match name {
        "E" => E,
        "LOG2E" => LOG2_E,
        "LOG10E" => LOG10_E,
        "LN2" => LN_2,
        "LN10" => LN_10,
        "PI" => PI,
        "PI_2" => FRAC_PI_2,
        "PI_4" => FRAC_PI_4,
        "1_PI" => FRAC_1_PI,
        "2_PI" => FRAC_2_PI,
        "2_SQRTPI" => FRAC_2_SQRT_PI,
        "SQRT2" => SQRT_2,
        "SQRT1_2" => FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}
