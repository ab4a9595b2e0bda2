//! The typed syntax tree. Nodes live in arenas, and every implicit conversion is a node.

mod constant;
mod depth;
mod expr;
mod types;
mod walk;

pub(crate) use constant::{fold, wrap};
pub(crate) use expr::*;
pub(crate) use types::*;
pub(crate) use walk::Node;

use crate::arena::define_arenas;
use crate::source::{Loc, Symbol};
use crate::{DiagnosticKind, Space};

#[derive(Debug)]
pub(crate) struct Tree {
    pub types: Types,
    pub exprs: Vec<Expr>,
    pub stmts: Vec<Stmt>,
    pub vars: Vec<Var>,
    pub functions: Vec<Function>,
}

define_arenas! {
    Tree:
    #[derive(Debug)] ExprId => exprs: Expr, add_expr;
    #[derive(Debug)] StmtId => stmts: Stmt, add_stmt;
    #[derive(Debug)] VarId => vars: Var, add_var;
    #[derive(Debug)] FunctionId => functions: Function, add_function;
}

/// A diagnostic that has not been rendered.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub kind: DiagnosticKind,
    pub loc: Loc,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Box<Problem>>;

impl Problem {
    pub fn at<T>(kind: DiagnosticKind, loc: Loc, message: impl Into<String>) -> Result<T> {
        Err(Box::new(Self {
            kind,
            loc,
            message: message.into(),
        }))
    }
}

/// Fails because the source breaks a rule of OpenCL C.
pub(crate) fn invalid<T>(loc: Loc, message: impl Into<String>) -> Result<T> {
    Problem::at(DiagnosticKind::Type, loc, message)
}

/// Fails because the source may be valid, but cannot be made safe.
pub(crate) fn needs_unsafe<T>(loc: Loc, message: impl Into<String>) -> Result<T> {
    Problem::at(DiagnosticKind::Unsafe, loc, message)
}

#[derive(Debug)]
pub(crate) struct Var {
    /// `None` for a temporary or an unnamed parameter.
    pub name: Option<Symbol>,
    pub ty: Ty,
    pub quals: Qualifiers,
    pub align: Option<u64>,
    pub loc: Loc,
    /// The function whose frame holds it; `None` if it has static storage duration.
    pub owner: Option<FunctionId>,
    pub init: Option<Init>,
    /// Whether it, or a part of it, is assigned to by name.
    pub assigned: bool,
    pub address_taken: bool,
    /// Whether its own initializer mentions it, or a `case` label can jump past that.
    pub may_skip_init: bool,
}

impl Var {
    pub fn new(name: Option<Symbol>, ty: Ty, quals: Qualifiers, loc: Loc) -> Self {
        Self {
            name,
            ty,
            quals,
            align: None,
            loc,
            owner: None,
            init: None,
            assigned: false,
            address_taken: false,
            may_skip_init: false,
        }
    }

    /// Whether it keeps its first value.
    pub fn is_fixed(&self) -> bool {
        !self.assigned && !self.address_taken
    }

    /// Whether only assignments by name can change it.
    pub fn is_register(&self) -> bool {
        self.quals.space == Space::Private && !self.address_taken && !self.quals.is_volatile
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Init {
    Value(ExprId),
    /// Elements or members by position, in ascending order. The rest is zero.
    List(Vec<(u64, Init)>),
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Symbol,
    pub loc: Loc,
    pub returns: Ty,
    pub params: Vec<VarId>,
    pub body: Body,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    pub required_group: Option<[u64; 3]>,
    pub sub_group_size: Option<u64>,
    /// Whether it has a `goto` label, or a `case` label inside a nested statement.
    pub unstructured: bool,
}

#[derive(Debug)]
pub(crate) enum Body {
    Missing,
    Parsed(StmtId),
    Rejected(Box<Problem>),
}

#[derive(Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
}

#[derive(Debug)]
pub(crate) enum StmtKind {
    Expr(ExprId),
    Declare(VarId),
    Block(Vec<StmtId>),
    If {
        cond: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    Loop(Loop),
    /// The body is a block.
    Switch {
        value: ExprId,
        body: StmtId,
    },
    /// A `case` label, or `default`.
    Case(Option<i128>),
    Label(Symbol),
    Goto {
        label: Symbol,
        backward: bool,
    },
    /// Each holds the loop or `switch` that it belongs to.
    Break(StmtId),
    Continue(StmtId),
    Return(Option<ExprId>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub cond: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: StmtId,
    /// False for `do … while`.
    pub tests_first: bool,
    /// The unrolling asked for; 0 leaves the factor to the driver.
    pub unroll: Option<u32>,
}
