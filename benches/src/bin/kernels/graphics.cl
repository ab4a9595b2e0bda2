// Fluids, meshes and video, as their authors would write them.

kernel void advect(global float *out, global const float *density, global const float2 *velocity, float dt, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    float2 from = (float2)(x, y) - dt * velocity[y * n + x];
    from = clamp(from, 0.5f, n - 1.5f);
    int i = (int)from.x, j = (int)from.y;
    float s = from.x - i, t = from.y - j;
    out[y * n + x] = mix(mix(density[j * n + i], density[j * n + i + 1], s),
                         mix(density[(j + 1) * n + i], density[(j + 1) * n + i + 1], s), t);
}

kernel void face_normals(global float *normals, global const float *vertices, global const uint *corners, uint faces) {
    uint face = get_global_id(0);
    if (face >= faces) return;
    float3 a = vload3(corners[3 * face], vertices);
    float3 b = vload3(corners[3 * face + 1], vertices);
    float3 c = vload3(corners[3 * face + 2], vertices);
    vstore3(cross(b - a, c - a), face, normals);
}

kernel void skin(global float4 *posed, global const float4 *rest, global const uchar *joints, global const float *weights,
                 global const float4 *bones, int n) {
    int v = get_global_id(0);
    if (v >= n) return;
    float4 p = rest[v], sum = 0;
    for (int k = 0; k < 4; k++) {
        global const float4 *m = bones + 3 * joints[4 * v + k];
        sum += weights[4 * v + k] * (float4)(dot(m[0], p), dot(m[1], p), dot(m[2], p), 1);
    }
    posed[v] = sum;
}

kernel void backproject(global float *slice, global const float *sinogram, constant float2 *directions, int angles, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    float2 p = (float2)(x, y) - n / 2.0f;
    float sum = 0;
    for (int a = 0; a < angles; a++) {
        int bin = (int)floor(dot(p, directions[a]) + n / 2.0f);
        if (bin >= 0 && bin < n) sum += sinogram[a * n + bin];
    }
    slice[y * n + x] = sum;
}

kernel void nv12_to_rgb(global uchar *rgb, global const uchar *frame, int pitch, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    global const uchar *chroma = frame + pitch * height + (y >> 1) * pitch + (x & ~1);
    int luma = 298 * (frame[y * pitch + x] - 16), u = chroma[0] - 128, v = chroma[1] - 128;
    global uchar *pixel = rgb + 3 * (y * width + x);
    *pixel++ = convert_uchar_sat((luma + 409 * v + 128) >> 8);
    *pixel++ = convert_uchar_sat((luma - 100 * u - 208 * v + 128) >> 8);
    *pixel = convert_uchar_sat((luma + 516 * u + 128) >> 8);
}

kernel void match_blocks(global uchar *disparity, global const uchar *left, global const uchar *right, int range, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    uint least = UINT_MAX, best = 0;
    for (int d = 0; d < range && x - d >= 1; d++) {
        uint cost = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                cost += abs_diff(left[(y + dy) * width + x + dx], right[(y + dy) * width + x + dx - d]);
        if (cost < least) {
            least = cost;
            best = d;
        }
    }
    disparity[y * width + x] = best;
}
