mod against_gcc;
mod conditions;
mod files;
mod limits;
mod macros;

use super::{Preprocessed, preprocess};
use crate::lex::TokenKind;
use crate::{Diagnostic, Headers, Input, Target};

fn input(text: impl AsRef<[u8]>) -> Input {
    Input {
        path: "k/main.cl".into(),
        text: text.as_ref().to_vec().into(),
        ..Input::default()
    }
}

fn headers(files: &[(&str, &str)]) -> Headers {
    files
        .iter()
        .map(|(path, text)| (path, text.as_bytes().to_vec()))
        .collect()
}

/// The tokens one space apart, with a pragma as `#[words]`.
fn spell(Preprocessed { tokens, names, .. }: &Preprocessed) -> String {
    let words = tokens[..tokens.len() - 1]
        .iter()
        .map(|token| match token.kind {
            TokenKind::Pragma => format!("#[{}]", names.text(token.text)),
            _ => names.text(token.text).to_owned(),
        });
    words.collect::<Vec<_>>().join(" ")
}

fn run_with(input: &Input, files: &[(&str, &str)]) -> Result<String, Diagnostic> {
    preprocess(input, &Target::common(), &mut headers(files)).map(|output| spell(&output))
}

#[track_caller]
fn run(text: impl AsRef<[u8]>) -> String {
    run_with(&input(text), &[]).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn error(text: impl AsRef<[u8]>) -> Diagnostic {
    run_with(&input(text), &[]).unwrap_err()
}
