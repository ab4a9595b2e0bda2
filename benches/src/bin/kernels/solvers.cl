// Dynamic programs, small systems and work that a group shares, as their authors would write them.

#define BLOCK 32

kernel void align_pairs(global int *scores, global const uchar *first, global const uchar *second, constant int *gains, int gap) {
    local int table[BLOCK + 1][BLOCK + 1];
    int t = get_local_id(0), pair = get_group_id(0);
    table[0][t + 1] = table[t + 1][0] = -gap * (t + 1);
    if (t == 0) table[0][0] = 0;
    for (int diagonal = 0; diagonal < 2 * BLOCK - 1; diagonal++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = t + 1, j = diagonal - t + 1;
        if (j >= 1 && j <= BLOCK) {
            int gain = gains[first[pair * BLOCK + i - 1] * 4 + second[pair * BLOCK + j - 1]];
            table[i][j] = max(table[i - 1][j - 1] + gain, max(table[i - 1][j], table[i][j - 1]) - gap);
        }
    }
    if (t == BLOCK - 1) scores[pair] = table[BLOCK][BLOCK];
}

kernel void solve_small(global float *x, global const float *systems, int n) {
    int s = get_global_id(0);
    if (s >= n) return;
    float m[4][5];
    for (int r = 0; r < 4; r++)
        for (int c = 0; c < 5; c++) m[r][c] = systems[(r * 5 + c) * n + s];
    for (int k = 0; k < 4; k++) {
        int pivot = k;
        for (int r = k + 1; r < 4; r++)
            if (fabs(m[r][k]) > fabs(m[pivot][k])) pivot = r;
        for (int c = k; c < 5; c++) {
            float held = m[k][c];
            m[k][c] = m[pivot][c];
            m[pivot][c] = held;
        }
        for (int r = 0; r < 4; r++)
            if (r != k) {
                float factor = m[r][k] / m[k][k];
                for (int c = k; c < 5; c++) m[r][c] -= factor * m[k][c];
            }
    }
    for (int r = 0; r < 4; r++) x[r * n + s] = m[r][4] / m[r][r];
}

kernel void sort_blocks(global uint *sorted, global const uint *keys, local uint *block, uint n) {
    uint t = get_local_id(0), i = get_global_id(0), size = get_local_size(0);
    block[t] = i < n ? keys[i] : UINT_MAX;
    for (uint run = 2; run <= size; run <<= 1)
        for (uint apart = run >> 1; apart > 0; apart >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint other = t ^ apart;
            if (other > t && (block[t] > block[other]) == ((t & run) == 0)) {
                uint held = block[t];
                block[t] = block[other];
                block[other] = held;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) sorted[i] = block[t];
}

kernel void label_tiles(global uint *labels, global const uchar *mask, int size) {
    local uint tile[16][16];
    local int has_changed;
    int tx = get_local_id(0), ty = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    bool is_inside = x < size && y < size;
    uint own = is_inside && mask[y * size + x] ? ty * 16 + tx + 1 : 0;
    for (;;) {
        tile[ty][tx] = own;
        if (tx + ty == 0) has_changed = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint most = max(max(tile[ty][max(tx - 1, 0)], tile[ty][min(tx + 1, 15)]),
                        max(tile[max(ty - 1, 0)][tx], tile[min(ty + 1, 15)][tx]));
        if (own && most > own) {
            own = most;
            has_changed = 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!has_changed) break;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (is_inside) labels[y * size + x] = own;
}

kernel void sum_segments(global float *sums, global const float *values, global const uint *starts, local float *partial) {
    uint t = get_local_id(0), segment = get_group_id(0);
    float sum = 0;
    for (uint k = starts[segment] + t; k < starts[segment + 1]; k += get_local_size(0)) sum += values[k];
    partial[t] = sum;
    for (uint apart = get_local_size(0) / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < apart) partial[t] += partial[t + apart];
    }
    if (t == 0) sums[segment] = partial[0];
}

kernel void make_change(global uint *next, global const uint *fewest, global const int *coins, int kinds, int n) {
    int amount = get_global_id(0);
    if (amount >= n) return;
    uint best = fewest[amount];
    for (int c = 0; c < kinds; c++)
        if (coins[c] <= amount) best = min(best, fewest[amount - coins[c]] + 1);
    next[amount] = best;
}
