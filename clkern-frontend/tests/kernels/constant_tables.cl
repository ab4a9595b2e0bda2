constant float weights[] = {0.25f, 0.5f, 0.25f};
constant char *constant names[] = {"zero", "one"};
kernel void k(global float *out, global const int *keys) {
    int key = keys[get_global_id(0)];
    out[get_global_id(0)] = weights[key] * names[key & 1][key];
}
