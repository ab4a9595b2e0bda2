float look_up(global const float *table, int index) { return table[index]; }
kernel void k(global float *out, global const float *table, global const int *keys) {
    size_t i = get_global_id(0);
    out[i] = look_up(table, keys[i]);
}
