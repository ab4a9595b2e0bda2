// Steps from picture, text and number pipelines, as their authors would write them.

kernel void erode(global uchar *out, global const uchar *in, constant uchar *shape, int radius, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    uchar least = 255;
    for (int j = max(y - radius, 0); j <= min(y + radius, height - 1); j++)
        for (int i = max(x - radius, 0); i <= min(x + radius, width - 1); i++)
            if (shape[(j - y + radius) * (2 * radius + 1) + i - x + radius]) least = min(least, in[j * width + i]);
    out[y * width + x] = least;
}

kernel void equalise(global uchar *pixels, global const uint *totals, uint n) {
    local uchar levels[256];
    for (uint k = get_local_id(0); k < 256; k += get_local_size(0)) levels[k] = 255ul * totals[k] / totals[255];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint i = get_global_id(0);
    if (i < n) pixels[i] = levels[pixels[i]];
}

kernel void swap_axes(global float *out, global const float *in, int batch, int heads, int length, int width) {
    int i = get_global_id(0);
    if (i >= batch * heads * length * width) return;
    int column = i % width, step = i / width % length, head = i / (width * length) % heads, sample = i / (width * length * heads);
    out[((sample * length + step) * heads + head) * width + column] = in[i];
}

kernel void label_losses(global float *losses, global const float *logits, global const int *labels, int classes, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    global const float *row = logits + (size_t)i * classes;
    float total = 0;
    for (int c = 0; c < classes; c++) total += exp(row[c]);
    losses[i] = log(total) - row[labels[i]];
}

kernel void parse_numbers(global int *numbers, global const char *text, global const int *starts, int n) {
    int field = get_global_id(0);
    if (field >= n) return;
    int at = starts[field], end = starts[field + 1] - 1, number = 0;
    bool is_negative = text[at] == '-';
    for (at += is_negative; at < end; at++) number = 10 * number + text[at] - '0';
    numbers[field] = is_negative ? -number : number;
}

kernel void multiply_wide(global uint *products, global const uint *left, global const uint *right, uint n) {
    uint i = get_global_id(0), limbs[8] = {0};
    if (i >= n) return;
    for (int a = 0; a < 4; a++) {
        ulong carry = 0;
        for (int b = 0; b < 4; b++) {
            carry += (ulong)left[a * n + i] * right[b * n + i] + limbs[a + b];
            limbs[a + b] = carry;
            carry >>= 32;
        }
        limbs[a + 4] = carry;
    }
    for (int k = 0; k < 8; k++) products[k * n + i] = limbs[k];
}
