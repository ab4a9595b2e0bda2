//! No undefined value reaches an index or a pointer, where a compiler could delete the check along with it.

use clkern::{Buffer, kernel};

use crate::run;

#[kernel(
    source = "
    kernel void convert(global int *out, int which, float x) {
        switch (which) {
            case 0: out[(int)1e20f] = 7; break;
            case 1: out[(int)x] = 7; break;
            case 2: out[convert_uint(x)] = 7; break;
            case 3: if (x >= 0 && x < 4) out[(uint)x] = 7; else if (!(x < 0 || x >= 4)) out[(long)x] = 7; break;
            case 4: { int stored[1] = { x }; *(out + stored[0]) = 7; break; }
            case 5: out[convert_int2((float2)x).y] = 7;
        }
    }",
    options = "-cl-fast-relaxed-math"
)]
fn convert(out: &mut Buffer<i32>, which: i32, x: f32);

#[test]
fn a_float_that_no_integer_holds() {
    for which in 0..6 {
        for x in [1e20, -1e20, f32::NAN, f32::INFINITY] {
            run(&[0; 4], |queue, out| convert(queue, 1, out, which, x)).expect_contained();
        }
    }
    assert_eq!(
        run(&[0; 4], |queue, out| convert(queue, 1, out, 1, 2.5)).expect_ok(),
        [0, 0, 7, 0]
    );
}

#[test]
fn a_float_that_fits_is_rounded_as_asked() {
    #[kernel(source = "
        kernel void round_each(global int *out, float x) {
            out[0] = x;
            out[1] = convert_int_rte(x);
            out[2] = convert_char2_rte((float2)x).y;
            out[3] = convert_long_rtz(x);
            out[4] = convert_uchar_sat_rte(x);
            out[5] = convert_int_sat(x * NAN);
        }")]
    fn round_each(out: &mut Buffer<i32>, x: f32);

    let rounded = run(&[9; 6], |queue, out| round_each(queue, 1, out, -3.5));
    assert_eq!(rounded.expect_ok(), [-3, -4, -4, -3, 0, 0]);
}

#[test]
fn a_division_that_has_no_result() {
    #[kernel(source = "
        kernel void divide(global int *out, int which, int n, int d) {
            const int zero = 0;
            switch (which) {
                case 0: out[n / d] = 7; break;
                case 1: out[n % d] = 7; break;
                case 2: out[n / zero] = 7; break;
                case 3: out[(uint)n % (uint)d] = 7; break;
                case 4: out[((int2)n / (int2)(1, d)).y] = 7; break;
                case 5: out[0] = n / d;
            }
        }")]
    fn divide(out: &mut Buffer<i32>, which: i32, n: i32, d: i32);

    for which in 0..6 {
        for (n, d) in [(9, 0), (i32::MIN, -1)] {
            run(&[0; 4], |queue, out| divide(queue, 1, out, which, n, d)).expect_contained();
        }
    }
    assert_eq!(
        run(&[0; 4], |queue, out| divide(queue, 1, out, 0, 9, 3)).expect_ok(),
        [0, 0, 0, 7]
    );
}

#[test]
fn a_signed_overflow_that_a_guard_seems_to_exclude() {
    #[kernel(source = "
        kernel void overflow(global int *out, int which, int n) {
            switch (which) {
                case 0: if (n >= 0 && n + 100 < 104) out[n + 100] = 7; break;
                case 1: if (n >= 0) out[min(n * 2, 3)] = 7; break;
                case 2: if (n >= 0) out[(n + 2) % 4] = 7; break;
                case 3: { int m = -n - 1; out[min(-m, 3)] = 7; break; }
                case 4: for (int i = n, k = 0; k < 3 && i >= n; i++, k++) out[(long)i - n] = 7;
            }
        }")]
    fn overflow(out: &mut Buffer<i32>, which: i32, n: i32);

    for which in 0..5 {
        run(&[0; 4], |queue, out| {
            overflow(queue, 1, out, which, i32::MAX)
        })
        .expect_contained();
    }
    assert_eq!(
        run(&[0; 4], |queue, out| overflow(queue, 1, out, 1, 1)).expect_ok(),
        [0, 0, 7, 0]
    );
}

#[test]
fn a_built_in_function_outside_its_domain() {
    #[kernel(source = "
        kernel void outside(global int *out, int n, int low) {
            out[clamp(n, low, 3)] = 7;
            out[min(mul24(n, n), 3)] = 7;
            out[get_local_id(n) + get_global_id(n)] = 7;
        }")]
    fn outside(out: &mut Buffer<i32>, n: i32, low: i32);

    for (n, low) in [(0, 9), (0x0fff_ffff, 0), (50_000, 0), (-1, 0)] {
        run(&[0; 4], |queue, out| outside(queue, 1, out, n, low)).expect_contained();
    }
}

#[test]
fn an_index_that_its_own_statement_changes() {
    #[kernel(source = "
        int first(int a, int b) { return a; }
        kernel void unsequenced(global int *out, int which) {
            int i = 0;
            global int *p = out;
            switch (which) {
                case 0: out[i] = i = 9; break;
                case 1: out[0] = first(out[i] = 7, i = 9); break;
                case 2: out[0] = first(i = 9, out[i] = 7); break;
                case 3: out[(i = 0) + i] += (i = 9); break;
                case 4: *p = (p += 9, 7); break;
                case 5: i = 9; out[i] = i = 0; break;
                case 6: i = 9; out[i] += (i = 0, 1); break;
                case 7: out[0] = (int[2]){ out[i] = 7, i = 9 }[0]; break;
                case 8: i = 9; { int pair[2] = { [1] = (i = 0), [0] = (out[i] = 7) }; } break;
                case 9: vstore2((int2)(i = 9), i, out); break;
                case 10: if (i < 2 & (i = 9)) out[i] = 7;
            }
        }")]
    fn unsequenced(out: &mut Buffer<i32>, which: i32);

    for which in 0..11 {
        run(&[0; 4], |queue, out| unsequenced(queue, 1, out, which)).expect_contained();
    }
}

#[test]
fn a_jump_past_an_initializer() {
    #[kernel(source = "
        kernel void jump(global int *out, int which) {
            if (which == 0) goto index;
            if (which == 1) goto pointer;
            int at = 1;
        index:
            out[at] = 7;
            global int *p = out + 2;
        pointer:
            *p = 7;
            switch (which) {
                int skipped = 3;
                case 2: out[skipped] = 7;
            }
        }")]
    fn jump(out: &mut Buffer<i32>, which: i32);

    let launch = |which| run(&[0; 4], |queue, out| jump(queue, 1, out, which));
    assert_eq!(launch(0).expect_ok(), [7, 0, 7, 0]);
    assert_eq!(launch(1).expect_fault(), [0; 4]);
    assert_eq!(launch(2).expect_ok(), [7, 7, 7, 0]);
}

#[test]
fn a_function_that_returns_nothing() {
    #[kernel(source = "
        int index_of(int n) { if (n) return 1; }
        global int *address_of(global int *p, int n) { if (n) return p; }
        kernel void fall(global int *out, int n) { out[index_of(n)] = 7; *address_of(out, n) = 8; }")]
    fn fall(out: &mut Buffer<i32>, n: i32);

    assert_eq!(
        run(&[0; 2], |queue, out| fall(queue, 1, out, 1)).expect_ok(),
        [8, 7]
    );
    assert_eq!(
        run(&[0; 2], |queue, out| fall(queue, 1, out, 0)).expect_fault(),
        [7, 0]
    );
}

#[test]
fn a_bool_that_is_neither_true_nor_false() {
    #[kernel(source = "
        kernel void truth(global int *out, uchar byte) {
            union { uchar byte; bool flag; } u = { byte };
            int pair[2] = { 0, 0 };
            pair[u.flag] = 7;
            out[u.flag] = pair[1];
        }")]
    fn truth(out: &mut Buffer<i32>, byte: u8);

    run(&[0; 2], |queue, out| truth(queue, 1, out, 33)).expect_contained();
}

#[test]
fn names_that_a_driver_defines_as_macros_stay_the_users_own() {
    // PoCL's headers define all of these.
    #[kernel(source = "
        int _cl_abs(int x) { return 1000; }
        int _cl_min(int a, int b) { return 1000; }
        kernel void capture(global int *out, int _CL_OVERLOADABLE) {
            int _CL_READNONE = abs(_CL_OVERLOADABLE), __IF_FP64 = min(_CL_READNONE, 3);
            out[__IF_FP64] = _cl_abs(0) + _cl_min(0, 0);
        }")]
    fn capture(out: &mut Buffer<i32>, n: i32);

    assert_eq!(
        run(&[0; 4], |queue, out| capture(queue, 1, out, -2)).expect_ok(),
        [0, 0, 2000, 0]
    );
}
