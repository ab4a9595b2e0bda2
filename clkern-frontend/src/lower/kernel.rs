//! The kernel's parameters and prologue.

use super::Lowerer;
use crate::fault::Object;
use crate::ir::{Argument, ByteSize, Op, Pointer, Type, TypeId, Value, Variable};
use crate::tree::{FunctionId, Ty, VarId};
use crate::{ImplicitArgument, Scalar, Space};

impl Lowerer<'_> {
    pub(super) fn lower_kernel(&mut self, source: FunctionId, has_offsets: bool) {
        let (function, kernel) = (&self.tree[source], self.builder.kernel);
        let group = (function.required_group)
            .map(|[x, y, z]| format!("reqd_work_group_size({x}, {y}, {z})"));
        let sub_group =
            (function.sub_group_size).map(|size| format!("intel_reqd_sub_group_size({size})"));
        self.builder.attributes = group.into_iter().chain(sub_group).collect();
        self.lower_body(source, kernel, |this| {
            let arguments: Vec<_> = (function.params.iter().enumerate())
                .map(|(index, &param)| this.lower_kernel_param(index, param, has_offsets))
                .collect();
            let ranges: Vec<_> = (this.plan.zeroed_local_memory.iter())
                .map(|&variable| {
                    let index = function.params.iter().position(|&param| param == variable);
                    this.lower_zeroed_range(variable, index.map(|index| (index, arguments[index])))
                })
                .collect();
            if !ranges.is_empty() {
                this.builder.emit_statement(Op::ZeroLocal(ranges));
            }
        });
    }

    /// Adds the parameter at `index`. For a pointer, returns the start of its view.
    fn lower_kernel_param(&mut self, index: usize, param: VarId, has_offsets: bool) -> Value {
        let (kernel, ty) = (self.builder.kernel, self.lower_type(self.tree[param].ty));
        let Some(pointer) = self.builder.types.get_pointer(ty) else {
            let variable = self.add_variable(param);
            self.builder[kernel].params.push(variable);
            self.bind_param(param, variable);
            return Value::VOID;
        };
        let (plan, name) = (
            self.plan.params[index],
            self.sanitize_name(self.tree[param].name),
        );
        let builder = &mut self.builder;
        let declared_type = builder.types.intern(Type::Pointer(Pointer {
            is_const: pointer.space == Space::Global && !self.plan.usage.params[index].written,
            ..pointer
        }));
        let buffer = builder.add_variable(Variable {
            is_restrict: plan.is_exclusive,
            ..Variable::new(format!("{name}_buffer"), declared_type)
        });
        builder[kernel].params.push(buffer);
        let base = builder.load(buffer);
        let start = if has_offsets && pointer.space != Space::Local {
            let offset = builder.emit(Op::Implicit(ImplicitArgument::Offset(index)), TypeId::ULONG);
            builder.offset_by_bytes(base, offset, ty)
        } else {
            builder.convert(base, ty)
        };
        let argument = Argument {
            pointer: start,
            index,
            object: Object::Var(param).code(),
            is_narrow: plan.is_narrow,
        };
        let argument = builder.emit(Op::Argument(Box::new(argument)), ty);
        if self.is_bindable(param) {
            self.bind_value(param, argument);
        } else {
            let variable = self.add_variable(param);
            self.builder.store(variable, argument);
        }
        argument
    }

    /// The first element and the element count of a `local` variable, or of a parameter with its index and argument.
    fn lower_zeroed_range(
        &mut self,
        variable: VarId,
        param: Option<(usize, Value)>,
    ) -> (Value, Value) {
        let (types, ty) = (&self.tree.types, self.tree[variable].ty);
        let (ty, start, size) = match param.zip(types.pointer(ty)) {
            Some(((index, argument), (pointee, _))) => {
                (pointee, argument, ByteSize::Argument(index))
            }
            None => {
                let storage = self.get_variable(variable);
                (
                    ty,
                    self.builder.take_address(storage),
                    ByteSize::Fixed(types.size(ty)),
                )
            }
        };
        // Once barriers have become loops, a compiler may reorder stores of different types.
        let element = Some(types.innermost(ty))
            .filter(|&element| {
                !self.plan.has_type_punning
                    && element != Ty::of(Scalar::Half)
                    && types.is_complete(element)
                    && types.size(element) > 0
            })
            .unwrap_or(Ty::of(Scalar::Char));
        let pointee = self.lower_type(element);
        let builder = &mut self.builder;
        let pointer_type = builder.types.intern_pointer(pointee, Space::Local);
        let size = builder.get_byte_size(size);
        let count = builder.divide(size, i128::from(types.size(element)));
        (
            builder.convert(start, pointer_type),
            builder.convert(count, TypeId::UINT),
        )
    }
}
