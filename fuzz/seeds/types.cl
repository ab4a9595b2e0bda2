typedef struct __attribute__((packed)) { char tag; union { int key; float3 lanes; }; short parts[2][2]; } Item;
enum colour { RED = -1, GREEN };
constant Item first[2] = { { 'a', { 1 } }, [1].parts[1] = { 2, 3 } };
constant char *constant names[] = { "a", "b" + 1 };
constant sampler_t nearest = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
static global int *at(global int (*rows)[4], int n) { return &rows[n][n % 4]; }
kernel void k(global int *out, global const Item *in, int n, read_only image2d_t from, write_only image2d_t to) {
    int m = sizeof(Item) + (enum colour)n;
    float4 v = (float4)(in[n].lanes, first[m].key);
    v.zy += vload2(n, (float *)&v) * names[n][m];
    write_imagef(to, (int2)(n, m), read_imagef(from, nearest, v.lo) < v ? v : sincos(v, &v));
    *at((global int (*)[4])out, n) /= (int)v[m];
}
