//! Declarations of types, variables and functions.

use super::declarator::{Declarator, Params};
use super::keyword::Word;
use super::scope::Meaning;
use super::specifier::{Declared, Specifiers, Storage};
use super::{Definition, Parser};
use crate::lex::{Punct, TokenKind};
use crate::source::{Loc, Symbol};
use crate::tree::{
    Body, ExprKind, Function, FunctionId, Result, StmtId, StmtKind, Ty, TypeKind, Var, VarId,
    invalid, needs_unsafe,
};
use crate::{DiagnosticKind, Space};

impl Parser<'_> {
    pub(super) fn parse_external_declaration(&mut self) -> Result<()> {
        if !self.eat(Punct::Semi) {
            self.parse_declaration(&mut Vec::new())?;
        }
        Ok(())
    }

    /// Parses a declaration, adding a statement for each automatic variable.
    pub(super) fn parse_declaration(&mut self, stmts: &mut Vec<StmtId>) -> Result<()> {
        if self.peek_word() == Some(Word::StaticAssert) {
            return self.parse_static_assertion();
        }
        let start = self.at;
        let specifiers = self.parse_specifiers()?;
        if self.eat(Punct::Semi) {
            return Ok(());
        }
        loop {
            let mut declarator = self.parse_declarator(&specifiers)?;
            let Some(name) = declarator.name else {
                return self.fail_expecting("a name");
            };
            match declarator.params.take() {
                Some(_) if specifiers.storage == Storage::Typedef => {
                    return invalid(declarator.loc, "OpenCL C has no function types");
                }
                Some(params) => {
                    let function =
                        self.declare_function(name, &specifiers, &declarator, &params)?;
                    if self.is_at(Punct::LBrace) && self.build.function.is_none() {
                        return self.define_function(function, params, start, declarator.loc);
                    }
                }
                None if specifiers.storage == Storage::Typedef => {
                    self.declare_typedef(name, &declarator)
                }
                None if self.build.tree.types[declarator.declared.ty] == TypeKind::Sampler => {
                    self.declare_sampler(name, &declarator)?
                }
                None => {
                    let var = self.declare_variable(name, specifiers.storage, &declarator)?;
                    if self.build.tree[var].owner.is_some() {
                        stmts.push(self.build.add_stmt(StmtKind::Declare(var), declarator.loc));
                    }
                }
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semi);
            }
        }
    }

    pub(super) fn parse_static_assertion(&mut self) -> Result<()> {
        let loc = self.advance().loc;
        self.expect(Punct::LParen)?;
        let holds = self.parse_constant("an assertion")? != 0;
        let mut message = String::from("static assertion failed");
        if self.eat(Punct::Comma) {
            message.push(':');
            while self.peek().kind == TokenKind::Str {
                let text = self.advance().text;
                message = format!("{message} {}", self.text(text));
            }
        }
        self.expect(Punct::RParen)?;
        if holds {
            self.expect(Punct::Semi)
        } else {
            invalid(loc, message)
        }
    }

    pub(super) fn bind_once(&mut self, name: Symbol, meaning: Meaning, loc: Loc) -> Result<()> {
        if self.scopes.names.get_here(name).is_some() {
            return invalid(
                loc,
                format!("`{}` is already declared in this scope", self.text(name)),
            );
        }
        self.scopes.names.bind(name, meaning);
        Ok(())
    }

    fn declare_typedef(&mut self, name: Symbol, declarator: &Declarator) {
        let declared = Declared {
            align: declarator.attributes.align.or(declarator.declared.align),
            ..declarator.declared
        };
        let types = &mut self.build.tree.types;
        match types[declared.ty] {
            TypeKind::Record(id) => _ = types.records[id].alias.get_or_insert(name),
            TypeKind::Enum(id) => _ = types.enums[id].name.get_or_insert(name),
            _ => {}
        }
        self.scopes.names.bind(name, Meaning::Typedef(declared));
    }

    fn declare_sampler(&mut self, name: Symbol, declarator: &Declarator) -> Result<()> {
        self.expect(Punct::Assign)?;
        let value = self.parse_assignment()?;
        let value = self
            .build
            .convert_for_assignment(value, declarator.declared.ty)?;
        if !matches!(
            self.build.tree[value].kind,
            ExprKind::Sampler(_) | ExprKind::Var(_)
        ) {
            return invalid(
                declarator.loc,
                "a sampler must be a constant or a parameter",
            );
        }
        self.bind_once(name, Meaning::Sampler(value), declarator.loc)
    }

    fn declare_variable(
        &mut self,
        name: Symbol,
        storage: Storage,
        declarator: &Declarator,
    ) -> Result<VarId> {
        let Declarator { declared, loc, .. } = *declarator;
        self.require_data(declared.ty, loc)?;
        let is_static = self.build.function.is_none()
            || storage != Storage::Automatic
            || declared.space == Some(Space::Constant);
        // NVIDIA's driver reads a program-scope `const` as `constant`.
        let default = match (
            is_static,
            declared.is_const && !self.build.dialect.generic_space,
        ) {
            (false, _) => Space::Private,
            (true, true) => Space::Constant,
            (true, false) => Space::Global,
        };
        let quals = declared.quals(default);
        let in_kernel = self
            .build
            .function
            .is_some_and(|function| self.build.tree[function].is_kernel);
        match quals.space {
            Space::Constant => {}
            Space::Private if !is_static => {}
            Space::Local if !is_static && in_kernel => {}
            Space::Global if is_static && self.build.dialect.version >= 200 => {}
            _ if is_static => {
                return invalid(
                    loc,
                    "a variable with static storage duration must be `constant`",
                );
            }
            Space::Local => return invalid(loc, "only a kernel can declare `local` variables"),
            space => {
                return invalid(
                    loc,
                    format!("a function's variable cannot be `{}`", space.name()),
                );
            }
        }
        let is_linked = storage == Storage::Extern || self.build.function.is_none();
        let var = match self.linked.get(&name).filter(|_| is_linked) {
            Some(&var) if self.build.tree[var].init.is_none() || !self.is_at(Punct::Assign) => {
                self.redeclare(var, declared.ty, quals.space, loc)?;
                self.scopes.names.bind(name, Meaning::Var(var));
                var
            }
            _ => {
                let owner = self.build.function.filter(|_| !is_static);
                let align = declarator.attributes.align.max(declared.align);
                let var = self.build.tree.add_var(Var {
                    owner,
                    align,
                    ..Var::new(Some(name), declared.ty, quals, loc)
                });
                self.bind_once(name, Meaning::Var(var), loc)?;
                self.linked.extend(is_linked.then_some((name, var)));
                self.build.undefined.extend(is_static.then_some(var));
                var
            }
        };
        if is_static && (storage != Storage::Extern || self.is_at(Punct::Assign)) {
            self.build.undefined.remove(&var);
        }
        self.flow.declared_in_switch(var, &mut self.build.tree);
        if self.eat(Punct::Assign) {
            if quals.space == Space::Local {
                return invalid(loc, "a `local` variable cannot have an initializer");
            }
            self.initialize(var)?;
        }
        let var_ty = self.build.tree[var].ty;
        if !is_static
            && self.build.tree.types.size(var_ty) == 0
            && self.build.tree.types.array(var_ty).is_some()
        {
            return invalid(loc, "this array needs a length");
        }
        Ok(var)
    }

    /// Another declaration of a variable may add only an array's length.
    fn redeclare(&mut self, var: VarId, ty: Ty, space: Space, loc: Loc) -> Result<()> {
        let (types, old) = (&self.build.tree.types, &self.build.tree[var]);
        let (agrees, adds_length) = match types.array(old.ty).zip(types.array(ty)) {
            Some(((a, a_len), (b, b_len))) if a_len == 0 || b_len == 0 => {
                (types.interchangeable(a, b), a_len == 0)
            }
            _ => (types.interchangeable(old.ty, ty), false),
        };
        if !agrees || old.quals.space != space {
            let name = old.name.map_or("", |name| self.text(name));
            let (was, space) = (self.build.spell(old.ty), old.quals.space.name());
            return invalid(
                loc,
                format!("`{name}` was declared before as `{was}` in {space} memory"),
            );
        }
        if adds_length {
            self.build.tree[var].ty = ty;
        }
        Ok(())
    }

    fn initialize(&mut self, var: VarId) -> Result<()> {
        let first_expr = self.build.tree.exprs.len();
        let (init, ty) = self.parse_initializer(self.build.tree[var].ty)?;
        let tree = &mut self.build.tree;
        let mentions_itself = tree.exprs[first_expr..]
            .iter()
            .any(|expr| matches!(expr.kind, ExprKind::Var(used) if used == var));
        tree[var].may_skip_init |= mentions_itself;
        tree[var].init = Some(init);
        tree[var].ty = ty;
        Ok(())
    }

    /// Declares a function, or finds its earlier declaration.
    fn declare_function(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
        params: &Params,
    ) -> Result<FunctionId> {
        let tree = &mut self.build.tree;
        let returns = declarator.declared.ty;
        if matches!(
            tree.types[returns],
            TypeKind::Array(..) | TypeKind::Image(..) | TypeKind::Sampler
        ) || (specifiers.is_kernel && returns != Ty::VOID)
        {
            return invalid(
                declarator.loc,
                format!(
                    "this function cannot return `{}`",
                    self.build.spell(returns)
                ),
            );
        }
        let mut overloads = match self.scopes.names.get(name) {
            Some(Meaning::Functions(overloads)) => overloads.clone(),
            _ => Vec::new(),
        };
        let same = overloads.iter().copied().find(|&old| {
            let old = &tree[old];
            old.params.len() == params.vars.len()
                && tree.types.compatible(old.returns, returns)
                && old
                    .params
                    .iter()
                    .zip(&params.vars)
                    .all(|(&a, &b)| tree.types.interchangeable(tree[a].ty, tree[b].ty))
        });
        let function = match same {
            Some(function) => function,
            None if overloads.is_empty() || declarator.attributes.overloadable => {
                let function = tree.add_function(Function {
                    name,
                    loc: declarator.loc,
                    returns,
                    params: params.vars.clone(),
                    body: Body::Missing,
                    is_kernel: false,
                    is_overloadable: declarator.attributes.overloadable,
                    required_group: None,
                    sub_group_size: None,
                    unstructured: false,
                });
                overloads.push(function);
                self.scopes.names.bind(name, Meaning::Functions(overloads));
                function
            }
            None => {
                return invalid(
                    declarator.loc,
                    format!("`{}` was declared before with other types", self.text(name)),
                );
            }
        };
        let declared = &mut tree[function];
        declared.is_kernel |= specifiers.is_kernel;
        declared.required_group = declarator
            .attributes
            .required_group
            .or(declared.required_group);
        declared.sub_group_size = declarator
            .attributes
            .sub_group_size
            .or(declared.sub_group_size);
        Ok(function)
    }

    /// Parses a body. One that is ill-typed or cannot be checked invalidates only the kernels that reach it.
    fn define_function(
        &mut self,
        function: FunctionId,
        params: Params,
        start: usize,
        loc: Loc,
    ) -> Result<()> {
        if !matches!(self.build.tree[function].body, Body::Missing) {
            return invalid(
                loc,
                format!(
                    "`{}` is defined twice",
                    self.text(self.build.tree[function].name)
                ),
            );
        }
        let body_start = self.at;
        self.build.tree[function].params.clone_from(&params.vars);
        self.build.tree[function].loc = loc;
        self.build.function = Some(function);
        let depth = self.scopes.enter();
        let body = self
            .bind_params(function)
            .and_then(|()| self.parse_function_body(function));
        self.scopes.leave_to(depth);
        self.build.function = None;
        self.build.tree[function].body = match body {
            Ok(body) => Body::Parsed(body),
            Err(problem)
                if matches!(problem.kind, DiagnosticKind::Type | DiagnosticKind::Unsafe) =>
            {
                self.at = body_start;
                self.skip_group(Punct::LBrace, Punct::RBrace)?;
                Body::Rejected(problem)
            }
            Err(problem) => return Err(problem),
        };
        self.definitions.push(Definition {
            function,
            whole: start..self.at,
            params: params.tokens,
            params_end: params.end,
            body: body_start,
        });
        Ok(())
    }

    fn bind_params(&mut self, function: FunctionId) -> Result<()> {
        for param in self.build.tree[function].params.clone() {
            self.build.tree[param].owner = Some(function);
            let Var { name, ty, loc, .. } = self.build.tree[param];
            if !self.build.tree.types.is_complete(ty) {
                self.require_data(ty, loc)?;
            }
            if let TypeKind::Opaque(what) = self.build.tree.types[ty] {
                return needs_unsafe(loc, format!("`{what}` cannot be checked"));
            }
            if let Some(name) = name {
                self.scopes.names.bind(name, Meaning::Var(param));
            }
        }
        Ok(())
    }
}
