kernel void k(global int *out, global const int *keys) {
    local int seen[16], count;
    atomic_add(&count, atomic_inc(&seen[keys[get_global_id(0)] & 15]));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}
