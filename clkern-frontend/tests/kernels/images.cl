constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void k(write_only image2d_t out, read_only image2d_t in, global const int2 *targets) {
    int2 target = targets[get_global_id(0)];
    write_imagef(out, target, read_imagef(in, linear, convert_float2(target)));
}
