#define NEWER 3
