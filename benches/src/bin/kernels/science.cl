// Steps of graphics, chemistry and statistics, as their authors would write them.

#define BLOCK 128
#define DIGITS 16

kernel void mandelbrot(global uchar *image, int limit, int size) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size) return;
    int2 c = (int2)(x * 3072 / size - 2048, y * 2048 / size - 1024), z = 0;
    int iteration = 0;
    while (iteration < limit && z.x * z.x + z.y * z.y < 4 << 20) {
        z = (int2)((z.x * z.x - z.y * z.y) >> 10, z.x * z.y >> 9) + c;
        iteration++;
    }
    image[y * size + x] = iteration;
}

kernel void pair_energy(global float *energy, global const float4 *atoms, global const int *neighbours, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < count; j++) {
        float3 r = atoms[neighbours[j * n + i]].xyz - atoms[i].xyz;
        float inverse = 1 / (dot(r, r) + 1), sixth = inverse * inverse * inverse;
        sum += sixth * (sixth - 1);
    }
    energy[i] = sum;
}

kernel void potential_tiled(global float *potential, global const float4 *charges, int sources, int n) {
    local float4 block[BLOCK];
    int i = get_global_id(0), lid = get_local_id(0);
    float4 here = charges[min(i, n - 1)];
    float sum = 0;
    for (int start = 0; start < sources; start += BLOCK) {
        block[lid] = start + lid < sources ? charges[start + lid] : (float4)(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < BLOCK; j++) sum += block[j].w * rsqrt(1 + fabs(block[j].x - here.x));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) potential[i] = sum;
}

kernel void count_digits(global uint *totals, global const uint *keys, uint shift, uint n) {
    local uint counts[DIGITS];
    uint lid = get_local_id(0);
    if (lid < DIGITS) counts[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n) atomic_inc(counts + (keys[get_global_id(0)] >> shift) % DIGITS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < DIGITS) totals[lid * get_num_groups(0) + get_group_id(0)] = counts[lid];
}

kernel void tridiagonal(global float *x, global const float *rhs, int len, int n) {
    int system = get_global_id(0);
    if (system >= n) return;
    float c[32], d[32];
    c[0] = -0.25f;
    d[0] = rhs[system] / 4;
    for (int i = 1; i < len; i++) {
        float pivot = 1 / (4 + c[i - 1]);
        c[i] = -pivot;
        d[i] = (rhs[i * n + system] + d[i - 1]) * pivot;
    }
    float next = 0;
    for (int i = len - 1; i >= 0; i--) x[i * n + system] = next = d[i] - c[i] * next;
}

kernel void sobel(global uchar *edges, global const uchar *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1) return;
    global const uchar *above = image + (y - 1) * width + x, *level = above + width, *below = level + width;
    int across = above[1] + 2 * level[1] + below[1] - above[-1] - 2 * level[-1] - below[-1];
    int down = below[-1] + 2 * below[0] + below[1] - above[-1] - 2 * above[0] - above[1];
    edges[y * width + x] = convert_uchar_sat(abs(across) + abs(down));
}
