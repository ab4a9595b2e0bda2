// Kernels as a textbook prints them. Nothing here is written to suit the prover.

#define TILE 16
#define BINS 256

kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void gather(global float *out, global const float *in, global const int *index, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    out[i] = in[index[i]];
}

kernel void stencil_2d(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += in[(y + dy) * width + x + dx];
    out[y * width + x] = sum / 9;
}

kernel void stencil_3d(global float *out, global const float *in, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        int i = x + nx * (y + ny * z);
        out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx]
                                        + in[i - nx * ny] + in[i + nx * ny]);
    }
}

kernel void matmul_naive(global float *c, global const float *a, global const float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}

kernel void matmul_in_memory(global float *c, global const float *a, global const float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        c[row * n + col] = 0;
        for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
    }
}

kernel void matmul_tiled(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int col = get_group_id(0) * TILE + tx, row = get_group_id(1) * TILE + ty;
    float sum = 0;
    for (int t = 0; t < (n + TILE - 1) / TILE; t++) {
        a_tile[ty][tx] = row < n && t * TILE + tx < n ? a[row * n + t * TILE + tx] : 0;
        b_tile[ty][tx] = col < n && t * TILE + ty < n ? b[(t * TILE + ty) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < n && col < n) c[row * n + col] = sum;
}

kernel void transpose(global float *out, global const float *in, int width, int height) {
    local float tile[TILE][TILE + 1];
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) tile[get_local_id(1)][get_local_id(0)] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * TILE + get_local_id(0);
    y = get_group_id(0) * TILE + get_local_id(1);
    if (x < height && y < width) out[y * height + x] = tile[get_local_id(0)][get_local_id(1)];
}

kernel void reduce(global float *sums, global const float *in, local float *scratch, uint n) {
    uint lid = get_local_id(0), i = get_global_id(0);
    scratch[lid] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (lid < s) scratch[lid] += scratch[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) sums[get_group_id(0)] = scratch[0];
}

// Hillis and Steele's inclusive scan of each group, between two halves of `temp`.
kernel void scan(global uint *out, global const uint *in, local uint *temp, int n) {
    int lid = get_local_id(0), size = get_local_size(0), i = get_global_id(0);
    int to = 0, from = 1;
    temp[lid] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < size; offset *= 2) {
        to = 1 - to;
        from = 1 - to;
        if (lid >= offset)
            temp[to * size + lid] = temp[from * size + lid] + temp[from * size + lid - offset];
        else
            temp[to * size + lid] = temp[from * size + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) out[i] = temp[to * size + lid];
}

kernel void histogram(global uint *bins, global const uchar *data, int n) {
    local uint counts[BINS];
    for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&counts[data[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) atomic_add(&bins[i], counts[i]);
}

kernel void spmv_csr(global float *y, global const int *row_start, global const int *columns,
                     global const float *values, global const float *x, int rows) {
    int row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (int j = row_start[row]; j < row_start[row + 1]; j++) sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}

kernel void n_body(global float4 *acceleration, global const float4 *bodies, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float4 self = bodies[i];
    float3 sum = 0;
    for (int j = 0; j < n; j++) {
        float3 r = bodies[j].xyz - self.xyz;
        float inverse = rsqrt(r.x * r.x + r.y * r.y + r.z * r.z + 0.01f);
        sum += r * (bodies[j].w * inverse * inverse * inverse);
    }
    acceleration[i] = (float4)(sum, 0);
}

float pixel(global const float *image, int x, int y, int width, int height) {
    return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

kernel void convolve(global float *out, global const float *in, constant float *filter,
                     int radius, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), tap = 0;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += filter[tap++] * pixel(in, x + dx, y + dy, width, height);
    out[y * width + x] = sum;
}

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur_image(write_only image2d_t out, read_only image2d_t in) {
    const float weights[3] = { 0.25f, 0.5f, 0.25f };
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(out) || at.y >= get_image_height(out)) return;
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += weights[dy + 1] * weights[dx + 1] * read_imagef(in, nearest, at + (int2)(dx, dy));
    write_imagef(out, at, sum);
}
