//! Casts keep their object's bounds, and may misalign a pointer.

use clkern::{Buffer, Error, kernel};

use crate::run;

#[test]
fn a_cast_that_raises_alignment_is_an_unaligned_access() {
    #[kernel(source = "
        typedef struct { int4 lanes; } Wide;
        void twice(global int4 *v) { *v *= 2; }
        kernel void wide(global int *p, int at) {
            int stack[5] = { 0, 10, 10, 10, 10 };
            *(global int4 *)(p + at) += *(int4 *)(stack + 1);
            twice((global int4 *)(p + at));
            ((global Wide *)(p + at))->lanes.zw += (int2)(100, 200);
        }")]
    fn wide(p: &mut Buffer<i32>, at: i32);

    let launch = |at| run(&[0, 1, 2, 3, 4], |queue, p| wide(queue, 1, p, at));
    assert_eq!(launch(1).expect_ok(), [0, 22, 24, 126, 228]);
    assert_eq!(launch(2).expect_fault()[..4], [0, 1, 2, 3]);
}

#[test]
fn a_void_pointer_into_a_view_may_be_misaligned() {
    #[kernel(source = "kernel void raw(global void *bytes) { *(global int4 *)bytes += 1; }")]
    fn raw(bytes: &mut Buffer<i32>);

    assert_eq!(
        run(&[0; 5], |queue, p| raw(queue, 1, &mut p.slice_mut(1..)?)).expect_ok(),
        [0, 1, 1, 1, 1]
    );
}

#[test]
fn a_misaligned_atomic_is_a_fault() {
    #[kernel(
        source = "kernel void bump(global int *p, int byte) { atomic_inc((global int *)((global char *)p + byte)); }"
    )]
    fn bump(p: &mut Buffer<i32>, byte: i32);

    assert_eq!(
        run(&[0; 4], |queue, p| bump(queue, 1, p, 4)).expect_ok(),
        [0, 1, 0, 0]
    );
    let outcome = run(&[0; 4], |queue, p| bump(queue, 1, p, 6));
    assert!(
        matches!(&outcome.result, Err(Error::Fault { reason, .. }) if reason.contains("misaligned")),
        "{:?}",
        outcome.result
    );
    assert_eq!(outcome.view, [0; 4]);
}

#[test]
fn an_element_that_straddles_the_end_is_out_of_bounds() {
    #[kernel(
        source = "kernel void straddle(global int *p, int at) { ((global long *)p)[at] = -1; }"
    )]
    fn straddle(p: &mut Buffer<i32>, at: i32);

    assert_eq!(
        run(&[0; 3], |queue, p| straddle(queue, 1, p, 0)).expect_ok(),
        [-1, -1, 0]
    );
    assert_eq!(
        run(&[0; 3], |queue, p| straddle(queue, 1, p, 1)).expect_out_of_bounds(("p", 1, 1)),
        [0; 3]
    );
    assert_eq!(
        run(&[0], |queue, p| straddle(queue, 1, p, 0)).expect_out_of_bounds(("p", 0, 0)),
        [0]
    );
}

#[test]
fn a_scalar_is_an_object_of_its_own_size() {
    #[kernel(
        source = "kernel void widen(global int *out) { short small = 1; *(long *)&small = -1; *out = small; }"
    )]
    fn widen(out: &mut Buffer<i32>);

    assert_eq!(
        run(&[0], |queue, out| widen(queue, 1, out)).expect_out_of_bounds(("small", 0, 0)),
        [1]
    );
}

#[test]
fn an_offset_that_wraps_cannot_make_a_pointer_of_numbers() {
    #[kernel(source = "
        typedef struct { global int *p; long a, b, c, d, e; } Holder;
        kernel void forge(global int *out, long n) {
            Holder holders[2] = { { out, 4096, 0, 1L << 40 }, { out } }, *first = holders;
            *first[n].p = 1;
        }")]
    fn forge(out: &mut Buffer<i32>, n: i64);

    assert_eq!(
        run(&[0], |queue, out| forge(queue, 1, out, 1)).expect_ok(),
        [1]
    );
    // With its bounds a `Holder` has 72 bytes, and this many of them wrap to 32.
    let forged = run(&[0], |queue, out| {
        forge(queue, 1, out, 1_793_433_451_610_650_852)
    });
    assert_eq!(forged.expect_fault(), [0]);
}

#[test]
fn members_beside_a_pointer_may_lie_elsewhere_on_the_device() {
    #[kernel(source = "
        typedef struct { int before[2]; global int *p; int after[16]; } Holder;
        kernel void moved(global int *out, int is_far) {
            Holder holder = { { 0 }, out };
            for (int i = 0; i < 16; i++) holder.after[(i + out[0]) & 15] = i;
            int4 *lanes = (int4 *)holder.after;
            lanes[out[1] & 3] *= lanes[out[2] & 3];
            holder.p[out[3]] = holder.after[out[4] & 15];
            if (is_far) out[holder.after - holder.before] = 1;
        }")]
    fn moved(out: &mut Buffer<i32>, is_far: i32);

    let data = [0, 1, 1, 0, 5];
    assert_eq!(
        run(&data, |queue, out| moved(queue, 1, out, 0)).expect_ok(),
        [25, 1, 1, 0, 5]
    );
    run(&data, |queue, out| moved(queue, 1, out, 1)).expect_contained();
}
