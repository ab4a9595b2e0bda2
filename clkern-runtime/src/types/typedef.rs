//! The OpenCL C that declares a generic kernel's type parameters.

use std::fmt::Write;

use clkern_frontend::{Scalar, is_reserved};

use super::{Record, Type};

/// One `typedef` for each name, with the same layout and field names as the Rust type.
///
/// Fields of a tuple struct become `_0`, `_1` and so on; a name that C reserves gains a `_`.
pub fn typedefs(parameters: &[(&str, Type<'_>)]) -> String {
    let mut writer = Writer::default();
    for &(name, ty) in parameters {
        let declaration = writer.declare(ty, name.to_owned());
        writeln!(writer.text, "typedef {declaration};").unwrap();
    }
    writer.text
}

#[derive(Default)]
struct Writer<'a> {
    text: String,
    /// Each record is defined once, so that one Rust type is one C type.
    defined: Vec<&'a Record<'a>>,
}

impl<'a> Writer<'a> {
    fn declare(&mut self, ty: Type<'a>, name: String) -> String {
        match ty {
            Type::Scalar(scalar) => format!("{} {name}", scalar.name()),
            Type::Vector(scalar, lanes) => format!("{}{lanes} {name}", scalar.name()),
            Type::Array(element, len) => self.declare(*element, format!("{name}[{len}]")),
            Type::Record(record) => format!("{} {name}", self.define(record)),
            Type::Opaque(_, shown) => self.declare(*shown, name),
            Type::Generic(_) | Type::Enum(_) => format!("int {name}"),
            Type::Void | Type::Unshareable(..) => format!("void {name}"),
        }
    }

    fn define(&mut self, record: &'a Record<'a>) -> String {
        let keyword = if record.is_union { "union" } else { "struct" };
        let tag = |index| format!("{keyword} clkern_record_{index}");
        if let Some(index) = self.defined.iter().position(|seen| *seen == record) {
            return tag(index);
        }
        let (mut body, align) = (String::new(), record.align);
        for (index, field) in record.fields.iter().enumerate() {
            body += &self.declare(field.ty, member_name(field.name, index));
            let actual = 1 << (field.offset | align).trailing_zeros();
            if field.ty.align() > actual {
                write!(body, " __attribute__((packed, aligned({actual})))").unwrap();
            }
            body += "; ";
        }
        let tag = tag(self.defined.len());
        self.defined.push(record);
        write!(self.text, "{tag} {{ {body}}}").unwrap();
        if record.fields.iter().all(|field| field.ty.align() < align) {
            write!(self.text, " __attribute__((aligned({align})))").unwrap();
        }
        self.text += ";\n";
        tag
    }
}

fn member_name(name: &str, index: usize) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.is_empty() || !name.is_ascii() {
        format!("_{index}")
    } else if is_reserved(name) || Scalar::ALL.iter().any(|scalar| scalar.name() == stem) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}
