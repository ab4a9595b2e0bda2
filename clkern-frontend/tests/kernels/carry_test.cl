kernel void k(global uint *x, uint start) {
    uint count = 0;
    while (start + count >= start && count < 9) count++;
    x[get_global_id(0)] = count;
}
