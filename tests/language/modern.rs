//! The optional features of OpenCL C 3.0. Where a device lacks one, plain code computes the same.

use clkern::{Buffer, Error, Image2d, ImageFormat, Program, Queue, Result, Source};

use crate::{ITEMS, assert_computes, assert_out_of_bounds};

const MODERN: &str = "-cl-std=CL3.0";

#[test]
fn a_generic_pointer_keeps_the_bounds_of_each_space() {
    let helpers = "#ifdef __opencl_c_generic_address_space
        int at(const int *p, int i) { return p[i]; }
        int at_local(const int *p, int i) { return to_local(p)[i]; }
        #else
        #define at(p, i) (p)[i]
        #define at_local at
        #endif";
    let body = |last: &str| {
        format!(
            "local int shared[32];
            int own[2] = {{7, 8}};
            shared[i] = 2 * i;
            barrier(CLK_LOCAL_MEM_FENCE);
            a[i] = at(a, i) + at_local(shared, 31 - i) + {last};"
        )
    };
    assert_computes(MODERN, (helpers, &body("at(own, 1 + n)")), |i| {
        i + 2 * (31 - i) + 8
    });
    assert_out_of_bounds(MODERN, (helpers, &body("at(own, 1 + n)")), "own");
    assert_out_of_bounds(MODERN, (helpers, &body("at_local(shared, n)")), "shared");
}

#[test]
fn c11_atomics() {
    let body = "#define RELAXED memory_order_relaxed, memory_scope_work_group
        local atomic_int counts[2];
        if (i < 2) atomic_init(&counts[i], 5);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&counts[(i & 1) + n], i, RELAXED);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        int expected = i, sum = atomic_load_explicit(counts + (i & 1), RELAXED);
        atomic_compare_exchange_strong_explicit((global atomic_int *)a + i, &expected, sum, memory_order_relaxed, RELAXED);";
    assert_computes(MODERN, ("", body), |i| {
        5 + (0..ITEMS).filter(|j| j % 2 == i % 2).sum::<i32>()
    });
    assert_out_of_bounds(MODERN, ("", body), "counts");
}

#[test]
fn work_group_functions() {
    let body = "int own = a[i + n];
        #ifdef __opencl_c_work_group_collective_functions
        if (work_group_any(own == 3))
            a[i] = work_group_scan_inclusive_add(own) + work_group_reduce_max(own) + work_group_broadcast(own, 2);
        #else
        a[i] = own * (own + 1) / 2 + 31 + 2;
        #endif";
    assert_computes(MODERN, ("", body), |i| i * (i + 1) / 2 + 33);
    assert_out_of_bounds(MODERN, ("", body), "a");
}

#[test]
fn sub_group_functions() {
    let body = "#if defined cl_khr_subgroups || defined cl_intel_subgroups
        if (a[i + n] >= 0) {
            int lane = sub_group_scan_exclusive_add(1), first = sub_group_broadcast(i, 0);
            a[i] = first + lane + sub_group_reduce_add(1) - get_sub_group_size() + lane - get_sub_group_local_id();
        }
        #else
        a[i] = a[i + n];
        #endif";
    assert_computes(MODERN, ("", body), |i| i);
    assert_out_of_bounds(MODERN, ("", body), "a");
}

#[test]
fn half_arithmetic() {
    let body = "#ifdef cl_khr_fp16
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        half2 scales[2] = {(half2)(0.5h), (half2)(2.0h, 1.0h)};
        a[i] = (int)((half)i * scales[1 + n].x) + convert_int(fmax(scales[0].y, 3.0h));
        #else
        float scales[2] = {0.5f, 2};
        a[i] = i * scales[1 + n] + 3;
        #endif";
    assert_computes(MODERN, ("", body), |i| 2 * i + 3);
    assert_out_of_bounds(MODERN, ("", body), "scales");
}

#[test]
fn a_loop_that_moves_its_bound_in_an_image_stays_checked() -> Result<()> {
    let text = "#ifdef __opencl_c_read_write_images
        kernel void k(global int *a, read_write image2d_t image) {
            for (int i = 0; i < (int)read_imagef(image, (int2)0).x; i++) {
                a[i] = 1;
                write_imagef(image, (int2)0, (float4)3);
                atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
            }
        }
        #else
        kernel void k(global int *a, write_only image2d_t image) { a[2] = 1; }
        #endif";
    let queue = Queue::new()?;
    let mut image = Image2d::upload(&queue, [1, 1], ImageFormat::RGBA32F, &[1.0_f32; 4])?;
    let mut a = queue.zeros(3)?;
    Program::new(queue.context(), &Source::new(text).options(MODERN))?
        .kernel::<(&mut Buffer<i32>, &mut Image2d)>("k")?
        .launch(&queue, 1, (&mut a.slice_mut(..2)?, &mut image))?;
    assert!(matches!(
        queue.finish(),
        Err(Error::OutOfBounds { index: 2, .. })
    ));
    Ok(())
}
