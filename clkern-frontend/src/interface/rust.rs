//! What the parts of a signature become in Rust.

use super::{DataType, ImageShape, Param, ParamKind, Scalar, Signature, Space, Usage};

impl Scalar {
    /// The Rust type.
    pub const fn rust_name(self) -> &'static str {
        self.rust_names().0
    }

    /// The name of its Rust vector types, without the lane count.
    pub const fn rust_vector_stem(self) -> &'static str {
        self.rust_names().1
    }

    const fn rust_names(self) -> (&'static str, &'static str) {
        match self {
            Self::Char => ("i8", "Char"),
            Self::UChar => ("u8", "UChar"),
            Self::Short => ("i16", "Short"),
            Self::UShort => ("u16", "UShort"),
            Self::Int => ("i32", "Int"),
            Self::UInt => ("u32", "UInt"),
            Self::Long => ("i64", "Long"),
            Self::ULong => ("u64", "ULong"),
            Self::Half => ("half::f16", "Half"),
            Self::Float => ("f32", "Float"),
            Self::Double => ("f64", "Double"),
        }
    }
}

impl ImageShape {
    /// The Rust type.
    pub const fn rust_name(self) -> &'static str {
        match self {
            Self::Image1d => "Image1d",
            Self::Image1dArray => "Image1dArray",
            Self::Image1dBuffer => "Image1dBuffer",
            Self::Image2d => "Image2d",
            Self::Image2dArray => "Image2dArray",
            Self::Image3d => "Image3d",
        }
    }
}

impl DataType {
    fn holds(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(element, _) => element.holds(test),
                Self::Record(record) => record.fields.iter().any(|field| field.ty.holds(test)),
                _ => false,
            }
    }

    /// The Rust type. A struct or union keeps its C name, and `void` becomes `u8`.
    pub fn rust_type(&self) -> String {
        match self {
            Self::Void => "u8".to_owned(),
            Self::Scalar(scalar) => scalar.rust_name().to_owned(),
            Self::Vector(scalar, lanes) => format!("{}{lanes}", scalar.rust_vector_stem()),
            Self::Enum(_) => "i32".to_owned(),
            Self::Array(element, len) => format!("[{}; {len}]", element.rust_type()),
            Self::Record(record) => record.name.clone(),
            Self::Unshareable { .. } => "_".to_owned(),
        }
    }
}

impl Param {
    /// The type of its value or elements; `None` for an image or a sampler.
    pub fn data_type(&self) -> Option<&DataType> {
        match &self.kind {
            ParamKind::Value(ty) | ParamKind::Pointer { pointee: ty, .. } => Some(ty),
            ParamKind::Image(..) | ParamKind::Sampler => None,
        }
    }

    /// Whether its type, or any element or field inside that, passes `test`.
    pub fn holds(&self, test: fn(&DataType) -> bool) -> bool {
        self.data_type().is_some_and(|ty| ty.holds(test))
    }

    /// The type to declare this parameter with. `written` is as for [`Self::needs_mut`].
    pub fn rust_type(&self, written: Option<bool>) -> String {
        let data = self.data_type().map(DataType::rust_type);
        self.rust_type_around(&data.unwrap_or_default(), written)
    }

    /// The same, where its value or elements are called `data` in Rust.
    pub fn rust_type_around(&self, data: &str, written: Option<bool>) -> String {
        let reference = |mutable| if mutable { "&mut " } else { "&" };
        let holder = self.rust_holder().unwrap_or_default();
        match &self.kind {
            ParamKind::Value(_) => data.to_owned(),
            ParamKind::Pointer {
                space: Space::Local,
                ..
            } => format!("{holder}<{data}>"),
            ParamKind::Pointer { is_const, .. } => {
                format!(
                    "{}{holder}<{data}>",
                    reference(written.unwrap_or(!is_const))
                )
            }
            ParamKind::Image(_, access) => format!("{}{holder}", reference(access.writes())),
            ParamKind::Sampler => format!("&{holder}"),
        }
    }

    /// The type of clkern's that passes it; `None` for a value.
    pub fn rust_holder(&self) -> Option<&'static str> {
        Some(match &self.kind {
            ParamKind::Value(_) => return None,
            ParamKind::Pointer {
                space: Space::Local,
                ..
            } => "Local",
            ParamKind::Pointer { .. } => "Buffer",
            ParamKind::Image(shape, _) => shape.rust_name(),
            ParamKind::Sampler => "Sampler",
        })
    }

    /// Whether a buffer for this parameter must be `&mut`, must be `&`, or (`None`) may be either.
    ///
    /// `written` tells whether the kernel may write through it; `None` if nobody knows.
    pub fn needs_mut(&self, written: Option<bool>) -> Option<bool> {
        let is_const = matches!(self.kind, ParamKind::Pointer { is_const: true, .. });
        written.filter(|&written| written || is_const)
    }
}

impl Signature {
    /// For each parameter, the `written` of [`Param::needs_mut`], given what is known of the body.
    ///
    /// If the body cannot be analyzed, only a `const` pointer counts as unwritten.
    pub fn written(&self, usage: Option<&Usage>) -> Vec<Option<bool>> {
        let declared = |param: &Param| match param.kind {
            ParamKind::Pointer { is_const, .. } => (!is_const).then_some(true),
            ParamKind::Image(_, access) => Some(access.writes()),
            ParamKind::Value(_) | ParamKind::Sampler => Some(false),
        };
        match usage {
            Some(usage) => usage
                .params
                .iter()
                .map(|param| Some(param.written))
                .collect(),
            None => self.params.iter().map(declared).collect(),
        }
    }
}

/// Whether two names differ only in case and underscores.
pub const fn names_alike(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([b'_', rest @ ..], _) => a = rest,
            (_, [b'_', rest @ ..]) => b = rest,
            ([x, a_rest @ ..], [y, b_rest @ ..]) if x.eq_ignore_ascii_case(y) => {
                (a, b) = (a_rest, b_rest);
            }
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}
