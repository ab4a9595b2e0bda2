//! Constants that compare each declared type with the kernel's, and fail to compile if they differ.

use clkern_frontend::{DataType, Param, ParamKind, Space};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Path, Type};

use super::analysis::Analysis;
use super::declaration::Declaration;
use super::generics::{has_bounds_beyond_placeholder, marker_name};
use crate::tokens::generate_const_assertion;

pub(super) fn generate_type_checks(
    declaration: &Declaration,
    analysis: &Analysis,
    krate: &Path,
) -> TokenStream {
    let generics = &declaration.generics;
    let private = quote!(#krate::__private);
    let placeholders = analysis.placeholder.items(generics, krate);
    let note = analysis.placeholder.note(generics);
    let pairs = declaration.params.iter().zip(&analysis.signature.params);
    let checks = pairs
        .zip(&analysis.written)
        .filter_map(|((rust, c), &written)| {
            if is_user_record(c) && has_bounds_beyond_placeholder(&rust.ty, generics) {
                return None;
            }
            let declared = generate_declared(&rust.ty, krate);
            let spelling = format_type(&rust.ty);
            let note = if c.holds(|ty| matches!(ty, DataType::Array(..))) {
                &note
            } else {
                ""
            };
            let param = describe_param(c, written, &private);
            let check = quote! {
                #private::check_param(#declared.or_unsupported(#spelling), &#param)
            };
            let check = generate_const_assertion(&check, note, &rust.ty);
            Some(quote!(const _: () = #check;))
        });
    quote! {
        #[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
        const _: () = {
            #placeholders
            #(#checks)*
        };
    }
}

/// How `ty` is passed, as a constant expression. It needs the trait `Unsupported` in scope.
pub(super) fn generate_declared(ty: &Type, krate: &Path) -> TokenStream {
    let ty = erase_lifetimes(ty.to_token_stream());
    quote!(#krate::__private::Probe::<#ty>::DECLARED)
}

/// Whether Rust's counterpart may be a generic struct, whose bounds a placeholder must meet.
fn is_user_record(param: &Param) -> bool {
    let Some(mut element) = param.data_type() else {
        return false;
    };
    while let DataType::Array(inner, _) = element {
        element = inner;
    }
    match element {
        DataType::Record(record) => marker_name(record).is_none(),
        other => *other == DataType::Void,
    }
}

fn describe_param(param: &Param, written: Option<bool>, private: &TokenStream) -> TokenStream {
    let needs_mut = param.needs_mut(written);
    let expected = match &param.kind {
        ParamKind::Value(ty) => {
            let ty = describe(ty, private);
            quote!(Value(#ty))
        }
        ParamKind::Pointer {
            space: Space::Local,
            pointee,
            ..
        } => {
            let element = describe(pointee, private);
            quote!(Local(#element))
        }
        ParamKind::Pointer { pointee, .. } => {
            let (element, mutable) = (describe(pointee, private), needs_mut == Some(true));
            quote!(Buffer { element: #element, mutable: #mutable })
        }
        ParamKind::Image(shape, access) => {
            let (shape, mutable) = (format_variant(shape), access.writes());
            quote!(Image { shape: #private::ImageShape::#shape, mutable: #mutable })
        }
        ParamKind::Sampler => quote!(Sampler),
    };
    let (name, spelling, any_mutability) = (&param.name, &param.spelling, needs_mut.is_none());
    quote! {
        #private::CParam {
            name: #name,
            spelling: #spelling,
            expected: #private::Declared::#expected,
            any_mutability: #any_mutability,
        }
    }
}

fn describe(ty: &DataType, private: &TokenStream) -> TokenStream {
    let kind = match ty {
        DataType::Void => quote!(Void),
        DataType::Scalar(scalar) => {
            let scalar = format_variant(scalar);
            quote!(Scalar(#private::Scalar::#scalar))
        }
        DataType::Vector(scalar, lanes) => {
            let scalar = format_variant(scalar);
            quote!(Vector(#private::Scalar::#scalar, #lanes))
        }
        DataType::Enum(name) => quote!(Enum(#name)),
        DataType::Unshareable { spelling, advice } => quote!(Unshareable(#spelling, #advice)),
        DataType::Array(element, len) => {
            let element = describe(element, private);
            quote!(Array(&#element, #len))
        }
        DataType::Record(record) => match marker_name(record) {
            Some(name) => quote!(Generic(#name)),
            None => describe_record(record, private),
        },
    };
    quote!(#private::Type::#kind)
}

fn describe_record(record: &clkern_frontend::Record, private: &TokenStream) -> TokenStream {
    let clkern_frontend::Record {
        name,
        is_union,
        size,
        align,
        fields,
    } = record;
    let fields = fields.iter().map(|field| {
        let (name, offset, ty) = (&field.name, field.offset, describe(&field.ty, private));
        quote!(#private::Field { name: #name, offset: #offset, ty: #ty })
    });
    quote! {
        Record(&#private::Record {
            name: #name, is_union: #is_union, size: #size, align: #align, fields: &[#(#fields),*],
        })
    }
}

/// The name of a variant that has no fields.
fn format_variant(value: &impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// A type in conventional formatting, without the spaces of token printing.
fn format_type(ty: &Type) -> String {
    let printed = ty.to_token_stream().to_string();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for piece in printed.split_whitespace() {
        if text.ends_with([',', ';'])
            || text.ends_with(is_word) && piece.starts_with(|c| is_word(c) || c == '[')
        {
            text.push(' ');
        }
        text += piece;
    }
    text
}

/// A constant cannot name the function's lifetimes.
fn erase_lifetimes(tokens: TokenStream) -> TokenStream {
    let mut after_quote = false;
    let replace = |token: TokenTree| {
        let is_lifetime = after_quote;
        after_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match token {
            TokenTree::Ident(name) if is_lifetime => Ident::new("_", name.span()).into(),
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), erase_lifetimes(group.stream()));
                copy.set_span(group.span());
                copy.into()
            }
            other => other,
        }
    };
    tokens.into_iter().map(replace).collect()
}
