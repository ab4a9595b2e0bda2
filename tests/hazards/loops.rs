//! A loop that reads the harmless value does not go on for ever.

use clkern::{Buffer, Grid, kernel};

use crate::run;

#[test]
fn a_search_for_a_missing_key_ends() {
    #[kernel(source = "
        int at(global int *a, long i) { return a[i]; }
        kernel void search(global int *a, int which, int key) {
            long i = 0;
            global int *p = a;
            switch (which) {
                case 0: while (a[i] != key) i++; break;
                case 1: for (;; i++) if (at(a, i) == key) break; break;
                case 2: do i++; while (*p++ != key); i--; break;
                case 3: again: if (a[i] != key) { i++; goto again; } break;
                case 4: for (long k = 0; k <= 0; k++) if (a[i] != key) { i++; k--; } break;
                case 5: for (; i < LONG_MAX; i++) if (a[i] == key) break; break;
                case 6: { int step = at(a, key == 3 ? 1 : 4); for (; i < 2; i += step); }
            }
            a[0] = i;
        }")]
    fn search(a: &mut Buffer<i32>, which: i32, key: i32);

    for which in 0..7 {
        assert_eq!(
            run(&[0, 2, 3, 4], |queue, a| search(queue, 1, a, which, 3)).expect_ok(),
            [2, 2, 3, 4]
        );
        run(&[0, 2, 3, 4], |queue, a| search(queue, 1, a, which, 9)).expect_fault();
    }
}

#[test]
fn a_search_that_a_whole_group_makes_ends() {
    #[kernel(source = "
        kernel void together(global int *out, global const int *a, int key) {
            long i = 0;
            while (a[i] != key) { i++; barrier(CLK_LOCAL_MEM_FENCE); }
            out[get_global_id(0)] = i;
        }")]
    fn together(out: &mut Buffer<i32>, a: &Buffer<i32>, key: i32);

    let launch = |key| {
        run(&[0; 4], |queue, out| {
            together(
                queue,
                Grid::new(4).local(4),
                out,
                &queue.upload(&[1, 2, 3])?,
                key,
            )
        })
    };
    assert_eq!(launch(3).expect_ok(), [2; 4]);
    launch(9).expect_fault();
}

#[test]
fn a_retry_of_an_atomic_that_never_happens_ends() {
    #[kernel(source = "
        kernel void spin(global int *locks, int at) {
            while (atomic_cmpxchg(&locks[at], 1, 2) != 1) {}
        }")]
    fn spin(locks: &mut Buffer<i32>, at: i32);

    assert_eq!(
        run(&[1], |queue, locks| spin(queue, 1, locks, 0)).expect_ok(),
        [2]
    );
    run(&[1], |queue, locks| spin(queue, 1, locks, 1)).expect_out_of_bounds(("locks", 1, 1));
}

#[test]
fn nothing_relies_on_the_end_of_a_loop_that_a_fault_has_cut() {
    #[kernel(source = "
        kernel void after(global int *out, global const int *steps, long end) {
            long at = 0;
            while (at < end) at += 1 + (steps[at] & 1);
            out[at - end] = 7;
        }")]
    fn after(out: &mut Buffer<i32>, steps: &Buffer<i32>, end: i64);

    let launch = |end| {
        run(&[0; 2], |queue, out| {
            after(queue, 1, out, &queue.upload(&[1; 3])?, end)
        })
    };
    assert_eq!(launch(3).expect_ok(), [0, 7]);
    launch(1 << 40).expect_out_of_bounds(("steps", 4, 3));
}

#[test]
fn a_counter_that_steps_past_the_end_of_its_type_is_caught() {
    #[kernel(source = "
        kernel void stride(global int *a, global const int *range) {
            int first = range[0], end = range[1], step = range[2];
            for (int k = first; k <= end; k += step) a[k - first] = 7;
        }")]
    fn stride(a: &mut Buffer<i32>, range: &Buffer<i32>);

    let launch = |range: [i32; 3]| {
        run(&[0; 4], |queue, a| {
            stride(queue, 1, a, &queue.upload(&range)?)
        })
    };
    assert_eq!(launch([10, 13, 3]).expect_ok(), [7, 0, 0, 7]);
    launch([10, 14, 2]).expect_out_of_bounds(("a", 4, 4));
    launch([10, 13, -1]).expect_out_of_bounds(("a", -1, 4));
    launch([i32::MAX - 3, i32::MAX - 1, 2]).expect_out_of_bounds(("a", 4, 4));
    launch([i32::MAX - 3, i32::MAX, 1]).expect_out_of_bounds(("a", 4, 4));
}

#[test]
fn a_helper_takes_its_first_turn_even_after_a_fault() {
    #[kernel(source = "
        long last_link(global const int *links, int from) {
            long at = 1L << 40;
            do at = links[from++ & 3] & 3;
            while (at > 1);
            return at;
        }
        kernel void follow(global int *out, global const int *links, int first) {
            out[last_link(links, links[first])] = 7;
        }")]
    fn follow(out: &mut Buffer<i32>, links: &Buffer<i32>, first: i32);

    let launch = |first| {
        run(&[0; 4], |queue, out| {
            follow(queue, 1, out, &queue.upload(&[2, 0, 3, 1])?, first)
        })
    };
    assert_eq!(launch(0).expect_ok(), [0, 7, 0, 0]);
    launch(4).expect_out_of_bounds(("links", 4, 4));
}

#[test]
fn a_walk_between_loaded_ends_stays_inside() {
    #[kernel(source = "
        kernel void walk(global int *a, global const int *ends, int by_pointer) {
            int at = ends[0], end = ends[1];
            global int *p = a + at, *q = (global int *)((global char *)(a + end) + ends[2]);
            if (by_pointer) while (p < q) *p++ = 7;
            else while (at < end) a[at++] = 7;
        }")]
    fn walk(a: &mut Buffer<i32>, ends: &Buffer<i32>, by_pointer: i32);

    let launch = |ends: [i32; 3], by_pointer| {
        run(&[0; 3], |queue, a| {
            walk(queue, 1, a, &queue.upload(&ends)?, by_pointer)
        })
    };
    for by_pointer in 0..2 {
        assert_eq!(launch([1, 3, 0], by_pointer).expect_ok(), [0, 7, 7]);
        assert_eq!(launch([9, -9, 0], by_pointer).expect_ok(), [0; 3]);
        launch([1, 4, 0], by_pointer).expect_out_of_bounds(("a", 3, 3));
        launch([-1, 2, 0], by_pointer).expect_out_of_bounds(("a", -1, 3));
    }
    launch([1, 3, 1], 1).expect_out_of_bounds(("a", 3, 3));
}

#[test]
fn the_step_of_a_loop_that_takes_no_turn_is_not_evaluated() {
    #[kernel(source = "
        kernel void hop(global int *a, global const int *data, int which) {
            int end = data[0], at = data[1];
            if (which == 0) for (int k = 0; k < end; k += data[at]) a[k] = 7;
            else for (int k = 0; k < end; k += 4 / end) a[k] = 7;
        }")]
    fn hop(a: &mut Buffer<i32>, data: &Buffer<i32>, which: i32);

    for which in 0..2 {
        let launch = |data: [i32; 2]| {
            run(&[0; 3], |queue, a| {
                hop(queue, 1, a, &queue.upload(&data)?, which)
            })
        };
        assert_eq!(launch([2, 0]).expect_ok(), [7, 0, 0]);
        assert_eq!(launch([0, 9]).expect_ok(), [0; 3]);
    }
}
