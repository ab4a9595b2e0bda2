kernel void k(global float *out, global const float *in, global const long *targets) {
    size_t i = get_global_id(0);
    out[targets[i]] = in[i];
}
