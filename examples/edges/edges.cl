// Reads past the image give its nearest edge, so the kernels need no special case there.
constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float4 pixel(read_only image2d_t image, int dx, int dy) {
    return read_imagef(image, NEAREST, (int2)(get_global_id(0) + dx, get_global_id(1) + dy));
}

void set_pixel(write_only image2d_t image, float3 color) {
    write_imagef(image, (int2)(get_global_id(0), get_global_id(1)), (float4)(color, 1.0f));
}

// A 3 x 3 Gaussian, which keeps noise from counting as an edge.
kernel void blur(write_only image2d_t target, read_only image2d_t source) {
    float3 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += pixel(source, dx, dy).xyz * ((2 - dx * dx) * (2 - dy * dy) / 16.0f);
    set_pixel(target, sum);
}

// The steepness of each colour channel.
kernel void sobel(write_only image2d_t target, read_only image2d_t source) {
    float3 across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        float weight = 2 - d * d;
        across += (pixel(source, 1, d) - pixel(source, -1, d)).xyz * weight;
        down += (pixel(source, d, 1) - pixel(source, d, -1)).xyz * weight;
    }
    set_pixel(target, hypot(across, down));
}
