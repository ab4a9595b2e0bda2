//! How a fault is written on the device, and read on the host.
//!
//! A record's words are the report's code, the object's code, the index and the length in two words each, the unit, and
//! one that has no meaning. If the unit is not 0, it is the size of an element, and the index and the length count bytes.

use crate::program::Program;
use crate::tree::{ExprId, ExprKind, StmtId, VarId, wrap};
use crate::{Fault, FaultKind, FaultRecord, Scalar};

/// Marks a work-item that has stopped because of another's fault, and so has nothing to report.
pub(crate) const STOPPED: u32 = u32::MAX;

/// The low bits of a report's code hold its kind, and the others its node.
const KIND_BITS: u32 = 3;

/// Which check failed.
#[derive(Clone, Copy)]
pub(crate) enum Report {
    Bounds(ExprId),
    Misaligned(ExprId),
    Divergent(StmtId),
    NonUniformId(ExprId),
}

impl Report {
    pub fn code(self) -> u32 {
        let (node, kind) = match self {
            Self::Bounds(id) => (id.0, 1),
            Self::Misaligned(id) => (id.0, 2),
            Self::Divergent(id) => (id.0, 3),
            Self::NonUniformId(id) => (id.0, 4),
        };
        node << KIND_BITS | kind
    }
}

/// What a pointer with bounds points into. A null pointer's code is 0.
#[derive(Clone, Copy)]
pub(crate) enum Object {
    Var(VarId),
    /// A member or a string.
    Place(ExprId),
}

impl Object {
    pub fn code(self) -> u32 {
        match self {
            Self::Var(id) => id.0 << 2 | 1,
            Self::Place(id) => id.0 << 2 | 2,
        }
    }
}

impl Program {
    pub(crate) fn fault(&self, record: &FaultRecord) -> Fault {
        let (tree, node) = (&self.tree, record[0] >> KIND_BITS);
        let (kind, loc) = match record[0] % (1 << KIND_BITS) {
            1 => (
                self.out_of_bounds(ExprId(node), record),
                tree[ExprId(node)].loc,
            ),
            2 => (
                FaultKind::MisalignedAtomic {
                    object: self.describe(ExprId(node)),
                },
                tree[ExprId(node)].loc,
            ),
            4 if let ExprKind::Builtin(call) = &tree[ExprId(node)].kind => (
                FaultKind::NonUniformId {
                    function: call.name.to_string(),
                },
                tree[ExprId(node)].loc,
            ),
            _ => (FaultKind::DivergentBarrier, tree[StmtId(node)].loc),
        };
        Fault {
            kind,
            position: self.sources.position(loc),
        }
    }

    fn out_of_bounds(&self, access: ExprId, record: &FaultRecord) -> FaultKind {
        let tree = &self.tree;
        let [index, len] =
            [2, 4].map(|low| u64::from(record[low]) | u64::from(record[low + 1]) << 32);
        let unit = u64::from(record[6]);
        let object = match (&tree[access].kind, record[1] & 3) {
            (ExprKind::Deref { .. }, 1) => self.get_variable_name(VarId(record[1] >> 2)),
            (ExprKind::Deref { .. }, 2) => self.describe(ExprId(record[1] >> 2)),
            (ExprKind::Deref { .. }, _) => "NULL".into(),
            _ => self.describe(access),
        };
        if unit == 0 {
            let index_type = match tree[access].kind {
                ExprKind::Deref { index, .. } | ExprKind::Element { index, .. } => {
                    tree.types.integer(tree[index].ty)
                }
                _ => None,
            };
            return FaultKind::OutOfBounds {
                object,
                index: wrap(index.into(), index_type.unwrap_or(Scalar::Int)),
                len,
            };
        }
        let (index, len) = (
            wrap(index.into(), Scalar::Long).div_euclid(unit.into()),
            len / unit,
        );
        // Of several elements, the first that is out of range.
        FaultKind::OutOfBounds {
            object,
            index: if index < 0 {
                index
            } else {
                index.max(len.into())
            },
            len,
        }
    }

    pub(crate) fn get_variable_name(&self, var: VarId) -> String {
        self.tree[var]
            .name
            .map_or("(temporary)", |name| self.names.text(name))
            .into()
    }

    /// The name of what an access or a pointer leads to.
    pub(crate) fn describe(&self, mut id: ExprId) -> String {
        let tree = &self.tree;
        loop {
            id = match &tree[id].kind {
                ExprKind::Var(var) | ExprKind::Temporary(var) => {
                    return self.get_variable_name(*var);
                }
                ExprKind::Member { base, field } => match tree.member(*base, *field).name {
                    Some(name) => return self.names.text(name).into(),
                    None => *base,
                },
                ExprKind::Call(function, _) => {
                    return format!("{}()", self.names.text(tree[*function].name));
                }
                ExprKind::Builtin(builtin) if !builtin.args.is_empty() => builtin.args[0],
                ExprKind::Deref { pointer: inner, .. }
                | ExprKind::Element { base: inner, .. }
                | ExprKind::Swizzle { base: inner, .. }
                | ExprKind::Address(inner)
                | ExprKind::Offset { pointer: inner, .. }
                | ExprKind::Convert(inner)
                | ExprKind::Sequence(_, inner)
                | ExprKind::Choose { then: inner, .. }
                | ExprKind::Assign { place: inner, .. } => *inner,
                ExprKind::Str(_) => return "(string)".into(),
                _ => return "(pointer)".into(),
            };
        }
    }
}
