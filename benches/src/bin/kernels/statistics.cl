// Sums, samples and sorts, as their authors would write them.

kernel void covariance(global float *out, global const float *samples, global const float *means, int count, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (j >= n || i > j) return;
    float sum = 0;
    for (int s = 0; s < count; s++) sum += (samples[s * n + i] - means[i]) * (samples[s * n + j] - means[j]);
    out[i * n + j] = out[j * n + i] = sum / (count - 1);
}

kernel void sum_waves(global float2 *field, global const float4 *voxels, constant float4 *waves, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float2 sum = 0;
    for (constant float4 *wave = waves; wave < waves + count; wave++) {
        float phase = dot(wave->xyz, voxels[i].xyz);
        sum += wave->w * (float2)(native_cos(phase), native_sin(phase));
    }
    field[i] = sum;
}

kernel void reassign(global float *savings, global const float *points, global const int *centre, int candidate, int dimensions, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float now = 0, then = 0;
    for (int d = 0; d < dimensions; d++) {
        global const float *column = points + d * n;
        float to_own = column[i] - column[centre[i]], to_candidate = column[i] - column[candidate];
        now += to_own * to_own;
        then += to_candidate * to_candidate;
    }
    savings[i] = now - then;
}

kernel void scatter_digits(global uint *sorted, global const uint *keys, global const uint *offsets, uint shift, uint n) {
    uint run = get_global_id(0), runs = (n + 7) / 8, next[16];
    if (run >= runs) return;
    for (uint digit = 0; digit < 16; digit++) next[digit] = offsets[digit * runs + run];
    for (uint i = 8 * run; i < min(8 * run + 8, n); i++) sorted[next[keys[i] >> shift & 15]++] = keys[i];
}

kernel void count_pairs(global uint *totals, global const float4 *stars, constant float *edges, int bins, int n) {
    local uint counts[32];
    int t = get_local_id(0), i = get_global_id(0);
    if (t < bins) counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = i + 1; j < min(i + 33, n); j++) {
        float gap = fabs(stars[i].x - stars[j].x);
        int bin = 0;
        while (bin < bins - 1 && gap > edges[bin]) bin++;
        atomic_inc(&counts[bin]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < bins) atomic_add(&totals[t], counts[t]);
}

kernel void viterbi_step(global float *next, global uchar *back, global const float *scores, global const float *moves,
                         global const float *emissions, global const uchar *seen, int states, int n) {
    int chain = get_global_id(0), state = get_global_id(1), best = 0;
    if (chain >= n || state >= states) return;
    for (int from = 1; from < states; from++)
        if (scores[from * n + chain] + moves[from * states + state] > scores[best * n + chain] + moves[best * states + state]) best = from;
    next[state * n + chain] = scores[best * n + chain] + moves[best * states + state] + emissions[seen[chain] * states + state];
    back[state * n + chain] = best;
}
