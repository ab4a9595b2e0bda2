//! `#[kernel]`: parse the attribute and the declaration, run the front end, then expand.

mod analysis;
mod attribute;
mod cache;
mod declaration;
mod generics;
mod launch;
mod pairing;
mod passing;
mod source;
mod type_check;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Result;

use attribute::Attribute;
use declaration::Declaration;
use source::Source;

/// Even on an error this generates a function, which prevents follow-up errors at its call sites.
pub(crate) fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let (declaration, declaration_error) = match Declaration::parse(item) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    let (attribute, attribute_error) = Attribute::parse(attribute);
    let function = match declaration_error.or(attribute_error) {
        Some(error) => Err(error),
        None => generate_checked_function(&attribute, &declaration),
    };
    function.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        let stub = launch::generate_stub(&attribute, &declaration);
        quote!(#error #stub)
    })
}

fn generate_checked_function(
    attribute: &Attribute,
    declaration: &Declaration,
) -> Result<TokenStream> {
    let Some(source) = Source::load(attribute, declaration)? else {
        return Ok(launch::generate_stub(attribute, declaration));
    };
    let analysis = analysis::analyse(attribute, declaration, &source)?;
    Ok(launch::generate_function(
        attribute,
        declaration,
        &source,
        &analysis,
    ))
}
