kernel void k(global int *out, global const int *keys) {
    int counts[8], primes[4] = {2, 3, 5, 7};
    union { float number; uint bits; } pun = {1.0f};
    counts[keys[0]]++;
    out[get_global_id(0)] = counts[keys[1] & 7] * primes[keys[2]] + pun.bits;
}
