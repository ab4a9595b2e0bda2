// Graphs, columns and meshes, as their authors would write them.

kernel void rank_pages(global float *next, global const float *rank, global const uint *starts, global const uint *sources,
                       global const uint *degree, uint n) {
    uint page = get_global_id(0);
    if (page >= n) return;
    float sum = 0;
    for (uint e = starts[page]; e != starts[page + 1]; ++e) sum += rank[sources[e]] / degree[sources[e]];
    next[page] = 0.15f / n + 0.85f * sum;
}

uint count_common(global const uint *a, global const uint *a_end, global const uint *b, global const uint *b_end) {
    uint count = 0;
    while (a < a_end && b < b_end) {
        uint x = *a, y = *b;
        count += x == y;
        a += x <= y;
        b += y <= x;
    }
    return count;
}

kernel void count_triangles(global uint *counts, global const uint *starts, global const uint *targets, uint n) {
    uint u = get_global_id(0), count = 0;
    if (u >= n) return;
    for (uint e = starts[u]; e < starts[u + 1]; e++) {
        uint v = targets[e];
        count += count_common(targets + starts[u], targets + starts[u + 1], targets + starts[v], targets + starts[v + 1]);
    }
    counts[u] = count;
}

kernel void sum_by_key(global uint *totals, global const ushort *keys, global const uint *values, local uint *own, uint groups, uint n) {
    for (uint k = get_local_id(0); k < groups; k += get_local_size(0)) own[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(own + keys[i], values[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = get_local_id(0); k < groups; k += get_local_size(0)) atomic_add(totals + k, own[k]);
}

kernel void hash_strings(global uint *hashes, global const char *text, global const uint *starts, uint n) {
    uint i = get_global_id(0), hash = 2166136261u;
    if (i >= n) return;
    for (global const char *letter = text + starts[i]; *letter; letter++) hash = (hash ^ *letter) * 16777619;
    hashes[i] = hash;
}

kernel void pool_embeddings(global float *out, global const float *table, global const long *ids, int bag, int width, int n) {
    size_t column = get_global_id(0), sample = get_global_id(1);
    if (column >= width || sample >= n) return;
    float sum = 0;
    for (int k = 0; k < bag; k++) sum += table[ids[sample * bag + k] * width + column];
    out[sample * width + column] = sum / bag;
}

kernel void apply_elements(global float *forces, global const float *shifts, global const int *corners, constant float *stiffness, int n) {
    int e = get_global_id(0);
    if (e >= n) return;
    float own[8];
    for (int k = 0; k < 4; k++) {
        int node = corners[k * n + e];
        own[2 * k] = shifts[2 * node];
        own[2 * k + 1] = shifts[2 * node + 1];
    }
    for (int r = 0; r < 8; r++) {
        float sum = 0;
        for (int c = 0; c < 8; c++) sum += stiffness[8 * r + c] * own[c];
        forces[r * n + e] = sum;
    }
}
