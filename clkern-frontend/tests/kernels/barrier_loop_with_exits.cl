kernel void k(global int *x, int n) {
    for (int round = 0; round < n; round++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (round == 5) break;
        while (x[get_global_id(0)] % 2) x[get_global_id(0)] /= 2;
    }
}
