// Names and layouts that need care in Rust.

typedef enum { SOLID, GAS } phase;

typedef struct {
    float3 position, velocity;
    REAL massKg;
    phase type;
    short history[2][LANES];
} particle_t;

struct __attribute__((packed)) wire { uchar tag; float4 value; ushort crc; };
struct __attribute__((aligned(64))) line { int count; };
struct __attribute__((packed, aligned(8))) framed { char mark; int body; struct line last; };
struct spaced { char a; int b __attribute__((aligned(16))); long c __attribute__((packed)); };

typedef struct { char small; int large; } Buffer;

typedef union {
    uint bits;
    uchar bytes[3];
    Buffer pair;
    float2 lanes[2];
} cell;

struct tagged {
    int tag;
    union { int i; double d; };
    struct { short lo, hi; } range;
};

kernel void moveParticles(global particle_t *Particles, constant struct wire *in, local cell *ref, phase p) {
    Particles[get_global_id(0)].massKg = TWICE(in->crc);
}

kernel void match(struct line self, struct framed N, struct spaced n, global struct tagged *queue, Buffer grid,
                  global void *raw, global int (*rows)[LANES]) {}

kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at));
}

kernel void poke(global const int *in, ulong address) {
    *(global int *)address = *in;
}
