kernel void k(global int *out, global const int *a, global const int *ends) {
    int i = ends[0], j = ends[1], i_end = ends[2], j_end = ends[3], matches = 0;
    while (i < i_end && j < j_end) {
        int left = a[i], right = a[j];
        matches += left == right;
        i += left <= right;
        j += right <= left;
    }
    out[get_global_id(0)] = matches;
}
