//! The abstract state at one program point, and the join of states.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::atoms::{Case, Fact, SymbolicVariable};
use super::condition::condition;
use super::local::Written;
use super::poly::Poly;
use super::private::Filled;
use super::prover::Prover;
use super::race::CurrentIntervals;
use super::solver::Facts;
use crate::Scalar;
use crate::stack;
use crate::tree::{Tree, Ty, TypeKind, VarId};

/// Facts past this many are dropped, which keeps each search short.
const MAX_FACTS: usize = 400;
/// Larger vectors and structs are not tracked.
pub(super) const MAX_LANES: u8 = 4;
const MAX_MEMBERS: u64 = 48;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Unknown,
    Int(Int),
    Pointer(Rc<Pointer>),
    /// The lanes of a vector, or the members of a struct.
    Parts(Rc<[Value]>),
    /// The image that this parameter of the kernel was given.
    Image(usize),
}

/// An integer that has the low bits of `poly`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Int {
    pub poly: Poly,
    pub scalar: Scalar,
    /// Whether it is known to equal `poly`.
    pub is_exact: bool,
}

/// All positions count bytes from the start of the object.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pointer {
    pub object: Option<VarId>,
    pub offset: Poly,
    /// The part of the object that it may reach.
    pub start: Poly,
    pub end: Poly,
    /// The alignment of the object.
    pub align: Poly,
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Self {
        if [&pointer.offset, &pointer.start, &pointer.end]
            .iter()
            .any(|poly| poly.is_top())
        {
            Self::Unknown
        } else {
            Self::Pointer(Rc::new(pointer))
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// A variable without an entry has an unknown value.
    pub vars: FxHashMap<VarId, Value>,
    pub facts: Facts,
    pub written: Written,
    pub filled: Filled,
    pub intervals: CurrentIntervals,
    /// Whether the program point is unreachable.
    pub is_dead: bool,
}

/// The types and offsets of the parts of a `ty`, if it is tracked part by part.
pub(super) fn get_tracked_parts(tree: &Tree, ty: Ty) -> Option<Vec<(Ty, u64)>> {
    let types = &tree.types;
    match types[ty] {
        TypeKind::Vector(lane, lanes @ ..=MAX_LANES) if !lane.is_float() => Some(
            (0..lanes.into())
                .map(|at: u64| (Ty::of(lane), at * lane.size()))
                .collect(),
        ),
        TypeKind::Record(id)
            if !types.records[id].is_union
                && types.records[id].total_member_count <= MAX_MEMBERS =>
        {
            Some(
                types.records[id]
                    .members
                    .iter()
                    .map(|member| (member.ty, member.offset))
                    .collect(),
            )
        }
        _ => None,
    }
}

impl Prover<'_> {
    /// Records that `poly` is at least zero from here on.
    pub(super) fn assume_nonnegative(&mut self, poly: Poly) {
        self.add_fact(Rc::new(Fact {
            poly: poly.tightened(),
            is_condition: false,
        }));
    }

    pub(super) fn add_fact(&mut self, fact: Rc<Fact>) {
        let state = &mut self.state;
        match self.solver.atoms.range(&fact.poly) {
            Some((0.., _)) => {}
            Some((_, ..0)) => state.is_dead = true,
            _ if fact.poly.is_top()
                || state.facts.len() >= MAX_FACTS
                || state.facts.iter().any(|known| known.poly == fact.poly) => {}
            _ => {
                state.facts.push(Rc::clone(&fact));
                if fact.is_condition {
                    self.pass_to_operands(&fact.poly);
                }
            }
        }
    }

    /// A lower bound on a minimum holds for both its operands, and so does an upper bound on a maximum.
    fn pass_to_operands(&mut self, poly: &Poly) {
        let Some(atom) = poly.newest_variable() else {
            return;
        };
        let (variable, factor) = (self.solver.atoms.get_variable(atom), poly.split(atom).0);
        if factor
            .as_constant()
            .is_some_and(|factor| factor.signum() * variable.extremum_sign > 0)
            && stack::has_room(1)
        {
            for case in Rc::clone(&variable.cases).iter() {
                self.add_fact(condition(poly.with(atom, &case.value)));
            }
        }
    }

    pub(super) fn integer(&mut self, poly: Poly, scalar: Scalar, is_exact: bool) -> Int {
        if poly.is_top() {
            self.create_arbitrary_integer(scalar)
        } else {
            Int {
                poly,
                scalar,
                is_exact,
            }
        }
    }

    pub(super) fn create_arbitrary_integer(&mut self, scalar: Scalar) -> Int {
        let atom = self.solver.atoms.add(SymbolicVariable {
            range: scalar.range(),
            is_loaded: true,
            ..SymbolicVariable::default()
        });
        Int {
            poly: atom.into(),
            scalar,
            is_exact: true,
        }
    }

    /// An unconstrained value whose integers are new symbolic variables.
    pub(super) fn create_arbitrary(&mut self, ty: Ty) -> Value {
        match (
            self.tree.types.integer(ty),
            get_tracked_parts(self.tree, ty),
        ) {
            (Some(scalar), _) => Value::Int(self.create_arbitrary_integer(scalar)),
            (_, Some(parts)) => Value::Parts(
                parts
                    .into_iter()
                    .map(|(part, _)| self.create_arbitrary(part))
                    .collect(),
            ),
            _ => Value::Unknown,
        }
    }

    /// Ends the current path, and returns its state.
    pub(super) fn end_path(&mut self) -> State {
        let state = self.state.clone();
        self.state.is_dead = true;
        state
    }

    /// Joins other paths into the current one.
    pub(super) fn join(&mut self, others: impl IntoIterator<Item = State>) {
        self.join_values(
            Value::Unknown,
            others
                .into_iter()
                .map(|state| (state, Value::Unknown))
                .collect(),
        );
    }

    /// Joins paths that each have a value, and returns the value of the whole.
    pub(super) fn join_values(&mut self, own: Value, mut paths: Vec<(State, Value)>) -> Value {
        paths.retain(|(state, _)| !state.is_dead);
        if paths.is_empty() {
            return own;
        }
        if !self.state.is_dead {
            paths.push((std::mem::take(&mut self.state), own));
        }
        let (mut joined, own) = paths.pop().expect("there is a live path");
        if paths.is_empty() {
            self.state = joined;
            return own;
        }
        let shared = paths
            .iter()
            .map(|(state, _)| {
                state
                    .facts
                    .iter()
                    .zip(&joined.facts)
                    .take_while(|(a, b)| Rc::ptr_eq(a, b))
                    .count()
            })
            .min()
            .unwrap_or(0);
        let facts: Vec<Rc<[Rc<Fact>]>> = paths
            .iter()
            .map(|(state, _)| state)
            .chain([&joined])
            .map(|state| state.facts[shared..].into())
            .collect();
        let fill_indexes =
            self.find_common_fill_indexes(paths.iter().map(|(state, _)| state).chain([&joined]));
        joined.facts.truncate(shared);
        joined.vars.retain(|var, value| {
            let all: Option<Vec<_>> = paths
                .iter()
                .map(|(state, _)| state.vars.get(var))
                .chain([Some(&*value)])
                .collect();
            all.map(|all| self.merge_values(&all, &facts))
                .map(|merged| *value = merged)
                .is_some()
        });
        for (state, _) in &paths {
            joined.written.intersect(&state.written);
            joined.filled.intersect(&state.filled);
            joined.intervals.join(&state.intervals);
        }
        self.state = joined;
        self.assume_fill_indexes(&fill_indexes);
        self.merge_values(
            &paths
                .iter()
                .map(|(_, value)| value)
                .chain([&own])
                .collect::<Vec<_>>(),
            &facts,
        )
    }

    /// The value that is `values[i]` on a path with `facts[i]`.
    pub(super) fn merge_values(&mut self, values: &[&Value], facts: &[Rc<[Rc<Fact>]>]) -> Value {
        if values.iter().all(|value| *value == values[0]) {
            return values[0].clone();
        }
        let mut merged = |polys: Option<Vec<&Poly>>| {
            let polys = polys?;
            if polys.iter().all(|poly| *poly == polys[0]) {
                return Some(polys[0].clone());
            }
            let cases = polys.into_iter().zip(facts).map(|(value, facts)| Case {
                facts: Rc::clone(facts),
                value: value.clone(),
            });
            self.solver
                .atoms
                .add_piecewise(cases.collect())
                .map(Poly::from)
        };
        match values[0] {
            Value::Int(first) => match merged(
                values
                    .iter()
                    .map(|value| value.as_int().map(|int| &int.poly))
                    .collect(),
            ) {
                Some(poly) => Value::Int(Int {
                    poly,
                    scalar: first.scalar,
                    is_exact: values
                        .iter()
                        .all(|value| value.as_int().is_some_and(|int| int.is_exact)),
                }),
                None => Value::Int(self.create_arbitrary_integer(first.scalar)),
            },
            Value::Pointer(first) => {
                let fields: [fn(&Pointer) -> &Poly; 4] = [
                    |pointer| &pointer.offset,
                    |pointer| &pointer.start,
                    |pointer| &pointer.end,
                    |pointer| &pointer.align,
                ];
                let [Some(offset), Some(start), Some(end), Some(align)] = fields.map(|field| {
                    merged(
                        values
                            .iter()
                            .map(|value| value.as_pointer().map(field))
                            .collect(),
                    )
                }) else {
                    return Value::Unknown;
                };
                let object = first.object.filter(|_| {
                    values.iter().all(|value| {
                        value
                            .as_pointer()
                            .is_some_and(|pointer| pointer.object == first.object)
                    })
                });
                Pointer {
                    object,
                    offset,
                    start,
                    end,
                    align,
                }
                .into()
            }
            Value::Parts(first) => Value::Parts(
                (0..first.len())
                    .map(|at| {
                        self.merge_values(
                            &values
                                .iter()
                                .map(|value| value.part(at))
                                .collect::<Vec<_>>(),
                            facts,
                        )
                    })
                    .collect(),
            ),
            Value::Unknown | Value::Image(_) => Value::Unknown,
        }
    }
}

impl Value {
    pub fn as_int(&self) -> Option<&Int> {
        if let Self::Int(int) = self {
            Some(int)
        } else {
            None
        }
    }

    pub fn as_pointer(&self) -> Option<&Pointer> {
        if let Self::Pointer(pointer) = self {
            Some(pointer)
        } else {
            None
        }
    }

    pub fn part(&self, at: usize) -> &Self {
        match self {
            Self::Parts(parts) => parts.get(at).unwrap_or(&Self::Unknown),
            _ => &Self::Unknown,
        }
    }
}
