kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void blend(global float *z, global const float *x, global const float *y,
                  float a, float b, uint n) {
    size_t i = get_global_id(0);
    if (i < n) z[i] = a * x[i] + b * y[i];
}

kernel void gather(global float *z, global const float *x, global const uint *at,
                   float a, float b, uint n) {
    size_t i = get_global_id(0);
    if (i < n) z[i] = a * x[at[i]] + b;
}

kernel void stamp(global float *y, float a) {
    y[get_global_id(0)] = a;
}
