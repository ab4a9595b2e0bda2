//! The output of `clkern check`: Rust that declares a file's kernels.

mod names;
mod types;

use crate::source::{Classification, Kernel, SourceArgs};
use names::Scope;
use types::Types;

/// The width at which rustfmt breaks a line.
const WIDTH: usize = 100;

pub fn render_module(source: &SourceArgs, kernels: &[Kernel]) -> String {
    if kernels.is_empty() {
        return render_comment(
            "//",
            &format!("`{}` has no kernels.", source.file.display()),
        );
    }
    let mut types = Types::default();
    let mut scope = Scope::default();
    let functions: Vec<_> = kernels
        .iter()
        .map(|kernel| render_function(source, kernel, &mut scope, &mut types))
        .collect();
    types
        .into_items()
        .into_iter()
        .chain(functions)
        .collect::<Vec<_>>()
        .join("\n")
}

fn render_function(
    source: &SourceArgs,
    kernel: &Kernel,
    scope: &mut Scope,
    types: &mut Types,
) -> String {
    let c_name = &kernel.signature.name;
    let reason = kernel.reason().unwrap_or_default();
    let (note, keyword) = match kernel.classification {
        Classification::Safe(_) => (String::new(), "pub fn"),
        Classification::NeedsUnsafe(_) => (
            render_comment("///", &format!("# Safety\n\nNot checked: {reason}")),
            "pub unsafe fn",
        ),
        Classification::Unsupported(_) => {
            return render_comment("//", &format!("`{c_name}` cannot be declared: {reason}"));
        }
    };
    let name = scope.allocate_value_name(c_name);
    let renamed = (name != *c_name).then(|| format!("name = {c_name:?}"));
    let attribute = render_list(
        &format!("#[{}(", types.import("kernel")),
        &render_attribute_keys(source, renamed),
        ")]",
    );

    let mut scope = Scope::default();
    let params = kernel.params().map(|(param, written)| {
        format!(
            "{}: {}",
            scope.allocate_value_name(&param.name),
            types.convert_param(param, written)
        )
    });
    note + &attribute
        + &render_list(
            &format!("{keyword} {name}("),
            &params.collect::<Vec<_>>(),
            ");",
        )
}

fn render_attribute_keys(source: &SourceArgs, renamed: Option<String>) -> Vec<String> {
    let mut keys = vec![format!("file = {:?}", source.file.to_string_lossy())];
    keys.extend(renamed);
    let mut defines = Vec::new();
    let mut options: Vec<_> = source.options.iter().cloned().collect();
    for (index, (name, value)) in source.defines.iter().enumerate() {
        if source.defines[index + 1..]
            .iter()
            .any(|(later, _)| later == name)
        {
            continue;
        }
        if name.contains(['(', '$']) {
            // `define` takes only Rust identifiers.
            options.insert(0, format!("\"-D{name}={}\"", value.replace('"', "\\\"")));
        } else if value
            .parse::<u32>()
            .is_ok_and(|number| number.to_string() == *value)
        {
            defines.push(format!("{name} = {value}"));
        } else {
            defines.push(format!("{name} = {value:?}"));
        }
    }
    keys.extend((!defines.is_empty()).then(|| format!("define({})", defines.join(", "))));
    keys.extend(
        source
            .include_dirs
            .iter()
            .map(|directory| format!("include = {:?}", directory.to_string_lossy())),
    );
    keys.extend((!options.is_empty()).then(|| format!("options = {:?}", options.join(" "))));
    keys
}

/// Items between brackets, on one line if they fit and otherwise one to a line.
fn render_list(open: &str, items: &[String], close: &str) -> String {
    let line = format!("{open}{}{close}\n", items.join(", "));
    if line.len() <= WIDTH + 1 {
        return line;
    }
    format!("{open}\n    {},\n{close}\n", items.join(",\n    "))
}

fn render_comment(marker: &str, text: &str) -> String {
    text.split(['\n', '\r'])
        .map(|line| format!("{marker} {line}").trim_end().to_owned() + "\n")
        .collect()
}
