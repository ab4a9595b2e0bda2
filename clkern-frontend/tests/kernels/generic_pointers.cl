// options: -cl-std=CL2.0
void increment(int *counts, int index) { counts[index]++; }
kernel void k(global int *x) {
    int own[2] = {0, 0};
    increment(own, x[0]);
    increment(x, own[1]);
}
