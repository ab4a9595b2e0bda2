//! Proof obligations: properties whose proof removes one run-time check or other instrumentation.

use rustc_hash::FxHashSet;

use crate::tree::{ExprId, StmtId, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ProofObligation {
    /// This access stays inside its object.
    Bounds(ExprId),
    /// This dereference has the alignment of its type.
    Aligned(ExprId),
    /// This operation neither overflows nor divides by zero, or it compares pointers that are in bounds.
    Arithmetic(ExprId),
    /// This statement's condition is uniform across the work-group.
    UniformCondition(StmtId),
    /// This jump is never taken.
    JumpNotTaken(StmtId),
    /// This loop has a small trip count, whatever values it loads.
    BoundedLoop(StmtId),
    /// This `local` memory or private array is written before it is read.
    WrittenBeforeRead(VarId),
    /// Work-items past the grid on this axis have no side effect.
    NoEffectPastGrid(usize),
    /// This parameter has at least one element, and fewer than 2³¹.
    NarrowLength(VarId),
}

/// The obligations that were proved. Every other one needs its instrumentation.
pub(crate) type ProvedObligations = FxHashSet<ProofObligation>;
