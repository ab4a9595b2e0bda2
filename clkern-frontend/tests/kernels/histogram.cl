kernel void k(global uint *bins, global const uint *samples) { atomic_inc(&bins[samples[get_global_id(0)]]); }
