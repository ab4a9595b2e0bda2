#define LISTED 2
