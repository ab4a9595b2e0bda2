//! Lowers a kernel's tree to the IR, with an explicit check wherever its plan has no proof.
//!
//! This is the one stage that resolves lvalues to places, jumps to labels, and the order
//! of evaluation, which is left to right. It knows nothing of the target's driver.

mod builtin;
mod expr;
mod kernel;
mod place;
mod stmt;
mod types;
mod variable;

use rustc_hash::FxHashMap;

use crate::ir::{Block, Builder, FunctionId, Label, Module, TypeId, Value, VariableId};
use crate::plan::CheckPlan;
use crate::program::Program;
use crate::source::Symbol;
use crate::tree::{self, ExprId, Tree, Ty, VarId};

/// Lowers the kernel of `plan` under the name `entry`. With `has_offsets`, each buffer is a view at some offset.
pub(crate) fn lower(program: &Program, plan: &CheckPlan, entry: &str, has_offsets: bool) -> Module {
    let mut module = Module::new(entry, program.tree.types.word);
    let kernel = module.kernel;
    let mut lowerer = Lowerer {
        builder: Builder::new(&mut module, kernel),
        program,
        tree: &program.tree,
        plan,
        types: types::TypeCache::default(),
        functions: FxHashMap::default(),
        bindings: FxHashMap::default(),
        strings: FxHashMap::default(),
        scope: FunctionScope::default(),
    };
    lowerer.lower_constants();
    let (&source_kernel, helpers) = plan.functions.split_last().expect("the kernel is last");
    for &helper in helpers {
        lowerer.lower_helper(helper);
    }
    lowerer.lower_kernel(source_kernel, has_offsets);
    module
}

struct Lowerer<'a> {
    builder: Builder<'a>,
    program: &'a Program,
    tree: &'a Tree,
    plan: &'a CheckPlan,
    types: types::TypeCache,
    functions: FxHashMap<tree::FunctionId, FunctionId>,
    bindings: FxHashMap<VarId, Binding>,
    /// The constant that holds each string literal.
    strings: FxHashMap<ExprId, VariableId>,
    scope: FunctionScope,
}

/// What a source variable has become.
#[derive(Clone, Copy)]
enum Binding {
    /// It keeps its initial value, and has no address.
    Value(Value),
    Variable(VariableId),
}

#[derive(Default)]
struct FunctionScope {
    /// Set in the initializer of a program-scope variable, which must remain a constant expression.
    is_static: bool,
    /// The number of statements that enclose the current one.
    depth: usize,
    /// The label after each loop and `switch`.
    exits: FxHashMap<tree::StmtId, Label>,
    /// The label before each loop's step.
    continue_targets: FxHashMap<tree::StmtId, Label>,
    /// The `case` labels of the innermost `switch`; `None` is `default`.
    cases: Vec<(Option<i128>, Label)>,
    labels: FxHashMap<Symbol, Label>,
    /// The value that the place of the enclosing compound assignment held.
    current: Option<Value>,
}

impl Lowerer<'_> {
    fn build_block(&mut self, build: impl FnOnce(&mut Self) -> Value) -> Block {
        let enclosing = self.builder.begin_block();
        let result = build(self);
        self.builder.end_block(enclosing, result)
    }

    /// What `build` gives if `guard` is absent or true, and otherwise a zero `ty`.
    fn lower_guarded(
        &mut self,
        guard: Option<Value>,
        ty: TypeId,
        build: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let Some(guard) = guard else {
            return build(self);
        };
        let then = self.build_block(build);
        let otherwise = self.builder.build_block(|builder| builder.make_zero(ty));
        self.builder.emit_branch(guard, then, otherwise)
    }

    /// The characters of a source name that are valid in every driver's identifiers.
    fn sanitize_name(&self, name: Option<Symbol>) -> String {
        let text = name.map_or("", |name| self.program.names.text(name));
        (text.chars())
            .filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_')
            .collect()
    }

    fn lower_helper(&mut self, source: tree::FunctionId) {
        let function = &self.tree[source];
        let params = (function.params.iter())
            .map(|&param| self.add_variable(param))
            .collect();
        let name = self.sanitize_name(Some(function.name));
        let return_type = self.lower_type(function.returns);
        let id = self.builder.declare_function(&name, params, return_type);
        self.functions.insert(source, id);
        self.lower_body(source, id, |this| {
            for (index, &param) in function.params.iter().enumerate() {
                this.bind_param(param, this.builder[id].params[index]);
            }
        });
    }

    /// Lowers the statements of `source` into `function`, after what `prologue` emits.
    fn lower_body(
        &mut self,
        source: tree::FunctionId,
        function: FunctionId,
        prologue: impl FnOnce(&mut Self),
    ) {
        self.scope = FunctionScope::default();
        self.builder.function = function;
        self.builder.span = self.tree[source].loc;
        self.builder[function].body = self.build_block(|this| {
            prologue(this);
            this.lower_stmt(this.tree.body(source));
            this.builder.emit_exit()
        });
    }

    fn is_padding_visible(&self, ty: Ty, space: crate::Space) -> bool {
        self.tree.types.has_three_lanes(ty)
            && self.plan.spaces_with_visible_padding.contains(&space)
    }
}
