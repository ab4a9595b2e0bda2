//! The atoms of one proof, and their path-independent properties.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::parameter::{Function, Launch, LaunchParameter};
use super::poly::{Atom, Poly, Range};

/// A polynomial that is known to be at least zero.
#[derive(Debug)]
pub(super) struct Fact {
    pub poly: Poly,
    /// Whether it comes from a branch condition. Only such a fact can make a path infeasible.
    pub is_condition: bool,
}

/// One case of a symbolic variable's piecewise definition.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub facts: Rc<[Rc<Fact>]>,
    pub value: Poly,
}

/// An integer that may differ among work-items and iterations.
#[derive(Debug, Default)]
pub(super) struct SymbolicVariable {
    pub range: Range,
    /// If there are any, one of them holds.
    pub cases: Rc<[Case]>,
    pub is_quotient: bool,
    /// 1 if it is the minimum of its cases' values, -1 if it is the maximum, and otherwise 0.
    pub extremum_sign: i128,
    /// Whether it depends on a load.
    pub is_loaded: bool,
}

pub(super) struct ParameterValue {
    pub parameter: LaunchParameter,
    pub value: i128,
    range: Range,
}

pub(super) struct Atoms<'a> {
    launch: Launch<'a>,
    pub parameters: Vec<ParameterValue>,
    parameter_ids: FxHashMap<LaunchParameter, Atom>,
    variables: Vec<SymbolicVariable>,
}

impl<'a> Atoms<'a> {
    pub fn new(launch: Launch<'a>) -> Self {
        Self {
            launch,
            parameters: Vec::new(),
            parameter_ids: FxHashMap::default(),
            variables: Vec::new(),
        }
    }

    pub fn intern_parameter(&mut self, parameter: LaunchParameter) -> Option<Poly> {
        if let Some(&atom) = self.parameter_ids.get(&parameter) {
            return Some(atom.into());
        }
        let value = parameter.value(self.launch, |atom| self.parameters[atom.index()].value)?;
        if matches!(&parameter, LaunchParameter::Derived(_, a, b) if a.as_constant().and(b.as_constant()).is_some())
        {
            return Some(value.into());
        }
        let (atom, range) = (
            Atom::parameter(self.parameters.len()),
            parameter.range(|poly| self.range(poly))?,
        );
        self.parameter_ids.insert(parameter.clone(), atom);
        self.parameters.push(ParameterValue {
            parameter,
            value,
            range,
        });
        Some(atom.into())
    }

    /// `function(a, b)`, if both operands are launch constants.
    pub fn derived(&mut self, function: Function, a: &Poly, b: &Poly) -> Option<Poly> {
        (a.is_launch_constant() && b.is_launch_constant()).then(|| {
            self.intern_parameter(LaunchParameter::Derived(function, a.clone(), b.clone()))
        })?
    }

    pub fn add(&mut self, variable: SymbolicVariable) -> Atom {
        self.variables.push(variable);
        Atom::variable(self.variables.len() - 1)
    }

    /// A symbolic variable of which only the range is known.
    pub fn add_bounded(&mut self, range: Range) -> Atom {
        self.add(SymbolicVariable {
            range,
            ..SymbolicVariable::default()
        })
    }

    /// The value that one of `cases` gives; `None` if it has no bounds.
    pub fn add_piecewise(&mut self, cases: Vec<Case>) -> Option<Atom> {
        let ranges = cases.iter().map(|case| self.range(&case.value));
        let range = ranges.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))))??;
        let is_loaded = cases.iter().any(|case| self.is_loaded(&case.value));
        Some(self.add(SymbolicVariable {
            range,
            cases: cases.into(),
            is_loaded,
            ..SymbolicVariable::default()
        }))
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// The value of `poly` in this launch, if every symbolic variable is 1.
    pub fn get_typical_value(&self, poly: &Poly) -> Option<i128> {
        poly.evaluate(|atom| {
            if atom.is_variable() {
                1
            } else {
                self.parameters[atom.index()].value
            }
        })
    }

    pub fn get_variable(&self, atom: Atom) -> &SymbolicVariable {
        &self.variables[atom.index()]
    }

    pub fn is_loaded(&self, poly: &Poly) -> bool {
        poly.atoms()
            .any(|atom| atom.is_variable() && self.get_variable(atom).is_loaded)
    }

    /// The range of `poly` in any launch and on any path.
    pub fn range(&self, poly: &Poly) -> Option<Range> {
        poly.range(|atom| {
            if atom.is_variable() {
                self.get_variable(atom).range
            } else {
                self.parameters[atom.index()].range
            }
        })
    }

    /// The value in this launch of a polynomial without symbolic variables.
    pub fn value(&self, poly: &Poly) -> Option<i128> {
        poly.evaluate(|atom| self.parameters[atom.index()].value)
    }
}
