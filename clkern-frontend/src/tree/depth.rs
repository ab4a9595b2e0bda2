//! The nesting of a kernel through its calls, which bounds the recursion of every stage after the parser.

use rustc_hash::FxHashMap;

use super::{Body, ExprKind, FunctionId, Node, Problem, Result, Tree, VarId};
use crate::{DiagnosticKind, stack};

/// The maximum number of statements and expressions on a path that also follows calls and program-scope initializers.
const MAX_TOTAL_DEPTH: u32 = 16_384;

impl Tree {
    /// The levels of recursion that a traversal of `kernel`, its callees and their types can take.
    pub fn measure_depth(&self, kernel: FunctionId) -> Result<u32> {
        let height = stack::run(self.types.max_depth(), || {
            let mut search = DepthSearch {
                tree: self,
                heights: FxHashMap::default(),
            };
            search.measure_definition(Definition::Function(kernel), 0)
        });
        match height {
            Some(height) => Ok(height + self.types.max_depth()),
            None => Problem::at(
                DiagnosticKind::Limit,
                self[kernel].loc,
                format!(
                    "with the functions and constants that it uses, this kernel is nested more than \
                     {MAX_TOTAL_DEPTH} levels deep"
                ),
            ),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Definition {
    Function(FunctionId),
    Constant(VarId),
}

/// Its methods return the height of what starts at `depth`, or `None` if their sum exceeds the limit.
struct DepthSearch<'a> {
    tree: &'a Tree,
    heights: FxHashMap<Definition, u32>,
}

impl DepthSearch<'_> {
    fn measure_definition(&mut self, definition: Definition, depth: u32) -> Option<u32> {
        if let Some(&height) = self.heights.get(&definition) {
            return (depth + height <= MAX_TOTAL_DEPTH).then_some(height);
        }
        // A cycle adds nothing: the analysis rejects recursion, and visits each constant once.
        self.heights.insert(definition, 0);
        let mut height = 0;
        match definition {
            Definition::Function(function) => {
                if let Body::Parsed(body) = self.tree[function].body {
                    height = self.measure_node(body.into(), depth)?;
                }
            }
            Definition::Constant(var) => {
                for value in self.tree[var].init.iter().flat_map(|init| init.values()) {
                    height = height.max(self.measure_node(value.into(), depth)?);
                }
            }
        }
        self.heights.insert(definition, height);
        Some(height)
    }

    fn measure_node(&mut self, node: Node, depth: u32) -> Option<u32> {
        if depth == MAX_TOTAL_DEPTH || !stack::has_room(1) {
            return None;
        }
        let mut below = match self.find_definition(node) {
            Some(definition) => self.measure_definition(definition, depth + 1),
            None => Some(0),
        };
        self.tree.each_child(node, |child| {
            below = below.and_then(|height| Some(height.max(self.measure_node(child, depth + 1)?)));
        });
        Some(below? + 1)
    }

    fn find_definition(&self, node: Node) -> Option<Definition> {
        let Node::Expr(id) = node else { return None };
        match self.tree[id].kind {
            ExprKind::Call(function, _) => Some(Definition::Function(function)),
            ExprKind::Var(var) if self.tree[var].owner.is_none() => Some(Definition::Constant(var)),
            _ => None,
        }
    }
}
