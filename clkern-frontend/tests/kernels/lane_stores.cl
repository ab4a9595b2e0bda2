kernel void k(global float4 *points, global const int *lanes) {
    size_t i = get_global_id(0);
    points[i].wx = (float2)(1, 2);
    points[i][lanes[i]] += 1;
}
