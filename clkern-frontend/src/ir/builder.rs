//! Appends typed instructions to a block.

use std::borrow::Cow;
use std::mem;
use std::ops::{Deref, DerefMut};

use super::*;
use crate::tree::wrap;

pub(crate) struct Builder<'m> {
    module: &'m mut Module,
    /// The function that the block belongs to.
    pub function: FunctionId,
    /// The source location of new instructions.
    pub span: Loc,
    instructions: Vec<Value>,
}

impl Deref for Builder<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}

/// A value, or an integer literal that takes the type that its context expects.
pub(crate) trait Operand: Copy {
    fn to_value(self, builder: &mut Builder<'_>, expected: TypeId) -> Value;
}

impl Operand for Value {
    fn to_value(self, _: &mut Builder<'_>, _: TypeId) -> Value {
        self
    }
}

impl Operand for i128 {
    fn to_value(self, builder: &mut Builder<'_>, expected: TypeId) -> Value {
        builder.make_int(self, expected)
    }
}

macro_rules! define_binary_operations {
    ($($name:ident => $op:ident,)*) => {$(
        pub fn $name(&mut self, left: Value, right: impl Operand) -> Value {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m mut Module, function: FunctionId) -> Self {
        Self {
            module,
            function,
            span: Loc::default(),
            instructions: Vec::new(),
        }
    }

    /// Starts a nested block, and returns the enclosing one for [`Self::end_block`].
    pub fn begin_block(&mut self) -> Vec<Value> {
        mem::take(&mut self.instructions)
    }

    pub fn end_block(&mut self, enclosing: Vec<Value>, result: Value) -> Block {
        Block {
            instructions: mem::replace(&mut self.instructions, enclosing),
            result: (self[result].ty != TypeId::VOID).then_some(result),
        }
    }

    pub fn build_block(&mut self, build: impl FnOnce(&mut Self) -> Value) -> Block {
        let enclosing = self.begin_block();
        let result = build(self);
        self.end_block(enclosing, result)
    }

    /// Appends an existing instruction.
    pub fn push(&mut self, value: Value) -> Value {
        self.instructions.push(value);
        value
    }

    /// Appends the instructions of `block`, and returns its result.
    pub fn splice(&mut self, block: Block) -> Value {
        self.instructions.extend(block.instructions);
        block.result.unwrap_or(Value::VOID)
    }

    /// Appends a new instruction, unless it [folds](Self::fold).
    pub fn emit(&mut self, op: Op, ty: TypeId) -> Value {
        if let Some(folded) = self.fold(&op, ty) {
            return folded;
        }
        let span = self.span;
        let value = self.add_instruction(Instruction {
            op,
            ty,
            span,
            name: None,
            is_inline: false,
        });
        self.push(value)
    }

    pub fn emit_statement(&mut self, op: Op) -> Value {
        self.emit(op, TypeId::VOID)
    }

    /// `number` modulo the range of `ty`, in each of its lanes.
    pub fn make_int(&mut self, number: i128, ty: TypeId) -> Value {
        let (scalar, _) = self.types.get_shape(ty).expect("an integer has a shape");
        let lane = self.make_constant(Op::Int(wrap(number, scalar)), TypeId::of(scalar));
        self.convert(lane, ty)
    }

    /// The size of `ty` on the device, as a `ulong`.
    pub fn make_size_of(&mut self, ty: TypeId) -> Value {
        match self.types.get_size(ty) {
            Some(size) => self.make_int(size.into(), TypeId::ULONG),
            None => self.make_constant(Op::SizeOf(ty), TypeId::ULONG),
        }
    }

    /// The size of `ty` as a divisor: at least 1.
    pub fn make_unit_of(&mut self, ty: TypeId) -> Value {
        match self.types.get_size(ty) {
            Some(0) => self.make_int(1, TypeId::ULONG),
            _ => self.make_size_of(ty),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: impl Operand) -> Value {
        let operand_type = self[left].ty;
        let right = right.to_value(self, operand_type);
        let ty = match self.get_shape(left) {
            _ if !op.is_comparison() => operand_type,
            Some((scalar, lane_count @ 2..)) => {
                self.types.intern_number(scalar.with_sign(true), lane_count)
            }
            _ => TypeId::INT,
        };
        self.emit(Op::Binary(op, left, right), ty)
    }

    define_binary_operations! {
        add => Add,
        subtract => Sub,
        multiply => Mul,
        divide => Div,
        and => And,
        or => Or,
        is_equal => Eq,
        is_not_equal => Ne,
        is_less => Lt,
        is_at_most => Le,
    }

    /// 1 if the scalar or pointer `value` is not zero, and otherwise 0.
    pub fn is_true(&mut self, value: Value) -> Value {
        let ty = self[value].ty;
        let zero = self.make_zero(ty);
        self.is_not_equal(value, zero)
    }

    pub fn is_false(&mut self, condition: Value) -> Value {
        self.is_equal(condition, 0)
    }

    /// Whether all `conditions`, each 0 or 1, are true.
    pub fn are_all_true(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let all = self.make_int(1, TypeId::INT);
        (conditions.into_iter()).fold(all, |all, condition| self.and(all, condition))
    }

    /// `condition`, with a hint that it is almost always true.
    pub fn expect_true(&mut self, condition: Value) -> Value {
        let one = self.make_int(1, TypeId::INT);
        self.call_pure("__builtin_expect", [condition, one], TypeId::LONG)
    }

    /// Converts `value` to `ty`. A scalar is copied to each lane of a vector.
    pub fn convert(&mut self, value: Value, ty: TypeId) -> Value {
        match (self.get_shape(value), self.types.get_shape(ty)) {
            (Some((_, 1)), Some((scalar, 2..))) => {
                let lane = self.convert(value, TypeId::of(scalar));
                self.emit(Op::Construct(vec![lane]), ty)
            }
            (Some((from, 2..)), Some((to, _)))
                if from.size() == to.size() && !from.is_float() && !to.is_float() =>
            {
                self.emit(Op::Bitcast(value), ty)
            }
            _ => self.emit(Op::Convert(value), ty),
        }
    }

    /// Converts each lane of `value` to `scalar`.
    pub fn convert_lanes(&mut self, value: Value, scalar: Scalar) -> Value {
        let (_, lane_count) = self.get_shape(value).expect("only numbers have lanes");
        let ty = self.types.intern_number(scalar, lane_count);
        self.convert(value, ty)
    }

    /// `pointer` as a pointer to `pointee`, with the same qualifiers.
    pub fn cast_pointer(&mut self, pointer: Value, pointee: TypeId) -> Value {
        let ty = Type::Pointer(Pointer {
            pointee,
            ..self.get_pointer(pointer)
        });
        let ty = self.types.intern(ty);
        self.convert(pointer, ty)
    }

    /// The target of `pointer`, accessed with an alignment of only `align`.
    pub fn wrap_unaligned(&mut self, pointer: Value, align: u64) -> Place {
        let pointee = self.get_pointer(pointer).pointee;
        let wrapper = self.types.get_unaligned(pointee, align);
        Place::from(self.cast_pointer(pointer, wrapper)).project(Projection::member(0))
    }

    /// `pointer` as an unqualified pointer to `char`.
    pub fn cast_to_bytes(&mut self, pointer: Value) -> Value {
        let space = self.get_pointer(pointer).space;
        let ty = self.types.intern_pointer(TypeId::CHAR, space);
        self.convert(pointer, ty)
    }

    pub fn offset(&mut self, pointer: Value, index: impl Operand) -> Value {
        let index = index.to_value(self, TypeId::INT);
        self.emit(Op::Offset(pointer, index), self[pointer].ty)
    }

    /// `pointer` plus `byte_count` bytes, as a `ty`.
    pub fn offset_by_bytes(&mut self, pointer: Value, byte_count: Value, ty: TypeId) -> Value {
        let bytes = self.cast_to_bytes(pointer);
        let moved = self.offset(bytes, byte_count);
        self.convert(moved, ty)
    }

    /// The address of `pointer[index * stride]`.
    pub fn offset_by_stride(&mut self, pointer: Value, index: Value, stride: u8) -> Value {
        if stride == 1 {
            return self.offset(pointer, index);
        }
        let index = self.convert(index, TypeId::LONG);
        let index = self.multiply(index, i128::from(stride));
        self.offset(pointer, index)
    }

    /// Chooses lane by lane if `condition` is a vector.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: impl Operand) -> Value {
        let ty = self[then].ty;
        let otherwise = otherwise.to_value(self, ty);
        self.emit(Op::Select(condition, then, otherwise), ty)
    }

    /// The lesser of two integers.
    pub fn select_min(&mut self, left: Value, right: impl Operand) -> Value {
        let right = right.to_value(self, self[left].ty);
        let is_less = self.is_less(left, right);
        self.select(is_less, left, right)
    }

    pub fn extract(&mut self, value: Value, projection: Projection) -> Value {
        let whole = self[value].ty;
        let ty = self.types.project(whole, &projection);
        self.emit(Op::Extract(value, projection), ty)
    }

    /// One lane of a vector, or a scalar itself.
    pub fn extract_lane(&mut self, value: Value, lane: u8) -> Value {
        match self.get_shape(value) {
            Some((_, 2..)) => self.extract(value, Projection::Lanes([lane].into())),
            _ => value,
        }
    }

    pub fn load(&mut self, place: impl Into<Place>) -> Value {
        let (place, is_read_only) = (place.into(), false);
        let ty = self.compute_place_type(&place);
        self.emit(
            Op::Load {
                place,
                is_read_only,
            },
            ty,
        )
    }

    pub fn store(&mut self, place: impl Into<Place>, value: impl Operand) -> Value {
        let place = place.into();
        let ty = self.compute_place_type(&place);
        let value = value.to_value(self, ty);
        self.emit_statement(Op::Store(place, value))
    }

    pub fn take_address(&mut self, place: impl Into<Place>) -> Value {
        let place = place.into();
        if let Some(variable) = place.get_variable() {
            self[variable].is_address_taken = true;
        }
        let pointer = Pointer {
            pointee: self.compute_place_type(&place),
            is_volatile: self.is_volatile(&place),
            ..self.describe_root(place.root)
        };
        let ty = self.types.intern(Type::Pointer(pointer));
        self.emit(Op::Address(place), ty)
    }

    /// Adds a variable, and stores `value` in it.
    pub fn store_in_new_variable(&mut self, name: &str, value: Value) -> VariableId {
        let variable = Variable::new(name, self[value].ty);
        let variable = self.add_variable(variable);
        self.store(variable, value);
        variable
    }

    pub fn query(&mut self, query: Query, axis: u8) -> Value {
        self.emit(Op::Query(query, axis), TypeId::of(self.types.word))
    }

    /// Whether this is the first work-item of its group.
    pub fn is_first_work_item(&mut self) -> Value {
        let [x, y, z] = [0, 1, 2].map(|axis| self.query(Query::LocalId, axis));
        let plane = self.or(x, y);
        let all = self.or(plane, z);
        self.is_false(all)
    }

    pub fn get_byte_size(&mut self, size: ByteSize) -> Value {
        match size {
            ByteSize::Fixed(size) => self.make_int(size.into(), TypeId::ULONG),
            ByteSize::Argument(index) => {
                self.emit(Op::Implicit(ImplicitArgument::Size(index)), TypeId::ULONG)
            }
        }
    }

    /// The number of elements, as a `ulong`.
    pub fn get_length(&mut self, length: Length) -> Value {
        let size = self.get_byte_size(length.size);
        self.divide(size, i128::from(length.unit))
    }

    pub fn get_bounds(&mut self, pointer: Value, field: BoundsField) -> Value {
        let space = self.get_pointer(pointer).space;
        let ty = match field {
            BoundsField::Base => self.types.intern_pointer(TypeId::CHAR, space),
            BoundsField::Offset | BoundsField::Size => TypeId::ULONG,
            BoundsField::Object => TypeId::UINT,
        };
        self.emit(Op::Bounds(pointer, field), ty)
    }

    pub fn has_faulted(&mut self) -> Value {
        self.emit(Op::HasFaulted, TypeId::INT)
    }

    pub fn call(&mut self, function: FunctionId, args: Vec<Value>) -> Value {
        self.emit(Op::Call(function, args), self[function].return_type)
    }

    pub fn call_builtin(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        args: impl Into<Vec<Value>>,
        effect: Effect,
        ty: TypeId,
    ) -> Value {
        let (name, args) = (name.into(), args.into());
        self.emit(Op::Builtin(Builtin { name, args }, effect), ty)
    }

    pub fn call_pure(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        args: impl Into<Vec<Value>>,
        ty: TypeId,
    ) -> Value {
        self.call_builtin(name, args, Effect::None, ty)
    }

    pub fn call_collective(
        &mut self,
        name: &'static str,
        args: impl Into<Vec<Value>>,
        ty: TypeId,
    ) -> Value {
        let (name, args) = (name.into(), args.into());
        self.emit(Op::Collective(Builtin { name, args }), ty)
    }

    /// A work-group barrier that orders `local` memory.
    pub fn emit_barrier(&mut self) -> Value {
        let fence = self.make_constant(Op::Named("CLK_LOCAL_MEM_FENCE"), TypeId::UINT);
        self.call_collective("barrier", [fence], TypeId::VOID)
    }

    /// Emits volatile assembly that leaves a `ty` in its register.
    pub fn emit_asm(&mut self, template: &'static str, input: Option<Value>, ty: TypeId) -> Value {
        let asm = Asm {
            template,
            input,
            is_volatile: true,
            clobbers_memory: false,
        };
        self.emit(Op::Asm(asm), ty)
    }
}
