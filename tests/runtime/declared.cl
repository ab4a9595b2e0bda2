kernel void double_it(global int *x) { *x *= 2; }

kernel void add_one(global int *x) { *x += 1; }

// Only a real driver defines one of these.
#if defined __clang__ || defined __NV_CL_C_VERSION
kernel void retyped(global long *x) { *x = 1; }
kernel void rewritten(global int *x) { *x = 1; }
#else
kernel void retyped(global int *x) { *x = 1; }
kernel void rewritten(global int *x) {}
#endif
