//! All work-items of a group reach each barrier, or the launch fails cleanly.

use clkern::{Buffer, Error, Grid, kernel};

use crate::run;

pub fn two_groups() -> Grid {
    Grid::new(16).local(8)
}

#[test]
fn a_failed_check_never_skips_a_barrier() {
    #[kernel(source = "
        kernel void reverse(global int *data, int rounds) {
            local int tile[8];
            size_t own = get_local_id(0), i = get_global_id(0);
            for (int round = 0; round < rounds; round++) {
                tile[own] = data[i];
                barrier(CLK_LOCAL_MEM_FENCE);
                data[i] = tile[7 - own];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }")]
    fn reverse(data: &mut Buffer<i32>, rounds: i32);

    let data: Vec<_> = (0..16).collect();
    assert_eq!(
        run(&data, |queue, data| reverse(queue, two_groups(), data, 3)).expect_ok()[..8],
        [7, 6, 5, 4, 3, 2, 1, 0]
    );
    run(&data[..15], |queue, data| {
        reverse(queue, two_groups(), data, 3)
    })
    .expect_out_of_bounds(("data", 15, 15));
}

#[test]
fn a_flag_in_local_memory_can_steer_a_loop_with_barriers() {
    #[kernel(source = "
        kernel void settle(global int *data) {
            local int changed;
            size_t i = get_global_id(0);
            do {
                barrier(CLK_LOCAL_MEM_FENCE);
                changed = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (data[i] > 1) { data[i] /= 2; changed = 1; }
                barrier(CLK_LOCAL_MEM_FENCE);
            } while (changed);
        }")]
    fn settle(data: &mut Buffer<i32>);

    let data: Vec<_> = (1..=16).collect();
    assert_eq!(
        run(&data, |queue, data| settle(queue, two_groups(), data)).expect_ok(),
        [1; 16]
    );
    run(&data[..15], |queue, data| settle(queue, two_groups(), data)).expect_fault();
}

#[test]
fn a_raced_flag_does_not_split_the_group() {
    #[kernel(
        source = "
        kernel void raced(volatile global int *flag) {
            flag[0] = get_local_id(0) % 2;
            if (flag[0]) { barrier(CLK_GLOBAL_MEM_FENCE); flag[1] = 1; }
        }",
        allow_races(flag)
    )]
    fn raced(flag: &mut Buffer<i32>);

    let result = run(&[0; 2], |queue, flag| raced(queue, two_groups(), flag)).result;
    assert!(
        matches!(result, Ok(()) | Err(Error::Fault { .. })),
        "{result:?}"
    );
}

#[test]
fn an_undefined_condition_does_not_split_the_group() {
    #[kernel(source = "
        kernel void vague(global int *out, int zero, float huge) {
            int unset;
            if (unset) barrier(CLK_LOCAL_MEM_FENCE);
            if (7 / zero) barrier(CLK_LOCAL_MEM_FENCE);
            if ((int)huge > 0) barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = 1;
        }")]
    fn vague(out: &mut Buffer<i32>, zero: i32, huge: f32);

    assert_eq!(
        run(&[0; 16], |queue, out| vague(
            queue,
            two_groups(),
            out,
            0,
            1e20
        ))
        .expect_ok(),
        [1; 16]
    );
}
