kernel void k(global int *roots, global const int *parents) {
    int node = get_global_id(0);
    while (parents[node] != node) node = parents[node];
    roots[get_global_id(0)] = node;
}
