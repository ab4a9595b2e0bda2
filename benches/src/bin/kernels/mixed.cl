// Layers, sorts, solvers and searches, as their authors would write them.

kernel void conv_layer(global float *out, global const float *in, global const float *weights,
                       int channels, int side, int filters) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    if (x >= side || y >= side || filter >= filters) return;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int iy = y + ky - 1, ix = x + kx - 1;
                if (iy >= 0 && iy < side && ix >= 0 && ix < side)
                    sum += in[(c * side + iy) * side + ix] * weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
    out[(filter * side + y) * side + x] = fmax(sum, 0);
}

// Each key finds its place in the merge of its sorted run with the neighbouring one.
kernel void merge_runs(global uint *out, global const uint *in, int run, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int start = i / (2 * run) * (2 * run), middle = min(start + run, n), end = min(middle + run, n);
    bool is_left = i < middle;
    int low = is_left ? middle : start, high = is_left ? end : middle;
    uint key = in[i];
    while (low < high) {
        int probe = low + (high - low) / 2;
        if (is_left ? in[probe] < key : in[probe] <= key) low = probe + 1;
        else high = probe;
    }
    out[i + low - middle] = key;
}

kernel void spmv_ell(global float *y, global const int *columns, global const float *values, global const float *x,
                     int width, int rows) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int k = 0; k < width; k++) {
        int column = columns[k * rows + row];
        if (column >= 0) sum += values[k * rows + row] * x[column];
    }
    y[row] = sum;
}

// One step of Cholesky's method, on a lower triangle that is packed row by row.
kernel void update_triangle(global float *packed, int step, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column > row || column <= step) return;
    packed[row * (row + 1) / 2 + column] -= 1e-6f * packed[row * (row + 1) / 2 + step] * packed[column * (column + 1) / 2 + step];
}

kernel void find_text(global uchar *found, global const uchar *text, constant uchar *pattern, uint len, uint n) {
    uint at = get_global_id(0), matched = 0;
    if (at + len > n) return;
    while (matched < len && text[at + matched] == pattern[matched]) matched++;
    found[at] = matched == len;
}

kernel void haar_step(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), half_width = width / 2, half_height = height / 2;
    if (x >= half_width || y >= half_height) return;
    float2 top = vload2(0, in + 2 * y * width + 2 * x), bottom = vload2(0, in + (2 * y + 1) * width + 2 * x);
    out[y * width + x] = (top.x + top.y + bottom.x + bottom.y) / 2;
    out[y * width + x + half_width] = (top.x - top.y + bottom.x - bottom.y) / 2;
    out[(y + half_height) * width + x] = (top.x + top.y - bottom.x - bottom.y) / 2;
    out[(y + half_height) * width + x + half_width] = (top.x - top.y - bottom.x + bottom.y) / 2;
}
