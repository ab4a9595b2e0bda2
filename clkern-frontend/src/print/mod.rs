//! Prints the IR as OpenCL C, under generated names. It adds, removes and reorders nothing.

mod expr;
mod stmt;
mod text;
mod types;
mod unchecked;

pub(crate) use unchecked::print_unchecked;

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{FunctionId, Label, Module, Op, TypeId, Value, VariableId};
use crate::source::SourceMap;
use crate::target::COMMON_EXTENSIONS;
use crate::{Position, Space};
use text::join;

const RARER_EXTENSIONS: [&str; 3] = ["cl_khr_fp16", "cl_khr_subgroups", "cl_intel_subgroups"];

/// The pragmas that precede any number of printed modules.
pub(crate) fn print_preamble(forbids_contraction: bool) -> String {
    let mut text: String = (COMMON_EXTENSIONS.iter().chain(&RARER_EXTENSIONS))
        .map(|name| format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif\n"))
        .collect();
    if forbids_contraction {
        text += "#pragma OPENCL FP_CONTRACT OFF\n";
    }
    text
}

/// Every program-scope name but the kernel's starts with `prefix`.
pub(crate) fn print(module: &Module, sources: &SourceMap, prefix: &str) -> String {
    let mut printer = Printer {
        module,
        sources,
        prefix,
        types: types::TypePrinter::default(),
        global_names: FxHashMap::default(),
        function_names: FxHashMap::default(),
        samplers: BTreeSet::new(),
        function: FunctionText::default(),
    };
    printer.print_block(&module.globals);
    let mut definitions = std::mem::take(&mut printer.function.body);
    for function in module.list_functions() {
        definitions += &printer.print_function(function);
    }
    let samplers: String = (printer.samplers.iter())
        .map(|&bits| printer.define_sampler(bits))
        .collect();
    printer.finish_types() + &samplers + &definitions
}

struct Printer<'a> {
    module: &'a Module,
    sources: &'a SourceMap,
    prefix: &'a str,
    types: types::TypePrinter,
    global_names: FxHashMap<VariableId, String>,
    function_names: FxHashMap<FunctionId, String>,
    samplers: BTreeSet<u32>,
    function: FunctionText,
}

/// The function being printed.
#[derive(Default)]
struct FunctionText {
    /// What is declared at its top.
    declarations: String,
    body: String,
    depth: usize,
    /// Where the driver takes the next line to come from.
    position: Option<Position>,
    used: FxHashSet<Value>,
    name_count: usize,
    variable_names: FxHashMap<VariableId, String>,
    value_names: FxHashMap<Value, String>,
    label_numbers: FxHashMap<Label, usize>,
    /// The targets of `break` and `continue` at this point.
    break_target: Option<Label>,
    continue_target: Option<Label>,
}

/// `stem`, followed by the source's name for the same thing if it has one.
fn make_name(stem: std::fmt::Arguments<'_>, source_name: &str) -> String {
    let separator = if source_name.is_empty() { "" } else { "_" };
    format!("{stem}{separator}{source_name}")
}

impl Printer<'_> {
    fn print_function(&mut self, id: FunctionId) -> String {
        let (module, function) = (self.module, &self.module[id]);
        self.function = FunctionText {
            depth: 1,
            ..FunctionText::default()
        };
        self.function.used.extend(function.body.result);
        let mut declared: FxHashSet<_> = function.params.iter().copied().collect();
        for (_, op) in module.walk_function(id) {
            op.for_each_operand(|&operand| _ = self.function.used.insert(operand));
            self.function
                .used
                .extend(op.blocks().filter_map(|block| block.result));
            if let Op::Declare(variable, _) = op {
                declared.insert(*variable);
            }
        }
        let params = join(
            function
                .params
                .iter()
                .map(|&param| self.print_declarator(param)),
        );
        for variable in module
            .walk_function(id)
            .filter_map(|(_, op)| op.get_variable())
        {
            if !self.global_names.contains_key(&variable) && declared.insert(variable) {
                let declaration = self.print_declaration(variable, None);
                let _ = writeln!(self.function.declarations, "    {declaration}");
            }
        }
        self.print_block(&function.body);
        if let Some(result) = function.body.result {
            let result = self.print_operand(result);
            self.write_line(&format!("return {result};"));
        }

        let head = if id == module.kernel {
            let attributes = module
                .attributes
                .iter()
                .map(|attribute| format!("__attribute__(({attribute})) "));
            format!(
                "__kernel {}void {}",
                attributes.collect::<String>(),
                function.name
            )
        } else {
            let name = make_name(
                format_args!("{}f{}", self.prefix, self.function_names.len()),
                &function.name,
            );
            let attribute = if function.is_generated {
                "__attribute__((always_inline)) "
            } else {
                ""
            };
            let head = format!(
                "static inline {attribute}{}",
                self.print_typed_name(function.return_type, &name)
            );
            self.function_names.insert(id, name);
            head
        };
        let FunctionText {
            declarations, body, ..
        } = &self.function;
        let params = if params.is_empty() { "void" } else { &params };
        format!("\n{head}({params}) {{\n{declarations}{body}}}\n")
    }

    fn make_local_name(&mut self, stem: char, source_name: &str) -> String {
        self.function.name_count += 1;
        make_name(
            format_args!("{stem}{}", self.function.name_count),
            source_name,
        )
    }

    fn name_variable(&mut self, id: VariableId) -> String {
        if let Some(name) = self
            .global_names
            .get(&id)
            .or(self.function.variable_names.get(&id))
        {
            return name.clone();
        }
        let variable = &self.module[id];
        if matches!(variable.space, Space::Constant | Space::Global) {
            let name = make_name(
                format_args!("{}v{}", self.prefix, self.global_names.len()),
                &variable.name,
            );
            return self.global_names.entry(id).or_insert(name).clone();
        }
        let name = self.make_local_name('v', &variable.name);
        self.function
            .variable_names
            .entry(id)
            .or_insert(name)
            .clone()
    }

    fn print_typed_name(&mut self, ty: TypeId, name: &str) -> String {
        let ty = self.print_type(ty);
        let separator = if ty.ends_with('*') { "" } else { " " };
        format!("{ty}{separator}{name}")
    }

    fn print_declarator(&mut self, id: VariableId) -> String {
        let variable = &self.module[id];
        let space =
            (variable.space != Space::Private).then(|| format!("__{} ", variable.space.name()));
        let volatile = if variable.is_volatile {
            "volatile "
        } else {
            ""
        };
        let restrict = if variable.is_restrict {
            "restrict "
        } else {
            ""
        };
        let name = format!(
            "{}{volatile}{restrict}{}",
            space.unwrap_or_default(),
            self.name_variable(id)
        );
        let mut text = self.print_typed_name(variable.ty, &name);
        if let Some(align) = variable.align {
            let _ = write!(text, " __attribute__((aligned({align})))");
        }
        text
    }
}
