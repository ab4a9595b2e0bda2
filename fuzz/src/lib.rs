//! What both fuzz targets do with a source: every stage of the front end, none of which may panic or hang.

use clkern_frontend::{
    ArgFact, CheckSet, Geometry, Headers, Input, Options, Padding, ParamKind, Target, Unit,
    Variant, reachable_headers,
};

/// Reads `text` as a main file that can also include itself, as `"k.cl"`.
pub fn run_front_end(text: &[u8]) {
    let options = ["", "-cl-std=CL2.0", "-cl-std=CL3.0"][text.len() % 3];
    let input = Input {
        path: "k.cl".into(),
        text: text.to_vec().into(),
        options: Options::parse(options).unwrap(),
        ..Input::default()
    };
    let mut headers = Headers::from_iter([("k.cl", text.to_vec())]);
    _ = reachable_headers(&input, &mut headers);
    let unit = match Unit::parse(&input, &Target::common(), &mut headers) {
        Ok(unit) => unit,
        Err(error) => return drop(error.to_string()),
    };
    unit.type_errors().for_each(|error| drop(error.to_string()));
    for (index, signature) in unit.kernels().iter().enumerate() {
        unit.emit_unchecked(index, true);
        let Ok(checked) = unit.check(index).map_err(|error| error.to_string()) else {
            continue;
        };
        for (size, byte) in [(64, 1), (u64::MAX, 0xff), (1 << 32, 0x7f)] {
            let value = [byte; 8];
            let facts = signature.params.iter().map(|param| match &param.kind {
                ParamKind::Value(clkern_frontend::DataType::Scalar(scalar)) => {
                    ArgFact::Value(&value[..scalar.size() as usize])
                }
                ParamKind::Value(_) => ArgFact::Value(&value),
                ParamKind::Pointer { .. } => ArgFact::Memory {
                    bytes: size,
                    align: 4,
                },
                ParamKind::Image(..) => ArgFact::Image([size, 1, 1]),
                ParamKind::Sampler => ArgFact::Sampler,
            });
            let geometry = Geometry {
                global: [size, 1, 1],
                local: [1; 3],
            };
            let facts: Vec<_> = facts.collect();
            let checks = checked.needed_checks(&geometry, &facts);
            let races = checked.check_races(&geometry, &facts).unwrap_or_default();
            checked.explain_with_races(checks, races);
            if size == 64 {
                checked.emit(Variant {
                    checks,
                    padding: Padding {
                        dimensions: if checked.usage().depends_on_work_group {
                            0
                        } else {
                            3
                        },
                        is_wide: false,
                        coarse_axis: (!checked.usage().depends_on_work_group).then_some(0),
                    },
                    has_offsets: false,
                });
            }
        }
        checked.emit(Variant {
            checks: CheckSet::ALL,
            padding: Padding::default(),
            has_offsets: true,
        });
    }
    unit.expand();
}
