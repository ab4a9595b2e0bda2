//! Build logs in terms of the user's files. Some drivers ignore `#line`.

/// The file names that NVIDIA and Oclgrind give to the program's text.
const DRIVER_NAMES: [&str; 2] = ["<kernel>:", "input.cl:"];

/// Replaces each location in `text` that starts a line of `log` with its location in the user's source.
pub(super) fn translate_locations(log: &str, text: &str) -> String {
    let translate = |line: &str| {
        let location = DRIVER_NAMES
            .iter()
            .find_map(|name| line.strip_prefix(name))?;
        let (number, rest) = location.split_once(':')?;
        let (file, number) = find_origin(text, number.parse().ok()?)?;
        // A driver that names the user's own file has followed the directives itself.
        (!line.starts_with(&format!("{file}:"))).then(|| format!("{file}:{number}:{rest}"))
    };
    let lines = log
        .lines()
        .map(|line| translate(line).unwrap_or_else(|| line.to_owned()));
    lines.collect::<Vec<_>>().join("\n")
}

/// The file and line that the `#line` directives of `text` assign to `line`.
fn find_origin(text: &str, line: usize) -> Option<(String, usize)> {
    let (mut file, mut next) = (None, 1);
    for earlier in text.lines().take(line.checked_sub(1)?) {
        next += 1;
        if let Some(directive) = earlier.strip_prefix("#line ") {
            let (number, name) = directive.split_once(' ').unzip();
            next = number.unwrap_or(directive).parse().ok()?;
            file = name.or(file);
        }
    }
    Some((unquote(file?)?, next))
}

/// Reads a string literal of the front end's, whose only escapes are three octal digits.
fn unquote(literal: &str) -> Option<String> {
    let mut pieces = literal.trim_matches('"').split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(3)?;
        bytes.push(u8::from_str_radix(digits, 8).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_follow_line_directives() {
        let text = "ours\n#line 10 \"caf\\303\\251.cl\"\na\nb\n#line 40\nc\n";
        let log = "<kernel>:1:1: first\n<kernel>:4:2: second\n  ^\ninput.cl:6:3: third";
        let expected = "<kernel>:1:1: first\ncafé.cl:11:2: second\n  ^\ncafé.cl:40:3: third";
        assert_eq!(translate_locations(log, text), expected);
    }
}
