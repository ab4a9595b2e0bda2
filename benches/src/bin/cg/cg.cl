// Conjugate gradients on a sparse matrix in compressed rows. The host defines REAL.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef REAL real;

__kernel void invert_diagonal(int n, __global int *rowStart, __global int *columns, __global real *values,
                              __global real *inverse) {
    int row = get_global_id(0);
    if (row >= n) return;
    for (int k = rowStart[row]; k < rowStart[row + 1]; k++)
        if (columns[k] == row) inverse[row] = 1 / values[k];
}

// y = A x
__kernel void spmv(int n, __global int *rowStart, __global int *columns, __global real *values,
                   __global real *x, __global real *y) {
    int row = get_global_id(0);
    if (row >= n) return;
    real sum = 0;
    for (int k = rowStart[row]; k < rowStart[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

// w = alpha x + beta y. The host may pass one buffer as both w and y.
__kernel void waxpby(int n, real alpha, __global real *x, real beta, __global real *y, __global real *w) {
    int i = get_global_id(0);
    if (i < n) w[i] = alpha * x[i] + beta * y[i];
}

// z = x y, element by element
__kernel void multiply(int n, __global real *x, __global real *y, __global real *z) {
    int i = get_global_id(0);
    if (i < n) z[i] = x[i] * y[i];
}

void sum_group(real value, __local real *scratch, __global real *sums) {
    int lane = get_local_id(0);
    scratch[lane] = value;
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) scratch[lane] += scratch[lane + reach];
    }
    if (lane == 0) sums[get_group_id(0)] = scratch[0];
}

// Each group's share of x . y
__kernel void dot_groups(int n, __global real *x, __global real *y, __global real *sums, __local real *scratch) {
    int i = get_global_id(0);
    sum_group(i < n ? x[i] * y[i] : 0, scratch, sums);
}

// For one group.
__kernel void sum_all(int n, __global real *values, __global real *total, __local real *scratch) {
    real sum = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) sum += values[i];
    sum_group(sum, scratch, total);
}
