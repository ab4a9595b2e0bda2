//! Runs the front end on a declared kernel.

use std::path::PathBuf;
use std::sync::Arc;

use clkern_frontend::{
    Checked, DataType, Diagnostic, DiagnosticKind, Signature, validate_racy_object,
};
use syn::{Error, Generics, Result};

use super::attribute::Attribute;
use super::cache::{self, Parsed};
use super::declaration::Declaration;
use super::generics::Placeholder;
use super::pairing::{check_params, find_kernel};
use super::source::Source;

/// All that the expansion needs to know of a kernel.
pub(super) struct Analysis {
    pub signature: Signature,
    /// What the generic parameters are in `signature`.
    pub placeholder: Placeholder,
    /// Whether the kernel may write through each parameter, where that is known.
    pub written: Vec<Option<bool>>,
    pub headers: Vec<PathBuf>,
}

pub(super) fn analyse(
    attribute: &Attribute,
    declaration: &Declaration,
    source: &Source,
) -> Result<Analysis> {
    let generics = &declaration.generics;
    let candidates = Placeholder::candidates(generics);
    let parse = |placeholder: Placeholder| {
        let mut input = source.input.clone();
        placeholder.apply(generics, &mut input);
        cache::parse(input)
    };

    let (placeholder, parsed) = candidates
        .iter()
        .map(|&placeholder| (placeholder, parse(placeholder)))
        .find(|(_, parsed)| parsed.unit.is_ok())
        .unwrap_or_else(|| (candidates[0], parse(candidates[0])));
    let unit = parsed
        .unit
        .as_ref()
        .map_err(|error| source.error(error, declaration))?;
    let signature = unit.kernels()[find_kernel(attribute, declaration, unit.kernels())?].clone();

    let body = check_body(
        &signature,
        candidates.iter().map(|&placeholder| parse(placeholder)),
    );
    // A safe body that fails with every placeholder is analyzed again at launch; an unsafe one never is.
    let written = match (&body, declaration.unsafety) {
        (Err(_), None) => vec![None; signature.params.len()],
        _ => signature.written(body.as_ref().ok().map(Checked::usage)),
    };
    check_params(declaration, &signature, &written)?;
    // A type that the host cannot share gets its own error, which `unsafe fn` would not fix.
    if let (Err(errors), None) = (&body, declaration.unsafety)
        && !signature
            .params
            .iter()
            .any(|param| param.holds(|ty| matches!(ty, DataType::Unshareable { .. })))
    {
        if let Some(error) = errors
            .iter()
            .find(|error| error.kind != DiagnosticKind::Type)
        {
            return Err(make_needs_unsafe_error(error, declaration));
        }
        if let Some(error) = find_error_in_every_instance(errors, generics) {
            return Err(source.error(error, declaration));
        }
    }
    if let Ok(checked) = &body {
        for name in &attribute.racy_objects {
            validate_racy_object(&name.to_string(), &checked.get_shared_object_names())
                .map_err(|error| Error::new_spanned(name, error.message()))?;
        }
    }
    Ok(Analysis {
        signature,
        placeholder,
        written,
        headers: parsed.headers.clone(),
    })
}

/// The analyzed body of the first instance in which it is safe, or else why each one fails.
fn check_body(
    signature: &Signature,
    instances: impl Iterator<Item = Arc<Parsed>>,
) -> std::result::Result<Checked, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for parsed in instances {
        let Ok(unit) = &parsed.unit else { continue };
        let same = |kernel: &Signature| {
            kernel.name == signature.name && kernel.params.len() == signature.params.len()
        };
        match unit
            .kernels()
            .iter()
            .position(same)
            .map(|index| unit.check(index))
        {
            Some(Ok(checked)) => return Ok(checked),
            Some(Err(error)) => errors.push(error),
            None => {}
        }
    }
    Err(errors)
}

/// A generic body that fails with every placeholder may still be valid for a real type or another constant.
fn find_error_in_every_instance<'a>(
    errors: &'a [Diagnostic],
    generics: &Generics,
) -> Option<&'a Diagnostic> {
    if generics.const_params().next().is_some() {
        return None;
    }
    let has_types = generics.type_params().next().is_some();
    errors
        .iter()
        .find(|error| !has_types || error.message().starts_with("unknown "))
}

fn make_needs_unsafe_error(reason: &Diagnostic, declaration: &Declaration) -> Error {
    let name = declaration.plain_name();
    let message =
        format!("`{name}` cannot be made safe, so change it or declare it `unsafe fn`: {reason}");
    Error::new_spanned(&declaration.name, message)
}
