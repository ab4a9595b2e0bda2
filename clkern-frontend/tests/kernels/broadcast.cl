// options: -cl-std=CL2.0
kernel void k(global int *x) {
    size_t i = get_global_id(0);
    x[i] = work_group_broadcast(x[i], 1) + work_group_broadcast(x[i], x[0]);
}
