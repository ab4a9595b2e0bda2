int sum(local int *tile, int n) {
    for (int m = get_local_size(0) / 2; m > 0; m >>= 1) {
        if (n < m) tile[n] += tile[n + m];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return *tile;
}
kernel void k(global int *out, global const int *in, local int *tile, int n, uint m) {
    size_t i = get_global_id(0);
    if (i >= n) return;
    event_t done = async_work_group_copy(tile, in + min(m, 4u), n, 0);
    wait_group_events(1, &done);
    if (m) goto end;
    do {
        switch (in[i % m]) { case 1: continue; default: atomic_inc(out + (i & 7)); }
        for (global int *p = out; p < out + n; p += 2) *p = ({ if (m) n++; n; });
    } while (sum(tile, get_local_id(0)));
end:
    out[clamp(n * 2 - 1, 0, 9)] = m;
}
