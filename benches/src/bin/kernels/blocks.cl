// Lists, forests, transforms and packed data, as their authors would write them.

kernel void jump_list(global int *next_out, global int *rank_out, global const int *next, global const int *rank, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int after = next[i];
    rank_out[i] = after < 0 ? rank[i] : rank[i] + rank[after];
    next_out[i] = after < 0 ? after : next[after];
}

kernel void find_root(global int *root, global const int *parent, int n) {
    int node = get_global_id(0);
    if (node >= n) return;
    int top = node;
    while (parent[top] != top) top = parent[top];
    root[node] = top;
}

kernel void transform_blocks(global float *out, global const float *in, constant float *basis, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), left = x & ~7;
    if (y >= height || left + 8 > width) return;
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += in[y * width + left + k] * basis[(x & 7) * 8 + k];
    out[y * width + x] = sum;
}

int mirror(int i, int n) {
    if (i < 0) return -i;
    return i < n ? i : 2 * n - 2 - i;
}

kernel void blur_columns(global float *out, global const float *in, int radius, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int row = y - radius; row <= y + radius; row++) sum += in[mirror(row, height) * width + x];
    out[y * width + x] = sum / (2 * radius + 1);
}

kernel void best_of_group(global uint *winners, global const float *scores, local float *best, local uint *where, uint n) {
    uint lid = get_local_id(0), i = get_global_id(0);
    best[lid] = i < n ? scores[i] : -INFINITY;
    where[lid] = i;
    for (uint apart = get_local_size(0) >> 1; apart > 0; apart >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < apart && best[lid + apart] > best[lid]) {
            best[lid] = best[lid + apart];
            where[lid] = where[lid + apart];
        }
    }
    if (lid == 0) winners[get_group_id(0)] = where[0];
}

kernel void unpack_weights(global float *weights, global const uchar *nibbles, global const float *scales, uint n) {
    uint i = get_global_id(0);
    if (i < n) weights[i] = scales[i / 32] * (((nibbles[i >> 1] >> (i & 1) * 4) & 15) - 8);
}
