//! Nothing shows memory that was never initialized.

use clkern::{Buffer, ClType, Float3, Float4, Grid, Local, Program, Source, kernel};

use crate::run;

#[kernel(source = "
    kernel void litter(global int *out, local int *scratch, int n) {
        local int tile[256];
        volatile int stack[256];
        for (int i = 0; i < n; i++) tile[i] = scratch[i] = stack[i] = 0x77777777;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = tile[n - 1] - scratch[n / 2] + (stack[n / 3] & 0);
    }")]
fn litter(out: &mut Buffer<i32>, scratch: Local<i32>, n: i32);

/// Launches after a kernel that leaves a pattern in private and local memory.
fn after_litter(
    len: usize,
    launch: impl FnOnce(&clkern::Queue, &mut clkern::Slice<i32>) -> clkern::Result<()>,
) -> Vec<i32> {
    let outcome = run(&vec![-1; len], |queue, out| {
        litter(
            queue,
            Grid::new(64).local(4),
            &mut queue.zeros(1)?,
            Local::new(256),
            256,
        )?;
        launch(queue, out)
    });
    outcome.expect_ok()
}

#[test]
fn private_and_local_memory_read_as_zero() {
    #[kernel(source = "
        kernel void look(global int *out, local int *scratch, int n) {
            local int tile[256], single;
            int stack[256], scalar;
            struct { int4 lanes; int rest[3]; } record;
            if (n < 0) scalar = 1;
            int seen = single | scalar | record.lanes.w | record.rest[n % 3];
            for (int i = 0; i < n; i++) seen |= tile[i] | scratch[i] | stack[i];
            out[get_global_id(0)] = seen;
        }")]
    fn look(out: &mut Buffer<i32>, scratch: Local<i32>, n: i32);

    assert_eq!(
        after_litter(64, |queue, out| look(
            queue,
            Grid::new(64).local(4),
            out,
            Local::new(256),
            256
        )),
        [0; 64]
    );
}

#[test]
fn memory_that_is_almost_all_written_first_is_still_zeroed() {
    #[kernel(source = "
        kernel void almost(global int *out, local int *scratch, int n) {
            local int tile[8];
            int stack[8], early[8], own = get_local_id(0);
            tile[own] = scratch[own] = 0;
            for (int i = 0; i < 7; i++) stack[i] = 0;
            for (int i = 0; i < 8; i++) { if (i == n) break; early[i] = 0; }
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = tile[own + 4] | scratch[own + 4] | stack[n] | early[n];
        }")]
    fn almost(out: &mut Buffer<i32>, scratch: Local<i32>, n: i32);

    assert_eq!(
        after_litter(64, |queue, out| almost(
            queue,
            Grid::new(64).local(4),
            out,
            Local::new(8),
            7
        )),
        [0; 64]
    );
}

#[test]
fn padding_and_the_rest_of_a_union_read_as_zero() {
    #[kernel(source = "
        typedef struct { char small; long large; int3 three; } Gappy;
        typedef union { char small; int words[4]; } Either;
        Gappy make(int n) { Gappy g = { n, n, (int3)n }; return g; }
        kernel void spill(global int *out, int n) {
            Gappy made = make(n), set;
            Either either = { n };
            set.small = set.large = n;
            set.three = n;
            *(global Gappy *)out = made;
            *(global Either *)(out + 8) = either;
            for (int i = 0; i < 8; i++) out[12 + i] = ((int *)&set)[i];
        }")]
    fn spill(out: &mut Buffer<i32>, n: i32);

    let words = after_litter(20, |queue, out| spill(queue, 1, out, 0));
    assert_only_zeros_are_new(&words);
}

/// Padding may also keep what the buffer held.
#[track_caller]
fn assert_only_zeros_are_new(words: &[i32]) {
    assert!(
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .all(|byte| byte == 0 || byte == 0xff),
        "{words:x?}"
    );
}

#[test]
fn the_padding_of_a_struct_in_local_memory_reads_as_zero() {
    #[kernel(source = "
        typedef struct { char small; long large; } Gappy;
        kernel void relay(global int *out, local int *scratch, int n) {
            local Gappy *tile = (local Gappy *)scratch;
            size_t own = get_local_id(0);
            tile[own] = (Gappy){ n, n };
            barrier(CLK_LOCAL_MEM_FENCE);
            ((global Gappy *)out)[get_global_id(0)] = tile[3 - own];
        }")]
    fn relay(out: &mut Buffer<i32>, scratch: Local<i32>, n: i32);

    let words = after_litter(256, |queue, out| {
        relay(queue, Grid::new(64).local(4), out, Local::new(256), 0)
    });
    assert_only_zeros_are_new(&words);
}

#[test]
fn the_fourth_lane_of_three_reaches_a_buffer_as_zero() {
    #[derive(Clone, Copy, ClType)]
    #[repr(C)]
    struct Point {
        at: Float3,
    }

    for body in [
        "Point p; p.at = v; *out = p;",
        "Point p; p.at = v / 2; p.at *= 2; *out = p;",
        "Point p = { v }; *out = p;",
        "Point p[2] = { { v }, { v } }; *out = p[in->x > 0];",
        "*out = (Point){ v };",
        "*out = made(v);",
        "Point p = { v }; put(out, p);",
        "Point p; set(&p.at, v); *out = p;",
        "Point p; p.at.xy = v.xy; p.at.z = v.z; *out = p;",
        "out->at.xyz = v;",
        "Point p; fract(v, &p.at); *out = p;",
        "fract(v, &out->at);",
        "fract(v, &out[as_int(out->at.x)].at);",
        "fract(v, (global float3 *)((global char *)out + (in->x < 0)));",
        "local Point p; p.at = v; barrier(CLK_LOCAL_MEM_FENCE); *out = p;",
    ] {
        let text = format!(
            "typedef struct {{ float3 at; }} Point;
            Point made(float3 v) {{ Point p = {{ v }}; return p; }}
            void put(global Point *to, Point p) {{ *to = p; }}
            void set(float3 *to, float3 v) {{ *to = v; }}
            kernel void k(global Point *out, global const float4 *in) {{ float3 v = in->xyz * 2; {body} }}"
        );
        let words = run(&[0; 4], |queue, out| {
            let input = queue.upload(&[Float4::new(1.0, 2.0, 3.0, 77.0)])?;
            Program::new(queue.context(), &Source::new(text))?
                .kernel::<(&mut Buffer<Point>, &Buffer<Float4>)>("k")?
                .launch(queue, 1, (&mut *out.cast_mut()?, &input))
        });
        let lanes = Vec::from_iter(
            words
                .expect_ok()
                .iter()
                .map(|&word| f32::from_bits(word as u32)),
        );
        assert_eq!(lanes, [2.0, 4.0, 6.0, 0.0], "{body}");
    }
}

#[test]
fn a_new_buffer_shows_nothing_of_an_old_one() -> clkern::Result<()> {
    let queue = clkern::Queue::new()?;
    drop(queue.upload(&[0x77_u8; 4000])?);
    assert_eq!(queue.download(&queue.zeros::<u8>(3999)?)?, [0; 3999]);
    Ok(())
}

#[test]
fn a_stack_that_is_not_zeroed_still_has_bounds() {
    #[kernel(source = "
        kernel void pile(global int *out, global const int *depth) {
            int stack[4], top = 0;
            while (top < depth[0]) stack[top++] = 5;
            while (top > 0) out[0] |= stack[--top];
        }")]
    fn pile(out: &mut Buffer<i32>, depth: &Buffer<i32>);

    let launch = |depth| {
        run(&[0], |queue, out| {
            pile(queue, 1, out, &queue.upload(&[depth])?)
        })
    };
    assert_eq!(launch(4).expect_ok(), [5]);
    launch(5).expect_out_of_bounds(("stack", 4, 4));
}
