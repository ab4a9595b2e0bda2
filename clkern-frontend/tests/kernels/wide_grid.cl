// variant: padded, wide
kernel void k(global ulong *out) { out[get_global_id(0) % 8] = get_global_size(0); }
