// Steps of image processing and machine learning, as their authors would write them.

#define RADIUS 4
#define BLOCK 256

kernel void max_pool(global float *out, global const float *in, int width, int height) {
    int i = get_global_id(0), out_width = width / 2;
    if (i >= out_width * (height / 2)) return;
    global const float *corner = in + 2 * (i / out_width) * width + 2 * (i % out_width);
    out[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[width], corner[width + 1]));
}

kernel void grey(global uchar *out, global const uchar *rgb, uint n) {
    size_t i = get_global_id(0);
    if (i < n) out[i] = dot(convert_float3(vload3(i, rgb)), (float3)(0.299f, 0.587f, 0.114f));
}

kernel void resize(global float *out, global const float *in, float scale, int size, int in_size) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size) return;
    float u = x * scale, v = y * scale;
    int x0 = (int)u, y0 = (int)v, x1 = min(x0 + 1, in_size - 1), y1 = min(y0 + 1, in_size - 1);
    float top = mix(in[y0 * in_size + x0], in[y0 * in_size + x1], u - x0);
    float bottom = mix(in[y1 * in_size + x0], in[y1 * in_size + x1], u - x0);
    out[y * size + x] = mix(top, bottom, v - y0);
}

kernel void box_filter(global float *out, global const float *in, int n) {
    local float tile[BLOCK + 2 * RADIUS];
    int i = get_global_id(0), at = get_local_id(0) + RADIUS;
    tile[at] = i < n ? in[i] : 0;
    if (get_local_id(0) < RADIUS) {
        tile[at - RADIUS] = i >= RADIUS ? in[i - RADIUS] : 0;
        tile[at + BLOCK] = i + BLOCK < n ? in[i + BLOCK] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int offset = -RADIUS; offset <= RADIUS; offset++) sum += tile[at + offset];
    if (i < n) out[i] = sum;
}

kernel void lower_bound(global int *found, global const float *sorted, global const float *keys, int len, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int low = 0, high = len;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[i]) low = middle + 1;
        else high = middle;
    }
    found[i] = low;
}

kernel void softmax_columns(global float *x, int rows, int columns) {
    int column = get_global_id(0);
    if (column >= columns) return;
    float most = x[column], sum = 0;
    for (int i = column + columns; i < rows * columns; i += columns) most = fmax(most, x[i]);
    for (int row = 0; row < rows; row++) sum += x[mad24(row, columns, column)] = exp(x[mad24(row, columns, column)] - most);
    for (int row = rows - 1; row >= 0; row--) x[row * columns + column] /= sum;
}
