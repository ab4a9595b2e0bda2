kernel void k(global float *y, global const int *rows, global const int *columns, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = rows[row]; j < rows[row + 1]; j++) sum += x[columns[j]];
    y[row] = sum;
}
