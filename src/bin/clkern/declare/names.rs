//! Rust names for C names.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Allocates names that follow Rust's conventions and differ from each other.
///
/// A name changes only in case and underscores, so that `#[kernel]` still pairs it with its C name.
#[derive(Default)]
pub struct Scope {
    taken: HashSet<String>,
    unnamed: usize,
}

impl Scope {
    /// The name of a function, a parameter or a field.
    pub fn allocate_value_name(&mut self, c_name: &str) -> String {
        let is_conventional = c_name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
            && !c_name.starts_with('_')
            && !c_name.contains("__");
        self.allocate_name(
            if is_conventional {
                c_name.to_owned()
            } else {
                c_name.to_snake_case()
            },
            "unnamed",
        )
    }

    pub fn allocate_type_name(&mut self, c_name: &str) -> String {
        self.allocate_name(
            c_name
                .strip_suffix("_t")
                .unwrap_or(c_name)
                .to_upper_camel_case(),
            "Unnamed",
        )
    }

    pub fn reserve(&mut self, name: String) {
        self.taken.insert(name);
    }

    fn allocate_name(&mut self, mut name: String, if_empty: &str) -> String {
        match name.chars().next() {
            // Anonymous members and types have no C name to stay close to.
            None => {
                self.unnamed += 1;
                name = format!("{if_empty}{}", self.unnamed);
            }
            Some(first) if first.is_numeric() => name.insert(0, '_'),
            Some(_) => {}
        }
        while KEYWORDS.split(' ').any(|keyword| keyword == name) || !self.taken.insert(name.clone())
        {
            name.push('_');
        }
        name
    }
}
