// Heat, diffusion, fluxes and paths, as their authors would write them.

kernel void heat_twice(global float *out, global const float *in, global const float *power, int size) {
    local float before[16][16], after[16][16];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = get_group_id(0) * 12 + tx - 2, y = get_group_id(1) * 12 + ty - 2;
    int at = clamp(y, 0, size - 1) * size + clamp(x, 0, size - 1);
    before[ty][tx] = in[at];
    for (int step = 1; step <= 2; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        bool is_inner = min(tx, ty) >= step && max(tx, ty) < 16 - step;
        if (is_inner) after[ty][tx] = power[at] + (before[ty - 1][tx] + before[ty + 1][tx] + before[ty][tx - 1] + before[ty][tx + 1]) / 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_inner) before[ty][tx] = after[ty][tx];
    }
    if (min(tx, ty) >= 2 && max(tx, ty) < 14 && x < size && y < size) out[at] = before[ty][tx];
}

kernel void despeckle(global float *out, global const float *in, global const int *before, global const int *after, int size) {
    int i = get_global_id(0);
    if (i >= size * size) return;
    int row = i / size, column = i % size;
    float own = in[i] + 1;
    float north = in[before[row] * size + column] - own, south = in[after[row] * size + column] - own;
    float west = in[row * size + before[column]] - own, east = in[row * size + after[column]] - own;
    float gradient = (north * north + south * south + west * west + east * east) / (own * own);
    out[i] = own + (north + south + west + east) / (4 + 4 * gradient);
}

kernel void sum_fluxes(global float *change, global const float *state, global const int *neighbours, global const float *areas, int n) {
    int cell = get_global_id(0);
    if (cell >= n) return;
    float density = state[cell], momentum = state[n + cell], energy = state[2 * n + cell];
    float3 flux = 0;
    for (int face = 0; face < 4; face++) {
        int other = neighbours[face * n + cell];
        float3 theirs = other >= 0 ? (float3)(state[other], state[n + other], state[2 * n + other]) : (float3)(density, -momentum, energy);
        flux += areas[face * n + cell] * sqrt(energy + theirs.z) * (theirs - (float3)(density, momentum, energy));
    }
    change[cell] = flux.x;
    change[n + cell] = flux.y;
    change[2 * n + cell] = flux.z;
}

kernel void cheapest_path(global int *next, global const int *costs, global const int *wall, int row, int width) {
    int x = get_global_id(0);
    if (x >= width) return;
    int least = costs[x];
    if (x > 0) least = min(least, costs[x - 1]);
    if (x + 1 < width) least = min(least, costs[x + 1]);
    next[x] = least + wall[row * width + x];
}

kernel void restrict_grid(global float *coarse, global const float *fine, int size) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), wide = 2 * size + 1;
    if (x >= size || y >= size || z >= size) return;
    global const float *centre = &fine[((2 * z + 1) * wide + 2 * y + 1) * wide + 2 * x + 1];
    int steps[3] = {1, wide, wide * wide};
    float sum = 6 * *centre;
    for (int axis = 0; axis < 3; axis++) sum += centre[-steps[axis]] + centre[steps[axis]];
    coarse[(z * size + y) * size + x] = sum / 12;
}

kernel void push_particles(global float2 *positions, global float2 *velocities, global const float2 *field, int side, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float2 p = positions[i];
    int2 cell = convert_int2(p * side) & (side - 1);
    velocities[i] += field[cell.y * side + cell.x] / 1024;
    p += velocities[i] / 1024;
    positions[i] = p - floor(p);
}
