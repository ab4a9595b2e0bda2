//! Checks that depend on later declarations, run after the whole source is parsed.

use super::Builder;
use crate::tree::{Body, ExprKind, FunctionId, Init, Node, Problem, Result, Tree, needs_unsafe};

impl Builder<'_> {
    /// Returns the tree, once the whole source has been read.
    pub fn into_tree(mut self) -> Result<Tree> {
        // A struct that was incomplete at the conversion may now contain pointers.
        for conversion in std::mem::take(&mut self.deferred_conversions) {
            if let Err(problem) = self.reject_pointer_forgery(conversion) {
                self.mark_invalid(conversion.function, problem)?;
            }
        }
        if !self.undefined.is_empty() {
            self.reject_undefined_variables()?;
        }
        // An array may be used before the declaration that gives its length.
        for expr in &mut self.tree.exprs {
            if let ExprKind::Var(var) = expr.kind {
                expr.ty = self.tree.vars[var.0 as usize].ty;
            }
        }
        Ok(self.tree)
    }

    fn reject_undefined_variables(&mut self) -> Result<()> {
        for function in (0..self.tree.functions.len() as u32).map(FunctionId) {
            if let Body::Parsed(body) = self.tree[function].body
                && let Err(problem) = self.require_defined(body.into())
            {
                self.mark_invalid(Some(function), problem)?;
            }
        }
        let lasting = self.tree.vars.iter().filter(|var| var.owner.is_none());
        let mut values = lasting.flat_map(|var| &var.init).flat_map(Init::values);
        values.try_for_each(|value| self.require_defined(value.into()))
    }

    fn require_defined(&self, root: Node) -> Result<()> {
        let tree = &self.tree;
        tree.exprs_in(root).try_for_each(|(id, kind)| match kind {
            ExprKind::Var(var) if self.undefined.contains(var) => {
                let name = tree[*var].name.map_or("", |name| self.names.text(name));
                needs_unsafe(
                    tree[id].loc,
                    format!("`{name}` is declared but not defined"),
                )
            }
            _ => Ok(()),
        })
    }

    /// An error in a function invalidates only the kernels that reach it.
    fn mark_invalid(&mut self, function: Option<FunctionId>, problem: Box<Problem>) -> Result<()> {
        match function.map(|function| &mut self.tree[function].body) {
            Some(Body::Rejected(_)) => {}
            Some(body) => *body = Body::Rejected(problem),
            None => return Err(problem),
        }
        Ok(())
    }
}
