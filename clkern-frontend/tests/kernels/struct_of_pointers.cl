typedef struct { global const int *data; int length; } Span;
int get_last(Span span) { return span.data[span.length - 1]; }
kernel void k(global int *out, global const int *data) {
    Span span = {data + 2, data[0]};
    out[get_global_id(0)] = get_last(span);
}
