//! Accesses to variables and memory.

use super::UnprovedReason;
use super::atoms::SymbolicVariable;
use super::integer::Operation;
use super::parameter::Function;
use super::poly::{Poly, less_than};
use super::prover::Prover;
use super::state::{Int, Pointer, Value};
use crate::Space;
use crate::analyse::ProofObligation;
use crate::tree::{ExprId, ExprKind, VarId};

/// The maximum number of initializers that are evaluated for the range of a table.
const MAX_TABLE: usize = 1024;

impl Pointer {
    pub fn offset_by(&self, bytes: &Poly) -> Self {
        Self {
            offset: &self.offset + bytes,
            ..self.clone()
        }
    }

    /// The polynomials that are non-negative if an access of `bytes` bytes is within the upper and the lower bound.
    pub fn bounds_constraints(&self, bytes: u64) -> [Poly; 2] {
        [
            &(&self.end - &self.offset) - i128::from(bytes),
            &self.offset - &self.start,
        ]
    }
}

impl<'a> Prover<'a> {
    /// Proves the upper and the lower bound in `constraints`, and records the result for `access`.
    pub(super) fn prove_bounds(&mut self, access: ExprId, constraints: Option<[Poly; 2]>) -> bool {
        if self.proves_races() {
            return true;
        }
        let reason = match constraints {
            None => Some(UnprovedReason::Origin),
            Some([upper, lower]) => {
                let is_loaded = self.solver.atoms.is_loaded(&lower);
                let reason = if !self.prove_nonnegative(upper) {
                    Some(UnprovedReason::TooLarge)
                } else {
                    (!self.prove_nonnegative(lower)).then_some(UnprovedReason::Negative)
                };
                reason.map(|reason| {
                    if is_loaded {
                        UnprovedReason::Loaded
                    } else {
                        reason
                    }
                })
            }
        };
        let reason = reason.filter(|_| self.inference_pass.is_some() || !self.is_unreachable());
        self.record_proof_result(ProofObligation::Bounds(access), reason.is_none());
        if let (Some(reason), None) = (reason, &self.inference_pass) {
            self.unproved_reasons.entry(access).or_insert(reason);
        }
        reason.is_none()
    }

    /// Whether a place is a variable, or a fixed part of one.
    pub(super) fn is_named(&self, mut place: ExprId) -> bool {
        loop {
            match self.tree[place].kind {
                ExprKind::Member { base, .. } | ExprKind::Swizzle { base, .. } => place = base,
                ref kind => return matches!(kind, ExprKind::Var(_)),
            }
        }
    }

    fn whole_variable(&self, var: Option<VarId>, place: ExprId) -> Pointer {
        let align = var.map_or(1, |var| self.analysis.alignment(self.tree, var));
        Pointer {
            object: var,
            offset: Poly::ZERO,
            start: Poly::ZERO,
            end: self.tree.types.size(self.tree[place].ty).into(),
            align: align.into(),
        }
    }

    /// Evaluates a place's indexes and proves their bounds. Returns its address if the access is proved in bounds.
    pub(super) fn visit_place(&mut self, place: ExprId) -> Option<Pointer> {
        let tree = self.tree;
        let size = tree.types.size(tree[place].ty);
        match tree[place].kind {
            ExprKind::Var(var)
                if tree[var].quals.space == Space::Private && !self.arrays.contains_key(&var) =>
            {
                None
            }
            ExprKind::Deref {
                pointer,
                index,
                stride,
                count,
            } => {
                let at = self.offset_pointer(pointer, index, size * u64::from(stride));
                if self.analysis.pointers.underaligned.contains_key(&place) && !self.proves_races()
                {
                    let is_aligned = at
                        .as_ref()
                        .is_some_and(|at| self.is_aligned(at, tree.types.align(tree[place].ty)));
                    self.record_proof_result(ProofObligation::Aligned(place), is_aligned);
                }
                let is_inside = self.prove_bounds(
                    place,
                    at.as_ref()
                        .map(|at| at.bounds_constraints(size * u64::from(count))),
                );
                at.filter(|_| is_inside)
            }
            ExprKind::Element { base, index } => {
                let (at, int) = (self.visit_place(base), self.evaluate_int(index));
                let index = self.make_exact(&int);
                if tree
                    .root_var(base)
                    .is_some_and(|array| self.arrays.contains_key(&array))
                {
                    self.indexes.insert(place, int);
                }
                let is_inside = self.prove_bounds(
                    place,
                    Some([
                        less_than(&index, &tree.types.len(tree[base].ty).into()),
                        index.clone(),
                    ]),
                );
                at.filter(|_| is_inside)
                    .map(|at| at.offset_by(&(&index * &size.into())))
            }
            ExprKind::Member { base, field } => self
                .visit_place(base)
                .map(|at| at.offset_by(&tree.member(base, field).offset.into())),
            ExprKind::Swizzle { base, .. } => self.visit_place(base),
            _ => self.address(place),
        }
    }

    fn offset_pointer(&mut self, pointer: ExprId, index: ExprId, size: u64) -> Option<Pointer> {
        let (pointer, index) = (self.visit_expr(pointer), self.evaluate_exact(index));
        pointer
            .as_pointer()
            .map(|pointer| pointer.offset_by(&(&index * &size.into())))
    }

    /// The address of a place, with the bounds that the emitted code would give it.
    pub(super) fn address(&mut self, place: ExprId) -> Option<Pointer> {
        let tree = self.tree;
        let size = tree.types.size(tree[place].ty);
        match tree[place].kind {
            ExprKind::Deref {
                pointer,
                index,
                stride,
                ..
            } => self.offset_pointer(pointer, index, size * u64::from(stride)),
            ExprKind::Element { base, index } => {
                let (at, index) = (self.address(base), self.evaluate_exact(index));
                at.map(|at| at.offset_by(&(&index * &size.into())))
            }
            ExprKind::Member { base, field } => {
                let at = self
                    .address(base)?
                    .offset_by(&tree.member(base, field).offset.into());
                if !tree.has_sub_object_bounds(base, field)
                    || self.proves_races() && !tree.types.holds_pointers(tree[base].ty)
                {
                    return Some(at);
                }
                // In a record that holds pointers the device has offsets of its own.
                let at = if tree.types.holds_pointers(tree[base].ty) {
                    Pointer {
                        object: None,
                        align: 1u64.into(),
                        ..at
                    }
                } else {
                    at
                };
                at.bounds_constraints(size)
                    .into_iter()
                    .all(|constraint| self.prove_nonnegative(constraint))
                    .then(|| Pointer {
                        start: at.offset.clone(),
                        end: &at.offset + &size.into(),
                        ..at
                    })
            }
            ExprKind::Temporary(var) => {
                self.visit_declaration(var);
                Some(self.whole_variable(Some(var), place))
            }
            _ => Some(self.whole_variable(tree.root_var(place), place)),
        }
    }

    fn is_aligned(&mut self, at: &Pointer, align: u64) -> bool {
        let align = Poly::from(align);
        !at.offset.is_top()
            && self.prove_nonnegative(&at.align - &align)
            && at.offset.factors().iter().all(|factor| {
                factor.divided_by(&align).is_some()
                    || self
                        .solver
                        .atoms
                        .derived(Function::Floor, factor, &align)
                        .is_some_and(|whole| self.prove_nonnegative(&(&whole * &align) - factor))
            })
    }

    /// The objects that a read of `place` may access, and its size in bytes.
    pub(super) fn extent_of_read(
        &self,
        place: ExprId,
    ) -> (impl Iterator<Item = VarId> + use<'a>, u64) {
        let tree = self.tree;
        let whole = match tree[place].kind {
            ExprKind::Swizzle { base, .. } => base,
            _ => place,
        };
        (
            self.analysis.pointers.get_objects(tree, place),
            tree.types.size(tree[whole].ty),
        )
    }

    pub(super) fn record_read(&mut self, place: ExprId, at: Option<&Pointer>) {
        self.record_local_read(place, at);
        self.record_private_read(place, at);
    }

    /// The value of a place that [`Self::visit_place`] has found at `at`.
    pub(super) fn read(&mut self, place: ExprId, at: Option<&Pointer>) -> Value {
        self.record_read(place, at);
        self.log_load(place, at);
        match self.named_value(place) {
            Value::Unknown => self
                .load_integer(place, at)
                .map_or(Value::Unknown, Value::Int),
            value => value,
        }
    }

    fn named_value(&mut self, place: ExprId) -> Value {
        let tree = self.tree;
        match &tree[place].kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) if self.tracks(*var) => {
                if !self.state.vars.contains_key(var) {
                    match self.create_arbitrary(tree[*var].ty) {
                        Value::Unknown => return Value::Unknown,
                        value => self.state.vars.insert(*var, value),
                    };
                }
                self.state.vars[var].clone()
            }
            ExprKind::Var(var) if tree[*var].quals.space == Space::Constant => tree
                .constant(place)
                .zip(tree.types.integer(tree[place].ty))
                .map_or(Value::Unknown, |(value, scalar)| {
                    Value::Int(Int {
                        poly: value.into(),
                        scalar,
                        is_exact: true,
                    })
                }),
            ExprKind::Member { base, field } => self.named_value(*base).part(*field).clone(),
            ExprKind::Swizzle { base, lanes } => {
                let vector = self.named_value(*base);
                self.lanes_of(&vector, lanes, tree[place].ty)
            }
            _ => Value::Unknown,
        }
    }

    /// An integer from a table of constants, or from a read-only buffer.
    fn load_integer(&mut self, place: ExprId, at: Option<&Pointer>) -> Option<Int> {
        let (tree, scalar) = (self.tree, self.tree.types.integer(self.tree[place].ty)?);
        let poly = if let Some(range) = self.table_range(place) {
            self.solver
                .atoms
                .add(SymbolicVariable {
                    range,
                    is_loaded: true,
                    ..SymbolicVariable::default()
                })
                .into()
        } else {
            let at = at.filter(|at| {
                self.analysis
                    .pointers
                    .read_only
                    .contains(&tree.whole(place))
                    && !at.offset.is_top()
            })?;
            let lane = match &tree[place].kind {
                ExprKind::Swizzle { lanes, .. } => u64::from(lanes[0]),
                _ => 0,
            };
            self.intern_operation(
                Operation::Load(at.object?, scalar),
                &at.offset,
                &lane.into(),
                |_| SymbolicVariable {
                    range: scalar.range(),
                    is_loaded: true,
                    ..SymbolicVariable::default()
                },
            )
        };
        Some(Int {
            poly,
            scalar,
            is_exact: true,
        })
    }

    fn table_range(&self, place: ExprId) -> Option<(i128, i128)> {
        let (tree, table) = (self.tree, &self.tree[self.tree.root_var(place)?]);
        let is_plain = tree.types.array(table.ty).is_some()
            && tree.types.innermost(table.ty) == tree[place].ty;
        let values = table
            .init
            .as_ref()
            .filter(|_| is_plain && (table.is_fixed() || table.quals.space == Space::Constant))?
            .values();
        // A private variable may change through a pointer, `const` or not.
        let is_private = |(_, kind): (ExprId, &ExprKind)| matches!(kind, ExprKind::Var(var) if tree[*var].owner.is_some());
        if values.len() > MAX_TABLE
            || values
                .iter()
                .any(|&value| tree.exprs_in(value).any(is_private))
        {
            return None;
        }
        // An omitted element is zero, as is a read whose check fails.
        values.into_iter().try_fold((0, 0), |(min, max), value| {
            tree.constant(value)
                .map(|value| (value.min(min), value.max(max)))
        })
    }

    pub(super) fn write(&mut self, place: ExprId, at: Option<&Pointer>, value: Value) {
        self.record_local_write(place, at);
        self.record_private_write(place, at);
        self.log_access(place, at, &value);
        if self
            .tree
            .root_var(place)
            .is_some_and(|var| self.tracks(var))
        {
            self.assign_variable(place, value);
        }
    }

    fn assign_variable(&mut self, place: ExprId, value: Value) {
        let (base, changes) = match &self.tree[place].kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) if value == Value::Unknown => {
                return drop(self.state.vars.remove(var));
            }
            ExprKind::Var(var) | ExprKind::Temporary(var) => {
                return drop(self.state.vars.insert(*var, value));
            }
            ExprKind::Member { base, field } => (*base, vec![(*field, value)]),
            ExprKind::Swizzle { base, lanes } if lanes.len() == 1 => {
                (*base, vec![(lanes[0].into(), value)])
            }
            ExprKind::Swizzle { base, lanes } => (
                *base,
                lanes
                    .iter()
                    .enumerate()
                    .map(|(at, &lane)| (lane.into(), value.part(at).clone()))
                    .collect(),
            ),
            ExprKind::Element { base, .. } => return self.assign_variable(*base, Value::Unknown),
            _ => return,
        };
        let whole = match self.named_value(base) {
            Value::Parts(parts) => {
                let mut parts = parts.to_vec();
                for (at, value) in changes {
                    parts
                        .get_mut(at)
                        .into_iter()
                        .for_each(|part| *part = value.clone());
                }
                Value::Parts(parts.into())
            }
            _ => Value::Unknown,
        };
        self.assign_variable(base, whole);
    }
}
