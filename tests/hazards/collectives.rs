//! Work-group and sub-group functions, and asynchronous copies.

use clkern::{Buffer, Error, Grid, Program, Queue, Source};

use crate::{Outcome, run};

const WORK_GROUP_FUNCTIONS: &str = "defined __opencl_c_work_group_collective_functions";
/// Oclgrind, which has OpenCL C 1.2, defines these extensions' macros without having their functions.
const SUB_GROUPS: &str =
    "__OPENCL_C_VERSION__ >= 200 && (defined cl_khr_subgroups || defined cl_intel_subgroups)";

/// Runs `body` in one group of 8 over 16 zeros. Returns `None` if the device does not meet `condition`.
fn run_if_supported(condition: &str, attributes: &str, body: &str) -> Option<Outcome> {
    const UNSUPPORTED: i32 = -1;
    let text = format!(
        "#if {condition}
        {attributes} kernel void k(global int *x) {{ uint own = get_local_id(0);
            {body}
        }}
        #else
        kernel void k(global int *x) {{ x[get_local_id(0)] = {UNSUPPORTED}; }}
        #endif"
    );
    let outcome = run(&[0; 16], |queue, x| {
        let has_version_3 = queue.device().info().version.starts_with("OpenCL 3");
        let options = if has_version_3 { "-cl-std=CL3.0" } else { "" };
        Program::new(queue.context(), &Source::new(text).options(options))?
            .kernel::<&mut Buffer<i32>>("k")?
            .launch(queue, Grid::new(8).local(8), x)
    });
    (outcome.view[0] != UNSUPPORTED).then_some(outcome)
}

#[test]
fn a_broadcast_from_a_varying_id_is_a_fault() {
    for (condition, function) in [
        (WORK_GROUP_FUNCTIONS, "work_group_broadcast"),
        (SUB_GROUPS, "sub_group_broadcast"),
    ] {
        let broadcast_from = |id: &str| {
            run_if_supported(
                condition,
                "",
                &format!("x[own] = {function}(own + 1, {id}) > 0;"),
            )
        };
        let Some(uniform) = broadcast_from("x[8 + own]") else {
            continue;
        };
        assert_eq!(uniform.expect_ok()[..8], [1; 8]);
        match broadcast_from("own").unwrap().result {
            Err(Error::Fault {
                reason, line: 3, ..
            }) => assert!(reason.contains(function), "{reason}"),
            other => panic!("{function}: {other:?}"),
        }
    }
}

#[test]
fn a_varying_broadcast_cannot_make_a_barrier_loop_diverge() {
    let body = "uint count = work_group_broadcast(own + 1, own);
        for (uint i = 0; i < count; i++) { barrier(CLK_GLOBAL_MEM_FENCE); x[own + 8 * (count - 1 - i > 0)] = 1; }";
    if let Some(outcome) = run_if_supported(WORK_GROUP_FUNCTIONS, "", body) {
        assert!(
            matches!(outcome.result, Err(Error::Fault { line: 3, .. })),
            "{:?}",
            outcome.result
        );
    }
}

#[test]
fn sub_groups_may_run_a_barrier_loop_different_numbers_of_times() {
    // PoCL is the one driver that has sub-groups this small.
    let is_pocl = Queue::new()
        .unwrap()
        .device()
        .info()
        .version
        .contains("PoCL");
    let size = if is_pocl { 2 } else { 4 };
    let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
    let body = "for (uint i = 0; i <= get_sub_group_id(); i++) { sub_group_barrier(CLK_GLOBAL_MEM_FENCE); x[own]++; }";
    let Some(outcome) = run_if_supported(SUB_GROUPS, &attribute, body) else {
        return;
    };
    match &outcome.result {
        // Its sub-group barrier synchronizes the whole work-group.
        Err(Error::Fault { reason, .. }) if is_pocl => {
            assert!(reason.contains("barrier"), "{reason}")
        }
        _ => assert_eq!(
            outcome.expect_ok()[..8],
            std::array::from_fn::<_, 8, _>(|own| own as i32 / size + 1)
        ),
    }
}

#[test]
fn an_asynchronous_copy_of_three_lanes_copies_four() {
    let body = "local int3 tile[2];
        x[own] = own + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        event_t done = async_work_group_copy(tile, (global const int3 *)x, 2, 0);
        wait_group_events(1, &done);
        done = async_work_group_copy((global int3 *)x + 2, (local const int3 *)tile, 2, 0);
        wait_group_events(1, &done);";
    assert_eq!(
        run_if_supported("1", "", body).unwrap().expect_ok(),
        [1, 2, 3, 4, 5, 6, 7, 8].repeat(2)
    );
}
