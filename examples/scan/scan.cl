// The type T and the constant GROUP come from the generic parameters in Rust.

// Adds up each group's block of `values`.
kernel void sum_blocks(global T *sums, global const T *values, ulong len) {
    local T partial[GROUP];
    size_t i = get_global_id(0), lane = get_local_id(0);
    partial[lane] = i < len ? values[i] : (T)0;
    for (uint reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) partial[lane] += partial[lane + reach];
    }
    if (lane == 0) sums[get_group_id(0)] = partial[0];
}

// Turns each block into its running totals, counting on from the total of the blocks before it.
kernel void scan_blocks(global T *values, global const T *block_totals, ulong len) {
    local T partial[GROUP];
    size_t i = get_global_id(0), lane = get_local_id(0), block = get_group_id(0);
    T total = i < len ? values[i] : (T)0;
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        partial[lane] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= reach) total += partial[lane - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (block > 0) total += block_totals[block - 1];
    if (i < len) values[i] = total;
}
