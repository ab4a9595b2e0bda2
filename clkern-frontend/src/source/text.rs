//! A file's text, made ready for the lexer.

use std::ops::Range;
use std::sync::OnceLock;

/// Text with `\n` line ends and with continued lines joined, which still knows the lines as they were saved.
#[derive(Debug)]
pub(crate) struct Text {
    joined: String,
    /// The offsets at which a backslash and a line end were removed.
    splices: Vec<u32>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Text {
    pub fn new(bytes: &[u8]) -> Self {
        let decoded = String::from_utf8_lossy(bytes);
        let text = decoded.strip_prefix('\u{feff}').unwrap_or(&decoded);
        let (joined, splices) = if text.contains('\r') {
            join_lines(&unify_line_ends(text))
        } else {
            join_lines(text)
        };
        Self {
            joined,
            splices,
            line_starts: OnceLock::new(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.joined
    }

    /// The saved line that holds `offset`: its index from 0, and its bytes with any line end.
    pub fn line_at(&self, offset: u32) -> (u32, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let after_line_ends = self.joined.match_indices('\n').map(|(at, _)| at as u32 + 1);
            let mut starts: Vec<u32> = [0].into_iter().chain(after_line_ends).collect();
            if !self.splices.is_empty() {
                starts.extend(&self.splices);
                starts.sort();
            }
            starts
        });
        let index = starts.partition_point(|&start| start <= offset) - 1;
        let end = starts
            .get(index + 1)
            .map_or(self.joined.len(), |&next| next as usize);
        (index as u32, starts[index] as usize..end)
    }
}

fn unify_line_ends(text: &str) -> String {
    let mut pieces = text.split('\r');
    let mut unified = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        unified.push('\n');
        unified.push_str(piece.strip_prefix('\n').unwrap_or(piece));
    }
    unified
}

fn join_lines(text: &str) -> (String, Vec<u32>) {
    let mut pieces = text.split('\\');
    let mut joined = String::from(pieces.next().unwrap_or_default());
    let mut splices = Vec::new();
    for piece in pieces {
        // Like every driver, ignore whitespace after the backslash.
        match piece.trim_start_matches([' ', '\t']).strip_prefix('\n') {
            Some(next_line) => {
                splices.push(joined.len() as u32);
                joined.push_str(next_line);
            }
            None => joined.extend(["\\", piece]),
        }
    }
    (joined, splices)
}
