//! Error text that can be concatenated during constant evaluation.

use clkern_frontend::Scalar;

use crate::types::Type;

/// Text of bounded length. A piece that does not fit is left out.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    bytes: [u8; Self::CAPACITY],
    len: usize,
}

/// One piece of a [`Message`].
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Number(u64),
    /// A type, as Rust spells it.
    Rust(Type<'a>),
    /// A type, as OpenCL C spells it.
    C(Type<'a>),
}

/// Like `concat!`, for literals, `(text)`, `[number]`, `{rust type}` and `{c type}`.
macro_rules! pieces {
    (@ $text:literal) => { Piece::Text($text) };
    (@ ($text:expr)) => { Piece::Text($text) };
    (@ [$number:expr]) => { Piece::Number($number) };
    (@ {rust $ty:expr}) => { Piece::Rust($ty) };
    (@ {c $ty:expr}) => { Piece::C($ty) };
    ($($piece:tt),* $(,)?) => { &[$(pieces!(@ $piece)),*] };
}
pub(super) use pieces;

impl Type<'_> {
    /// The type as users spell it in Rust.
    pub(crate) fn rust_name(self) -> String {
        Message::new(pieces![{rust self}]).as_str().to_owned()
    }
}

impl Message {
    const CAPACITY: usize = 640;

    pub(super) const fn new(pieces: &[Piece<'_>]) -> Self {
        let mut message = Self {
            bytes: [0; Self::CAPACITY],
            len: 0,
        };
        message.push(pieces);
        message
    }

    /// The message with `text` after it.
    #[must_use]
    pub const fn and(mut self, text: &str) -> Self {
        self.push_bytes(text.as_bytes());
        self
    }

    /// The text.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    pub(super) const fn push(&mut self, mut pieces: &[Piece<'_>]) {
        while let [piece, rest @ ..] = pieces {
            match *piece {
                Piece::Text(text) => self.push_bytes(text.as_bytes()),
                Piece::Number(number) => self.push_number(number),
                Piece::Rust(ty) => self.push_rust(ty),
                Piece::C(ty) => self.push_c(ty),
            }
            pieces = rest;
        }
    }

    const fn push_bytes(&mut self, bytes: &[u8]) {
        let free = self.bytes.split_at_mut(self.len).1;
        if let Some((target, _)) = free.split_at_mut_checked(bytes.len()) {
            target.copy_from_slice(bytes);
            self.len += bytes.len();
        }
    }

    const fn push_number(&mut self, number: u64) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push_bytes(&[b'0' + (number % 10) as u8]);
    }

    const fn push_rust(&mut self, ty: Type<'_>) {
        match ty {
            Type::Scalar(scalar) => self.push(pieces![(scalar.rust_name())]),
            Type::Vector(scalar, n) => self.push(pieces![(scalar.rust_vector_stem()), [n as u64]]),
            Type::Array(element, len) => {
                self.push(pieces!["[", { rust * element }, "; ", [len], "]"])
            }
            Type::Enum(_) => self.push_rust(Type::Scalar(Scalar::Int)),
            Type::Opaque(&hidden, _) => self.push(pieces!["Opaque<", {rust hidden}, ">"]),
            Type::Void => self.push(pieces!["T"]),
            Type::Record(_) | Type::Generic(_) | Type::Unshareable(..) => self.push_c(ty),
        }
    }

    const fn push_c(&mut self, ty: Type<'_>) {
        let mut element = ty;
        while let Type::Array(inner, _) = element {
            element = *inner;
        }
        match element {
            Type::Scalar(scalar) => self.push(pieces![(scalar.name())]),
            Type::Vector(scalar, lanes) => self.push(pieces![(scalar.name()), [lanes as u64]]),
            Type::Record(record) if !record.name.is_empty() => self.push(pieces![(record.name)]),
            Type::Record(record) if record.is_union => self.push(pieces!["union { .. }"]),
            Type::Record(_) => self.push(pieces!["struct { .. }"]),
            Type::Opaque(_, shown) => self.push_c(*shown),
            Type::Enum(name) => self.push(pieces!["enum ", (name)]),
            Type::Generic(name) | Type::Unshareable(name, _) => self.push(pieces![(name)]),
            Type::Void | Type::Array(..) => self.push(pieces!["void"]),
        }
        let mut array = ty;
        while let Type::Array(inner, len) = array {
            self.push(pieces!["[", [len], "]"]);
            array = *inner;
        }
    }
}
