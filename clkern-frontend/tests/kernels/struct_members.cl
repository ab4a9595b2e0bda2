typedef struct { char tag; float weights[3]; double total; } Item;
kernel void k(global Item *items, global const int *keys) {
    global Item *item = items + get_global_id(0);
    global float *weights = item->weights;
    item->total = weights[keys[0]] + item->weights[keys[1]];
}
