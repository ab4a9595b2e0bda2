// Kernels whose checks stress the driver's compiler.

#define TIMES_2(x) x x
#define TIMES_5(x) x x x x x

// Four lookups, each of whose indexes comes from earlier ones. The table's values are below its length, a power of two.
#define ROUND a = table[a ^ b]; b = table[b ^ c]; c = table[c ^ d]; d = table[d ^ a];
#define ROUNDS_25 TIMES_5(TIMES_5(ROUND))

#define LOOKUP_KERNEL(name, rounds) \
    kernel void name(global uint *out, global const uint *table, int n) { \
        int i = get_global_id(0); \
        if (i >= n) return; \
        uint a = out[i], b = 1, c = 2, d = 3; \
        rounds \
        out[i] = a ^ b ^ c ^ d; \
    }

LOOKUP_KERNEL(lookups_100, ROUNDS_25)
LOOKUP_KERNEL(lookups_1000, TIMES_2(TIMES_5(ROUNDS_25)))
LOOKUP_KERNEL(lookups_256_by_pragma, _Pragma("unroll") for (int r = 0; r < 64; r++) { ROUND })

// A stage runs if its flag is set. Only the device sees that a group's work-items agree, since `state` is writable.
#define STAGE \
    if (state[stage++]) { \
        if (lane == 0) partial[0] += partial[stage]; \
        barrier(CLK_LOCAL_MEM_FENCE); \
    }

// `state` holds 64 flags, then a result for each work-item.
#define BARRIER_KERNEL(name, stages) \
    kernel void name(global uint *state) { \
        local uint partial[64]; \
        int lane = get_local_id(0), stage = 0; \
        partial[lane] = lane; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        stages \
        state[64 + get_global_id(0)] = partial[0]; \
    }

BARRIER_KERNEL(conditional_barriers_3, STAGE STAGE STAGE)
BARRIER_KERNEL(conditional_barriers_6, TIMES_2(STAGE STAGE STAGE))
