int exchange(local int *tile, int value) {
    tile[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile[0];
}
kernel void k(global int *x, int n) {
    local int tile[64];
    size_t i = get_global_id(0);
    if (i >= n) return;
    x[i] = exchange(tile, x[i]);
}
