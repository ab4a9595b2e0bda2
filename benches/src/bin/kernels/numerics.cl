// Numerical methods, as their authors would write them.

#define TILE 16
#define HALO 2

float normal_cdf(float x) {
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

kernel void black_scholes(global float *call, global float *put, global const float *price, global const float *strike,
                          float rate, float volatility, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float s = price[i] + 1, k = strike[i] + 1;
    float d1 = (log(s / k) + rate + 0.5f * volatility * volatility) / volatility, d2 = d1 - volatility;
    call[i] = s * normal_cdf(d1) - k * exp(-rate) * normal_cdf(d2);
    put[i] = call[i] - s + k * exp(-rate);
}

kernel void fft_pass(global float2 *out, global const float2 *in, int span, int half_n) {
    int i = get_global_id(0);
    if (i >= half_n) return;
    int k = i & (span - 1), j = (i << 1) - k;
    float c, s = sincos(-M_PI_F * k / span, &c);
    float2 a = in[i], b = in[i + half_n], turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    out[j] = a + turned;
    out[j + span] = a - turned;
}

kernel void blur_tiled(global float *out, global const float *in, int width, int height) {
    local float tile[TILE + 2 * HALO][TILE + 2 * HALO];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    for (int j = ly; j < TILE + 2 * HALO; j += TILE)
        for (int i = lx; i < TILE + 2 * HALO; i += TILE)
            tile[j][i] = in[clamp(y - ly + j - HALO, 0, height - 1) * width + clamp(x - lx + i - HALO, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int j = 0; j <= 2 * HALO; j++)
        for (int i = 0; i <= 2 * HALO; i++) sum += tile[ly + j][lx + i];
    if (x < width && y < height) out[y * width + x] = sum / 25;
}

constant int flow_x[9] = { 0, 1, 0, -1, 0, 1, -1, -1, 1 }, flow_y[9] = { 0, 0, 1, 0, -1, 1, 1, -1, -1 };

kernel void lattice_step(global float *next, global const float *cells, float omega, int nx, int ny) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny) return;
    float f[9], density = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = cells[(q * ny + (y - flow_y[q] + ny) % ny) * nx + (x - flow_x[q] + nx) % nx];
        density += f[q];
    }
    for (int q = 0; q < 9; q++) next[(q * ny + y) * nx + x] = f[q] + omega * (density / 9 - f[q]);
}

kernel void rotate_image(global float *out, global const float *in, float c, float s, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float dx = x - width / 2, dy = y - height / 2;
    int u = (int)(c * dx + s * dy) + width / 2, v = (int)(c * dy - s * dx) + height / 2;
    out[y * width + x] = u >= 0 && u < width && v >= 0 && v < height ? in[v * width + u] : 0;
}

kernel void normalise_rows(global float *x, local float *partial, int n) {
    global float *row = x + get_group_id(0) * n;
    int lid = get_local_id(0), size = get_local_size(0);
    partial[lid] = 0;
    for (int i = lid; i < n; i += size) partial[lid] += row[i] * row[i];
    for (int s = size >> 1; s; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) partial[lid] += partial[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float scale = rsqrt(partial[0] / n);
    for (int i = lid; i < n; i += size) row[i] *= scale;
}
