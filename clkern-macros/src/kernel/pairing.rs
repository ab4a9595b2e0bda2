//! Finds the kernel that a declaration means, and pairs their parameters.

use clkern_frontend::{Param, Signature, names_alike};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Result};

use super::attribute::Attribute;
use super::declaration::{Declaration, Parameter};

/// The maximum number of kernels that an error lists.
const MAX_LISTED_KERNELS: usize = 8;

/// The index of the declared kernel among those of its source.
pub(super) fn find_kernel(
    attribute: &Attribute,
    declaration: &Declaration,
    kernels: &[Signature],
) -> Result<usize> {
    let (name, span) = match &attribute.name {
        Some(name) => (name.value(), name.span()),
        None => (declaration.plain_name(), declaration.name.span()),
    };
    if let Some(index) = kernels.iter().position(|kernel| kernel.name == name) {
        return Ok(index);
    }
    let similar = match kernels {
        [only] => Some(only),
        _ => kernels
            .iter()
            .find(|kernel| names_alike(&kernel.name, &name)),
    };
    let advice = match similar {
        Some(kernel) => format!(
            "for `{0}`, put `name = \"{0}\"` in the attribute",
            kernel.name
        ),
        None if kernels.is_empty() => "it defines no function marked `kernel`".to_owned(),
        None => {
            let mut names: Vec<_> = kernels
                .iter()
                .map(|kernel| format!("`{}`", kernel.name))
                .collect();
            if names.len() > MAX_LISTED_KERNELS {
                names.splice(
                    MAX_LISTED_KERNELS..,
                    [format!("and {} more", kernels.len() - MAX_LISTED_KERNELS)],
                );
            }
            format!("choose with `name = \"...\"` from {}", names.join(", "))
        }
    };
    Err(Error::new(
        span,
        format!("the source has no kernel `{name}`; {advice}"),
    ))
}

/// Checks the number and order of the parameters. Their types are left to rustc.
pub(super) fn check_params(
    declaration: &Declaration,
    kernel: &Signature,
    written: &[Option<bool>],
) -> Result<()> {
    let (rust, c) = (&declaration.params, &kernel.params);
    if rust.len() != c.len() {
        return Err(make_count_error(declaration, kernel, written));
    }
    for (index, param) in rust.iter().enumerate() {
        if !is_named_after(param, &c[index])
            && let Some(owner) = c.iter().position(|other| is_named_after(param, other))
        {
            let message = format!(
                "`{}` is parameter {} of `{}` in OpenCL C, but is declared in place of parameter \
                 {}, `{}`; put the parameters in the same order",
                c[owner].name,
                owner + 1,
                kernel.name,
                index + 1,
                format_c_declaration(&c[index]),
            );
            return Err(Error::new_spanned(&param.name, message));
        }
    }
    Ok(())
}

fn make_count_error(
    declaration: &Declaration,
    kernel: &Signature,
    written: &[Option<bool>],
) -> Error {
    let (rust, c) = (&declaration.params, &kernel.params);
    let plural = if c.len() == 1 { "" } else { "s" };
    let counts = format!(
        "`{}` has {} parameter{plural} in OpenCL C but {} in Rust",
        kernel.name,
        c.len(),
        rust.len()
    );
    let paired = rust.len().min(c.len());
    // Where the names agree they identify the mismatched parameter. Otherwise report the last one.
    let shifted = |index: usize| {
        rust.get(index + 1)
            .is_some_and(|next| is_named_after(next, &c[index]))
            || c[index + 1..]
                .iter()
                .any(|later| is_named_after(&rust[index], later))
    };
    let mismatch_index = (0..paired)
        .find(|&index| !is_named_after(&rust[index], &c[index]) && shifted(index))
        .unwrap_or(paired);
    if rust.len() > c.len() {
        let Parameter { name, ty } = &rust[mismatch_index];
        let message = if mismatch_index == 0 && name == "queue" {
            format!("{counts}; leave out the queue and the grid, which the launch function gains")
        } else {
            format!("{counts}; remove `{name}`")
        };
        return Error::new_spanned(quote!(#name: #ty), message);
    }
    let missing = &c[mismatch_index];
    let message = format!(
        "{counts}; for `{}`, add `{}: {}`",
        format_c_declaration(missing),
        missing.name,
        missing.rust_type(written[mismatch_index]),
    );
    Error::new(declaration.parens, message)
}

fn is_named_after(rust: &Parameter, c: &Param) -> bool {
    names_alike(&rust.name.unraw().to_string(), &c.name)
}

fn format_c_declaration(param: &Param) -> String {
    let gap = if param.spelling.ends_with('*') {
        ""
    } else {
        " "
    };
    format!("{}{gap}{}", param.spelling, param.name)
}
