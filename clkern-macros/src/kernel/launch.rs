//! The launch function.

use clkern_frontend::{ParamKind, Signature, Space};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{GenericParam, Path, Type};

use super::analysis::Analysis;
use super::attribute::Attribute;
use super::declaration::{Declaration, Parameter};
use super::passing::generate_passed_type;
use super::source::Source;
use super::type_check::generate_type_checks;
use crate::tokens::make_hygienic_ident;

pub(super) fn generate_function(
    attribute: &Attribute,
    declaration: &Declaration,
    source: &Source,
    analysis: &Analysis,
) -> TokenStream {
    let krate = &attribute.krate;
    let head = generate_signature(declaration, Some(&analysis.signature), krate);
    let checks = generate_type_checks(declaration, analysis, krate);
    let embedded = source.embed(&analysis.signature.name, &analysis.headers, krate);
    let generics = declaration
        .generics
        .params
        .iter()
        .filter_map(|param| generate_generic_argument(param, krate));
    let arguments = declaration
        .params
        .iter()
        .map(|Parameter { name, ty }| quote!(#krate::__private::Probe::<#ty>::pass(&mut #name)));
    let (queue, grid, kernel) = (
        make_hygienic_ident("queue"),
        make_hygienic_ident("grid"),
        make_hygienic_ident("clkern_kernel"),
    );
    let arguments = quote! {
        #queue, ::core::convert::Into::into(#grid), &[#(#generics),*], &[#(#arguments),*]
    };
    let launch = match declaration.unsafety {
        Some(_) => quote!(unsafe { #kernel.launch_unchecked(#arguments) }),
        None => quote!(#kernel.launch(#arguments)),
    };
    quote! {
        #head {
            #[allow(unused_imports)]
            use #krate::__private::Unsupported as _;
            #checks
            let #kernel = {
                static KERNEL: #krate::__private::Declaration = #embedded;
                &KERNEL
            };
            #launch
        }
    }
}

/// A function that callers can type-check against. No program that holds one is ever built.
pub(super) fn generate_stub(attribute: &Attribute, declaration: &Declaration) -> TokenStream {
    let head = generate_signature(declaration, None, &attribute.krate);
    let types = declaration
        .params
        .iter()
        .map(|param| &param.ty)
        .filter(|ty| !matches!(ty, Type::ImplTrait(_)));
    quote! {
        #[allow(unused)]
        #head {
            let _: ::core::marker::PhantomData<(#(#types,)*)>;
            const { ::core::panic!("`#[kernel]` cannot tell which Rust file it is in") }
        }
    }
}

fn generate_signature(
    declaration: &Declaration,
    kernel: Option<&Signature>,
    krate: &Path,
) -> TokenStream {
    let Declaration {
        attributes,
        visibility,
        unsafety,
        name,
        generics,
        ..
    } = declaration;
    let where_clause = &generics.where_clause;
    let (queue, grid) = (make_hygienic_ident("queue"), make_hygienic_ident("grid"));
    let params = declaration.params.iter().enumerate().map(|(index, Parameter { name, ty })| {
        let expects_buffer = kernel.is_some_and(|kernel| {
            matches!(kernel.params[index].kind, ParamKind::Pointer { space, .. } if space != Space::Local)
        });
        let ty = generate_passed_type(ty, expects_buffer, generics, krate);
        quote!(mut #name: #ty)
    });
    quote! {
        #(#attributes)*
        #[allow(
            clippy::too_many_arguments,
            clippy::many_single_char_names,
            clippy::missing_errors_doc,
            clippy::similar_names,
            clippy::used_underscore_binding
        )]
        #visibility #unsafety fn #name #generics(
            #queue: &#krate::Queue,
            #grid: impl #krate::IntoGrid,
            #(#params),*
        ) -> #krate::Result<()> #where_clause
    }
}

fn generate_generic_argument(param: &GenericParam, krate: &Path) -> Option<TokenStream> {
    match param {
        GenericParam::Type(param) => {
            let (name, text) = (&param.ident, param.ident.unraw().to_string());
            Some(quote!(#krate::__private::Generic::ty::<#name>(#text)))
        }
        GenericParam::Const(param) => {
            let (name, text) = (&param.ident, param.ident.unraw().to_string());
            Some(quote!(#krate::__private::Generic::constant(#text, #name as _)))
        }
        GenericParam::Lifetime(_) => None,
    }
}
