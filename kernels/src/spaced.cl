#include "each.h"

// `target` starts at the rectangle's first element.
kernel void fill_rect(global T *target, ulong width, ulong row_pitch, ulong plane_pitch, T value) {
    size_t row = get_global_id(1) * row_pitch + get_global_id(2) * plane_pitch;
    FOR_EACH(x, width, target[row + x] = value)
}

kernel void fill_strided(global T *target, ulong count, ulong stride, T value) {
    FOR_EACH(i, count, target[i * stride] = value)
}
