//! The procedural macros of clkern. Use them through the `clkern` crate, which documents them.

#![forbid(unsafe_code)]
#![allow(
    missing_docs,
    reason = "the examples need `clkern`, so the docs are there"
)]

mod derive;
mod kernel;
mod tokens;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn kernel(attribute: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(attribute.into(), item.into()).into()
}

#[proc_macro_derive(ClType, attributes(clkern))]
pub fn derive_cl_type(item: TokenStream) -> TokenStream {
    derive::expand(&syn::parse_macro_input!(item)).into()
}
