// Repeats a pattern of `period` bytes over a view. The host cuts the view into a body, which is
// written in wide aligned words whatever the element type, and a few bytes at each end.

#define PARTS(Word) \
    global uchar *head, ulong head_len, global Word *body, ulong body_len, \
    global uchar *tail, ulong tail_len

// Where in the pattern a word of the body, or a byte of the tail, starts.
#define IN_BODY(i) ((head_len + (i) * sizeof *body) % period)
#define IN_TAIL(i) ((head_len + body_len * sizeof *body + (i)) % period)

typedef struct { uchar bytes[64]; } Line;

// The pattern is followed by its own start, so that a whole line can be read from any of its bytes.
#ifdef LONG_PATTERN
#define PATTERN global const uchar *pattern
#define BYTE_AT(at) pattern[at]
#define BYTES pattern
#define WORD_AT(at) as_ulong2(vload16(0, pattern + (at)))
#else
typedef struct { ulong8 low, high, next; } Tile;
#define PATTERN Tile pattern
#define BYTE_AT(at) as_uchar16(word_at(pattern, at)).x
#define BYTES ((const uchar *)&pattern)
#define WORD_AT(at) word_at(pattern, at)

// The 16 bytes from byte `at`, which is below 128. Halving keeps the tile in registers, where an
// index would make each work-item of a GPU copy it to memory.
ulong2 word_at(Tile tile, uint at) {
    ulong8 eight = at & 64 ? tile.high : tile.low;
    ulong2 next = at & 64 ? tile.next.s01 : tile.high.s01;
    ulong4 four = at & 32 ? eight.hi : eight.lo;
    next = at & 32 ? next : eight.s45;
    ulong2 two = at & 16 ? four.hi : four.lo;
    next = at & 16 ? next : four.hi;
    ulong2 middle = (ulong2)(two.y, next.x);
    ulong2 first = at & 8 ? middle : two, second = at & 8 ? next : middle;
    ulong bits = at % 8 * 8;
#ifdef __ENDIAN_LITTLE__
    return first >> bits | second << 1 << (63 - bits);
#else
    return first << bits | second >> 1 >> (63 - bits);
#endif
}
#endif

// The common case on a GPU, with the fewest arguments: no ends, and every word alike.
kernel void repeat_word(global ulong2 *body, ulong2 word) {
    body[get_global_id(0)] = word;
}

// For a GPU. The grid spans a whole number of periods, so all of a work-item's words are alike.
kernel void repeat_interleaved(PARTS(ulong2), PATTERN, ulong period) {
    size_t item = get_global_id(0);
    ulong2 word = WORD_AT(IN_BODY(item));
    for (size_t i = item; i < body_len; i += get_global_size(0))
        body[i] = word;
    if (item < head_len) head[item] = BYTE_AT(item % period);
    if (item < tail_len) tail[item] = BYTE_AT(IN_TAIL(item));
}

// For a CPU, where each work-item streams through `run` cache lines.
kernel void repeat_in_runs(PARTS(Line), PATTERN, ulong period, ulong run) {
    size_t first = get_global_id(0) * run, end = min((ulong)first + run, body_len);
    ulong at = IN_BODY(first), step = sizeof *body % period;
    for (size_t i = first; i < end && at < period; i++) {
        for (uint byte = 0; byte < sizeof *body; byte++) body[i].bytes[byte] = BYTES[at + byte];
        at = min(at + step, at + step - period);
    }
    if (first == 0) {
        for (size_t i = 0; i < head_len; i++) head[i] = BYTES[i % period];
        for (size_t i = 0; i < tail_len; i++) tail[i] = BYTES[IN_TAIL(i)];
    }
}
