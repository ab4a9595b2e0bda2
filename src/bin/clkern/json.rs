//! The output of `clkern check --json`.

use clkern_frontend::{DataType, Param, ParamKind, Space};
use serde_json::{Value, json};

use crate::source::{Classification, Kernel};

pub fn render_report(kernels: &[Kernel]) -> String {
    format!(
        "{:#}\n",
        json!({ "kernels": kernels.iter().map(describe_kernel).collect::<Value>() })
    )
}

fn describe_kernel(kernel: &Kernel) -> Value {
    let signature = kernel.signature;
    let params = kernel
        .params()
        .map(|(each, written)| describe_param(each, written));
    json!({
        "name": signature.name,
        "file": signature.position.file,
        "line": signature.position.line,
        "safe": matches!(kernel.classification, Classification::Safe(_)),
        "reason": kernel.reason(),
        "params": params.collect::<Value>(),
    })
}

fn describe_param(param: &Param, written: bool) -> Value {
    let (space, ty) = match &param.kind {
        ParamKind::Value(ty) => (Space::Private, format_type(ty)),
        ParamKind::Pointer { space, pointee, .. } => (*space, format_type(pointee)),
        ParamKind::Image(shape, _) => (Space::Global, shape.name().to_owned()),
        ParamKind::Sampler => (Space::Private, "sampler_t".to_owned()),
    };
    json!({
        "name": param.name,
        "space": space.name(),
        "type": ty,
        "pointer": matches!(param.kind, ParamKind::Pointer { .. }),
        "written": written,
    })
}

fn format_type(mut ty: &DataType) -> String {
    let mut lengths = String::new();
    let element = loop {
        match ty {
            DataType::Array(element, len) => {
                lengths += &format!("[{len}]");
                ty = element;
            }
            DataType::Void => break "void".to_owned(),
            DataType::Scalar(scalar) => break scalar.name().to_owned(),
            DataType::Vector(scalar, lanes) => break format!("{}{lanes}", scalar.name()),
            DataType::Enum(name) => break format!("enum {name}"),
            DataType::Record(record) => {
                break format!(
                    "{} {}",
                    if record.is_union { "union" } else { "struct" },
                    record.name
                );
            }
            DataType::Unshareable { spelling, .. } => break spelling.clone(),
        }
    };
    element.trim_end().to_owned() + &lengths
}
