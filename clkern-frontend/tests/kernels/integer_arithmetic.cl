kernel void k(global int *x, global short4 *v) {
    size_t i = get_global_id(0);
    x[i] = -x[i] * 3 + 60 / x[i] + x[i] % 7 + abs(x[i]);
    v[i] = v[i] * v[i] / v[i].x;
}
