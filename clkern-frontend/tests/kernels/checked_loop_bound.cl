kernel void k(global int *out, global const int *starts, global const int *data) {
    int row = data[get_global_id(0)], sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j += 2) sum += data[j * row + 3];
    out[get_global_id(0)] = sum;
}
