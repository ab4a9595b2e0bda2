kernel void k(global uchar *bytes, int offset) {
    global uint *word = (global uint *)(bytes + offset + 1);
    vstore2((uint2)(*word), 1, word);
    atomic_inc(word);
}
