// Layers, trees and their plumbing, as their authors would write them.

kernel void im2col(global float *columns, global const float *image, int channels, int size, int window, int pad, int stride) {
    int index = get_global_id(0), side = (size + 2 * pad - window) / stride + 1;
    if (index >= channels * side * side) return;
    int x = index % side, y = index / side % side, c = index / side / side;
    int top = y * stride - pad, left = x * stride - pad;
    columns += (c * window * window * side + y) * side + x;
    image += (c * size + top) * size + left;
    for (int i = 0; i < window; i++)
        for (int j = 0; j < window; j++) {
            int row = top + i, column = left + j;
            *columns = row >= 0 && column >= 0 && row < size && column < size ? image[i * size + j] : 0;
            columns += side * side;
        }
}

#define TILE 32
#define WORK 4
#define STEP (TILE / WORK)

kernel void matmul_blocked(global float *c, global const float *a, global const float *b, int n) {
    local float as[TILE][TILE], bs[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int column = TILE * get_group_id(0) + tx, row = TILE * get_group_id(1) + ty;
    float sums[WORK];
    for (int w = 0; w < WORK; w++) sums[w] = 0;
    for (int t = 0; t < (n + TILE - 1) / TILE; t++) {
        for (int w = 0; w < WORK; w++) {
            int r = ty + w * STEP;
            as[r][tx] = row + w * STEP < n && t * TILE + tx < n ? a[(row + w * STEP) * n + t * TILE + tx] : 0;
            bs[r][tx] = t * TILE + r < n && column < n ? b[(t * TILE + r) * n + column] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            for (int w = 0; w < WORK; w++) sums[w] += as[ty + w * STEP][k] * bs[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int w = 0; w < WORK; w++)
        if (row + w * STEP < n && column < n) c[(row + w * STEP) * n + column] = sums[w];
}

kernel void batch_norm(global float *x, global const float *mean, global const float *variance, global const float *gain,
                       int channels, int area, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        int c = i / area % channels;
        x[i] = fmax(0.0f, gain[c] * (x[i] - mean[c]) * rsqrt(variance[c] + 1));
    }
}

kernel void score_forest(global float *scores, global const float *samples, global const int *feature, global const float *threshold,
                         global const float *leaves, int trees, int depth, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int inner = (1 << depth) - 1;
    float sum = 0;
    for (int t = 0; t < trees; t++) {
        int node = 0;
        while (node < inner) node = 2 * node + 1 + (samples[feature[t * inner + node] * n + i] > threshold[t * inner + node]);
        sum += leaves[t * (inner + 1) + node - inner];
    }
    scores[i] = sum;
}

kernel void compact(global float *kept, global const float *values, global const uint *places, uint n) {
    uint i = get_global_id(0);
    if (i < n && places[i + 1] != places[i]) kept[places[i]] = values[i];
}

kernel void spmv_vector(global float *y, global const float *values, global const int *columns, global const int *starts,
                        global const float *x, int rows) {
    local float partial[128];
    int t = get_local_id(0), lane = t & 7, row = get_global_id(0) / 8;
    float sum = 0;
    if (row < rows)
        for (int k = starts[row] + lane; k < starts[row + 1]; k += 8) sum += values[k] * x[columns[k]];
    partial[t] = sum;
    for (int apart = 4; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < apart) partial[t] += partial[t + apart];
    }
    if (lane == 0 && row < rows) y[row] = partial[t];
}
