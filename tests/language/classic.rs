//! OpenCL C 1.2.

use crate::{assert_computes, assert_out_of_bounds};

#[test]
fn tables_of_pointers_and_strings() {
    let kernel = (
        r#"constant int odd[] = {1, 3, 5}, even[] = {[2] = 4, [1] = 2};
        constant int *constant tables[] = {even, &odd[0]};"#,
        r#"a[i] = tables[i & 1][i % 3 + n] + "ab"[i & 1];"#,
    );
    assert_computes("", kernel, |i| 2 * (i % 3) + i % 2 + 97 + i % 2);
    assert_out_of_bounds("", (kernel.0, "a[i] = tables[1][n];"), "odd");
}

#[test]
fn pointers_to_pointers_and_to_arrays() {
    let kernel = (
        "void skip(global int **p, int by) { *p += by; }",
        "int grid[2][3] = {1, 2, 3, 4, 5, 6}, (*row)[3] = grid + 1;
        global int *p = a;
        skip(&p, i + n);
        *p = (*row)[i % 3] + (p - a);",
    );
    assert_computes("", kernel, |i| 4 + i % 3 + i);
    assert_out_of_bounds("", kernel, "a");
}

#[test]
fn halves_in_memory() {
    let kernel = (
        "",
        "ushort bits[8];
        vstore_half4_rte((float4)(i, 1, 2, 3), 1 + n, (half *)bits);
        a[i] = vload_half(4, (half *)bits) + vloada_half3(1, (half *)bits).z;",
    );
    assert_computes("", kernel, |i| i + 2);
    assert_out_of_bounds("", kernel, "bits");
}

#[test]
fn functions_with_results_behind_pointers() {
    let kernel = (
        "",
        "float whole[2];
        float part = fract(i + 0.5f, &whole[1 + n]);
        frexp(8.0f, a + i);
        a[i] += whole[1] + 2 * part;",
    );
    assert_computes("", kernel, |i| 4 + i + 1);
    assert_out_of_bounds("", kernel, "whole");
}

#[test]
fn statement_expressions_literals_and_overloads() {
    let kernel = (
        "typedef struct { int x, y; } Pair;
        #define MOST(a, b) ({ __typeof__(a) p = (a), q = (b); p > q ? p : q; })
        __attribute__((overloadable)) int size(int v) { return 1; }
        __attribute__((overloadable)) int size(Pair v) { return v.x + v.y; }",
        "int j = i; a[i] = MOST(j++, 5) + size((Pair){.y = j}) + size(0) + (int[]){10, 20}[(i & 1) + n];",
    );
    assert_computes("", kernel, |i| i.max(5) + i + 1 + 1 + 10 * (1 + i % 2));
}

#[test]
fn lanes_by_name_and_by_number() {
    let kernel = (
        "",
        "int3 v = (int3)(1, 2, 3);
        v.zx = v.xz;
        v.hi = (int2)(i, 9);
        int4 w = v.xxyz > 2 ? (int4)(1) : (int4)(0);
        a[i] = v[2 + n] + w.s0 + w.s2 + v.odd.x;",
    );
    assert_computes("", kernel, |i| i + 1 + 2);
    assert_out_of_bounds("", kernel, "v");
}

#[test]
fn a_loop_unrolled_by_case_labels() {
    let body = "int trip_count = (i + 4) / 4, sum = 0;
        switch ((i + 1) % 4) {
            case 0: do { sum++;
            case 3: sum++;
            case 2: sum++;
            case 1: sum++;
            } while (--trip_count > 0);
        }
        a[i] = sum;";
    assert_computes("", ("", body), |i| i + 1);
}

#[test]
fn a_bool_cast_to_a_vector_sets_every_bit() {
    let body = "bool odd = i & 1; int2 cast = (int2)odd, assigned = true, literal = (int2)(odd);
        a[i] = 100 * cast.y + 10 * assigned.y + literal.y + sizeof true;";
    assert_computes("", ("", body), |i| -99 * (i % 2) - 9);
}

#[test]
fn a_float_in_a_table_is_converted_by_the_device() {
    let body = "int t[2] = { (int)4294967296.0f, 1 }; a[t[n & 1]] = 7;";
    assert_out_of_bounds("", ("", body), "a");
    let table = "constant int half_of_nine = 9 / 2.0f, t[2] = { 1.5f, half_of_nine };";
    assert_computes("", (table, "a[i] = t[i & 1];"), |i| 1 + i % 2 * 3);
}

#[test]
fn single_precision_constants_leave_the_clamp_of_a_double_exact() {
    let body = "double huge = 1e20; a[i] = (int)huge - sizeof 1.0;";
    assert_computes("-cl-single-precision-constant", ("", body), |_| {
        i32::MAX - 4
    });
}

#[test]
fn a_built_in_converts_the_arguments_that_no_overload_takes() {
    let body = "a[i] = (mad24(get_global_id(0), -1, 0) < 0) + 10 * hadd(i, 2.5f) + clz(true);
        a[i] *= min((int2)5, true).y;";
    assert_computes("", ("", body), |i| {
        i32::from(i > 0) + 10 * ((i + 2) / 2) + 31
    });
}

/// With optimization, LLVM turns these into intrinsics that Oclgrind lacks.
#[test]
fn abs_and_a_checked_vector_load() {
    let body = "int4 v = vload4(n, TABLE); a[i] = abs(a[i] - 20) + v.w;";
    let kernel = ("constant int TABLE[4] = {1, 2, 3, 4};", body);
    assert_computes("", kernel, |i| (i - 20).abs() + 4);
    assert_out_of_bounds("", kernel, "TABLE");
}

#[test]
fn oclgrind_needs_no_build_options() {
    crate::oclgrind::passes_cleanly(&["abs_and_a_checked_vector_load"]);
}
