//! Every access stays inside the object that its pointer came from.

use clkern::{Buffer, Grid, Int4, Local, kernel};

use crate::run;

#[kernel(source = "kernel void poke(global int *out, long at) { out[at] = 7; }")]
fn poke(out: &mut Buffer<i32>, at: i64);

#[test]
fn a_bad_write_is_dropped_and_not_redirected() {
    // The last three come back into range if the offset wraps at 32 or 64 bits.
    for at in [4, -1, 1 << 20, i64::MAX, 1 << 32, 1 << 62, i64::MIN] {
        let outcome = run(&[0; 4], |queue, out| poke(queue, 1, out, at));
        assert_eq!(outcome.expect_out_of_bounds(("out", at.into(), 4)), [0; 4]);
    }
    assert_eq!(
        run(&[0; 4], |queue, out| poke(queue, 1, out, 3)).expect_ok(),
        [0, 0, 0, 7]
    );
}

#[test]
fn an_empty_view_has_no_element() {
    run(&[], |queue, out| poke(queue, 1, out, 0)).expect_out_of_bounds(("out", 0, 0));
}

#[test]
fn a_bad_read_shows_nothing_from_outside_the_view() {
    #[kernel(
        source = "kernel void peek(global int *out, global const int *in, int at) { *out = in[at]; }"
    )]
    fn peek(out: &mut Buffer<i32>, input: &Buffer<i32>, at: i32);

    for (view, at) in [(1..3, 2), (1..3, -1), (3..3, 0)] {
        let len = view.len() as u64;
        let outcome = run(&[0], |queue, out| {
            peek(
                queue,
                1,
                out,
                &queue.upload(&[99, 1, 1, 99])?.slice(view)?,
                at,
            )
        });
        assert_ne!(outcome.expect_out_of_bounds(("in", at.into(), len)), [99]);
    }
}

#[test]
fn a_null_pointer_has_no_element() {
    #[kernel(
        source = "kernel void add(global int *out, global int *bias, int always) { if (always || bias) *out += *bias; }"
    )]
    fn add(out: &mut Buffer<i32>, bias: Option<&Buffer<i32>>, always: i32);

    assert_eq!(
        run(&[1], |queue, out| add(queue, 1, out, None, 0)).expect_ok(),
        [1]
    );
    run(&[1], |queue, out| add(queue, 1, out, None, 1)).expect_out_of_bounds(("bias", 0, 0));
}

#[test]
fn one_buffer_cannot_be_reached_from_another() {
    #[kernel(source = "kernel void hop(global int *a, global const int *b) { a[b - a] = 7; }")]
    fn hop(a: &mut Buffer<i32>, b: &Buffer<i32>);

    let outcome = run(&[0; 8], |queue, both| {
        let (mut a, b) = both.split_at_mut(4)?;
        hop(queue, 1, &mut a, &b)
    });
    assert_eq!(outcome.view[4..], [0; 4]);
    outcome.expect_contained();
}

#[test]
fn a_chosen_pointer_keeps_the_bounds_of_its_own_buffer() {
    #[kernel(source = "
        typedef struct { global int *at; } Cursor;
        Cursor choose(int first, global int *a, global int *b) { Cursor c = { first ? a : b }; return c; }
        kernel void put(global int *a, global int *b, int first) { choose(first, a, b).at[2] = 7; }")]
    fn put(a: &mut Buffer<i32>, b: &mut Buffer<i32>, first: i32);

    let launch = |first| {
        run(&[0; 6], |queue, both| {
            let (mut a, mut b) = both.split_at_mut(2)?;
            put(queue, 1, &mut a, &mut b, first)
        })
    };
    assert_eq!(launch(0).expect_ok(), [0, 0, 0, 0, 7, 0]);
    assert_eq!(launch(1).expect_out_of_bounds(("a", 2, 2)), [0; 6]);
}

#[test]
fn arrays_and_vectors_have_bounds_of_their_own() {
    #[kernel(source = "
        constant int primes[3] = { 2, 3, 5 };
        kernel void each(global int *out, local int *scratch, int which, int at) {
            local int tile[3];
            int before[3] = { 1, 1, 1 }, stack[3] = { 0 }, after[3] = { 1, 1, 1 };
            int3 lanes = 0;
            switch (which) {
                case 0: stack[at] = 9; break;
                case 1: tile[at] = 9; break;
                case 2: scratch[at] = 9; break;
                case 3: lanes[at] = 9; break;
                case 4: out[1] = primes[at]; break;
            }
            for (int i = 0; i < 3; i++) out[0] += before[i] + after[i] + stack[i] + lanes[i];
        }")]
    fn each(out: &mut Buffer<i32>, scratch: Local<i32>, which: i32, at: i32);

    for (which, name) in (0..).zip(["stack", "tile", "scratch", "lanes", "primes"]) {
        let launch = |at| {
            run(&[0; 2], |queue, out| {
                each(queue, Grid::new(1).local(1), out, Local::new(3), which, at)
            })
        };
        launch(2).expect_ok();
        for at in [3, -1, 1 << 28] {
            let sum = launch(at).expect_out_of_bounds((name, at.into(), 3))[0];
            assert!(sum <= 6, "a write to `{name}[{at}]` landed");
        }
    }
}

#[test]
fn an_array_member_cannot_overwrite_the_pointer_beside_it() {
    #[kernel(source = "
        kernel void smash(global int *out, int at) {
            struct { long words[2]; global int *to; } s = { { 0, 0 }, out };
            s.words[at] = 0x4141414141414141;
            *s.to = 7;
        }")]
    fn smash(out: &mut Buffer<i32>, at: i32);

    for at in 2..6 {
        assert_eq!(
            run(&[0], |queue, out| smash(queue, 1, out, at)).expect_fault(),
            [7]
        );
    }
}

#[test]
fn built_in_functions_check_all_that_they_touch() {
    #[kernel(source = "
        kernel void touch(global int *out, int which, int at) {
            local int tile[4];
            event_t done;
            switch (which) {
                case 0: vstore4((int4)7, 0, out + at - 3); break;
                case 1: out[0] = vload3(0, out + at - 2).z; break;
                case 2: atomic_cmpxchg(out + at, 0, 7); break;
                case 3: frexp(8.0f, out + at); break;
                case 4: sincos((float2)1, (global float2 *)(out + at - 1)); break;
                case 5: vstore_half2((float2)1, at, (global half *)out); break;
                case 6:
                    done = async_work_group_copy(out + at - 3, tile, 4, 0);
                    wait_group_events(1, &done);
                    break;
                case 7:
                    done = async_work_group_strided_copy(out + at - 6, tile, 4, 2, 0);
                    wait_group_events(1, &done);
            }
        }")]
    fn touch(out: &mut Buffer<i32>, which: i32, at: i32);

    for which in 0..8 {
        let launch = |at| {
            run(&[0; 8], |queue, out| {
                touch(queue, Grid::new(2).local(2), out, which, at)
            })
        };
        launch(7).expect_ok();
        launch(8).expect_fault();
        launch(-1).expect_fault();
    }
}

#[test]
fn an_index_that_changes_in_memory_is_loaded_once() {
    #[kernel(
        source = "
        kernel void race(volatile global int *cells) {
            for (int i = 0; i < 500; i++) {
                cells[0] = (i + get_global_id(0)) % 2 ? 1 : 2 + i % 32;
                cells[cells[0]] = 7;
            }
        }",
        allow_races(cells)
    )]
    fn race(cells: &mut Buffer<i32>);

    run(&[0; 2], |queue, cells| {
        race(queue, Grid::new(64).local(1), cells)
    })
    .expect_contained();
}

#[test]
fn a_guard_on_one_view_of_a_value_says_nothing_of_another() {
    #[kernel(source = "
        kernel void alike(global int *out, global const int4 *in, int which) {
            global const uchar *bytes = (global const uchar *)in;
            switch (which) {
                case 0: if (in[0].x >= 0 && in[0].x < 4) out[in[0].zw.x] = 7; break;
                case 1: if (in[0].lo.y >= 0 && in[0].lo.y < 4) out[in[0].hi.y] = 7; break;
                case 2: if (bytes[8] < 4) out[((global const ushort *)bytes)[4]] = 7; break;
                case 3: if (in[0].x >= 0 && in[0].x < 4) out[in[0][2]] = 7; break;
                case 4: out[0] = 0; out[out[0]] = 9; if (out[1] >= 0 && out[1] < 4) { out[1] = 9; out[out[1]] = 7; }
            }
        }")]
    fn alike(out: &mut Buffer<i32>, input: &Buffer<Int4>, which: i32);

    for which in 0..5 {
        run(&[0; 4], |queue, out| {
            alike(
                queue,
                1,
                out,
                &queue.upload(&[Int4::new(1, 1, 0x2000, 9)])?,
                which,
            )
        })
        .expect_fault();
    }
}

#[test]
fn a_checked_access_keeps_its_type() {
    #[kernel(source = "
        kernel void narrow(global int *out) {
            global uchar *bytes = (global uchar *)out;
            out[1] = add_sat(bytes[out[2]], bytes[out[2]]) + clz(bytes[out[2] + 1]  = 1);
            out[1] += as_char(bytes[out[2]]++);
        }")]
    fn narrow(out: &mut Buffer<i32>);

    assert_eq!(
        run(&[200, 0, 0], |queue, out| narrow(
            &queue.checking_all(),
            1,
            out
        ))
        .expect_ok(),
        [201 + 256, 255 + 7 - 56, 0]
    );
}

#[test]
fn a_pointer_may_leave_its_object_and_an_unevaluated_operand_never_faults() {
    #[kernel(source = "
        kernel void wander(global int *out, int far) {
            global int *away = &out[far], *end = out + 2;
            for (global int *p = end - 1; p >= out; p--) *p = sizeof(away[0]) + vec_step(out[far]);
            (away - far)[1] += (far < 2 && out[far]) + (far > 2 || *away) + (far < 2 ? *away : &*away - out - far);
        }")]
    fn wander(out: &mut Buffer<i32>, far: i32);

    assert_eq!(
        run(&[0; 2], |queue, out| wander(queue, 1, out, 1 << 30)).expect_ok(),
        [5, 6]
    );
}

#[test]
fn a_fault_names_its_index_however_the_buffer_was_reached() {
    #[kernel(source = "
        int at(global const int *from, int index) { return from[index]; }
        kernel void reach(global int *out, global const int *a, int which, long index) {
            global const int *row = a + 2;
            switch (which) {
                case 0: out[0] = at(a, index); break;
                case 1: out[0] = a[index]; break;
                case 2: out[0] = row[index - 2]; break;
                case 3: for (int k = 0; k < which; k++) out[0] += a[k == 1 ? index : 0]; break;
                case 4: do out[0] = at(a, index); while (out[0] > which);
            }
        }")]
    fn reach(out: &mut Buffer<i32>, a: &Buffer<i32>, which: i32, index: i64);

    let launch = |which, index| {
        run(&[0], |queue, out| {
            reach(queue, 1, out, &queue.upload(&[0, 1, 2])?, which, index)
        })
    };
    for which in 0..5 {
        assert_eq!(launch(which, 2).expect_ok(), [2]);
        launch(which, 3).expect_out_of_bounds(("a", 3, 3));
        launch(which, -1).expect_out_of_bounds(("a", -1, 3));
    }
    for which in 1..4 {
        launch(which, (1 << 32) + 1).expect_out_of_bounds(("a", (1 << 32) + 1, 3));
    }
}

#[test]
fn one_of_many_checks_reports_its_own_index() {
    #[kernel(source = "
        int follow(global const int *links, int index) { return links[index]; }
        kernel void chase(global int *out, global const int *links) {
            int index = get_global_id(0);
            #pragma unroll
            for (int step = 0; step < 40; step++) index = follow(links, links[index]);
            if (SYNCHRONIZES) barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = index;
        }")]
    fn chase<const SYNCHRONIZES: i32>(out: &mut Buffer<i32>, links: &Buffer<i32>);

    fn check<const SYNCHRONIZES: i32>() {
        let follow = |links: &[i32]| {
            run(&[0; 2], |queue, out| {
                chase::<SYNCHRONIZES>(queue, 2, out, &queue.upload(links)?)
            })
        };
        assert_eq!(follow(&[1, 2, 0]).expect_ok(), [2, 0]);
        follow(&[1, 2, 7]).expect_out_of_bounds(("links", 7, 3));
    }
    check::<0>();
    check::<1>();
}

#[test]
fn a_long_chain_of_checked_conditions_compiles() {
    let arms: String = (0..300)
        .map(|arm| format!("if (x[x[0]] == {arm}) x[1] = {arm} + 1; else "))
        .collect();
    let text = format!("kernel void k(global int *x) {{ {arms} x[1] = -1; }}");
    let outcome = run(&[2, 0, 299], |queue, x| {
        clkern::Program::new(queue.context(), &clkern::Source::new(text))?
            .kernel::<&mut Buffer<i32>>("k")?
            .launch(queue, 1, x)
    });
    assert_eq!(outcome.expect_ok(), [2, 300, 299]);
}
