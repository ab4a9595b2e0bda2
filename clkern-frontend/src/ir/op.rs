//! Operations.

use std::borrow::Cow;

use super::{Block, BoundsField, Check, FunctionId, Label, TypeId, Value, VariableId};
use crate::ImplicitArgument;
pub(crate) use crate::tree::{BinaryOp, Query, Scope, UnaryOp};

/// What an instruction does. A condition is any scalar integer, and is true unless it is 0.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    Int(i128),
    /// Decimal or hexadecimal digits, without a suffix.
    Float(Box<str>),
    /// A macro whose value only the driver knows.
    Named(&'static str),
    /// The value of any type whose bytes are all zero.
    Zero,
    /// A constant sampler, in the encoding of [`crate::tree::sampler`].
    Sampler(u32),
    /// A string literal, without its terminator.
    String(Box<[u8]>),
    /// The size of a type that holds pointers, which only the driver knows.
    SizeOf(TypeId),
    OffsetOf(TypeId, usize),

    Unary(UnaryOp, Value),
    /// An operation of OpenCL C: signed overflow and integer division by zero must be impossible.
    Binary(BinaryOp, Value, Value),
    /// A conversion between numbers, vectors of equal lane count, or pointers; or from a pointer to an integer.
    Convert(Value),
    Bitcast(Value),
    /// The second operand if the first is true, and otherwise the third. The other one may be undefined.
    Select(Value, Value, Value),
    /// A vector or a record from its parts. A single scalar fills every lane.
    Construct(Vec<Value>),
    Extract(Value, Projection),
    Query(Query, u8),

    Address(Place),
    /// A pointer plus a number of elements.
    Offset(Value, Value),
    /// The signed number of bytes from the second pointer to the first.
    Distance(Value, Value),
    Load {
        place: Place,
        /// Whether nothing writes the place during the launch.
        is_read_only: bool,
    },
    Store(Place, Value),
    /// Starts the lifetime of a variable, which lasts to the end of the block.
    Declare(VariableId, Option<Initializer>),

    Call(FunctionId, Vec<Value>),
    Builtin(Builtin, Effect),
    /// A barrier, or another function that all work-items of a group or sub-group must call together.
    Collective(Builtin),
    Asm(Asm),

    /// Its value is the result of the block that runs.
    If(Box<If>),
    Loop(Box<Loop>),
    /// A multi-way jump.
    Switch(Box<Switch>),
    Label(Label),
    Jump(Label),

    // Passes expand the operations from here on; the printer accepts none of them.
    /// An integer operation that is defined for all operands: overflow wraps, and a divisor of 0 counts as 1.
    Wrapping(BinaryOp, Value, Value),
    /// The pointer that a kernel parameter was given, as the root of [`Op::Bounds`].
    Argument(Box<Argument>),
    /// One field of the bounds of the object that a pointer was derived from.
    Bounds(Value, BoundsField),
    Implicit(ImplicitArgument),
    /// Records a fault unless an access is valid. Its value is a [`Type::Checked`](super::Type::Checked).
    Check(Box<Check>),
    /// Whether `value` is the same for all work-items, and none has faulted. The answer is uniform.
    CheckUniform(UniformityCheck),
    /// The first work-item's `id`. Records a fault in each work-item whose own differs.
    CheckUniformId {
        site: u32,
        id: Value,
        scope: Scope,
    },
    DeferJumps(Box<DeferredJumps>),
    /// Whether the work-item has faulted, or been stopped by another's fault.
    HasFaulted,
    /// Copies the work-item's fault to the launch's record, unless that is taken.
    WriteFaultRecord,
    /// The address of the launch's fault record.
    FaultRecord,
    /// The work-group zeroes each pointer's number of elements in `local` memory, and then synchronizes.
    ZeroLocal(Vec<(Value, Value)>),
}

/// A variable or memory location. It has no effect of its own.
#[derive(Clone)]
pub(crate) struct Place {
    pub root: Root,
    pub path: Vec<Projection>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Root {
    Variable(VariableId),
    Pointer(Value),
}

#[derive(Clone, Debug)]
pub(crate) enum Projection {
    /// An element of an array, or a lane of a vector.
    Index(Value),
    Member {
        index: usize,
        /// If a pointer to this member may reach only the member: the code that names it in a fault record.
        sub_object: Option<u32>,
    },
    Lanes(Box<[u8]>),
}

impl Projection {
    /// The index of the member that it selects. All elements and lanes have the type of the first.
    pub fn get_member_index(&self) -> usize {
        match self {
            Self::Member { index, .. } => *index,
            Self::Index(_) | Self::Lanes(_) => 0,
        }
    }

    pub fn member(index: usize) -> Self {
        Self::Member {
            index,
            sub_object: None,
        }
    }
}

impl Place {
    #[must_use]
    pub fn project(mut self, projection: Projection) -> Self {
        self.path.push(projection);
        self
    }

    /// The variable that it is, or is a part of.
    pub fn get_variable(&self) -> Option<VariableId> {
        match self.root {
            Root::Variable(variable) => Some(variable),
            Root::Pointer(_) => None,
        }
    }
}

impl From<VariableId> for Place {
    fn from(variable: VariableId) -> Self {
        Self {
            root: Root::Variable(variable),
            path: Vec::new(),
        }
    }
}

/// The target of a pointer.
impl From<Value> for Place {
    fn from(pointer: Value) -> Self {
        Self {
            root: Root::Pointer(pointer),
            path: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Initializer {
    Value(Value),
    /// Elements or members by index, in increasing order. The rest is zero.
    List(Vec<(u64, Initializer)>),
}

#[derive(Clone, Debug)]
pub(crate) struct Builtin {
    pub name: Cow<'static, str>,
    pub args: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    /// Its value depends on when it is evaluated.
    Read,
    /// It changes memory or control flow, so it can be neither removed nor reordered.
    Write,
}

/// Inline assembly with at most one 32-bit register, `%0`, which holds `input` before and the result afterwards.
#[derive(Clone, Debug)]
pub(crate) struct Asm {
    pub template: &'static str,
    pub input: Option<Value>,
    pub is_volatile: bool,
    pub clobbers_memory: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct If {
    pub condition: Value,
    pub then: Block,
    pub otherwise: Block,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// Its result is the condition for another iteration.
    pub header: Block,
    pub body: Block,
    pub step: Block,
    /// False if the first iteration starts at `body`, as in `do … while`.
    pub tests_first: bool,
    /// The target of `continue`, between `body` and `step`.
    pub next: Label,
    /// The target of `break`, just after the loop.
    pub exit: Label,
    /// The requested unroll factor; 0 leaves it to the driver.
    pub unroll: Option<u32>,
    /// The maximum number of iterations, if constants determine it.
    pub trip_count: Option<u64>,
    /// Whether the values that failed checks substitute could keep it running, so that a fault must end it.
    pub may_spin: bool,
    /// Whether it is the rarely executed copy that loop versioning leaves.
    pub is_cold: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Switch {
    pub value: Value,
    pub cases: Vec<(i128, Label)>,
    pub default: Label,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub pointer: Value,
    /// The index of the kernel parameter.
    pub index: usize,
    /// The code that names it in a fault record.
    pub object: u32,
    /// Whether it is proved to have at least one element, and fewer than 2³¹.
    pub is_narrow: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct UniformityCheck {
    pub site: u32,
    pub value: Value,
    /// The most frequent value.
    pub expected: bool,
    /// Whether `value` is known to be uniform, so that the check only propagates faults.
    pub is_only_for_faults: bool,
}

/// Code without collective operations, whose outgoing jumps are taken only after a uniformity check.
#[derive(Clone, Debug)]
pub(crate) struct DeferredJumps {
    pub site: u32,
    pub body: Block,
    /// The targets that lie past a barrier: all work-items must jump to the same one, or none may.
    pub uniform_targets: Vec<Label>,
}

impl Op {
    /// Whether it belongs to no block, and is valid everywhere.
    pub fn is_constant(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Int(_) | Float(_) | Named(_) | Zero | Sampler(_) | String(_) | SizeOf(_) | OffsetOf(..)
        )
    }
}
