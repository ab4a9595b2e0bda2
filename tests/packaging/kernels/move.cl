#include "point.h"

kernel void move_points(global Point *points, int2 by) {
    points[get_global_id(0)].at += by;
}
