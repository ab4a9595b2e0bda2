//! Math, integer, geometric, relational and conversion functions.

use super::{Builder, Call};
use crate::Scalar;
use crate::tree::{BinaryOp, ExprId, Result, Role, Ty};
use crate::typing::convert::common_scalar;
use crate::typing::split_vector_name;

/// The types that a function's `gentype` ranges over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Floats,
    /// `float` and its vectors.
    Single,
    Integers,
    /// `int`, `uint` and their vectors.
    Ints,
    Numbers,
}

/// A function's family, and a letter for its result and for each parameter.
///
/// `g` is the `gentype` and `s` its lane type. `i` has `int` lanes, and `u` unsigned ones. `r` is the
/// result of a comparison, `m` a mask, and `n` an `int`. `G` and `I` point to a `g` and an `i`.
fn find_signature(name: &str) -> Option<(Family, &'static str)> {
    use Family::*;
    if let Some(rest) = name.strip_prefix("native_").or(name.strip_prefix("half_")) {
        return match rest {
            "cos" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "recip" | "rsqrt"
            | "sin" | "sqrt" | "tan" => Some((Single, "gg")),
            "divide" | "powr" => Some((Single, "ggg")),
            _ => None,
        };
    }
    Some(match name {
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi"
        | "cbrt" | "ceil" | "cos" | "cosh" | "cospi" | "erf" | "erfc" => (Floats, "gg"),
        "exp" | "exp2" | "exp10" | "expm1" | "fabs" | "floor" | "lgamma" | "log" | "log2"
        | "log10" | "log1p" | "logb" | "rint" | "round" | "rsqrt" => (Floats, "gg"),
        "sin" | "sinh" | "sinpi" | "sqrt" | "tan" | "tanh" | "tanpi" | "tgamma" | "trunc"
        | "degrees" | "radians" | "sign" | "normalize" => (Floats, "gg"),
        "atan2" | "atan2pi" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot"
        | "maxmag" | "minmag" => (Floats, "ggg"),
        "nextafter" | "pow" | "powr" | "remainder" | "step" | "cross" => (Floats, "ggg"),
        "fma" | "mad" | "mix" | "smoothstep" => (Floats, "gggg"),
        "ldexp" | "pown" | "rootn" => (Floats, "ggi"),
        "ilogb" => (Floats, "ig"),
        "fract" | "modf" | "sincos" => (Floats, "ggG"),
        "frexp" | "lgamma_r" => (Floats, "ggI"),
        "remquo" => (Floats, "gggI"),
        "length" => (Floats, "sg"),
        "dot" | "distance" => (Floats, "sgg"),
        "fast_normalize" => (Single, "gg"),
        "fast_length" => (Single, "sg"),
        "fast_distance" => (Single, "sgg"),
        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => (Floats, "rg"),
        "isequal" | "isnotequal" | "isgreater" | "isgreaterequal" | "isless" | "islessequal"
        | "islessgreater" | "isordered" | "isunordered" => (Floats, "rgg"),
        "any" | "all" => (Integers, "ng"),
        "abs" => (Integers, "ug"),
        "abs_diff" => (Integers, "ugg"),
        "clz" | "ctz" | "popcount" => (Integers, "gg"),
        "add_sat" | "sub_sat" | "hadd" | "rhadd" | "mul_hi" | "rotate" => (Integers, "ggg"),
        "mul24" => (Ints, "ggg"),
        "mad24" => (Ints, "gggg"),
        "mad_hi" | "mad_sat" => (Integers, "gggg"),
        "min" | "max" => (Numbers, "ggg"),
        "clamp" | "bitselect" => (Numbers, "gggg"),
        "select" => (Numbers, "gggm"),
        _ => return None,
    })
}

/// These have overloads that take scalars beside vectors.
const MIXES_SCALARS: [&str; 9] = [
    "clamp",
    "fmax",
    "fmin",
    "ldexp",
    "max",
    "min",
    "mix",
    "smoothstep",
    "step",
];

impl Builder<'_> {
    pub(super) fn build_math_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let Some((family, letters)) = find_signature(call.name) else {
            return self.build_reshaping_call(call);
        };
        let (result, params) = (letters.as_bytes()[0], &letters.as_bytes()[1..]);
        call.check_argument_count(params.len(), params.len())?;
        let (lane, lanes) = self.resolve_overload(family, params, &call.args)?;
        let mut args = Vec::new();
        for (&arg, &letter) in call.args.iter().zip(params) {
            let ty = self.resolve_signature(letter.to_ascii_lowercase(), lane, lanes);
            args.push(match letter {
                b'G' | b'I' => self.build_operand_at(arg, ty, false, true)?,
                b'm' if lanes > 1 && self.shape(arg) == Some((lane.with_sign(false), lanes)) => arg,
                _ if self.ty(arg) == Ty::BOOL && MIXES_SCALARS.contains(&call.name) => {
                    self.convert(arg, ty)?
                }
                _ => self.convert_for_assignment(arg, ty)?,
            });
        }
        let (ty, loc) = (self.resolve_signature(result, lane, lanes), call.loc);
        let role = match call.name {
            _ if params.iter().any(u8::is_ascii_uppercase) => Role::Memory,
            _ if lane.is_float() => Role::Pure,
            "min" => Role::Min,
            "max" => Role::Max,
            "abs" => Role::Abs,
            // Spelled out, these are defined for all operands.
            "clamp" => {
                let lower_bounded =
                    self.build_builtin("max", Role::Max, args[..2].to_vec(), ty, loc)?;
                return self
                    .build_builtin("min", Role::Min, vec![lower_bounded, args[2]], ty, loc)
                    .map(Some);
            }
            "mul24" | "mad24" => {
                let product = self.build_binary(BinaryOp::Mul, args[0], args[1], loc)?;
                return args
                    .get(2)
                    .map_or(Ok(product), |&addend| {
                        self.build_binary(BinaryOp::Add, product, addend, loc)
                    })
                    .map(Some);
            }
            _ => Role::Pure,
        };
        self.finish_call(call, role, args, ty)
    }

    /// The types that a function of numbers takes, in the overload that is nearest to `args`.
    pub(in crate::typing) fn math_params(
        &mut self,
        name: &str,
        args: &[ExprId],
    ) -> Option<Vec<Ty>> {
        let (family, letters) = find_signature(name)?;
        let params = &letters.as_bytes()[1..];
        let (lane, lanes) = self.resolve_overload(family, params, args).ok()?;
        let types = params.iter().zip(args).map(|(&letter, &arg)| {
            let is_scalar = self.shape(arg)?.1 == 1 && MIXES_SCALARS.contains(&name);
            Some(self.resolve_signature(letter, lane, if is_scalar { 1 } else { lanes }))
        });
        types.collect()
    }

    /// The `gentype` that the arguments for the `g`s among `params` choose.
    fn resolve_overload(
        &self,
        family: Family,
        params: &[u8],
        args: &[ExprId],
    ) -> Result<(Scalar, u8)> {
        let generic = args.iter().zip(params).filter(|pair| *pair.1 == b'g');
        self.infer_gentype(family, &Vec::from_iter(generic.map(|pair| *pair.0)))
    }

    fn resolve_signature(&mut self, letter: u8, lane: Scalar, lanes: u8) -> Ty {
        let lane = match letter {
            b's' => return Ty::of(lane),
            b'n' => return Ty::INT,
            b'r' => return self.get_comparison_type(lane, lanes),
            b'i' => Scalar::Int,
            b'u' => lane.with_sign(false),
            b'm' => lane.with_sign(true),
            _ => lane,
        };
        self.tree.types.shaped(lane, lanes)
    }

    fn require_number_shape(&self, arg: ExprId) -> Result<(Scalar, u8)> {
        self.shape(arg)
            .map_or_else(|| self.fail_expecting(arg, "a number"), Ok)
    }

    /// The overload that `args` choose.
    fn infer_gentype(&self, family: Family, args: &[ExprId]) -> Result<(Scalar, u8)> {
        let shapes = args
            .iter()
            .map(|&arg| self.require_number_shape(arg))
            .collect::<Result<Vec<_>>>()?;
        let vector = shapes.iter().position(|shape| shape.1 > 1);
        // A scalar that no overload takes unconverted does not affect the choice.
        let scalars = args
            .iter()
            .zip(&shapes)
            .filter_map(|(&arg, &(lane, _))| match family {
                _ if self.ty(arg) == Ty::BOOL => Some(Scalar::Int),
                Family::Integers => (!lane.is_float()).then_some(lane),
                Family::Ints => (lane <= Scalar::UInt).then_some(lane.max(Scalar::Int)),
                _ => Some(lane),
            });
        let widest = scalars.reduce(|a, b| if a == b { a } else { common_scalar(a, b) });
        let fallback = match family {
            Family::Integers => shapes[0].0,
            _ => Scalar::Int,
        };
        match (
            family,
            vector.map_or((widest.unwrap_or(fallback), 1), |at| shapes[at]),
        ) {
            (Family::Single, (_, 1)) => Ok((Scalar::Float, 1)),
            (Family::Floats, (lane, 1)) if !lane.is_float() => Ok((Scalar::Float, 1)),
            (Family::Floats | Family::Single, (lane, _)) if !lane.is_float() => {
                self.fail_expecting(args[vector.unwrap_or(0)], "floating-point lanes")
            }
            (Family::Integers | Family::Ints, (lane, _)) if lane.is_float() => {
                self.fail_expecting(args[vector.unwrap_or(0)], "an integer")
            }
            (_, shape) => Ok(shape),
        }
    }

    /// Functions whose result has another lane type or count than their arguments.
    fn build_reshaping_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let (args, lane, lanes) = match call.name {
            "nan" => {
                let [code] = call.expect_arguments()?;
                let (own, lanes) = self.infer_gentype(Family::Integers, &[code])?;
                let lane = [Scalar::Half, Scalar::Double]
                    .into_iter()
                    .find(|float| float.size() == own.size())
                    .unwrap_or(Scalar::Float);
                let ty = self.resolve_signature(b'u', lane, lanes);
                (vec![self.convert_for_assignment(code, ty)?], lane, lanes)
            }
            "upsample" => {
                let [high, low] = call.expect_arguments()?;
                let (own, lanes) = self.infer_gentype(Family::Integers, &[high])?;
                if own.size() == 8 {
                    return self.fail_expecting(high, "an integer of at most 32 bits");
                }
                let (high_ty, low_ty) = (
                    self.resolve_signature(b'g', own, lanes),
                    self.resolve_signature(b'u', own, lanes),
                );
                (
                    vec![
                        self.convert_for_assignment(high, high_ty)?,
                        self.convert_for_assignment(low, low_ty)?,
                    ],
                    Scalar::ALL[own as usize + 2],
                    lanes,
                )
            }
            "shuffle" | "shuffle2" => {
                let sources = if call.name == "shuffle" { 1 } else { 2 };
                call.check_argument_count(sources + 1, sources + 1)?;
                let (lane, _) = self.infer_gentype(Family::Numbers, &call.args[..sources])?;
                let Some((_, lanes)) = self
                    .tree
                    .types
                    .vector(self.ty(call.args[sources]))
                    .filter(|mask| mask.0 == lane.with_sign(false))
                else {
                    return self.fail_expecting(
                        call.args[sources],
                        &format!("a vector of `{}`", lane.with_sign(false).name()),
                    );
                };
                (call.args.clone(), lane, lanes)
            }
            "__builtin_expect" => {
                return self
                    .convert_for_assignment(call.expect_arguments::<2>()?[0], Ty::of(Scalar::Long))
                    .map(Some);
            }
            _ => return Ok(None),
        };
        let ty = self.tree.types.shaped(lane, lanes);
        self.finish_call(call, Role::Pure, args, ty)
    }

    /// `convert_T` and `as_T`.
    pub(super) fn build_conversion_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let reinterprets = call.name.starts_with("as_");
        let Some((lane, lanes, suffix)) = call
            .name
            .strip_prefix(if reinterprets { "as_" } else { "convert_" })
            .and_then(split_vector_name)
        else {
            return Ok(None);
        };
        let rounding = suffix
            .strip_prefix("_sat")
            .filter(|_| !lane.is_float())
            .unwrap_or(suffix);
        if !is_rounding(rounding) || (reinterprets && !suffix.is_empty()) {
            return Ok(None);
        }
        let [arg] = call.expect_arguments()?;
        let (own, own_lanes) = self.require_number_shape(arg)?;
        let (own_ty, ty) = (
            self.tree.types.shaped(own, own_lanes),
            self.tree.types.shaped(lane, lanes),
        );
        let arg = self.convert(arg, own_ty)?;
        if reinterprets && self.tree.types.size(own_ty) != self.tree.types.size(ty) {
            return self.fail_expecting(
                arg,
                &format!("a type of {} bytes", self.tree.types.size(ty)),
            );
        }
        if !reinterprets && own_lanes != lanes {
            return self.fail_expecting(arg, &format!("a type of {lanes} lanes"));
        }
        if reinterprets && own_lanes == 3 && lanes != 3 {
            // The fourth lane's bits are undefined.
            let zero = self.build_int(0, Ty::INT, call.loc);
            let whole = self.tree.types.shaped(own, 4);
            let whole = self.build_vector(whole, vec![arg, zero], call.loc)?;
            return self.finish_call(call, Role::Pure, vec![whole], ty);
        }
        let keeps_bits = reinterprets && own_lanes == lanes && !own.is_float() && !lane.is_float();
        let role = if keeps_bits || (!reinterprets && rounding == suffix) {
            Role::Cast
        } else {
            Role::Pure
        };
        self.finish_call(call, role, vec![arg], ty)
    }
}

pub(super) fn is_rounding(suffix: &str) -> bool {
    matches!(suffix, "" | "_rte" | "_rtz" | "_rtp" | "_rtn")
}
