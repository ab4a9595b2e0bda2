kernel void k(global short *x) {
    short a = x[0], b = x[1];
    x[2] = min(a, b) + (a < b ? a : b);
}
