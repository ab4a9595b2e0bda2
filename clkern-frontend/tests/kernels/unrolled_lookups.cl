kernel void k(global uint *out, global const uint *table) {
    uint state = get_global_id(0);
    #pragma unroll
    for (int round = 0; round < 100; round++) state = table[state];
    out[get_global_id(0)] = state;
}
