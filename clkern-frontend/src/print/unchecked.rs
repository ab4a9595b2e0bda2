//! The text of an `unsafe` kernel: the user's own tokens, with the offsets of views added.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::text::quote;
use super::types::print_pointer;
use crate::ir::{Pointer, TypeId};
use crate::lex::TokenKind;
use crate::parse::Definition;
use crate::program::Program;
use crate::tree::FunctionId;
use crate::{Emitted, ImplicitArgument, Position, Space};

pub(crate) fn print_unchecked(
    program: &Program,
    kernel: FunctionId,
    entry: &str,
    has_offsets: bool,
) -> Emitted {
    let (tree, tokens) = (&program.tree, &program.tokens);
    let definition = program
        .definitions
        .iter()
        .find(|definition| definition.function == kernel)
        .expect("a kernel has a definition");
    let find_token = |range: std::ops::Range<usize>, name| {
        range.rev().find(|&position| {
            tokens[position].kind == TokenKind::Ident && Some(tokens[position].text) == name
        })
    };
    let head = definition.whole.start
        ..definition
            .params
            .first()
            .map_or(definition.params_end, |first| first.start);
    let mut replaced: FxHashMap<usize, String> = find_token(head, Some(tree[kernel].name))
        .map(|position| (position, entry.to_owned()))
        .into_iter()
        .collect();

    let (mut implicit_arguments, mut names, mut prologue) = (Vec::new(), Vec::new(), String::new());
    for (index, (&param, range)) in tree[kernel]
        .params
        .iter()
        .zip(&definition.params)
        .enumerate()
    {
        let space = tree
            .types
            .pointer(tree[param].ty)
            .map(|(_, quals)| quals.space)
            .filter(|&space| has_offsets && space != Space::Local);
        if let Some((space, position)) = space.zip(find_token(range.clone(), tree[param].name)) {
            let (name, base) = (
                program.names.text(tokens[position].text),
                format!("clk_base{index}"),
            );
            names.push(format!("offset{index}"));
            let _ = write!(
                prologue,
                " __typeof__({base}) {name} = (__typeof__({base}))(({}){base} + clk_implicit.offset{index});",
                print_pointer("char", Pointer::new(TypeId::CHAR, space))
            );
            implicit_arguments.push(ImplicitArgument::Offset(index));
            replaced.insert(position, base);
        }
    }
    let mut text = String::new();
    if !names.is_empty() {
        text = format!(
            "struct clk_implicit_arguments {{ ulong {}; }};\n",
            names.join(", ")
        );
        replaced.insert(
            definition.params_end,
            ", struct clk_implicit_arguments clk_implicit)".into(),
        );
    }
    replaced.insert(definition.body, format!("{{{prologue}"));

    let mut skipped = list_unreachable(program, definition).peekable();
    let (mut line, mut position) = (None::<Position>, 0);
    while tokens[position].kind != TokenKind::End {
        if let Some(definition) = skipped.next_if(|definition| definition.whole.start <= position) {
            // Pragmas after a function's last brace are not its own.
            position = (position..definition.whole.end)
                .rfind(|&position| tokens[position].kind != TokenKind::Pragma)
                .map_or(position, |last| last + 1);
            continue;
        }
        let spelling = replaced
            .get(&position)
            .map_or(program.names.text(tokens[position].text), String::as_str);
        let source = program.sources.position(tokens[position].loc);
        if tokens[position].kind == TokenKind::Pragma {
            let _ = write!(text, "\n#pragma {spelling}");
            line = None;
        } else {
            match line
                .filter(|line| line.file == source.file)
                .map(|line| source.line.checked_sub(line.line))
            {
                Some(Some(0)) => text.push(' '),
                Some(Some(1)) => text.push('\n'),
                _ => {
                    _ = write!(
                        text,
                        "\n#line {} {}\n",
                        source.line,
                        quote(source.file.as_bytes())
                    )
                }
            }
            text += spelling;
            line = Some(source);
        }
        position += 1;
    }
    Emitted {
        text: text + "\n",
        entry: entry.into(),
        implicit_arguments,
    }
}

/// The functions whose names the kernel does not mention, even by way of others. Their bodies may not have been parsed.
fn list_unreachable<'a>(
    program: &'a Program,
    kernel: &'a Definition,
) -> impl Iterator<Item = &'a Definition> {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for definition in &program.definitions {
        by_name
            .entry(program.tree[definition.function].name)
            .or_default()
            .push(definition);
    }
    let (mut pending, mut reached) = (vec![kernel], FxHashSet::default());
    while let Some(definition) = pending.pop() {
        if reached.insert(definition.function) {
            pending.extend(
                program.tokens[definition.body..definition.whole.end]
                    .iter()
                    .filter_map(|token| by_name.remove(&token.text))
                    .flatten(),
            );
        }
    }
    program
        .definitions
        .iter()
        .filter(move |definition| !reached.contains(&definition.function))
}
