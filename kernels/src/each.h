// Runs `statement` for each `i` below `len`, ELEMENTS_PER_ITEM times in each work-item.
#define FOR_EACH(i, len, statement) \
    for (uint iteration = 0; iteration < ELEMENTS_PER_ITEM; iteration++) { \
        size_t i = get_global_id(0) + iteration * get_global_size(0); \
        if (i < len) statement; \
    }
