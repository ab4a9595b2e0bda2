//! The type that a launch function takes for each declared type.
//!
//! A reference to a buffer becomes a reference to a `Slice`, so that views fit too. Spelling only
//! decides how the signature reads: rustc checks the declared type, whatever it is called.

use clkern_frontend::Scalar;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, GenericParam, Generics, Path, PathArguments, Type};

use super::type_check;

/// `expects_buffer` tells whether the kernel takes a buffer at this position.
pub(super) fn generate_passed_type(
    declared: &Type,
    expects_buffer: bool,
    generics: &Generics,
    krate: &Path,
) -> TokenStream {
    if let Some(slice) = generate_slice_reference(declared, krate) {
        slice
    } else if let Some(slice) = find_type_argument(declared, "Option")
        .and_then(|inner| generate_slice_reference(inner, krate))
    {
        quote!(::core::option::Option<#slice>)
    } else if expects_buffer && may_hide_buffer(declared, generics) {
        resolve_buffer_alias(declared, generics, krate)
    } else {
        declared.to_token_stream()
    }
}

/// Has rustc turn `Buffer` into `Slice`, and leave a type that no kernel takes to the signature check.
fn resolve_buffer_alias(ty: &Type, generics: &Generics, krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    // A constant in a type cannot depend on generic parameters.
    let is_supported = if generics
        .params
        .iter()
        .all(|param| matches!(param, GenericParam::Lifetime(_)))
    {
        let declared = type_check::generate_declared(ty, krate);
        quote!({
            #[allow(unused_imports)]
            use #private::Unsupported as _;
            #declared.is_supported()
        })
    } else {
        quote!(true)
    };
    quote!(<#private::Probe<#ty> as #private::Passing<#is_supported>>::Passed<'_>)
}

fn generate_slice_reference(ty: &Type, krate: &Path) -> Option<TokenStream> {
    let Type::Reference(reference) = strip_parentheses(ty) else {
        return None;
    };
    let element = find_type_argument(&reference.elem, "Buffer")?;
    let (lifetime, mutability) = (&reference.lifetime, reference.mutability);
    Some(quote!(&#lifetime #mutability #krate::Slice<#element>))
}

/// Whether `ty` could be, or refer to, an alias of a buffer.
///
/// A type that plainly is not one stays as it is, and so gets the error that names its parameter.
fn may_hide_buffer(ty: &Type, generics: &Generics) -> bool {
    const KNOWN: [&str; 8] = [
        "Buffer", "Slice", "Local", "Vec", "Box", "usize", "isize", "bool",
    ];
    match strip_parentheses(ty) {
        Type::Reference(reference) => {
            matches!(strip_parentheses(&reference.elem), Type::Path(ty) if ty.path.is_ident("Buffer"))
                || may_hide_buffer(&reference.elem, generics)
        }
        Type::Path(path) => match (find_type_argument(ty, "Option"), path.path.segments.last()) {
            (Some(inner), _) => may_hide_buffer(inner, generics),
            (None, last) => last.map(|last| &last.ident).is_some_and(|name| {
                !KNOWN.iter().any(|known| name == known)
                    && !Scalar::ALL.iter().any(|scalar| name == scalar.rust_name())
                    && !generics.type_params().any(|param| param.ident == *name)
            }),
        },
        Type::Macro(_) => true,
        _ => false,
    }
}

/// The `T` of `name<T>`.
fn find_type_argument<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = strip_parentheses(ty) else {
        return None;
    };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == name)?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) if list.args.len() == 1 => match &list.args[0] {
            GenericArgument::Type(argument) => Some(argument),
            _ => None,
        },
        _ => None,
    }
}

/// Looks through parentheses, and the invisible ones around a `macro_rules` fragment.
fn strip_parentheses(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => strip_parentheses(&group.elem),
        Type::Paren(paren) => strip_parentheses(&paren.elem),
        _ => ty,
    }
}
