//! Expression nodes.

use std::borrow::Cow;

use super::{ExprId, FunctionId, Member, Qualifiers, Record, StmtId, Tree, Ty, TypeKind, VarId};
use crate::source::Loc;
use crate::{Pixels, Space};

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub loc: Loc,
    /// Whether evaluating it may change anything, or reads an image that may change.
    pub has_effects: bool,
    pub depth: u16,
}

/// A place that stands where a value is expected is loaded.
#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Int(i128),
    /// The digits as written, without a suffix.
    Float(Box<str>),
    /// A constant whose value only the driver knows.
    Named(&'static str),
    Null,
    /// A constant sampler.
    Sampler(u32),

    Var(VarId),
    /// A string literal, without its terminator.
    Str(Box<[u8]>),
    /// An unnamed variable, initialized each time that this is evaluated.
    Temporary(VarId),
    /// `count` elements, from `pointer[index * stride]` on. Only `vload` and `vstore` take several.
    Deref {
        pointer: ExprId,
        index: ExprId,
        stride: u8,
        count: u8,
    },
    /// An element of an array or a lane of a vector; `base` is a place.
    Element {
        base: ExprId,
        index: ExprId,
    },
    Member {
        base: ExprId,
        field: usize,
    },
    Swizzle {
        base: ExprId,
        lanes: Box<[u8]>,
    },

    /// The address of a place, or of an array's first element.
    Address(ExprId),
    /// The address of a place, which the enclosing built-in call accesses.
    Operand {
        place: ExprId,
        reads: bool,
        writes: bool,
    },
    Offset {
        pointer: ExprId,
        index: ExprId,
        backward: bool,
    },
    /// The number of elements from the second pointer to the first.
    Distance(ExprId, ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `&&` if `all`, else `||`.
    Logical {
        all: bool,
        left: ExprId,
        right: ExprId,
    },
    Choose {
        cond: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Sequence(ExprId, ExprId),
    Assign {
        place: ExprId,
        value: ExprId,
        form: AssignForm,
    },
    /// What the place of the enclosing update holds.
    Current,
    Convert(ExprId),
    Vector(Vec<ExprId>),
    Call(FunctionId, Vec<ExprId>),
    Builtin(Builtin),
    /// A statement expression.
    Block(StmtId, Option<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AssignForm {
    Plain,
    /// The value mentions [`ExprKind::Current`], and has no effects.
    Update,
    /// An update that yields the old value.
    Postfix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    And,
    Xor,
    Or,
}

impl BinaryOp {
    /// The operator, and how tightly it binds.
    pub fn syntax(self) -> (&'static str, u8) {
        match self {
            Self::Mul => ("*", 10),
            Self::Div => ("/", 10),
            Self::Rem => ("%", 10),
            Self::Add => ("+", 9),
            Self::Sub => ("-", 9),
            Self::Shl => ("<<", 8),
            Self::Shr => (">>", 8),
            Self::Lt => ("<", 7),
            Self::Gt => (">", 7),
            Self::Le => ("<=", 7),
            Self::Ge => (">=", 7),
            Self::Eq => ("==", 6),
            Self::Ne => ("!=", 6),
            Self::And => ("&", 5),
            Self::Xor => ("^", 4),
            Self::Or => ("|", 3),
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Lt | Self::Gt | Self::Le | Self::Ge | Self::Eq | Self::Ne
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Builtin {
    pub name: Cow<'static, str>,
    pub role: Role,
    pub args: Vec<ExprId>,
}

/// What the analyses must know about a built-in function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Its result depends on its arguments alone.
    Pure,
    Min,
    Max,
    Abs,
    /// `convert_T` without saturation.
    Cast,
    /// A work-item function, with its dimension.
    Query(Query, u8),
    /// It accesses its [`ExprKind::Operand`]s.
    Memory,
    Atomic,
    /// An atomic function of OpenCL C 2.0, whose first operand has an atomic type.
    TypedAtomic,
    Fence,
    /// All work-items of the scope must call it together. `agrees` if all get the same result.
    Collective {
        scope: Scope,
        agrees: bool,
    },
    ReadImage(Pixels),
    WriteImage(Pixels),
    /// An image's extent along this coordinate.
    ImageExtent(u8),
    /// `to_global`, `to_local` and `to_private`.
    ToSpace,
    Printf,
}

impl Role {
    pub fn has_effects(self) -> bool {
        use Role::*;
        matches!(
            self,
            Memory | Atomic | TypedAtomic | Fence | Collective { .. } | WriteImage(_) | Printf
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    GlobalId,
    GlobalSize,
    LocalId,
    LocalSize,
    GroupId,
    GroupCount,
    /// The same in a whole sub-group.
    SubGroup,
    SubGroupLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    SubGroup,
    Group,
}

/// The fields of a constant sampler, with the values that SPIR gives them.
pub(crate) mod sampler {
    pub const NORMALIZED: u32 = 1;
    pub const ADDRESSING: u32 = 0xe;
    pub const REPEAT: u32 = 6;
    pub const LINEAR: u32 = 0x20;
}

impl Tree {
    /// The qualifiers of `id`, if it is a place.
    pub fn place_quals(&self, id: ExprId) -> Option<Qualifiers> {
        match self[id].kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => Some(self[var].quals),
            ExprKind::Str(_) => Some(Qualifiers::of(Space::Constant)),
            ExprKind::Deref { pointer, .. } => Some(self.types.pointer(self[pointer].ty)?.1),
            ExprKind::Element { base, .. } | ExprKind::Swizzle { base, .. } => {
                self.place_quals(base)
            }
            ExprKind::Member { base, field } => {
                let mut quals = self.place_quals(base)?;
                quals.is_volatile |= self.member(base, field).is_volatile;
                Some(quals)
            }
            _ => None,
        }
    }

    /// What `id` is a part of: `id` without its members, elements and lanes.
    pub fn whole(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Element { base, .. }
        | ExprKind::Member { base, .. }
        | ExprKind::Swizzle { base, .. } = self[id].kind
        {
            id = base;
        }
        id
    }

    /// The variable that `id` is, or is a part of.
    pub fn root_var(&self, id: ExprId) -> Option<VarId> {
        match self[self.whole(id)].kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => Some(var),
            _ => None,
        }
    }

    /// The record that the base of a member is.
    pub fn record_of(&self, base: ExprId) -> &Record {
        self.types
            .record(self[base].ty)
            .expect("the base of a member is a record")
    }

    pub fn member(&self, base: ExprId, field: usize) -> &Member {
        &self.record_of(base).members[field]
    }

    /// Whether a pointer to this member may reach only the member, and not all of its object.
    pub fn has_sub_object_bounds(&self, base: ExprId, field: usize) -> bool {
        let record = self.record_of(base);
        record.holds_pointers
            || (self.types.array(record.members[field].ty).is_some()
                && !self.member_is_open_ended(base, field))
    }

    /// Whether this member is an array that by convention runs on to the end of its buffer.
    pub fn member_is_open_ended(&self, base: ExprId, field: usize) -> bool {
        let record = self.record_of(base);
        field + 1 == record.members.len()
            && !record.holds_pointers
            && matches!(
                self.types[record.members[field].ty],
                TypeKind::Array(_, 0 | 1)
            )
            && matches!(self[base].kind, ExprKind::Deref { .. })
    }

    /// `id` without the conversions around it.
    pub fn unconverted(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(inner) = self[id].kind {
            id = inner;
        }
        id
    }

    pub fn as_int(&self, id: ExprId) -> Option<i128> {
        match self[id].kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The address space that the pointer `id` points into.
    pub fn pointer_space(&self, id: ExprId) -> Space {
        self.types
            .pointer(self[id].ty)
            .expect("only a pointer points into a space")
            .1
            .space
    }

    /// Which argument of an image function holds the coordinates.
    pub fn coordinates(&self, call: &Builtin) -> usize {
        1 + usize::from(self.types[self[call.args[1]].ty] == TypeKind::Sampler)
    }

    /// The same, if nothing but a check keeps them inside the image.
    pub fn unclamped_coordinates(&self, call: &Builtin) -> Option<usize> {
        let at = self.coordinates(call);
        let clamps = at == 2
            && !matches!(self[call.args[1]].kind, ExprKind::Sampler(bits) if bits & sampler::ADDRESSING == 0);
        let is_float = self
            .types
            .shape(self[call.args[at]].ty)
            .is_some_and(|(lane, _)| lane.is_float());
        (!clamps && !is_float).then_some(at)
    }

    /// Whether `index` is a constant that picks an element of `array`.
    pub fn is_constant_index(&self, array: ExprId, index: ExprId) -> bool {
        self.as_int(index)
            .is_some_and(|index| (0..self.types.len(self[array].ty).into()).contains(&index))
    }

    pub fn is_param(&self, var: VarId) -> bool {
        self[var]
            .owner
            .is_some_and(|owner| self[owner].params.contains(&var))
    }

    /// The alignment of a place, if the object that it is a part of has that of its type.
    pub fn place_align(&self, mut id: ExprId) -> u64 {
        let mut offsets = 0;
        loop {
            let (base, offset) = match self[id].kind {
                // Pointers may be larger on the device, which shifts the offsets of their neighbors.
                ExprKind::Member { base, .. } | ExprKind::Element { base, .. }
                    if self.types.holds_pointers(self[base].ty) =>
                {
                    (base, self.types.align(self[id].ty))
                }
                ExprKind::Member { base, field } => (base, self.member(base, field).offset),
                ExprKind::Element { base, .. } => (base, self.types.size(self[id].ty)),
                _ => return 1 << (offsets | self.types.align(self[id].ty)).trailing_zeros(),
            };
            (id, offsets) = (base, offsets | offset);
        }
    }

    /// What a constant pointer points into, unless it is null, and its offset in bytes.
    pub fn static_address(&self, id: ExprId) -> Option<(Option<ExprId>, i128)> {
        let moved = |from: ExprId, bytes: i128| {
            self.static_address(from)
                .and_then(|(object, offset)| Some((object, offset.checked_add(bytes)?)))
        };
        let size =
            |ty: Ty| (!self.types.holds_pointers(ty)).then(|| i128::from(self.types.size(ty)));
        match self[id].kind {
            ExprKind::Null => Some((None, 0)),
            ExprKind::Convert(inner) => moved(inner, 0),
            ExprKind::Offset {
                pointer,
                index,
                backward,
            } => moved(
                pointer,
                self.constant(index)?
                    * size(self.types.pointer(self[id].ty)?.0)?
                    * if backward { -1 } else { 1 },
            ),
            ExprKind::Address(mut place) => {
                let mut offset = 0;
                loop {
                    let (base, bytes) = match self[place].kind {
                        ExprKind::Str(_) => return Some((Some(place), offset)),
                        ExprKind::Var(var) if self[var].owner.is_none() => {
                            return Some((Some(place), offset));
                        }
                        ExprKind::Element { base, index } => {
                            (base, self.constant(index)? * size(self[place].ty)?)
                        }
                        ExprKind::Member { base, field } => (
                            base,
                            size(self[base].ty)
                                .and(Some(self.member(base, field).offset.into()))?,
                        ),
                        _ => return None,
                    };
                    (place, offset) = (base, offset + bytes);
                }
            }
            _ => None,
        }
    }
}
