//! The keys inside `#[kernel(...)]`.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, Lit, LitStr, Path, Result, Token, parenthesized};

use crate::tokens::default_crate_path;

pub(super) struct Attribute {
    pub source: Option<LitStr>,
    pub file: Option<LitStr>,
    pub name: Option<LitStr>,
    pub defines: Vec<(Ident, String)>,
    pub include_dirs: Vec<LitStr>,
    pub options: Option<LitStr>,
    pub racy_objects: Vec<Ident>,
    pub krate: Path,
}

impl Attribute {
    /// Also returns the keys parsed before an error, since the stub needs `crate`.
    pub fn parse(tokens: TokenStream) -> (Self, Option<Error>) {
        let mut attribute = Self {
            source: None,
            file: None,
            name: None,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            options: None,
            racy_objects: Vec::new(),
            krate: default_crate_path(),
        };
        if let Ok(bare) = syn::parse2::<LitStr>(tokens.clone()) {
            let message = "put `source = ` or `file = ` before this";
            return (attribute, Some(Error::new_spanned(bare, message)));
        }
        let error = syn::meta::parser(|key| attribute.parse_key(&key))
            .parse2(tokens)
            .err();
        (attribute, error)
    }

    fn parse_key(&mut self, key: &ParseNestedMeta<'_>) -> Result<()> {
        let name = key
            .path
            .get_ident()
            .map(Ident::to_string)
            .unwrap_or_default();
        let slot = match name.as_str() {
            "source" => &mut self.source,
            "file" => &mut self.file,
            "name" => &mut self.name,
            "options" => &mut self.options,
            "include" => return parse_string(key, &name).map(|dir| self.include_dirs.push(dir)),
            "define" => return self.parse_defines(key),
            "allow_races" => return self.parse_racy_objects(key),
            "crate" => return Path::parse_mod_style(key.value()?).map(|path| self.krate = path),
            _ => {
                return Err(key.error(
                    "unknown key; the keys are `source`, `file`, `name`, `define`, `include`, \
                     `options`, `allow_races` and `crate`",
                ));
            }
        };
        if slot.is_some() {
            return Err(key.error(format!("`{name}` is given twice")));
        }
        *slot = Some(parse_string(key, &name)?);
        Ok(())
    }

    fn parse_racy_objects(&mut self, key: &ParseNestedMeta<'_>) -> Result<()> {
        if !key.input.peek(syn::token::Paren) {
            return Err(key.error("write it as `allow_races(name, ...)`"));
        }
        let list;
        parenthesized!(list in key.input);
        let names = list.parse_terminated(Ident::parse_any, Token![,])?;
        self.racy_objects.extend(names.iter().map(Ident::unraw));
        Ok(())
    }

    fn parse_defines(&mut self, key: &ParseNestedMeta<'_>) -> Result<()> {
        if !key.input.peek(syn::token::Paren) {
            return Err(key.error("write it as `define(NAME = value, ...)`"));
        }
        let list;
        parenthesized!(list in key.input);
        for (name, value) in list.parse_terminated(parse_define, Token![,])? {
            if self.defines.iter().any(|(earlier, _)| *earlier == name) {
                return Err(Error::new_spanned(
                    &name,
                    format!("`{name}` is defined twice"),
                ));
            }
            self.defines.push((name, value));
        }
        Ok(())
    }
}

fn parse_string(key: &ParseNestedMeta<'_>, name: &str) -> Result<LitStr> {
    key.value()?.parse().map_err(|error| {
        let hint = if name == "source" {
            "; for a file, use `file = \"...\"`"
        } else {
            ""
        };
        Error::new(
            error.span(),
            format!("`{name}` takes a string literal{hint}"),
        )
    })
}

/// `NAME`, or `NAME = tokens`.
fn parse_define(input: ParseStream<'_>) -> Result<(Ident, String)> {
    let name = Ident::parse_any(input)?.unraw();
    if input.parse::<Option<Token![=]>>()?.is_none() {
        return Ok((name, "1".to_owned()));
    }
    let mut value = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        value.extend([input.parse::<TokenTree>()?]);
    }
    let text = convert_to_c(value);
    if name == text {
        return Err(Error::new_spanned(
            &name,
            format!(
                "a value here is C text, and cannot name a Rust constant; \
                 give the function the parameter `<const {name}: usize>`"
            ),
        ));
    }
    Ok((name, text))
}

/// A string holds C text. A number loses what only Rust can read: `1_000u32` is `1000u`.
fn convert_to_c(value: TokenStream) -> String {
    let text = value.to_string();
    match syn::parse2(value) {
        Ok(Lit::Str(string)) => string.value(),
        Ok(Lit::Int(number)) if is_rust_only(&text, number.suffix()) => {
            let is_float = number.suffix().starts_with('f');
            let point = if is_float { ".0" } else { "" };
            format!(
                "{}{point}{}",
                number.base10_digits(),
                convert_suffix(number.suffix())
            )
        }
        Ok(Lit::Float(number)) => {
            format!(
                "{}{}",
                number.base10_digits(),
                convert_suffix(number.suffix())
            )
        }
        _ => text,
    }
}

fn is_rust_only(number: &str, suffix: &str) -> bool {
    number.contains(['_', 'o']) || convert_suffix(suffix) != suffix
}

fn convert_suffix(suffix: &str) -> &str {
    match suffix {
        "i8" | "i16" | "i32" | "u8" | "u16" | "f64" => "",
        "u32" => "u",
        "i64" | "isize" => "L",
        "u64" | "usize" => "UL",
        "f32" => "f",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn define_values_become_c() {
        for (rust, c) in [
            ("4", "4"),
            ("0xffu", "0xffu"),
            ("1_000u32", "1000u"),
            ("0o17", "15"),
            ("2.5f", "2.5f"),
            ("2f32", "2.0f"),
            ("1e-3f32", "1e-3f"),
            ("-1_0", "-10"),
            ("float4", "float4"),
            ("\"a[i] + 1\"", "a[i] + 1"),
        ] {
            assert_eq!(convert_to_c(rust.parse().unwrap()), c);
        }
    }
}
