//! The values of literals, which `#if` and the parser read alike.

/// An integer literal.
pub(crate) struct Integer {
    pub value: u64,
    pub is_decimal: bool,
    /// Whether its suffix has a `u`.
    pub is_unsigned: bool,
    /// Whether its suffix has an `l`.
    pub is_long: bool,
}

impl Integer {
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let (is_unsigned, is_long) = match &*text[digits.len()..].to_ascii_lowercase() {
            "" => (false, false),
            "u" => (true, false),
            "l" | "ll" => (false, true),
            "ul" | "lu" | "ull" | "llu" => (true, true),
            _ => return None,
        };
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        Some(Self {
            value: u64::from_str_radix(digits, radix).ok()?,
            is_decimal: radix == 10,
            is_unsigned,
            is_long,
        })
    }
}

/// The value of a character constant, unless it is empty.
pub(crate) fn character_value(literal: &str) -> Option<i32> {
    match unescape(literal)[..] {
        [] => None,
        [only] => Some((only as i8).into()),
        ref several => Some(
            several
                .iter()
                .fold(0, |value, &byte| value << 8 | i32::from(byte)),
        ),
    }
}

/// The bytes between the quotes of a literal.
pub(crate) fn unescape(literal: &str) -> Vec<u8> {
    let open = literal.find(['"', '\'']).map_or(0, |at| at + 1);
    let mut rest = literal
        .as_bytes()
        .get(open..literal.len() - 1)
        .unwrap_or_default()
        .iter()
        .copied()
        .peekable();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let escape = rest.next().unwrap_or(b'\\');
        let mut number = |radix: u32, first: u32, most: usize| {
            let digits =
                std::iter::from_fn(|| rest.next_if(|&next| char::from(next).is_digit(radix)));
            digits.take(most).fold(first, |value, digit| {
                value
                    .wrapping_mul(radix)
                    .wrapping_add(char::from(digit).to_digit(radix).unwrap_or(0))
            })
        };
        match escape {
            b'a' => bytes.push(7),
            b'b' => bytes.push(8),
            b't' => bytes.push(9),
            b'n' => bytes.push(10),
            b'v' => bytes.push(11),
            b'f' => bytes.push(12),
            b'r' => bytes.push(13),
            b'e' => bytes.push(27),
            b'x' => bytes.push(number(16, 0, usize::MAX) as u8),
            b'0'..=b'7' => bytes.push(number(8, u32::from(escape - b'0'), 2) as u8),
            b'u' | b'U' => {
                let code = number(16, 0, if escape == b'u' { 4 } else { 8 });
                bytes.extend(
                    char::from_u32(code)
                        .unwrap_or(char::REPLACEMENT_CHARACTER)
                        .encode_utf8(&mut [0; 4])
                        .bytes(),
                );
            }
            other => bytes.push(other),
        }
    }
    bytes
}
