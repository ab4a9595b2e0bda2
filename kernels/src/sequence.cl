#include "each.h"

// Unsigned arithmetic wraps, and its low bits are right for every integer type.
kernel void count(global T *target, ulong len, T start, T step) {
    FOR_EACH(i, len, target[i] = (T)((ulong)start + i * (ulong)step))
}

kernel void ramp(global T *target, ulong len, T first, T last, T step, ulong from_first) {
    FOR_EACH(i, len, target[i] = i < from_first ? fma((T)i, step, first)
                                                : fma((T)(len - 1 - i), -step, last))
}
