kernel void k(global float3 *points, global float *packed) {
    size_t i = get_global_id(0);
    float3 point = vload3(i, packed);
    point.hi = point.lo;
    points[i] = point.zyx;
}
