//! Placeholders for generic parameters, so that a generic kernel can be checked before any instance.

use std::fmt::Write;

use clkern_frontend::{Input, Record};
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{ConstParam, Generics, Ident, Path, Type, TypeParamBound};

/// The only field of a marker struct starts with this, and ends with the type parameter's name.
const MARKER_FIELD: &str = "clkern_marker_";

/// One choice of a type for all type parameters, and of values for the const ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Placeholder {
    ty: PlaceholderType,
    value: PlaceholderValue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PlaceholderType {
    /// A struct for each parameter, which matches nothing but that parameter.
    Marker,
    Int,
    Float,
    Float4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PlaceholderValue {
    /// A value for each parameter that is unlikely to match an array's length by chance.
    Distinct,
    Same(u8),
}

impl Placeholder {
    /// The candidates to try, the most discriminating first. Only one if nothing is generic.
    pub fn candidates(generics: &Generics) -> Vec<Self> {
        use PlaceholderType::{Float, Float4, Int, Marker};
        use PlaceholderValue::{Distinct, Same};
        let types: &[_] = match generics.type_params().next() {
            Some(_) => &[Marker, Int, Float, Float4],
            None => &[Marker],
        };
        let values: &[_] = match generics.const_params().next() {
            Some(_) => &[Distinct, Same(4), Same(64), Same(1), Same(0)],
            None => &[Distinct],
        };
        values
            .iter()
            .flat_map(|&value| types.iter().map(move |&ty| Self { ty, value }))
            .collect()
    }

    /// Declares the generic parameters in OpenCL C.
    pub fn apply(self, generics: &Generics, input: &mut Input) {
        for name in generics.type_params().map(|param| param.ident.unraw()) {
            let ty = match self.ty {
                PlaceholderType::Marker => &format!("struct {{ int {MARKER_FIELD}{name}; }}"),
                PlaceholderType::Int => "int",
                PlaceholderType::Float => "float",
                PlaceholderType::Float4 => "float4",
            };
            writeln!(input.prelude, "typedef {ty} {name};").unwrap();
        }
        for (index, param) in generics.const_params().enumerate() {
            input.defines.push((
                param.ident.unraw().to_string(),
                self.value(index, param).to_string(),
            ));
        }
    }

    /// Declares them in Rust, as items that shadow the real ones.
    pub fn items(self, generics: &Generics, krate: &Path) -> TokenStream {
        let types = generics.type_params().map(|param| {
            let name = &param.ident;
            let text = name.unraw().to_string();
            let ty = match self.ty {
                PlaceholderType::Marker => {
                    return quote! {
                        #[derive(::core::clone::Clone, ::core::marker::Copy)]
                        struct #name(::core::primitive::i32);
                        unsafe impl #krate::ClType for #name {
                            const TYPE: #krate::__private::Type<'static> =
                                #krate::__private::Type::Generic(#text);
                        }
                    };
                }
                PlaceholderType::Int => quote!(::core::primitive::i32),
                PlaceholderType::Float => quote!(::core::primitive::f32),
                PlaceholderType::Float4 => quote!(#krate::Float4),
            };
            quote!(type #name = #ty;)
        });
        let constants = generics.const_params().enumerate().map(|(index, param)| {
            let (name, ty) = (&param.ident, &param.ty);
            let value = Literal::u8_unsuffixed(self.value(index, param));
            let value = if is_bool(param) {
                quote!(#value != 0)
            } else {
                quote!(#value)
            };
            quote!(const #name: #ty = #value;)
        });
        types.chain(constants).collect()
    }

    /// A note for errors that names the placeholder values of const parameters.
    pub fn note(self, generics: &Generics) -> String {
        let values: Vec<_> = generics
            .const_params()
            .enumerate()
            .map(|(index, param)| format!("`{}` = {}", param.ident, self.value(index, param)))
            .collect();
        if values.is_empty() {
            return String::new();
        }
        format!(" (checked with {})", values.join(", "))
    }

    fn value(self, index: usize, param: &ConstParam) -> u8 {
        let value = match self.value {
            PlaceholderValue::Distinct => [48, 96, 24, 120, 72][index % 5],
            PlaceholderValue::Same(value) => value,
        };
        if is_bool(param) { value.min(1) } else { value }
    }
}

fn is_bool(param: &ConstParam) -> bool {
    matches!(&param.ty, Type::Path(ty) if ty.path.is_ident("bool"))
}

/// The type parameter that `record` stands in for, if it is a marker.
pub(super) fn marker_name(record: &Record) -> Option<&str> {
    record.fields.first()?.name.strip_prefix(MARKER_FIELD)
}

/// Whether `ty` names a type parameter that has bounds which a placeholder may lack.
pub(super) fn has_bounds_beyond_placeholder(ty: &Type, generics: &Generics) -> bool {
    let is_met = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .is_some_and(|name| name.ident == "ClType" || name.ident == "Copy"),
        _ => true,
    };
    generics.type_params().any(|param| {
        (generics.where_clause.is_some() || !param.bounds.iter().all(is_met))
            && mentions(ty.to_token_stream(), &param.ident)
    })
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
