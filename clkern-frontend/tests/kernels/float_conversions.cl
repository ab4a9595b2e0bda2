kernel void k(global int *whole, global uchar4 *bytes, global const float *x) {
    size_t i = get_global_id(0);
    whole[i] = (int)x[i] + convert_int_rte(x[i]);
    bytes[i] = convert_uchar4_sat((float4)(x[i]));
}
