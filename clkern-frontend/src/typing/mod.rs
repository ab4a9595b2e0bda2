//! Builds typed nodes from what the parser reads, by the rules of OpenCL C.

mod builtin;
mod call;
mod convert;
mod finalize;
mod operator;
mod place;
mod pointer;

use rustc_hash::FxHashSet;

use crate::source::{Loc, Names};
use crate::stack;
use crate::tree::{
    AssignForm, Builtin, Expr, ExprId, ExprKind, FunctionId, Node, Problem, Qualifiers, Result,
    Role, Stmt, StmtId, StmtKind, Tree, Ty, TypeKind, Types, Var, VarId, invalid, wrap,
};
use crate::{DiagnosticKind, ImageAccess, Options, Scalar, Space, Target};

/// How deeply expressions, statements and declarations may nest.
pub(crate) const MAX_DEPTH: u16 = 4096;

pub(crate) fn fail_too_deep<T>(loc: Loc) -> Result<T> {
    Problem::at(
        DiagnosticKind::Limit,
        loc,
        format!("this is nested more than {MAX_DEPTH} levels deep"),
    )
}

/// What the device and the build options decide about the language.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub version: u32,
    pub generic_space: bool,
    pub address_bits: u32,
    /// The type of a floating literal without a suffix.
    pub float_literal: Scalar,
    /// Whether `sub_group_broadcast`, the reductions and the scans have 8- and 16-bit overloads.
    pub has_sub_group_extended_types: bool,
    /// Whether `intel_sub_group_shuffle` has an 8-bit overload, and a 16-bit one.
    pub has_narrow_intel_shuffles: [bool; 2],
}

impl Dialect {
    pub fn new(target: &Target, options: &Options) -> Self {
        let has_doubles =
            target.has_extension("cl_khr_fp64") && !options.single_precision_constants();
        Self {
            version: options.version(),
            generic_space: options.has_generic_space(target),
            address_bits: target.address_bits,
            float_literal: if has_doubles {
                Scalar::Double
            } else {
                Scalar::Float
            },
            has_sub_group_extended_types: target.has_extension("cl_khr_subgroup_extended_types"),
            has_narrow_intel_shuffles: ["cl_intel_subgroups_char", "cl_intel_subgroups_short"]
                .map(|name| target.has_extension(name)),
        }
    }

    /// `size_t`.
    pub fn word(&self) -> Scalar {
        if self.address_bits == 32 {
            Scalar::UInt
        } else {
            Scalar::ULong
        }
    }
}

/// Splits a name that starts with a scalar or vector type into lane type, lane count and the rest.
pub(crate) fn split_vector_name(name: &str) -> Option<(Scalar, u8, &str)> {
    let (scalar, rest) = Scalar::ALL
        .into_iter()
        .find_map(|scalar| Some((scalar, name.strip_prefix(scalar.name())?)))?;
    let (lanes, rest) = lane_count(rest);
    Some((scalar, lanes, rest))
}

/// Splits off a leading lane count, which is 1 if there is none.
fn lane_count(text: &str) -> (u8, &str) {
    [("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)]
        .into_iter()
        .find_map(|(digits, lanes)| Some((lanes, text.strip_prefix(digits)?)))
        .unwrap_or((1, text))
}

pub(crate) struct Builder<'a> {
    pub tree: Tree,
    pub dialect: Dialect,
    /// The function whose body is being read.
    pub function: Option<FunctionId>,
    /// The variables that so far are only `extern`.
    pub undefined: FxHashSet<VarId>,
    names: &'a Names,
    /// Conversions of pointers to structs that were not yet defined.
    deferred_conversions: Vec<pointer::Conversion>,
}

impl<'a> Builder<'a> {
    pub fn new(names: &'a Names, dialect: Dialect) -> Self {
        let tree = Tree {
            types: Types::new(dialect.word()),
            exprs: Vec::new(),
            stmts: Vec::new(),
            vars: Vec::new(),
            functions: Vec::new(),
        };
        Self {
            tree,
            dialect,
            function: None,
            names,
            undefined: FxHashSet::default(),
            deferred_conversions: Vec::new(),
        }
    }

    /// A read of a `read_write` image can change between evaluations, though it names no place.
    fn reads_changing_image(&self, call: &Builtin) -> bool {
        matches!(call.role, Role::ReadImage(_))
            && matches!(
                self.tree.types[self.tree[call.args[0]].ty],
                TypeKind::Image(_, ImageAccess::ReadWrite)
            )
    }

    pub fn add_expr(&mut self, kind: ExprKind, ty: Ty, loc: Loc) -> Result<ExprId> {
        let mut has_effects = match &kind {
            ExprKind::Assign { .. } | ExprKind::Call(..) | ExprKind::Block(..) => true,
            ExprKind::Builtin(builtin) => {
                builtin.role.has_effects() || self.reads_changing_image(builtin)
            }
            _ => false,
        };
        let mut depth = 0;
        self.tree.each_operand(&kind, |operand| {
            if let Node::Expr(operand) = operand {
                has_effects |= self.tree[operand].has_effects;
                depth = depth.max(self.tree[operand].depth + 1);
            }
        });
        if depth > MAX_DEPTH || !stack::has_room(depth.into()) {
            return fail_too_deep(loc);
        }
        Ok(self.tree.add_expr(Expr {
            kind,
            ty,
            loc,
            has_effects,
            depth,
        }))
    }

    pub fn add_stmt(&mut self, kind: StmtKind, loc: Loc) -> StmtId {
        self.tree.add_stmt(Stmt { kind, loc })
    }

    pub fn build_int(&mut self, value: i128, ty: Ty, loc: Loc) -> ExprId {
        let scalar = self
            .tree
            .types
            .integer(ty)
            .expect("an integer constant has an integer type");
        let value = if ty == Ty::BOOL {
            i128::from(value != 0)
        } else {
            wrap(value, scalar)
        };
        self.tree.add_expr(Expr {
            kind: ExprKind::Int(value),
            ty,
            loc,
            has_effects: false,
            depth: 0,
        })
    }

    pub fn spell(&self, ty: Ty) -> String {
        self.tree.types.spell(ty, self.names)
    }

    fn ty(&self, id: ExprId) -> Ty {
        self.tree[id].ty
    }

    fn shape(&self, id: ExprId) -> Option<(Scalar, u8)> {
        self.tree.types.shape(self.ty(id))
    }

    fn size_type(&self) -> Ty {
        Ty::of(self.dialect.word())
    }

    /// Fails with a type error, since `id` is not `needed`.
    fn fail_expecting<T>(&self, id: ExprId, needed: &str) -> Result<T> {
        invalid(
            self.tree[id].loc,
            format!("expected {needed}, found `{}`", self.spell(self.ty(id))),
        )
    }

    fn create_temporary(&mut self, ty: Ty, loc: Loc) -> Result<VarId> {
        if self.function.is_none() {
            return invalid(loc, "this is not a constant");
        }
        Ok(self.tree.add_var(Var {
            owner: self.function,
            ..Var::new(None, ty, Qualifiers::of(Space::Private), loc)
        }))
    }

    /// Evaluates `value` into a new variable. Returns the assignment and the variable.
    fn spill(&mut self, value: ExprId) -> Result<(ExprId, VarId)> {
        let Expr { ty, loc, .. } = self.tree[value];
        let var = self.create_temporary(ty, loc)?;
        self.tree[var].assigned = true;
        let place = self.build_var(var, loc)?;
        Ok((
            self.add_expr(
                ExprKind::Assign {
                    place,
                    value,
                    form: AssignForm::Plain,
                },
                ty,
                loc,
            )?,
            var,
        ))
    }

    /// Evaluates `steps` in order, then `last`.
    fn sequence_all(&mut self, steps: Vec<ExprId>, last: ExprId) -> Result<ExprId> {
        steps
            .into_iter()
            .rev()
            .try_fold(last, |rest, step| self.build_sequence(step, rest))
    }

    pub fn build_sequence(&mut self, first: ExprId, second: ExprId) -> Result<ExprId> {
        let (first, second) = (self.decay(first)?, self.decay(second)?);
        self.add_expr(
            ExprKind::Sequence(first, second),
            self.ty(second),
            self.tree[second].loc,
        )
    }
}
