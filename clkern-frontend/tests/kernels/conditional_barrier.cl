kernel void k(global int *x) {
    size_t i = get_global_id(0);
    if (x[0] > 0) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (i % 2) x[i]++;
    }
}
