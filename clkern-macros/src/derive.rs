//! `#[derive(ClType)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Member, Path, Result, Token, Type, parse_quote};

use crate::tokens::{default_crate_path, generate_const_assertion, make_hygienic_ident};

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    let krate = match parse_crate_path(input) {
        Ok(krate) => krate,
        Err(error) => return error.into_compile_error(),
    };
    let name = &input.ident;
    let mut generics = input.generics.clone();
    for parameter in input
        .generics
        .type_params()
        .map(|parameter| &parameter.ident)
    {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#parameter: #krate::ClType));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    // The impl is generated even after an error, so that its users do not fail as well.
    let items = generate_items(input, &krate).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(const TYPE: #krate::__private::Type<'static> = #error;)
    });
    // Unlike an associated constant, a free one is evaluated even if nothing uses it.
    let check_now = (matches!(input.data, Data::Union(_)) && generics.params.is_empty()).then(
        || quote!(const _: #krate::__private::Type<'static> = <#name as #krate::ClType>::TYPE;),
    );
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::ClType for #name #type_generics #where_clause {
            #items
        }
        #check_now
    }
}

/// The items of the impl. They name each field's own `ClType` impl, so any bit pattern is valid.
fn generate_items(input: &DeriveInput, krate: &Path) -> Result<TokenStream> {
    let fields = collect_fields(input)?;
    let private = quote!(#krate::__private);
    let is_union = matches!(input.data, Data::Union(_));
    let bytes = make_hygienic_ident("clkern_bytes");

    let description = match (parse_repr(input)?, fields.as_slice()) {
        (Repr::Transparent, [(_, inner)]) => quote!(<#inner as #krate::ClType>::TYPE),
        _ => describe_record(input, &fields, krate),
    };
    let description = if is_union {
        let ty = make_hygienic_ident("clkern_type");
        let check = generate_const_assertion(&quote!(#private::check_union(#ty)), "", &input.ident);
        quote!({ let #ty = const { #description }; #check #ty })
    } else {
        description
    };
    // The members of a union all fill the same bytes, so the first represents all.
    let live_fields = if is_union { &fields[..1] } else { &fields };
    let steps = live_fields.iter().map(|(member, ty)| {
        quote! {
            .field(
                ::core::mem::offset_of!(Self, #member),
                ::core::mem::size_of::<#ty>(),
                |#bytes| <#ty as #krate::ClType>::zero_padding(#bytes),
            )
        }
    });
    Ok(quote! {
        const TYPE: #private::Type<'static> = #description;

        #[inline]
        fn zero_padding(#bytes: &mut [::core::mem::MaybeUninit<::core::primitive::u8>]) {
            #private::Padding::new(#bytes) #(#steps)* .finish();
        }
    })
}

fn describe_record(input: &DeriveInput, fields: &[(Member, &Type)], krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let name = input.ident.unraw().to_string();
    let is_union = matches!(input.data, Data::Union(_));
    let fields = fields.iter().map(|(member, ty)| {
        let name = match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        quote! {
            #private::Field {
                name: #name,
                offset: ::core::mem::offset_of!(Self, #member) as _,
                ty: <#ty as #krate::ClType>::TYPE,
            }
        }
    });
    // Braces, unlike a call, keep the borrowed record alive.
    quote! {
        #private::Type::Record {
            0: &#private::Record {
                name: #name,
                is_union: #is_union,
                size: ::core::mem::size_of::<Self>() as _,
                align: ::core::mem::align_of::<Self>() as _,
                fields: &[#(#fields),*],
            },
        }
    }
}

fn collect_fields(input: &DeriveInput) -> Result<Vec<(Member, &Type)>> {
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
        Data::Enum(data) => {
            return Err(Error::new_spanned(
                data.enum_token,
                "an enum cannot be a `ClType`, since a kernel could store a value that is no \
                 variant; use `i32` or `u32`",
            ));
        }
    };
    if fields.is_empty() {
        let message = "a `ClType` needs a field, since OpenCL C has no empty struct";
        return Err(Error::new_spanned(&input.ident, message));
    }
    let member = |index, field: &syn::Field| {
        field
            .ident
            .clone()
            .map_or(Member::from(index), Member::Named)
    };
    Ok(fields
        .into_iter()
        .enumerate()
        .map(|(index, field)| (member(index, field), &field.ty))
        .collect())
}

enum Repr {
    C,
    Transparent,
}

fn parse_repr(input: &DeriveInput) -> Result<Repr> {
    let mut found = None;
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
    {
        attribute.parse_nested_meta(|hint| {
            if hint.path.is_ident("C") {
                found = Some(Repr::C);
            } else if hint.path.is_ident("transparent") {
                found = Some(Repr::Transparent);
            } else if hint.input.peek(syn::token::Paren) {
                hint.input.parse::<proc_macro2::Group>()?;
            }
            Ok(())
        })?;
    }
    found.ok_or_else(|| {
        let name = &input.ident;
        Error::new_spanned(
            name,
            format!("Rust may reorder the fields of `{name}`; add `#[repr(C)]`"),
        )
    })
}

fn parse_crate_path(input: &DeriveInput) -> Result<Path> {
    let mut krate = default_crate_path();
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("clkern"))
    {
        attribute.parse_nested_meta(|key| {
            if !key.path.is_ident("crate") {
                return Err(key.error("unknown key; the only one is `crate = path`"));
            }
            key.input.parse::<Token![=]>()?;
            krate = Path::parse_mod_style(key.input)?;
            Ok(())
        })?;
    }
    Ok(krate)
}
