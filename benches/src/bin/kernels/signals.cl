// Sound, pictures and prices, as their authors would write them.

kernel void resample(global float *out, global const float *in, global const float *taps, uint up, uint down, uint width, uint n) {
    size_t i = get_global_id(0);
    if (i >= n) return;
    size_t position = i * down, first = position / up, phase = position % up;
    float sum = 0;
    for (uint k = 0; k < width; k++) sum += in[first + k] * taps[phase * width + k];
    out[i] = sum;
}

float4 corner(global const float4 *cube, int3 at, int side) {
    return cube[(at.z * side + at.y) * side + at.x];
}

kernel void grade_colours(global float4 *out, global const float4 *in, global const float4 *cube, int side, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float3 scaled = clamp(in[i].xyz, 0.0f, 1.0f) * (side - 1);
    int3 low = min(convert_int3(scaled), side - 2);
    float3 t = scaled - convert_float3(low);
    float4 sum = 0;
    for (int k = 0; k < 8; k++) {
        int3 step = (int3)(k & 1, k >> 1 & 1, k >> 2);
        float3 weight = select(1 - t, t, step == 1);
        sum += weight.x * weight.y * weight.z * corner(cube, low + step, side);
    }
    out[i] = sum;
}

kernel void bilateral(global uchar *out, global const uchar *in, global const float *likeness, int radius, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int centre = in[y * width + x];
    float sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        global const uchar *row = in + clamp(y + dy, 0, height - 1) * width;
        for (int dx = -radius; dx <= radius; dx++) {
            int value = row[clamp(x + dx, 0, width - 1)];
            float weight = likeness[abs(value - centre)];
            sum += weight * value;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}

kernel void vote_lines(global uint *votes, global const uint *edges, constant float2 *normals, int angles, int reach, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    float2 p = (float2)(edges[i] & 0xffff, edges[i] >> 16);
    for (int a = 0; a < angles; a++) atomic_inc(&votes[a * 2 * reach + reach + convert_int_rte(dot(p, normals[a]))]);
}

kernel void price_tree(global float *prices, global const float *strikes, local float *values, int steps) {
    int t = get_local_id(0), option = get_group_id(0);
    for (int k = t; k <= steps; k += get_local_size(0)) values[k] = fmax(exp(0.01f * (2 * k - steps)) - strikes[option], 0);
    for (int level = steps; level > 0; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float value = t < level ? 0.499f * (values[t] + values[t + 1]) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < level) values[t] = value;
    }
    if (t == 0) prices[option] = values[0];
}

kernel void flood_nearest(global int *out, global const int *in, global const float2 *seeds, int jump, int size) {
    int2 own = (int2)(get_global_id(0), get_global_id(1));
    if (any(own >= size)) return;
    int best = -1;
    float least = INFINITY;
    for (int k = 0; k < 9; k++) {
        int2 at = own + jump * (int2)(k % 3 - 1, k / 3 - 1);
        if (any(at < 0) || any(at >= size)) continue;
        int seed = in[at.y * size + at.x];
        if (seed < 0) continue;
        float2 d = seeds[seed] - convert_float2(own);
        if (dot(d, d) < least) {
            least = dot(d, d);
            best = seed;
        }
    }
    out[own.y * size + own.x] = best;
}
