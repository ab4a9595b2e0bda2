// variant: padded
float scale(float x) { return x / get_global_size(0); }
kernel void k(global float *x) { x[get_global_id(0)] = scale(get_global_id(0)); }
