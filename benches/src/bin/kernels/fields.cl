// Steps over large fields and pictures, as their authors would write them.

#define REACH 4

constant float second_derivative[REACH + 1] = { -2.847222f, 1.6f, -0.2f, 0.025397f, -0.001786f };

kernel void wave_step(global float *older, global const float *now, global const float *speed, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (min(x, min(y, z)) < REACH || max(x, max(y, z)) >= n - REACH) return;
    int at = (z * n + y) * n + x;
    float curve = 3 * second_derivative[0] * now[at];
    for (int d = 1; d <= REACH; d++)
        curve += second_derivative[d] * (now[at - d] + now[at + d] + now[at - d * n] + now[at + d * n]
                                         + now[at - d * n * n] + now[at + d * n * n]);
    older[at] = 2 * now[at] - older[at] + speed[at] * curve;
}

kernel void flip(global float *out, global const float *in, uint width, uint height) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

kernel void bounce(global float4 *positions, global float4 *velocities, float dt, uint n) {
    size_t i = get_global_id(0);
    if (i >= n) return;
    float4 v = velocities[i] + (float4)(0, -9.81f * dt, 0, 0), p = positions[i] + v * dt;
    if (p.y < 0) {
        p.y = -p.y;
        v.y *= -0.8f;
    }
    positions[i] = p;
    velocities[i] = v;
}

kernel void mix_species(global float *next, global const float *amounts, float rate, int cells) {
    int cell = get_global_id(0);
    if (cell >= cells) return;
    float own[8], total = 0;
    for (int kind = 0; kind < 8; kind++) total += own[kind] = amounts[kind * cells + cell];
    for (int kind = 0; kind < 8; kind++) next[kind * cells + cell] = own[kind] + rate * (total / 8 - own[kind]);
}

kernel void demosaic(global uchar *rgb, global const uchar *raw, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x > width - 2 || y > height - 2) return;
    global const uchar *p = raw + y * width + x;
    int across = (p[-1] + p[1]) / 2, down = (p[-width] + p[width]) / 2;
    int corners = (p[-width - 1] + p[-width + 1] + p[width - 1] + p[width + 1]) / 4;
    uchar3 colour;
    switch ((y & 1) * 2 + (x & 1)) {
    case 0: colour = (uchar3)(*p, (across + down) / 2, corners); break;
    case 1: colour = (uchar3)(across, *p, down); break;
    case 2: colour = (uchar3)(down, *p, across); break;
    default: colour = (uchar3)(corners, (across + down) / 2, *p);
    }
    vstore3(colour, y * width + x, rgb);
}

kernel void pick_bins(global uint *picked, global const uint *table, uint seed, uint bins, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    ulong state = (ulong)seed << 32 | i;
    for (int round = 0; round < 3; round++) {
        state ^= state >> 31;
        state *= 0x9e3779b97f4a7c15UL;
    }
    picked[i] = table[(state >> 32) % bins];
}
