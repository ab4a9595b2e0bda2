// variant: padded, coarse
kernel void k(global int *out, global const int *table, global const int *keys, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    out[i] = table[keys[i]];
}
