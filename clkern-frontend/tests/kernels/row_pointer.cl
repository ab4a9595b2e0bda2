kernel void k(global float *out, global const float *matrix, global const int *columns) {
    global const float *row = matrix + 4 * get_global_id(0);
    out[get_global_id(0)] = row[columns[get_global_id(0)]];
}
