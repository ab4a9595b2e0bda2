kernel void k(global float *sums, global const float *x, local float *partial) {
    size_t own = get_local_id(0);
    partial[own] = x[get_global_id(0)];
    for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < half_size) partial[own] += partial[own + half_size];
    }
    if (own == 0) sums[get_group_id(0)] = partial[0];
}
