// Searches, graphs and tables, as their authors would write them.

#define MAX_K 32
#define MAX_WORD 64

kernel void nearest_k(global float *radius, global const float *points, global const float *queries, int count, int k, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float best[MAX_K];
    for (int j = 0; j < k; j++) best[j] = INFINITY;
    for (int p = 0; p < count; p++) {
        float d = fabs(points[p] - queries[i]);
        if (d >= best[k - 1]) continue;
        int at = k - 1;
        while (at > 0 && best[at - 1] > d) {
            best[at] = best[at - 1];
            at--;
        }
        best[at] = d;
    }
    radius[i] = best[k - 1];
}

kernel void embedding_dot(global float *score, global const float *table, global const int *users, global const int *items,
                          int dimensions, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    global const float *user = table + users[i] * dimensions, *item = table + items[i] * dimensions;
    float sum = 0;
    for (int d = 0; d < dimensions; d++) sum += user[d] * item[d];
    score[i] = sum;
}

kernel void bfs_step(global int *next, global const int *level, global const int *first_edge, global const int *edges,
                     int depth, int n) {
    int v = get_global_id(0);
    if (v < n && level[v] == depth) {
        for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
            int w = edges[e];
            if (level[w] < 0) next[w] = depth + 1;
        }
    }
}

kernel void floyd_step(global uint *path, int via, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    uint detour = path[y * n + via] + path[via * n + x];
    if (detour < path[y * n + x]) path[y * n + x] = detour;
}

kernel void edit_distance(global int *distance, global const uchar *words, constant uchar *query, int len, int n) {
    int w = get_global_id(0);
    if (w >= n) return;
    int row[MAX_WORD + 1];
    for (int j = 0; j <= len; j++) row[j] = j;
    for (int i = 1; i <= len; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= len; j++) {
            int above = row[j], cost = words[(i - 1) * n + w] != query[j - 1];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + cost);
            diagonal = above;
        }
    }
    distance[w] = row[len];
}

kernel void count_cells(global uint *counts, global const float *x, global const float *y, int side, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_inc(&counts[(int)(y[i] * side) * side + (int)(x[i] * side)]);
}
