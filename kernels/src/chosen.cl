#include "each.h"

kernel void fill_masked(global T *target, global const I *mask, ulong len, T value) {
    FOR_EACH(i, len, if (mask[i]) target[i] = value)
}

kernel void fill_at(global T *target, global const I *indexes, ulong count, T value) {
    FOR_EACH(i, count, target[indexes[i]] = value)
}
