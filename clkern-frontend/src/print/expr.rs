//! Expressions.

use super::Printer;
use super::text::{ExprText, Precedence, join, quote};
use super::types::{name_member, print_pointer};
use crate::Scalar;
use crate::ir::{
    BinaryOp, Builtin, If, Initializer, Op, Place, Pointer, Projection, Root, TypeId, UnaryOp,
    Value,
};
use crate::tree::sampler;

impl Printer<'_> {
    /// `value` where it is used.
    pub(super) fn print_operand(&mut self, value: Value) -> ExprText {
        match self.module[value].is_inline {
            true => self.print_expr(value),
            false => ExprText::from_atom(&self.function.value_names[&value]),
        }
    }

    fn print_list(&mut self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.print_operand(value)))
    }

    /// The operation that defines `value`, as an expression of its type.
    pub(super) fn print_expr(&mut self, value: Value) -> ExprText {
        let (module, ty) = (self.module, self.module[value].ty);
        let text = match &module[value].op {
            Op::Int(number) => ExprText::from_int(
                *number,
                module
                    .get_integer(value)
                    .expect("an integer has such a type"),
            ),
            Op::Float(digits) => ExprText::from_atom(match module.get_shape(value) {
                Some((Scalar::Double, _)) => digits.to_string(),
                Some((Scalar::Half, _)) => format!("{digits}h"),
                _ => format!("{digits}f"),
            }),
            Op::Named(name) => ExprText::from_atom(format!("({name})")),
            Op::Zero if module.types.is_aggregate(ty) => {
                ExprText::from_atom(format!("({}){{}}", self.print_type(ty)))
            }
            Op::Zero => ExprText::from_atom("0").cast(&self.print_type(ty)),
            Op::Sampler(bits) => {
                self.samplers.insert(*bits);
                ExprText::from_atom(format!("{}sampler{bits}", self.prefix))
            }
            Op::String(bytes) => ExprText::from_atom(quote(bytes)),
            Op::SizeOf(ty) => {
                ExprText::from_atom(format!("sizeof({})", self.print_type(*ty))).cast("ulong")
            }
            Op::OffsetOf(ty, index) => {
                let member = name_member(
                    module
                        .types
                        .get_record(*ty)
                        .expect("only a record has members"),
                    *index,
                );
                ExprText::from_atom(format!(
                    "__builtin_offsetof({}, {member})",
                    self.print_type(*ty)
                ))
                .cast("ulong")
            }
            Op::Unary(UnaryOp::Negate, operand) => self.print_operand(*operand).add_prefix("-"),
            Op::Unary(UnaryOp::Complement, operand) => self.print_operand(*operand).add_prefix("~"),
            Op::Binary(op, left, right) => self
                .print_operand(*left)
                .apply(*op, self.print_operand(*right)),
            Op::Convert(operand) if let Some((_, 2..)) = module.get_shape(value) => {
                self.print_conversion("convert", *operand, ty)
            }
            Op::Convert(operand) => self.print_operand(*operand).cast(&self.print_type(ty)),
            Op::Bitcast(operand) => self.print_conversion("as", *operand, ty),
            Op::Select(condition, then, otherwise) => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|&operand| self.print_operand(operand));
                condition.choose(then, otherwise)
            }
            Op::If(branch) => self.print_conditional(branch),
            Op::Construct(parts) => {
                let (name, parts) = (self.print_type(ty), self.print_list(parts));
                match module.types.is_aggregate(ty) {
                    true => ExprText::from_atom(format!("({name}){{{parts}}}")),
                    false => ExprText::new(Precedence::Prefix, format!("({name})({parts})")),
                }
            }
            Op::Extract(whole, projection) => {
                let suffix = self.print_projection(module[*whole].ty, projection);
                self.print_operand(*whole).add_suffix(&suffix)
            }
            Op::Query(query, axis) => ExprText::from_atom(format!("{}({axis}u)", query.function())),
            Op::Address(place) => self.print_address(place, ty),
            Op::Offset(pointer, index) => self
                .print_operand(*pointer)
                .apply(BinaryOp::Add, self.print_operand(*index)),
            Op::Distance(to, from) => {
                let bytes = print_pointer(
                    "char",
                    Pointer::new(TypeId::CHAR, module.get_pointer(*to).space),
                );
                self.print_operand(*to)
                    .cast(&bytes)
                    .apply(BinaryOp::Sub, self.print_operand(*from).cast(&bytes))
            }
            Op::Load { place, .. } => self.print_place(place),
            Op::Call(function, args) => {
                let args = self.print_list(args);
                ExprText::from_atom(format!("{}({args})", self.function_names[function]))
            }
            Op::Builtin(Builtin { name, args }, _) | Op::Collective(Builtin { name, args }) => {
                ExprText::from_atom(format!("{name}({})", self.print_list(args)))
            }
            other => unreachable!("{other:?} is not an expression of OpenCL C"),
        };
        // These operators promote a small integer, and an overloaded function would then work on an `int`.
        let promotes = matches!(
            module[value].op,
            Op::Unary(..) | Op::Binary(..) | Op::Select(..) | Op::If(_)
        );
        match module.get_integer(value) {
            Some(scalar) if promotes && scalar.size() < 4 => text.cast(scalar.name()),
            _ => text,
        }
    }

    fn print_conversion(&mut self, function: &str, operand: Value, ty: TypeId) -> ExprText {
        ExprText::from_atom(format!(
            "{function}_{}({})",
            self.print_type(ty),
            self.print_operand(operand)
        ))
    }

    /// A branch whose arms are expressions.
    fn print_conditional(&mut self, branch: &If) -> ExprText {
        let module = self.module;
        let [then, otherwise] = [&branch.then, &branch.otherwise]
            .map(|arm| arm.result.expect("the branch has a value"));
        let condition = self.print_operand(branch.condition);
        match (module.get_int(then), module.get_int(otherwise)) {
            (None, Some(0)) if module.is_boolean(then) => {
                condition.apply_logical(Precedence::And, self.print_operand(then))
            }
            (Some(1), None) if module.is_boolean(otherwise) => {
                condition.apply_logical(Precedence::Or, self.print_operand(otherwise))
            }
            _ => condition.choose(self.print_operand(then), self.print_operand(otherwise)),
        }
    }

    fn print_projection(&mut self, whole: TypeId, projection: &Projection) -> String {
        match projection {
            Projection::Index(index) => format!("[{}]", self.print_operand(*index)),
            Projection::Member { index, .. } => {
                self.print_type(whole);
                let record = self
                    .module
                    .types
                    .get_record(whole)
                    .expect("only a record has members");
                format!(".{}", name_member(record, *index))
            }
            Projection::Lanes(lanes) => lanes
                .iter()
                .fold(".s".into(), |name, lane| format!("{name}{lane:x}")),
        }
    }

    pub(super) fn print_place(&mut self, place: &Place) -> ExprText {
        let module = self.module;
        let mut ty = module.describe_root(place.root).pointee;
        let mut suffix = String::new();
        for projection in &place.path {
            suffix += &self.print_projection(ty, projection);
            ty = module.types.get_part(ty, projection.get_member_index());
        }
        match place.root {
            Root::Variable(variable) => ExprText::from_atom(self.name_variable(variable) + &suffix),
            Root::Pointer(pointer) => match module[pointer].op {
                Op::Offset(base, index) if module[pointer].is_inline => {
                    let index = self.print_operand(index);
                    self.print_operand(base)
                        .add_suffix(&format!("[{index}]{suffix}"))
                }
                _ if suffix.is_empty() => self.print_operand(pointer).add_prefix("*"),
                _ if module
                    .types
                    .get_record(module.get_pointer(pointer).pointee)
                    .is_some() =>
                {
                    self.print_operand(pointer)
                        .add_suffix(&suffix.replacen('.', "->", 1))
                }
                _ => self
                    .print_operand(pointer)
                    .add_prefix("*")
                    .add_suffix(&suffix),
            },
        }
    }

    fn print_address(&mut self, place: &Place, ty: TypeId) -> ExprText {
        let module = self.module;
        let address = self.print_place(place).add_prefix("&");
        let is_packed = module
            .list_enclosing_records(place)
            .any(|(record, _)| record.is_packed);
        if !is_packed && !module.is_volatile(place) {
            return address;
        }
        // Compilers warn about the address of a packed member, unless it is a pointer to `char`.
        let bytes = print_pointer(
            "char",
            Pointer::new(TypeId::CHAR, module.describe_root(place.root).space),
        );
        address.cast(&bytes).cast(&self.print_type(ty))
    }

    pub(super) fn print_initializer(&mut self, initializer: &Initializer, ty: TypeId) -> String {
        let types = &self.module.types;
        let items = match initializer {
            Initializer::Value(value) => return self.print_operand(*value).to_string(),
            Initializer::List(items) => items,
        };
        let items = (0..).zip(items).map(|(rank, (index, item))| {
            let value = self.print_initializer(item, types.get_part(ty, *index as usize));
            match types.get_record(ty) {
                Some(record) => format!(".{} = {value}", name_member(record, *index as usize)),
                None if rank == *index => value,
                None => format!("[{index}] = {value}"),
            }
        });
        format!("{{{}}}", join(items))
    }

    pub(super) fn define_sampler(&self, bits: u32) -> String {
        let normalized = if bits & sampler::NORMALIZED == 0 {
            "FALSE"
        } else {
            "TRUE"
        };
        // `CLK_ADDRESS_NONE` is undefined outside the image, and clamping is one of its valid results.
        let addressing = match (bits & sampler::ADDRESSING) / 2 {
            2 => "CLAMP",
            3 => "REPEAT",
            4 => "MIRRORED_REPEAT",
            _ => "CLAMP_TO_EDGE",
        };
        let filter = if bits & sampler::LINEAR == 0 {
            "NEAREST"
        } else {
            "LINEAR"
        };
        let flags = format!(
            "CLK_NORMALIZED_COORDS_{normalized} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}"
        );
        format!(
            "__constant sampler_t {}sampler{bits} = {flags};\n",
            self.prefix
        )
    }
}
