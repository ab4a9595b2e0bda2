typedef struct {
    float3 position, velocity;
    float mass;
} Body;

// Moves each body on by `dt` under the gravity of all the others.
kernel void advance(global Body *next, global const Body *bodies, uint count, float dt, float softening,
                    local float4 *tile) {
    uint i = get_global_id(0), lane = get_local_id(0), width = get_local_size(0);
    Body body = bodies[min(i, count - 1)];
    float3 acceleration = 0;

    // A group fetches each body once, and all its work-items then read that copy.
    for (uint first = 0; first < count; first += width) {
        uint j = first + lane;
        tile[lane] = j < count ? (float4)(bodies[j].position, bodies[j].mass) : (float4)0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < width; k++) {
            float3 offset = tile[k].xyz - body.position;
            float nearness = rsqrt(dot(offset, offset) + softening * softening);
            acceleration += offset * (tile[k].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    body.velocity += acceleration * dt;
    body.position += body.velocity * dt;
    if (i < count) next[i] = body;
}
