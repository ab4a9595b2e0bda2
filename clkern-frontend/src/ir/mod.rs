//! The intermediate representation: typed, structured three-address code.
//!
//! Each instruction defines one immutable [`Value`]. Operands are evaluated before their user, so the order of a
//! [`Block`] is the order of execution. Mutable state is in variables and memory, behind explicit loads and stores.
//! Every jump names a [`Label`].

mod builder;
mod check;
mod control_flow;
mod dump;
mod fold;
mod induction;
mod op;
mod rewrite;
mod types;
mod validate;
mod visit;

pub(crate) use builder::Builder;
pub(crate) use check::*;
pub(crate) use induction::Counter;
pub(crate) use op::*;
pub(crate) use types::*;

use crate::arena::define_arenas;
use crate::source::Loc;
use crate::{ImplicitArgument, Scalar, Space};

/// One kernel, with everything that it references.
pub(crate) struct Module {
    pub types: Types,
    instructions: Vec<Instruction>,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    label_count: u32,
    /// The program-scope variables: each [`Op::Declare`], after the constant expressions that it uses.
    pub globals: Block,
    pub kernel: FunctionId,
    /// The kernel's attributes, as OpenCL C spells them.
    pub attributes: Vec<String>,
    /// What the launch passes after the user's arguments.
    pub implicit_arguments: Vec<ImplicitArgument>,
    pub faults: FaultTable,
}

define_arenas! {
    Module:
    Value => instructions: Instruction, add_instruction;
    VariableId => variables: Variable, add_variable;
    FunctionId => functions: Function, add_function;
}

impl Value {
    /// The result of an operation that has none.
    pub const VOID: Self = Self(0);
}

/// A jump target.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Label(u32);

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub ty: TypeId,
    pub span: Loc,
    /// The name of the source variable that this value initializes. A named value is always a statement of its own,
    /// so the driver contracts the same multiply-adds as in the source.
    pub name: Option<Box<str>>,
    /// Whether it is printed as a subexpression of its user.
    pub is_inline: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub instructions: Vec<Value>,
    pub result: Option<Value>,
}

/// A variable without an [`Op::Declare`] is declared at the top of the function that references it.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: TypeId,
    pub space: Space,
    /// Whether all functions share one instance of it for each work-item.
    pub is_state: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Whether a declaration without an initializer sets it to zero.
    pub is_zeroed: bool,
    /// Whether a pointer to it may exist.
    pub is_address_taken: bool,
    /// An alignment above that of its type.
    pub align: Option<u64>,
    /// The code that names it in a fault record.
    pub object: u32,
}

impl Variable {
    /// A private variable that starts as zero.
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            space: Space::Private,
            is_state: false,
            is_volatile: false,
            is_restrict: false,
            is_zeroed: true,
            is_address_taken: false,
            align: None,
            object: 0,
        }
    }

    /// Whether only stores in its own function, to a place rooted at it, can change it.
    pub fn is_register(&self) -> bool {
        self.space == Space::Private
            && !self.is_state
            && !self.is_volatile
            && !self.is_address_taken
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub params: Vec<VariableId>,
    pub return_type: TypeId,
    /// Its result is the return value.
    pub body: Block,
    /// The target of `return`, at the top level of `body`.
    pub exit: Label,
    /// Holds the return value until `exit`.
    pub result: Option<VariableId>,
    /// Whether the compiler generated it. Such a function is always inlined.
    pub is_generated: bool,
}

impl Module {
    /// A module with an empty kernel called `entry`, for a target whose `size_t` is `word`.
    pub fn new(entry: &str, word: Scalar) -> Self {
        let mut module = Self {
            types: Types::new(word),
            instructions: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            label_count: 0,
            globals: Block::default(),
            kernel: FunctionId(0),
            attributes: Vec::new(),
            implicit_arguments: Vec::new(),
            faults: FaultTable::default(),
        };
        module.make_constant(Op::Zero, TypeId::VOID);
        module.kernel = module.declare_function(entry, Vec::new(), TypeId::VOID);
        module
    }

    pub fn make_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count)
    }

    /// Adds a function with an empty body.
    pub fn declare_function(
        &mut self,
        name: &str,
        params: Vec<VariableId>,
        return_type: TypeId,
    ) -> FunctionId {
        let result = (return_type != TypeId::VOID)
            .then(|| self.add_variable(Variable::new("result", return_type)));
        let exit = self.make_label();
        self.add_function(Function {
            name: name.into(),
            params,
            return_type,
            body: Block::default(),
            exit,
            result,
            is_generated: false,
        })
    }

    /// Adds a value that belongs to no block. `op` must be a [constant](Op::is_constant).
    pub fn make_constant(&mut self, op: Op, ty: TypeId) -> Value {
        self.add_instruction(Instruction {
            op,
            ty,
            span: Loc::default(),
            name: None,
            is_inline: true,
        })
    }

    pub fn make_zero(&mut self, ty: TypeId) -> Value {
        match self.types.get_integer(ty) {
            Some(_) => self.make_constant(Op::Int(0), ty),
            None => self.make_constant(Op::Zero, ty),
        }
    }

    pub fn get_int(&self, value: Value) -> Option<i128> {
        match self[value].op {
            Op::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The lane type and lane count of a number or vector.
    pub fn get_shape(&self, value: Value) -> Option<(Scalar, u8)> {
        self.types.get_shape(self[value].ty)
    }

    /// The type of a scalar integer.
    pub fn get_integer(&self, value: Value) -> Option<Scalar> {
        self.types.get_integer(self[value].ty)
    }

    pub fn get_pointer(&self, pointer: Value) -> Pointer {
        (self.types.get_pointer(self[pointer].ty)).expect("the value is a pointer")
    }

    /// The state variable called `name`, which is added on first use.
    pub fn get_state(&mut self, name: &str, ty: TypeId) -> VariableId {
        let is_match = |variable: &Variable| variable.is_state && variable.name == name;
        match self.variables.iter().rposition(is_match) {
            Some(index) => VariableId(index as u32),
            None => self.add_variable(Variable {
                is_state: true,
                ..Variable::new(name, ty)
            }),
        }
    }

    pub fn list_variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.variables.len() as u32).map(VariableId)
    }

    pub fn list_values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.instructions.len() as u32).map(Value)
    }
}
