typedef struct { int2 at; } Point;
