//! Valid kernels that some driver's compiler gets wrong as they are written.

use clkern::{Buffer, DeviceKind, Queue, kernel};

use crate::barriers::two_groups;
use crate::run;

#[test]
fn a_group_can_share_out_a_single_element() {
    #[kernel(source = "
        kernel void single(global int *out, global const int *in, int n) {
            local int tile[2];
            event_t done = async_work_group_copy(tile, in + in[0], 1, 0);
            wait_group_events(1, &done);
            for (size_t i = get_local_id(0); i < 1; i += get_local_size(0)) tile[i + 1] = n > 1 ? in[1] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = tile[get_local_id(0) % n];
        }")]
    fn single(out: &mut Buffer<i32>, input: &Buffer<i32>, n: i32);

    let outcome = run(&[0; 16], |queue, out| {
        single(queue, two_groups(), out, &queue.upload(&[2, 5, 7])?, 2)
    });
    assert_eq!(outcome.expect_ok(), [7, 5].repeat(8));
}

#[test]
fn a_guard_holds_after_a_barrier_that_some_launches_skip() {
    #[kernel(source = "
        #define SYNC barrier(CLK_GLOBAL_MEM_FENCE)
        #define MARK(bit) if (i < n) out[i] |= bit
        int helper(global int *out, size_t i, int n) {
            if (n == 99) return 0;
            SYNC;
            if (i >= n) return 0;
            out[i] |= 1;
            return 1;
        }
        kernel void guarded(global int *out, int n) {
            size_t i = get_global_id(0);
            if (SHAPE == 0) { if (n > 0) { SYNC; MARK(1); } }
            if (SHAPE == 1) { for (int k = 0; k < n; k++) { SYNC; if (i >= n) continue; out[i] |= 1; } }
            if (SHAPE == 2) { for (int k = 0; k < n; k++) { SYNC; MARK(1); if (k == 2) break; } }
            if (SHAPE == 3) { if (helper(out, i, n)) out[i] |= 1; }
            if (SHAPE == 4) { switch (n) { case 11: SYNC; MARK(1); default: MARK(2); break; case 3: SYNC; } }
            if (SHAPE == 5) { if (n < 0) return; if (n > 1) SYNC; else { SYNC; SYNC; } MARK(1); }
            if (SHAPE == 6) { if (n > 0) { SYNC; if (i >= n) return; out[i] |= 1; } }
            if (SHAPE == 7) { n > 0 ? helper(out, i, n) : n < -5 ? helper(out, i, 1) : 0; }
            if (SHAPE == 8) { if (n > 0 && helper(out, i, n)) out[i] |= 1; }
            if (SHAPE == 9) { n < 0 || (SYNC, i < n && (out[i] |= 1)); }
            if (SHAPE == 10) { for (int k = 0; k < n; k++) { SYNC; if (k == 2) continue; SYNC; if (k < 4) SYNC; MARK(1); } }
            MARK(2);
        }")]
    fn guarded<const SHAPE: i32>(out: &mut Buffer<i32>, n: i32);

    fn check<const SHAPE: i32>() {
        let outcome = run(&[0; 11], |queue, out| {
            guarded::<SHAPE>(queue, two_groups(), out, 11)
        });
        assert_eq!(outcome.expect_ok(), [3; 11], "shape {SHAPE}");
    }
    for check in [
        check::<0>,
        check::<1>,
        check::<2>,
        check::<3>,
        check::<4>,
        check::<5>,
        check::<6>,
        check::<7>,
        check::<8>,
        check::<9>,
        check::<10>,
    ] {
        check();
    }
}

#[test]
fn a_guard_holds_after_a_barrier_that_a_goto_may_skip() {
    #[kernel(source = "
        kernel void skipping(global int *out, int n, int skip) {
            size_t i = get_global_id(0);
            if (skip == 1) goto one;
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (i < n) out[i] |= 1;
            if (skip == 2) goto two;
            if (n > 0) {
                barrier(CLK_GLOBAL_MEM_FENCE);
                if (i % 2) goto two;
            }
        one:
            if (i < n) out[i] |= 2;
        two:
            if (i < n) out[i] |= 4;
        }")]
    fn skipping(out: &mut Buffer<i32>, n: i32, skip: i32);

    for (skip, pair) in [(0, [7, 5]), (1, [6, 6]), (2, [5, 5])] {
        let outcome = run(&[0; 10], |queue, out| {
            skipping(queue, two_groups(), out, 10, skip)
        });
        assert_eq!(outcome.expect_ok(), pair.repeat(5), "skip {skip}");
    }
}

#[test]
fn a_loop_whose_test_never_changes_ends_beside_a_barrier() {
    #[kernel(source = "
        kernel void once(global int *out, int n) {
            local int tile[8];
            int own = get_local_id(0);
            tile[own] = own;
            if (own < 3) do tile[own]++; while (n > 9);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = tile[7 - own];
        }")]
    fn once(out: &mut Buffer<i32>, n: i32);

    let outcome = run(&[0; 16], |queue, out| once(queue, two_groups(), out, 8));
    assert_eq!(outcome.expect_ok(), [7, 6, 5, 4, 3, 3, 2, 1].repeat(2));
}

#[test]
fn a_test_for_a_carry_ends_its_loop_on_time() {
    #[kernel(source = "
        kernel void count(global int *iterations, uint start) {
            for (uint i = 0; i < 9; i++) { if (start + i < start) break; atomic_inc(iterations); }
            for (uint i = 0; iterations[1] < 9; i++) { uint sum = i + start; if (start > sum) break; atomic_inc(iterations + 1); }
            for (uint i = start; i >= start && iterations[2] < 9; i++) atomic_inc(iterations + 2);
        }")]
    fn count(iterations: &mut Buffer<i32>, start: u32);

    for (start, iterations) in [(0, 9), (3, 9), (u32::MAX - 3, 4)] {
        let outcome = run(&[0; 3], |queue, out| count(queue, 1, out, start));
        assert_eq!(outcome.expect_ok(), [iterations; 3]);
    }
}

#[test]
fn the_lesser_of_two_shorts_can_steer_a_branch() {
    #[kernel(source = "
        kernel void steer(global int *data) {
            size_t i = get_global_id(0);
            switch (min((short)2, (short)data[i])) {
                case 0: data[i] = 10; break;
                case 2: atomic_xchg(&data[i], 20); break;
                default: atomic_sub(&data[i], 30);
            }
        }")]
    fn steer(data: &mut Buffer<i32>);

    let outcome = run(&[0, 1, 2, 3, 0x1_0003, -1], |queue, data| {
        steer(queue, 6, data)
    });
    assert_eq!(outcome.expect_ok(), [10, -29, 20, 20, 20, -31]);
}

#[test]
fn a_minimum_of_shorts_that_is_written_out_can_steer_a_branch() {
    #[kernel(source = "
        kernel void steer(global int *data) {
            size_t i = get_global_id(0);
            short least = data[i];
            if (SHAPE == 0) least = least < 2 ? least : 2;
            if (SHAPE == 1 && least > 2) least = 2;
            if (SHAPE == 2) least = select((short2)2, (short2)least, (short2)least < (short2)2).y;
            if (SHAPE == 3) least = -(least > -2 ? least : (short)-2) > 2 ? 0 : least < 2 ? least : 2;
            switch (least) {
                case 0: data[i] = 10; break;
                case 2: atomic_xchg(&data[i], 20); break;
                default: atomic_sub(&data[i], 30);
            }
        }")]
    fn steer<const SHAPE: i32>(data: &mut Buffer<i32>);

    fn check<const SHAPE: i32>() {
        let outcome = run(&[0, 1, 2, 3, 0x1_0003, -1], |queue, data| {
            steer::<SHAPE>(queue, 6, data)
        });
        assert_eq!(
            outcome.expect_ok(),
            [10, -29, 20, 20, 20, -31],
            "shape {SHAPE}"
        );
    }
    for check in [check::<0>, check::<1>, check::<2>, check::<3>] {
        check();
    }
}

#[test]
fn ids_do_not_wrap_in_a_huge_grid() {
    #[kernel(source = "
        kernel void last_four(global int *out) {
            size_t from_end = get_global_size(0) - 1 - get_global_id(0);
            if (from_end < 4) out[from_end] = get_global_id(0) >> 20;
        }")]
    fn last_four(out: &mut Buffer<i32>);

    // A CPU would take many seconds over the larger ones.
    let is_gpu = Queue::new().unwrap().device().kind() == DeviceKind::Gpu
        && crate::oclgrind::log().is_none();
    for power in if is_gpu { &[31, 32][..] } else { &[10] } {
        let outcome = run(&[-1; 4], |queue, out| {
            last_four(queue, (1usize << power) + 5, out)
        });
        assert_eq!(outcome.expect_ok(), [((1u64 << power) >> 20) as i32; 4]);
    }
}

#[test]
fn a_checked_loop_can_stand_between_barriers() {
    #[kernel(source = "
        kernel void rounds(global int *out, global const int *in, int n) {
            local int tile[8];
            int own = get_local_id(0), sum = 0;
            tile[own] = in[0];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (tile[1] > n) return;
            for (int round = 0; round < tile[2]; round++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int i = in[1]; i < in[2]; i++) sum += in[i];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (get_global_id(0) < n) out[get_global_id(0)] = sum;
        }")]
    fn rounds(out: &mut Buffer<i32>, input: &Buffer<i32>, n: i32);

    let outcome = run(&[0; 11], |queue, out| {
        rounds(
            queue,
            two_groups(),
            out,
            &queue.upload(&[2, 3, 5, 10, 20])?,
            11,
        )
    });
    assert_eq!(outcome.expect_ok(), [60; 11]);
}

#[test]
fn work_items_can_store_to_different_lanes_of_one_vector() {
    #[kernel(source = "
        kernel void lanes(global int *out) {
            local int4 shared[4];
            size_t own = get_local_id(0);
            if (own < 4) shared[own].xz = (int2)(1, 3);
            else shared[own - 4].yw = (int2)(2, 4);
            barrier(CLK_LOCAL_MEM_FENCE);
            ((global int4 *)out)[get_global_id(0) / 4][own % 4] = shared[own / 2][own % 4];
        }")]
    fn lanes(out: &mut Buffer<i32>);

    let outcome = run(&[0; 16], |queue, out| lanes(queue, two_groups(), out));
    assert_eq!(outcome.expect_ok(), [1, 2, 3, 4].repeat(4));
}

#[test]
fn a_condition_can_choose_between_the_sizes_of_two_axes() {
    #[kernel(source = "
        kernel void choose(global int *out, int axis) {
            if (out[1] == 0) atomic_add(out, axis == 1 ? get_local_size(1) : get_local_size(0));
        }")]
    fn choose(out: &mut Buffer<i32>, axis: i32);

    for (axis, size) in [(0, 8), (1, 1)] {
        let outcome = run(&[0; 2], |queue, out| choose(queue, two_groups(), out, axis));
        assert_eq!(outcome.expect_ok(), [16 * size, 0]);
    }
}
