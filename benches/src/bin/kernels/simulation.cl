// Steps of simulations and signal processing, as their authors would write them.

kernel void life(global uchar *next, global const uchar *cells, uint width, uint height) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    uint left = (x + width - 1) % width, right = (x + 1) % width;
    uint up = (y + height - 1) % height * width, row = y * width, down = (y + 1) % height * width;
    int around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left]
               + cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
    next[row + x] = around == 3 || (around == 2 && cells[row + x]);
}

kernel void fir(global float *out, global const float *signal, global const float *taps, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    global const float *sample = signal + i, *end = taps + count;
    float sum = 0;
    for (global const float *tap = taps; tap < end; tap++) sum += *tap * *sample++;
    out[i] = sum;
}

kernel void bitonic_step(global uint *keys, uint block, uint distance, uint n) {
    uint i = get_global_id(0), partner = i ^ distance;
    if (partner > i && partner < n) {
        uint a = keys[i], b = keys[partner];
        if ((a > b) == ((i & block) == 0)) {
            keys[i] = b;
            keys[partner] = a;
        }
    }
}

kernel void nearest_centre(global int *labels, global const float *points, global const float *centres,
                           int dimensions, int clusters, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) {
            float difference = points[d * n + i] - centres[c * dimensions + d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            labels[i] = c;
        }
    }
}

kernel void median_3x3(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    if (x >= width || y >= height) return;
    uchar window[9];
    for (int j = y - 1; j <= y + 1; j++)
        for (int i = x - 1; i <= x + 1; i++)
            window[count++] = in[max(0, min(j, height - 1)) * width + max(0, min(i, width - 1))];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            uchar low = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = low;
        }
    out[y * width + x] = window[4];
}

kernel void matvec(global float *y, global const float *matrix, global const float *x, local float *partial, uint n) {
    global const float *row = &matrix[get_group_id(0) * n];
    size_t lane = get_local_id(0);
    float sum = 0;
    for (size_t k = lane; k < n; k += get_local_size(0)) sum += row[k] * x[k];
    partial[lane] = sum;
    for (size_t stride = 1; stride < get_local_size(0); stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        size_t at = 2 * stride * lane;
        if (at < get_local_size(0)) partial[at] += partial[at + stride];
    }
    if (lane == 0) y[get_group_id(0)] = partial[0];
}
