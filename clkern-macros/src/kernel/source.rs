//! Finds a kernel's source on disk, and embeds it in the user's crate.

use std::borrow::Cow;
use std::io;
use std::path::{self, Path, PathBuf};

use clkern_frontend::{Diagnostic, Disk, Files, Input, Options, reachable_headers};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, LitStr, Result};

use super::attribute::Attribute;
use super::declaration::Declaration;

pub(super) struct Source {
    /// What the front end reads, before generic parameters are declared.
    pub input: Input,
    options: String,
    racy_objects: Vec<String>,
    is_inline: bool,
    /// The `source` or `file` literal.
    span: Span,
}

impl Source {
    /// Returns `None` if the source needs a file and the Rust file's path is unknown, as happens in
    /// some editors.
    pub fn load(attribute: &Attribute, declaration: &Declaration) -> Result<Option<Self>> {
        let literal = match (&attribute.source, &attribute.file) {
            (Some(literal), None) | (None, Some(literal)) => literal,
            (Some(_), Some(file)) => {
                return Err(Error::new_spanned(
                    file,
                    "give either `source` or `file`, not both",
                ));
            }
            (None, None) => {
                let message = "give the OpenCL C as `source = \"...\"` or `file = \"...\"`";
                return Err(Error::new(Span::call_site(), message));
            }
        };
        let (span, is_inline) = (literal.span(), attribute.source.is_some());
        let rust_file = span.local_file().unwrap_or_else(|| span.file().into());
        let is_self_contained =
            || is_inline && attribute.include_dirs.is_empty() && !includes_header(literal.value());
        if !rust_file.is_file() && !is_self_contained() {
            return Ok(None);
        }
        let directory = rust_file.parent().unwrap_or(&rust_file);

        let mut input = Input {
            defines: collect_defines(attribute, declaration)?,
            ..Input::default()
        };
        if is_inline {
            input.path.clone_from(&rust_file);
            input.text = literal.value().into_bytes().into();
            input.first_line = u32::try_from(span.start().line).unwrap_or(0);
        } else {
            input.path = directory.join(literal.value());
            input.text = read(&input.path, literal)?;
        }
        for dir in &attribute.include_dirs {
            let path = directory.join(dir.value());
            if !path.is_dir() {
                let message = format!("there is no directory `{}`; {RELATIVE}", path.display());
                return Err(Error::new_spanned(dir, message));
            }
            input.include_dirs.push(path);
        }
        let mut options = String::new();
        if let Some(literal) = &attribute.options {
            options = literal.value();
            input.options =
                Options::parse(&options).map_err(|error| Error::new_spanned(literal, error))?;
            if input.options.has_include_dirs() {
                let message = "`-I` would depend on where cargo runs; use `include = \"dir\"`";
                return Err(Error::new_spanned(literal, message));
            }
        }
        Ok(Some(Self {
            input,
            options,
            racy_objects: attribute
                .racy_objects
                .iter()
                .map(ToString::to_string)
                .collect(),
            is_inline,
            span,
        }))
    }

    /// An error in the source. It brings its own snippet, as no span can point inside a literal.
    pub fn error(&self, diagnostic: &Diagnostic, declaration: &Declaration) -> Error {
        // Pointing at an inline source would print all of it again.
        let span = if self.is_inline {
            declaration.name.span()
        } else {
            self.span
        };
        Error::new(span, diagnostic)
    }

    /// The `Declaration` that the runtime builds the kernel from.
    pub fn embed(&self, kernel: &str, headers: &[PathBuf], krate: &syn::Path) -> TokenStream {
        let Input {
            path,
            text,
            first_line,
            defines,
            include_dirs,
            ..
        } = &self.input;
        let text = if self.is_inline {
            let bytes = Literal::byte_string(text);
            quote!(#bytes)
        } else {
            include_bytes(path)
        };
        let headers = headers.iter().map(|header| {
            let (name, bytes) = (header.to_string_lossy(), include_bytes(header));
            quote!((#name, #bytes))
        });
        let defines = defines.iter().map(|(name, value)| quote!((#name, #value)));
        let include_dirs = include_dirs.iter().map(|dir| dir.to_string_lossy());
        let (path, options) = (path.to_string_lossy(), &self.options);
        let racy_objects = &self.racy_objects;
        quote! {
            #krate::__private::Declaration {
                name: #kernel,
                path: #path,
                text: #text,
                first_line: #first_line,
                headers: &[#(#headers),*],
                defines: &[#(#defines),*],
                include_dirs: &[#(#include_dirs),*],
                options: #options,
                racy_objects: &[#(#racy_objects),*],
            }
        }
    }
}

const RELATIVE: &str = "the path is relative to this Rust file";

fn read(path: &Path, literal: &LitStr) -> Result<Cow<'static, [u8]>> {
    Disk.read(path).map_err(|error| {
        Error::new_spanned(
            literal,
            format!("cannot read `{}`: {error}; {RELATIVE}", path.display()),
        )
    })
}

fn collect_defines(
    attribute: &Attribute,
    declaration: &Declaration,
) -> Result<Vec<(String, String)>> {
    let generics = &declaration.generics;
    let types = generics.type_params().map(|param| param.ident.unraw());
    let generic_names: Vec<_> = types
        .chain(generics.const_params().map(|param| param.ident.unraw()))
        .collect();
    let defines = attribute.defines.iter().map(|(name, value)| {
        if generic_names.contains(name) {
            let message = format!("the generic parameter `{name}` already defines this name");
            return Err(Error::new_spanned(name, message));
        }
        Ok((name.to_string(), value.clone()))
    });
    defines.collect()
}

/// `include_bytes!` also makes cargo rebuild the crate when the file changes.
fn include_bytes(path: &Path) -> TokenStream {
    let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let absolute = absolute.to_string_lossy();
    quote!(::core::include_bytes!(#absolute))
}

fn includes_header(text: String) -> bool {
    /// A file system in which every file exists, and is empty.
    struct EmptyFiles;

    impl Files for EmptyFiles {
        fn read(&mut self, _: &Path) -> io::Result<Cow<'static, [u8]>> {
            Ok(Cow::default())
        }
    }

    let input = Input {
        text: text.into_bytes().into(),
        ..Input::default()
    };
    !reachable_headers(&input, &mut EmptyFiles).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Outside rustc, as in an editor, no span knows its file.
    fn expanded(source: &str) -> String {
        crate::kernel::expand(
            quote!(source = #source),
            quote!(
                fn f();
            ),
        )
        .to_string()
    }

    #[test]
    fn an_editor_is_not_told_that_a_header_is_missing() {
        assert!(!expanded("#include \"f.h\"").contains("compile_error"));
    }

    #[test]
    fn an_editor_is_told_of_errors_that_need_no_file() {
        assert!(expanded("// #include \"f.h\"\nkernel void f(").contains("compile_error"));
    }
}
