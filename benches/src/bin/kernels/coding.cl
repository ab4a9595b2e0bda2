// Checksums, encodings and transforms, as their authors would write them.

kernel void crc_records(global uint *sums, global const uchar *records, constant uint *table, uint length, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    uint crc = ~0u;
    for (global const uchar *p = records + i * length, *end = p + length; p != end; p++) crc = table[(crc ^ *p) & 0xff] ^ crc >> 8;
    sums[i] = ~crc;
}

kernel void base64(global uchar *text, global const uchar *bytes, constant uchar *alphabet, uint n) {
    uint i = get_global_id(0) * 3;
    if (i >= n) return;
    uint left = n - i, word = bytes[i] << 16;
    if (left > 1) word |= bytes[i + 1] << 8;
    if (left > 2) word |= bytes[i + 2];
    for (uint k = 0; k < 4; k++) text[i / 3 * 4 + k] = k <= left ? alphabet[word >> (18 - 6 * k) & 63] : '=';
}

uint reverse_bits(uint x, int bits) {
    uint reversed = 0;
    for (int b = 0; b < bits; b++, x >>= 1) reversed = reversed << 1 | (x & 1);
    return reversed;
}

kernel void fft_local(global float2 *spectra, global const float2 *signals, constant float2 *roots) {
    local float2 data[256];
    uint t = get_local_id(0), base = get_group_id(0) * 256;
    data[reverse_bits(t, 8)] = signals[base + t];
    data[reverse_bits(t + 128, 8)] = signals[base + t + 128];
    for (uint span = 1; span < 256; span <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint k = t & (span - 1), i = 2 * (t - k) + k;
        float2 w = roots[k * (128 / span)], a = data[i], b = data[i + span];
        b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        data[i] = a + b;
        data[i + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    spectra[base + t] = data[t];
    spectra[base + t + 128] = data[t + 128];
}

kernel void scan_tree(global uint *out, global const uint *in, local uint *tree, int n) {
    int t = get_local_id(0), size = 2 * get_local_size(0), i = 2 * get_global_id(0), offset = 1;
    tree[2 * t] = i < n ? in[i] : 0;
    tree[2 * t + 1] = i + 1 < n ? in[i + 1] : 0;
    for (int d = size >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < d) tree[offset * (2 * t + 2) - 1] += tree[offset * (2 * t + 1) - 1];
        offset *= 2;
    }
    if (t == 0) tree[size - 1] = 0;
    for (int d = 1; d < size; d *= 2) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < d) {
            int a = offset * (2 * t + 1) - 1, b = offset * (2 * t + 2) - 1;
            uint left = tree[a];
            tree[a] = tree[b];
            tree[b] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = tree[2 * t];
    if (i + 1 < n) out[i + 1] = tree[2 * t + 1];
}

kernel void expand_runs(global uint *out, global const uint *symbols, global const uint *ends, uint runs) {
    uint run = get_global_id(0);
    if (run >= runs) return;
    for (uint i = run ? ends[run - 1] : 0; i < ends[run]; i++) out[i] = symbols[run];
}

kernel void probe_table(global uint *found, global const uint *queries, global const uint *keys, global const uint *values, uint capacity, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    uint key = queries[i], slot = key * 2654435761u % capacity;
    while (keys[slot] != key && keys[slot] != 0) slot = (slot + 1) % capacity;
    found[i] = keys[slot] == key ? values[slot] : 0;
}
