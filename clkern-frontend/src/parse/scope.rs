//! What each name means at the parser's position.

use super::specifier::Declared;
use crate::source::Symbol;
use crate::tree::{ExprId, FunctionId, Ty, VarId};

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Var(VarId),
    Typedef(Declared),
    Enumerator(i128, Ty),
    /// Several if they are `overloadable`.
    Functions(Vec<FunctionId>),
    /// A sampler variable stands for its initializer, since it cannot be assigned.
    Sampler(ExprId),
}

pub(super) struct Scopes {
    pub names: Namespace<Meaning>,
    pub tags: Namespace<Ty>,
}

/// For each symbol the innermost binding and its depth, with a log of those it hides.
pub(super) struct Namespace<T> {
    bindings: Vec<Option<(T, usize)>>,
    hidden: Vec<(Symbol, Option<(T, usize)>)>,
    scope_starts: Vec<usize>,
}

impl<T> Namespace<T> {
    fn new(symbols: usize) -> Self {
        Self {
            bindings: std::iter::repeat_with(|| None).take(symbols).collect(),
            hidden: Vec::new(),
            scope_starts: Vec::new(),
        }
    }

    pub fn get(&self, name: Symbol) -> Option<&T> {
        self.bindings[name.index()]
            .as_ref()
            .map(|(meaning, _)| meaning)
    }

    /// The binding that the innermost scope itself made.
    pub fn get_here(&self, name: Symbol) -> Option<&T> {
        self.bindings[name.index()]
            .as_ref()
            .filter(|(_, depth)| *depth == self.scope_starts.len())
            .map(|(meaning, _)| meaning)
    }

    pub fn bind(&mut self, name: Symbol, meaning: T) {
        let old = self.bindings[name.index()].replace((meaning, self.scope_starts.len()));
        self.hidden.push((name, old));
    }

    fn leave_to(&mut self, depth: usize) {
        for (name, old) in self.hidden.drain(self.scope_starts[depth]..).rev() {
            self.bindings[name.index()] = old;
        }
        self.scope_starts.truncate(depth);
    }
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        Self {
            names: Namespace::new(symbols),
            tags: Namespace::new(symbols),
        }
    }

    /// Opens a scope, and returns the depth for [`Self::leave_to`].
    pub fn enter(&mut self) -> usize {
        self.names.scope_starts.push(self.names.hidden.len());
        self.tags.scope_starts.push(self.tags.hidden.len());
        self.names.scope_starts.len() - 1
    }

    pub fn leave_to(&mut self, depth: usize) {
        self.names.leave_to(depth);
        self.tags.leave_to(depth);
    }
}
