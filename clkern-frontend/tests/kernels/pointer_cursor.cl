kernel void k(global int *out, global const uchar *text, global const int *ends) {
    int spaces = 0;
    for (global const uchar *p = text + ends[0], *end = text + ends[1]; p < end; p++) spaces += *p == ' ';
    out[get_global_id(0)] = spaces;
}
