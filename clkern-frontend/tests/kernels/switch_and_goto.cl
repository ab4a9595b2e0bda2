kernel void k(global int *x) {
    int i = get_global_id(0), steps = 0;
again:
    switch (x[x[i]]) {
        case 0: steps++;
        case 1: x[i]--; goto again;
        default: break;
    }
    do { if (++steps > 4) continue; x[i] = steps; } while (steps < 8);
}
