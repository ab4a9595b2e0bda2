//! The overload that a built-in call selects on a device with given extensions.

use clkern_frontend::{Headers, Input, Target, Unit};

/// Whether `call` has a result of `size` bytes.
fn has_size(extensions: &[&str], call: &str, size: usize) -> bool {
    let mut target = Target::common();
    (target.extensions).extend(extensions.iter().map(|&name| name.to_owned()));
    let text = format!("kernel void k() {{ int same[sizeof({call}) == {size} ? 1 : -1]; }}");
    let input = Input {
        text: text.into_bytes().into(),
        ..Input::default()
    };
    Unit::parse(&input, &target, &mut Headers::default()).is_ok_and(|unit| unit.check(0).is_ok())
}

#[test]
fn narrow_sub_group_operands_are_promoted_only_without_an_overload() {
    const EXTENDED: &[&str] = &["cl_khr_subgroup_extended_types"];
    const INTEL_CHAR: &[&str] = &["cl_intel_subgroups_char"];
    for (extensions, call, size) in [
        (&[][..], "sub_group_reduce_add((uchar)1)", 4),
        (EXTENDED, "sub_group_reduce_add((uchar)1)", 1),
        (EXTENDED, "sub_group_scan_exclusive_min((short)1)", 2),
        (EXTENDED, "sub_group_broadcast((char)1, 0)", 1),
        (EXTENDED, "sub_group_reduce_max((bool)1)", 4),
        (EXTENDED, "sub_group_any((uchar)1)", 4),
        (&[], "sub_group_shuffle((ushort)1, 0)", 2),
        (INTEL_CHAR, "sub_group_reduce_add((uchar)1)", 4),
        (INTEL_CHAR, "intel_sub_group_reduce_add((uchar)1)", 1),
        (INTEL_CHAR, "intel_sub_group_shuffle((char)1, 0)", 1),
        (INTEL_CHAR, "intel_sub_group_shuffle((short)1, 0)", 4),
    ] {
        assert!(
            has_size(extensions, call, size),
            "{call} with {extensions:?}"
        );
        assert!(!has_size(extensions, call, size * 2), "{call}");
    }
}
