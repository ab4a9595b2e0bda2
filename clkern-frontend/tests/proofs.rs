//! The prover's precision and soundness: each kernel is proved with buffers that just fit, and with no shorter one.

use clkern_frontend::{
    ArgFact, CheckSet, Checked, Geometry, Headers, Input, Instrumentation, Padding, Target, Unit,
    Variant,
};

const N: i32 = 1000;
const GROUP: u64 = 64;

fn check_source(source: &str) -> Checked {
    let input = Input {
        path: "k.cl".into(),
        text: source.as_bytes().to_vec().into(),
        ..Input::default()
    };
    Unit::parse(&input, &Target::common(), &mut Headers::default())
        .and_then(|unit| unit.check(0))
        .unwrap_or_else(|error| panic!("{error}"))
}

/// A kernel over 1,024 work-items whose `n` is 1,000, and whose `r` is 3.
fn build_kernel(body: &str) -> Checked {
    let lid = if body.contains("lid") {
        "get_local_id(0)"
    } else {
        "0"
    };
    check_source(&format!(
        "int inside(int i, int n) {{ return clamp(i, 0, n - 1); }}
        kernel void k(global int *a, global const int *data, int n, int r) {{
            int i = get_global_id(0), lid = {lid}, size = {GROUP};
            {body}
        }}"
    ))
}

fn get_needed_checks(kernel: &Checked, len: u64) -> CheckSet {
    let memory = |len| ArgFact::Memory {
        bytes: 4 * len,
        align: 16,
    };
    let args = [
        memory(len),
        memory(1 << 20),
        ArgFact::Value(&N.to_ne_bytes()),
        ArgFact::Value(&3i32.to_ne_bytes()),
    ];
    kernel.needed_checks(
        &Geometry {
            global: [1024, 1, 1],
            local: [GROUP, 1, 1],
        },
        &args,
    )
}

fn is_proved(kernel: &Checked, len: u64) -> bool {
    kernel
        .explain(get_needed_checks(kernel, len))
        .iter()
        .all(|access| access.proved)
}

#[test]
fn each_idiom_is_proved_exactly_up_to_its_length() {
    let idioms = [
        ("a[i] = 0;", 1024),
        ("if (i >= n) return; a[i] = 0;", 1000),
        ("if (i != 0 && i < n) a[i - 1] = 0;", 999),
        ("bool ok = (i > 0) & (i < n); if (ok) a[i - 1] = 0;", 999),
        ("if ((uint)(i - 5) < n) a[i - 5] = 0;", 1000),
        ("a[inside(i - 7, n)] = 0;", 1000),
        (
            "int x = i % 10, y = i / 10; if (min(x, y) < 2 || max(x, y) >= 8) return;
             for (int d = -2; d <= 2; d++) a[(y + d) * 10 + x + d] = 0;",
            100,
        ),
        ("if (min(i, data[0]) < 8) a[i] = 0;", 1024),
        (
            "int low = min(i / r * r + r, n), high = min(low + r, n);
             while (low < high) { int at = (low + high) / 2; if (a[at]) low = at + 1; else high = at; }",
            1000,
        ),
        (
            "int j = data[i]; if (j < 0) j = 0; if (j >= n) j = n - 1; a[j] = 0;",
            1000,
        ),
        ("if (data[i] >= 0 && data[i] < n) a[data[i]] = 0;", 1000),
        ("a[(uint)data[i] % n] = 0;", 1000),
        ("a[data[i] & 255] = 0;", 256),
        ("a[(uchar)data[i] >> 4] = 0;", 16),
        ("a[i ^ 33] = 0;", 1024),
        ("if (i < n) a[i / r * r + i % r] = 0;", 1000),
        (
            "for (int j = i; j < n; j += get_global_size(0)) a[j] = 0;",
            1000,
        ),
        ("for (int j = n - 1; j >= 0; j--) a[j] = 0;", 1000),
        ("for (uint j = n; j--;) a[j] = 0;", 1000),
        ("for (int j = 0; j != n; j++) a[j] = 0;", 1000),
        ("int j = 0; do a[j] = 0; while (++j < n);", 1000),
        (
            "for (global int *p = a, *end = a + n; p < end; p++) *p = 0;",
            1000,
        ),
        (
            "global int *p = a + i; for (int j = 0; j < r; j++) *p++ = 0;",
            1026,
        ),
        (
            "int k = 0; for (int j = 0; j < n; j++) if (data[j]) a[k++] = 0;",
            1000,
        ),
        (
            "int k = 0; for (int y = -r; y <= r; y++) for (int x = -r; x <= r; x++) a[k++] = 0;",
            49,
        ),
        (
            "int k = 0; for (int y = i - 1; y <= i + 1; y++) for (int x = y - 1; x <= y + 1; x++) a[k++] = 0;",
            9,
        ),
        (
            "int side = 0; for (int j = 0; j < n; j++) { side = 1 - side; a[side * size + lid] = 0; }",
            128,
        ),
        (
            "int low = 0, high = n; while (low < high) { int mid = (low + high) / 2; if (a[mid]) low = mid + 1; else high = mid; }",
            1000,
        ),
        (
            "for (int s = size / 2; s > 0; s >>= 1) { if (lid < s) a[lid + s] = 0; barrier(CLK_LOCAL_MEM_FENCE); }",
            64,
        ),
        (
            "for (int s = 1; s < size; s *= 2) { int at = 2 * s * lid; if (at < size) a[at + s] = 0; barrier(CLK_LOCAL_MEM_FENCE); }",
            64,
        ),
        (
            "int2 at = min((int2)(i, lid), (int2)(9, 4)); a[at.y * 10 + at.x] = 0;",
            50,
        ),
        (
            "const int offsets[] = {0, 3, 1}; for (int j = 0; j < 3; j++) a[i + offsets[j]] = 0;",
            1027,
        ),
        ("vstore4((int4)(0), i, a);", 4096),
        ("if (i < n) a[(i & ~1) + 1] = 0;", 1000),
        ("int x = i % 32, y = i / 32; a[(y / 8 * 4 + x / 8) * 64 + y % 8 * 8 + x % 8] = 0;", 1024),
        ("int step = r + 1, low = i & (step - 1); a[2 * (i - low) + low + step] = 0;", 2048),
        ("a[i & -(r + 1)] = 0;", 1021),
        ("a[i ^ 1 << r] = 0;", 1024),
        ("uint j = (uint)data[i] % n; while (a[j]) j = (j + 1) % n;", 1000),
        ("if (i >= n) return; for (int j = i; a[j];) { j += r; if (j >= n) j -= n; }", 1000),
        ("int j = 0; while (j < n) j = 2 * j + 1 + (data[j] > 0); a[j - n] = 0;", 1001),
        ("int j = 0; for (; j + 4 <= n; j += 4) a[j + 3] = 0; for (; j < n; j++) a[j] = 0;", 1000),
        ("global int *p = a + i; for (int y = 0; y < r; y++) for (int x = 0; x < r; x++, p += n) *p = 0;", 9024),
        ("int2 at = (int2)(i, data[i]) - r; if (!any(at < 0 || at >= 10)) a[at.y * 10 + at.x] = 0;", 100),
        ("uint2 at = (uint2)(data[i], i); if (all(at < (uint2)(r, n))) a[at.y * r + at.x] = 0;", 3000),
        ("int2 at = (int2)(i); at = at >= n ? at - n : at; a[at.y] = 0;", 1000),
        (
            "int u = data[i] + r, v = data[i + 1] - r; if (u >= 0 && u < r && v >= 0 && v < n) a[v * r + u] = 0;",
            3000,
        ),
        (
            "int j = n - 1; while (j > 0 && data[j]) j--; a[j] = 0;",
            1000,
        ),
        (
            "switch (data[i]) { case 1: a[1] = 0; case 2: a[2] = 0; break; default: a[0] = 0; }",
            3,
        ),
    ];
    let is_misproved = |&(body, len): &(&str, u64)| {
        // In both orders, so that neither proof is reused where it does not hold.
        let [fitting_first, short_first] = [build_kernel(body), build_kernel(body)];
        [
            is_proved(&fitting_first, len),
            !is_proved(&fitting_first, len - 1),
            !is_proved(&short_first, len - 1),
            is_proved(&short_first, len),
        ] != [true; 4]
    };
    let failures: Vec<_> = idioms.iter().filter(|idiom| is_misproved(idiom)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn wrapping_and_aliased_updates_are_never_proved() {
    for body in [
        "a[i * 0x400000] = 0;",
        "a[(char)i] = 0;",
        "a[abs(data[i]) % n - 1] = 0;",
        "a[data[i] % n] = 0;",
        "for (uint j = n; j >= 0; j--) a[j] = 0;",
        "for (int j = 0; j < n; j++) { a[j] = 0; j -= data[j]; }",
        "for (int j = 0; j < n; j++) { int *p = &j; *p -= 2; a[j] = 0; }",
        "const int k = 0; *(int *)&k = -1; const int table[] = {k}; a[table[0]] = 0;",
        "int j = n; while (data[j & 7]) j--; a[j] = 0;",
        "int2 at = (int2)(data[i], 0); if (any(at >= 0 && at < n)) a[at.x] = 0;",
        "int2 at = (int2)(data[i], 0); if (!all(at < 0 || at >= n)) a[at.x] = 0;",
        "a[select((int2)(-1), (int2)(0), (int2)(1)).x] = 0;",
        "int j = 0; while (j < n) j += data[data[i]] & 7; barrier(CLK_LOCAL_MEM_FENCE); a[j - n] = 0;",
        "int j = -1; if (data[i]) goto late; j = 0; late: a[j] = 0;",
    ] {
        assert!(!is_proved(&build_kernel(body), 1 << 31), "{body}");
    }
}

fn describe_kernel(body: &str) -> Instrumentation {
    let kernel = build_kernel(body);
    kernel.describe_instrumentation(Variant {
        checks: get_needed_checks(&kernel, 1024),
        padding: Default::default(),
        has_offsets: true,
    })
}

#[test]
fn a_local_value_needs_a_uniformity_check_only_if_it_may_race() {
    let has_uniformity_check = |before: &str, after: &str| {
        describe_kernel(&format!(
            "#define sync barrier(CLK_LOCAL_MEM_FENCE)
             local int flag, flags[2]; local int *alias = &flag;
             for (;;) {{ sync; {before} if (flag + flags[r & 1]) break; {after} }}"
        ))
        .uniformity_check_count
            > 0
    };
    assert!(!has_uniformity_check("flag = lid; sync;", ""));
    assert!(!has_uniformity_check("", "sync; flag = lid;"));
    assert!(!has_uniformity_check(
        "if (r) { sync; atomic_inc(alias); sync; }",
        ""
    ));
    for (before, after) in [
        ("flag = lid;", ""),
        ("", "flags[1] = lid;"),
        ("", "*alias = lid;"),
        ("atomic_inc(alias); if (r) sync;", ""),
        ("flag = lid; barrier(CLK_GLOBAL_MEM_FENCE);", ""),
        ("for (int j = 0; j < r; j++) { sync; flag = lid; }", ""),
        ("for (;;) { flag = lid; if (r) break; sync; }", ""),
        ("flag = lid; switch (r) { case 1: sync; case 2: i++; }", ""),
        ("if (flags[lid & 1]) break;", ""),
    ] {
        assert!(has_uniformity_check(before, after), "{before} … {after}");
    }
}

#[test]
fn local_memory_is_zeroed_unless_it_is_written_first() {
    let is_zeroed = |store: &str| {
        describe_kernel(&format!(
            "local int tile[64]; {store} barrier(CLK_LOCAL_MEM_FENCE); a[i] = tile[63 - lid];"
        ))
        .zeroed_variables
        .contains(&"tile".into())
    };
    assert!(!is_zeroed("tile[lid] = i;"));
    assert!(!is_zeroed("if (i < 2 * n) tile[lid] = i;"));
    assert!(is_zeroed("if (i < n) tile[lid] = i;"));
    assert!(is_zeroed("tile[lid / 2] = i;"));
    let halves = |test: &str| format!("if ({test}) {{ tile[lid] = i; tile[lid + 32] = i; }}");
    assert!(!is_zeroed(&halves("lid < 32")));
    assert!(is_zeroed(&halves("lid < 31")) && is_zeroed(&halves("lid < 32 && i < n")));
    let strided_fill =
        |body: &str| format!("if (lid < 10) for (int j = lid; j < 64; j += 10) {{ {body} }}");
    assert!(!is_zeroed(&strided_fill("tile[j] = i;")));
    assert!(!is_zeroed(&strided_fill("tile[j / 8 * 8 + j % 8] = i;")));
    for early_exit in [
        "if (data[j]) break;",
        "if (data[j]) continue;",
        "if (j == 63) break;",
        "a[data[j]] = 0;",
    ] {
        assert!(
            is_zeroed(&strided_fill(&format!("{early_exit} tile[j] = i;"))),
            "{early_exit}"
        );
    }
}

#[test]
fn a_private_array_is_zeroed_unless_it_is_filled_first() {
    let is_zeroed = |fill: &str, end: &str| {
        describe_kernel(&format!(
            "int kept[8], count = 0; {fill} for (int j = 0; j < {end}; j++) a[i] += kept[j];"
        ))
        .zeroed_variables
        .contains(&"kept".into())
    };
    let fill = "for (int j = 0; j < r; j++) kept[j] = j;";
    assert!(!is_zeroed(fill, "r"));
    assert!(is_zeroed(fill, "r + 1"));
    assert!(is_zeroed("for (int j = 1; j < r; j++) kept[j] = j;", "r"));
    assert!(is_zeroed(
        "for (int j = 0; j < r; j++) if (data[j]) kept[j] = j;",
        "r"
    ));
    assert!(!is_zeroed(
        "for (int j = 0; j < 8; j++) if (data[j]) kept[count++] = j;",
        "count"
    ));
    let stack = |ty: &str, test: &str, push: &str| {
        format!(
            "{ty} top = 0; kept[top++] = i;
             while ({test}) {{ int node = kept[--top]; if (data[node]) {{ {push} kept[top++] = node + 1; }} }}"
        )
    };
    assert!(!is_zeroed(
        &stack("int", "top > 0", "kept[top++] = 2 * node;"),
        "0"
    ));
    assert!(!is_zeroed(
        &stack("uint", "top", "kept[top] = 2 * node; top++;"),
        "0"
    ));
    assert!(is_zeroed(&stack("int", "top > 0", "top += 2;"), "0"));
    assert!(is_zeroed(&stack("int", "top >= 0", ""), "0"));
    assert!(is_zeroed(&stack("uint", "top", "top -= 2;"), "0"));
    // A fault would exit the loop early, and a work-item that others wait for must continue.
    let faulting_fill =
        "int end = data[i] & 7; for (int j = 0; j < end; j++) kept[j] = data[data[j]];";
    assert!(!is_zeroed(faulting_fill, "end"));
    assert!(is_zeroed(
        &format!("{faulting_fill} barrier(CLK_LOCAL_MEM_FENCE);"),
        "end"
    ));
}

#[test]
fn a_kernel_that_guards_itself_gets_no_second_guard() {
    let is_guarded = |body: &str| {
        let kernel = build_kernel(body);
        let padding = Padding {
            dimensions: 1,
            is_wide: false,
            coarse_axis: None,
        };
        kernel
            .describe_instrumentation(Variant {
                checks: get_needed_checks(&kernel, 4096),
                padding,
                has_offsets: false,
            })
            .reads_grid_size
    };
    assert!(!is_guarded("if (i < n) a[i] = 0;"));
    assert!(!is_guarded(
        "int j = 2 * i; if (j >= 2 * n) return; a[j] = 0;"
    ));
    assert!(is_guarded("if (i < 2 * n) a[i] = 0;"));
    assert!(is_guarded("int own = data[i]; if (i < n) a[i] = own;"));
    assert!(is_guarded("if (i < n) a[i] = 0; else a[0] = 1;"));
    assert!(is_guarded("if ((uchar)i < 7) a[0] = 0;"));
}

#[test]
fn a_monotonic_index_check_is_hoisted_only_before_the_increment() {
    let is_versioned = |loop_source: &str| {
        let start = "int j = data[i], end = data[i + 1]; global int *p = a + j, *q = a + end;";
        describe_kernel(&format!("{start} {loop_source}")).hoisted_check_count > 0
    };
    for loop_source in [
        "while (j < end) { int x = a[j]; j += x > 0; }",
        "while (r && j < end && a[j]) j++;",
        "while (j < end) if (data[j & 7]) j += 2; else a[j++] = 0;",
        "for (; p < q; p += 2) *p = 0;",
    ] {
        assert!(is_versioned(loop_source), "{loop_source}");
    }
    for loop_source in [
        "while (j < end) a[++j] = 0;",
        "while (j < end) { if (r) j++; a[j] = 0; }",
        "while (j < end) a[j--] = 0;",
        "while (j < end) { a[j] = 0; j += r; }",
        "while (j < end) { a[j++] = 0; end++; }",
        "while (a[j] && j < end) j++;",
        "while (j < end || r) a[j++] = 0;",
        "do a[j++] = 0; while (j < end);",
        "while (p < q) { p[1] = 0; p++; }",
    ] {
        assert!(!is_versioned(loop_source), "{loop_source}");
    }
}

#[test]
fn affine_index_checks_are_hoisted() {
    let is_hoisted = |index: &str| {
        describe_kernel(&format!(
            "int row = data[i]; for (int j = 0; j < n; j++) a[{index}] = 0;"
        ))
        .hoisted_check_count
            > 0
    };
    assert!(is_hoisted("row + j") && is_hoisted("(size_t)row * r - (long)j * r"));
    assert!(
        !is_hoisted("row + j * j")
            && !is_hoisted("(long)(row + j)")
            && !is_hoisted("(short)(row + j)")
    );
}

#[test]
fn pointers_in_bounds_are_compared_as_written() {
    let subtracts = |end: &str| {
        describe_kernel(&format!(
            "for (global int *p = a, *end = {end}; p < end; p++) *p = 0;"
        ))
        .pointer_difference_count
            > 0
    };
    assert!(!subtracts("a + n"));
    assert!(subtracts("a - n"));
}

#[test]
fn an_always_true_guard_needs_no_uniformity_check() {
    let has_uniformity_check = |limit: &str| {
        describe_kernel(&format!(
            "if (i >= {limit} || r < 0) return; barrier(CLK_LOCAL_MEM_FENCE); a[i] = 0;"
        ))
        .uniformity_check_count
            > 0
    };
    assert!(!has_uniformity_check("2 * n"));
    assert!(has_uniformity_check("n"));
}
