//! Pieces of generated code that both macros need.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Path, parse_quote};

/// Where generated code finds clkern, unless `crate = path` says otherwise.
pub(crate) fn default_crate_path() -> Path {
    parse_quote!(::clkern)
}

/// Fails constant evaluation if `check` returns a message, adds `note`, and points at `span_source`.
pub(crate) fn generate_const_assertion(
    check: &TokenStream,
    note: &str,
    span_source: &impl ToTokens,
) -> TokenStream {
    // Stable Rust cannot join spans, but an expression reaches from its first token to its last.
    let mut spans = span_source
        .to_token_stream()
        .into_iter()
        .map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    let last = spans.last().unwrap_or(first);
    let message = make_hygienic_ident("clkern_message");
    let panic = quote_spanned!(first=> ::core::panic!);
    let arguments = quote_spanned!(last=> ("{}", #message.and(#note).as_str()));
    quote! {
        if let ::core::option::Option::Some(#message) = #check {
            #panic #arguments
        }
    }
}

/// A variable that the user's own variables cannot collide with.
pub(crate) fn make_hygienic_ident(name: &str) -> syn::Ident {
    syn::Ident::new(name, Span::mixed_site())
}
