//! Faults that users of OpenCL have reported, each with the right result.
//!
//! Other suites hold the rest:
//!
//! | Case | Test |
//! | --- | --- |
//! | a literal infers as `f32` | `attribute`: `numbers_and_vectors_infer_from_literals` |
//! | a wrong width, or a scalar for a pointer | `ui`: `value_types`, `passing` |
//! | `bool` and `size_t` | `ui`: `unshareable_types` |
//! | a mapped slice that outlives its mapping | `ui`: `mapping` |
//! | a group that does not divide its grid | `runtime`: `a_group_that_does_not_fit` |
//! | an empty buffer, transfer or grid | `runtime`: `empty_buffers_transfers_and_grids_do_nothing` |
//! | a view that starts at element 1 | `runtime`: `a_view_at_any_offset_reaches_only_its_elements` |
//! | one kernel on many threads | `runtime`: `threads_share_a_kernel_and_each_launch_gets_its_own_arguments` |
//! | an edited header, a damaged cache file | `runtime`: `cache` |

#[cfg(target_os = "linux")]
mod bounded_memory;
mod data;
#[cfg(target_os = "linux")]
mod failed_commands;
#[cfg(target_os = "linux")]
mod fake_driver;
mod installation;
mod scale;
#[path = "../common/support.rs"]
mod support;
#[cfg(target_os = "linux")]
mod unusual_drivers;

use clkern::{Buffer, ClType, Float3, kernel};

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
#[repr(C)]
struct Segment {
    a: Float3,
    b: Float3,
    c: f32,
}

#[kernel(source = "
    typedef struct { float3 a, b; float c; } Segment;
    kernel void measure(global Segment *segments) {
        global Segment *own = &segments[get_global_id(0)];
        own->c += own->b.y - own->a.x;
    }
")]
fn measure(segments: &mut Buffer<Segment>);

#[kernel(source = "kernel void next(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0) + 1];
}")]
fn next(out: &mut Buffer<i32>, r#in: &Buffer<i32>);

#[cfg(target_os = "linux")]
fn check_queue_works(queue: &clkern::Queue) -> clkern::Result<()> {
    let mut output = queue.zeros(1)?;
    next(queue, 1, &mut output, &queue.upload(&[1, 2])?)?;
    assert_eq!(queue.download(&output)?, [2]);
    queue.finish()
}
