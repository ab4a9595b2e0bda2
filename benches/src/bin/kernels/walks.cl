// Automata, trees and grids of particles, as their authors would write them.

kernel void run_automaton(global uint *hits, global const uchar *text, global const uint *moves, uint length, uint n) {
    uint i = get_global_id(0), state = 0, count = 0;
    if (i >= n) return;
    for (uint k = 0; k < length; k++) {
        state = moves[state * 256 + text[k * n + i]];
        count += state == 1;
    }
    hits[i] = count;
}

// A box is a leaf if its first child is negative.
kernel void count_overlaps(global int *counts, global const float2 *spots, global const float4 *boxes, global const int *children, int n) {
    int i = get_global_id(0), stack[32], top = 0, count = 0;
    if (i >= n) return;
    float2 p = spots[i];
    stack[top++] = 0;
    while (top > 0) {
        int node = stack[--top];
        float4 box = boxes[node];
        if (p.x < box.x || p.y < box.y || p.x > box.z || p.y > box.w) continue;
        if (children[2 * node] < 0) {
            count++;
        } else {
            stack[top++] = children[2 * node];
            stack[top++] = children[2 * node + 1];
        }
    }
    counts[i] = count;
}

typedef struct {
    global const uint *words;
    uint at;
} Reader;

uint next_bit(Reader *reader) {
    uint at = reader->at++;
    return reader->words[at / 32] >> at % 32 & 1;
}

uint next_symbol(Reader *reader, constant int *tree) {
    int node = 0;
    do node = tree[2 * node + next_bit(reader)];
    while (node > 0);
    return -node;
}

kernel void decode_symbols(global uchar *out, global const uint *words, constant int *tree, uint count, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    Reader reader = {words, 64 * i};
    for (uint k = 0; k < count; k++) out[k * n + i] = next_symbol(&reader, tree);
}

kernel void crowding(global float *density, global const float2 *spots, global const uint *starts, int side, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float2 p = spots[i];
    int2 cell = convert_int2(p);
    float sum = 0;
    for (int y = max(cell.y - 1, 0); y <= min(cell.y + 1, side - 1); y++)
        for (int x = max(cell.x - 1, 0); x <= min(cell.x + 1, side - 1); x++)
            for (uint j = starts[y * side + x]; j < starts[y * side + x + 1]; j++) {
                float2 d = spots[j] - p;
                sum += fmax(0.0f, 1 - dot(d, d));
            }
    density[i] = sum;
}

float slope(global const int *shuffle, int x, int y, float2 d) {
    int hash = shuffle[shuffle[x & 255] + (y & 255)];
    return (hash & 1 ? d.x : -d.x) + (hash & 2 ? d.y : -d.y);
}

kernel void clouds(global float *image, global const int *shuffle, int octaves, int size) {
    int column = get_global_id(0), row = get_global_id(1);
    if (column >= size || row >= size) return;
    float2 p = (float2)(column, row) / 256;
    float sum = 0, weight = 1;
    for (int o = 0; o < octaves; o++, p *= 2, weight /= 2) {
        int x = floor(p.x), y = floor(p.y);
        float2 d = p - floor(p), t = d * d * (3 - 2 * d);
        sum += weight * mix(mix(slope(shuffle, x, y, d), slope(shuffle, x + 1, y, d - (float2)(1, 0)), t.x),
                            mix(slope(shuffle, x, y + 1, d - (float2)(0, 1)), slope(shuffle, x + 1, y + 1, d - 1), t.x), t.y);
    }
    image[row * size + column] = sum;
}

kernel void project_volume(global float *image, global const uchar *volume, float lean, int depth, int size) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size) return;
    float3 at = (float3)(x, y, 0) / 8, step = (float3)(lean, lean / 2, 1);
    int side = size / 8;
    float brightest = 0;
    for (; at.x < side && at.y < side && at.z < depth; at += step) {
        int3 voxel = convert_int3(at);
        brightest = fmax(brightest, volume[(voxel.z * side + voxel.y) * side + voxel.x]);
    }
    image[y * size + x] = brightest;
}
