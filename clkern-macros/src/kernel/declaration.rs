//! The function that `#[kernel]` is put on.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{
    Error, FnArg, Generics, Ident, Pat, PatType, Result, ReturnType, Safety, Signature, Token,
    Type, Visibility,
};

use crate::tokens::make_hygienic_ident;

pub(super) struct Declaration {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: Visibility,
    pub unsafety: Option<Token![unsafe]>,
    pub name: Ident,
    pub generics: Generics,
    /// The parentheses around the parameters.
    pub parens: Span,
    pub params: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub name: Ident,
    pub ty: Type,
}

impl Declaration {
    /// Fails only if `item` is no function at all. Any other error is returned with the result.
    pub fn parse(item: TokenStream) -> Result<(Self, Option<Error>)> {
        Self::parse_stream.parse2(item)
    }

    fn parse_stream(input: ParseStream<'_>) -> Result<(Self, Option<Error>)> {
        let attributes = syn::Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        let signature: Signature = input.parse().map_err(|error| {
            let message =
                "`#[kernel]` goes on a declaration, such as `fn scale(x: &mut Buffer<f32>);`";
            Error::new(error.span(), message)
        })?;
        let mut error = check_signature(&signature).err();
        if input.parse::<Option<Token![;]>>()?.is_none() {
            let message = "the body of a kernel is its OpenCL C; end the declaration with `;`";
            error = Some(Error::new_spanned(input.parse::<TokenStream>()?, message));
        }
        let params = signature
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(index, input)| match input {
                FnArg::Typed(typed) => Some(Parameter::new(index, typed)),
                FnArg::Receiver(_) => None,
            });
        let declaration = Self {
            attributes,
            visibility,
            unsafety: match signature.safety {
                Safety::Unsafe(keyword) => Some(keyword),
                Safety::Safe(_) | Safety::Default => None,
            },
            params: params.collect(),
            name: signature.ident,
            generics: signature.generics,
            parens: signature.paren_token.span.join(),
        };
        Ok((declaration, error))
    }

    /// The name, without `r#`.
    pub fn plain_name(&self) -> String {
        self.name.unraw().to_string()
    }
}

impl Parameter {
    fn new(index: usize, typed: &PatType) -> Self {
        let name = match &*typed.pat {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => make_hygienic_ident(&format!("argument_{index}")),
        };
        Self {
            name,
            ty: (*typed.ty).clone(),
        }
    }
}

fn check_signature(signature: &Signature) -> Result<()> {
    let reject = |tokens: &dyn quote::ToTokens, message| Err(Error::new_spanned(tokens, message));
    if let Some(keyword) = &signature.constness {
        return reject(keyword, "a launch cannot be `const`");
    }
    if let Some(keyword) = &signature.asyncness {
        return reject(
            keyword,
            "a launch returns once its work is enqueued; remove `async`",
        );
    }
    if let Some(abi) = &signature.abi {
        return reject(abi, "a launch function is plain Rust; remove `extern`");
    }
    if let Some(dots) = &signature.variadic {
        return reject(dots, "a kernel cannot be variadic");
    }
    if let ReturnType::Type(..) = &signature.output {
        let message =
            "a kernel returns nothing; leave this out, and its launch returns `clkern::Result<()>`";
        return reject(&signature.output, message);
    }
    for input in &signature.inputs {
        let FnArg::Typed(typed) = input else {
            return reject(input, "a kernel cannot take `self`");
        };
        if let Some(attribute) = typed.attrs.first() {
            return reject(attribute, "a kernel's parameter cannot have attributes");
        }
        if !matches!(*typed.pat, Pat::Ident(_) | Pat::Wild(_)) {
            return reject(&typed.pat, "give the parameter a plain name");
        }
        if let Type::ImplTrait(_) = *typed.ty {
            let message =
                "OpenCL C needs a name for this type; use a parameter such as `<T: ClType>`";
            return reject(&typed.ty, message);
        }
    }
    Ok(())
}
