#include "beside.h"
#include <listed.h>

// The macro assumes OpenCL C 1.2, so only a real device reads this header.
#if __OPENCL_VERSION__ > 120
#include "newer.h"
#else
#define NEWER 3
#endif

kernel void Constants(global int *out) {
    int all[] = { BESIDE, LISTED, NEWER, COUNT, NEGATIVE, FLAG, TEXT, (TYPE)2.5f * 2, OPTION };
    out[get_global_id(0)] = all[get_global_id(0)];
}
