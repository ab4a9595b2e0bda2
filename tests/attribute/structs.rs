//! Derived types have the same layout on both sides.

use clkern::{Buffer, ClType, Float3, Float4, Queue, Result, kernel};

#[derive(Clone, Copy, ClType)]
#[repr(C)]
union Bits {
    float: f32,
    bytes: [u8; 4],
}

/// `small` is widened, so that both members fill the union.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
union Uneven {
    small: [i32; 2],
    large: f64,
}

#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
struct Packed {
    tag: u8,
    vector: Float4,
}

#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
struct Tight(u8, u16);

#[derive(Clone, Copy, ClType)]
#[repr(C, align(4))]
struct TightAligned(Tight);

#[derive(Clone, Copy, ClType)]
#[repr(transparent)]
struct Metres(f32);

#[derive(Clone, Copy, ClType)]
#[repr(C, align(64))]
struct Everything {
    first: u8,
    position: Float3,
    matrix: [[i16; 3]; 2],
    bits: Bits,
    flattened: Metres,
    uneven: Uneven,
    packed: [Packed; 2],
    tight: TightAligned,
    _pad: [u8; 24],
    distant: i32,
}

#[kernel(source = "
    typedef struct __attribute__((packed)) { uchar tag; float4 vector; } Packed;
    typedef struct __attribute__((aligned(64))) {
        uchar first;
        float3 position;
        short matrix[2][3];
        union { float f; uchar bytes[4]; };
        struct { float flattened; };
        union { int small; double large; } uneven;
        Packed packed[2];
        struct __attribute__((packed, aligned(4))) { uchar a; ushort b; } tight;
        int farAway __attribute__((aligned(32)));
    } Everything;

    kernel void read_all(global float *out, global const Everything *all, Everything value) {
        global const Everything *e = all + 1;
        float fields[] = { e->first, e->position.z, e->matrix[1][2], e->f, e->flattened,
                           e->uneven.small, e->packed[1].vector.w, e->tight.b, e->farAway,
                           value.farAway };
        out[get_global_id(0)] = fields[get_global_id(0)];
    }
")]
fn read_all(out: &mut Buffer<f32>, all: &Buffer<Everything>, value: Everything);

#[test]
fn every_kind_of_member_is_where_the_kernel_looks() -> Result<()> {
    let value = Everything {
        first: 1,
        position: Float3::new(0.0, 0.0, 2.0),
        matrix: [[0; 3], [0, 0, 3]],
        bits: Bits { float: 4.0 },
        flattened: Metres(5.0),
        uneven: Uneven { small: [6, 0] },
        packed: [Packed {
            tag: 0,
            vector: Float4::new(0.0, 0.0, 0.0, 7.0),
        }; 2],
        tight: TightAligned(Tight(0, 8)),
        _pad: [0; 24],
        distant: 9,
    };
    let queue = Queue::new()?;
    let mut out = queue.zeros(10)?;
    read_all(&queue, 10, &mut out, &queue.upload(&[value; 2])?, value)?;
    assert_eq!(
        queue.download(&out)?,
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 9.0]
    );
    Ok(())
}
