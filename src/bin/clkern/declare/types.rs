//! Rust types with the layout of C types.

use std::collections::{BTreeSet, HashMap};

use clkern_frontend::{DataType, Param, Record, Scalar};

use super::names::Scope;

/// The imports and definitions that the declarations need.
pub struct Types {
    imports: BTreeSet<String>,
    scope: Scope,
    /// The Rust name of each definition, by its C name and its text.
    defined: HashMap<(String, Definition), String>,
    items: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Definition {
    keyword: &'static str,
    repr: String,
    fields: Vec<String>,
}

struct RustType {
    name: String,
    size: u64,
    align: u64,
}

/// Whether a record spells out its padding and does without `align`. A union's members must fill all its bytes, and
/// Rust allows no `align` inside `packed`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Plain,
    Dense,
}

impl Default for Types {
    fn default() -> Self {
        let mut scope = Scope::default();
        let vectors = Scalar::ALL.iter().flat_map(|scalar| {
            [2, 3, 4, 8, 16].map(|lanes| DataType::Vector(*scalar, lanes).rust_type())
        });
        let others = "Buffer ClType Local Sampler Image1d Image1dArray Image1dBuffer Image2d Image2dArray Image3d \
                      Option Result Vec String Box Clone Copy";
        vectors
            .chain(others.split(' ').map(str::to_owned))
            .for_each(|name| scope.reserve(name));
        Self {
            imports: BTreeSet::new(),
            scope,
            defined: HashMap::new(),
            items: Vec::new(),
        }
    }
}

impl Types {
    /// Notes that `name` comes from `clkern`.
    pub fn import(&mut self, name: &str) -> String {
        self.imports.insert(name.to_owned());
        name.to_owned()
    }

    pub fn convert_param(&mut self, param: &Param, written: bool) -> String {
        self.imports.extend(param.rust_holder().map(str::to_owned));
        let data = param
            .data_type()
            .map(|ty| self.convert(ty, "", Form::Plain).name);
        param.rust_type_around(&data.unwrap_or_default(), Some(written))
    }

    /// The `use` declaration, and then each definition.
    pub fn into_items(mut self) -> Vec<String> {
        if !self.imports.is_empty() {
            self.items.insert(
                0,
                super::render_list("use clkern::{", &Vec::from_iter(self.imports), "};"),
            );
        }
        self.items
    }

    /// `hint` names a record that has no name of its own.
    fn convert(&mut self, ty: &DataType, hint: &str, form: Form) -> RustType {
        let simple = |name: &str| RustType {
            name: name.to_owned(),
            size: c_align(ty),
            align: c_align(ty),
        };
        match ty {
            DataType::Void | DataType::Unshareable { .. } => simple("u8"),
            DataType::Enum(_) | DataType::Scalar(_) => simple(&ty.rust_type()),
            DataType::Vector(..) => simple(&self.import(&ty.rust_type())),
            DataType::Array(element, len) => self.convert(element, hint, form).array(*len),
            DataType::Record(record) => self.convert_record(
                record,
                if record.name.is_empty() {
                    hint
                } else {
                    &record.name
                },
                form,
            ),
        }
    }

    fn convert_record(&mut self, record: &Record, c_name: &str, form: Form) -> RustType {
        let is_packed = record.fields.iter().any(|field| {
            let align = c_align(&field.ty);
            align > record.align || field.offset % align != 0
        });
        let inner_form = if is_packed || record.is_union {
            Form::Dense
        } else {
            form
        };
        let mut scope = Scope::default();
        let mut fields = Vec::new();
        let (mut end, mut align) = (0_u64, 1);
        for field in &record.fields {
            let name = scope.allocate_value_name(&field.name);
            let hint = format!("{c_name}_{name}");
            let mut ty = self.convert(&field.ty, &hint, inner_form);
            let field_align = if is_packed { 1 } else { ty.align };
            if record.is_union {
                ty = self.widen_union_member(ty, &hint, record.size);
            }
            pad(
                &mut fields,
                end,
                field.offset,
                if form == Form::Dense { 1 } else { field_align },
            );
            fields.push(format!("pub {name}: {}", ty.name));
            (end, align) = (field.offset + ty.size, align.max(field_align));
        }
        let is_overaligned = form == Form::Plain && record.align > align;
        let align = if is_overaligned { record.align } else { align };
        pad(
            &mut fields,
            end,
            record.size,
            if form == Form::Dense || is_packed {
                1
            } else {
                align
            },
        );

        let keyword = if record.is_union { "union" } else { "struct" };
        let aligned = format!("C, align({align})");
        let name = match (is_packed, is_overaligned) {
            (false, false) => self.define(c_name, keyword, "C", fields),
            (false, true) => self.define(c_name, keyword, &aligned, fields),
            (true, false) => self.define(c_name, keyword, "C, packed", fields),
            (true, true) => {
                let packed = self.define(&format!("{c_name}_packed"), keyword, "C, packed", fields);
                self.define(
                    c_name,
                    "struct",
                    &aligned,
                    vec![format!("pub packed: {packed}")],
                )
            }
        };
        RustType {
            name,
            size: record.size,
            align,
        }
    }

    /// Makes a member of a union fill all its `size` bytes.
    fn widen_union_member(&mut self, member: RustType, hint: &str, size: u64) -> RustType {
        if member.size == size {
            return member;
        }
        if member.size > 0 && size.is_multiple_of(member.size) && !member.name.starts_with('[') {
            let len = size / member.size;
            return member.array(len);
        }
        let mut fields = vec![format!("pub value: {}", member.name)];
        pad(&mut fields, member.size, size, 1);
        let repr = if size.is_multiple_of(member.align) {
            "C"
        } else {
            "C, packed"
        };
        RustType {
            name: self.define(&format!("{hint}_padded"), "struct", repr, fields),
            size,
            ..member
        }
    }

    fn define(
        &mut self,
        c_name: &str,
        keyword: &'static str,
        repr: &str,
        fields: Vec<String>,
    ) -> String {
        let derive = self.import("ClType");
        let definition = Definition {
            keyword,
            repr: repr.to_owned(),
            fields,
        };
        let name = self.defined.entry((c_name.to_owned(), definition)).or_insert_with_key(|(_, definition)| {
            let name = self.scope.allocate_type_name(c_name);
            let fields: String = definition.fields.iter().map(|field| format!("    {field},\n")).collect();
            self.items.push(format!("#[derive(Clone, Copy, {derive})]\n#[repr({repr})]\npub {keyword} {name} {{\n{fields}}}\n"));
            name
        });
        name.clone()
    }
}

impl RustType {
    fn array(self, len: u64) -> Self {
        Self {
            name: format!("[{}; {len}]", self.name),
            size: self.size * len,
            align: self.align,
        }
    }
}

/// Adds a field for the bytes from `end` to `next`, unless aligning to `align` skips them.
fn pad(fields: &mut Vec<String>, end: u64, next: u64, align: u64) {
    if next > end.next_multiple_of(align) {
        fields.push(format!("pub _pad{end}: [u8; {}]", next - end));
    }
}

fn c_align(ty: &DataType) -> u64 {
    match ty {
        DataType::Void | DataType::Unshareable { .. } => 1,
        DataType::Enum(_) => 4,
        DataType::Scalar(scalar) => scalar.size(),
        DataType::Vector(scalar, lanes) => scalar.size() * u64::from(lanes.next_power_of_two()),
        DataType::Array(element, _) => c_align(element),
        DataType::Record(record) => record.align,
    }
}
