kernel void k(global const int *x) { if (get_global_id(0) == 0) printf("%s \"%d\"\n", "first", x[x[0]]); }
