/* Non-maximum suppression: choosing the best boxes that do not overlap much. */
#ifndef COMMON_SUPPRESSION_H
#define COMMON_SUPPRESSION_H

#include <plait/node.h>

/* Two opposite corners, in either order. */
typedef struct box {
    float y0, x0, y1, x1;
} box;

typedef struct candidate {
    int32_t box, label;
    float score;
    int32_t compared; /* With so many of the chosen boxes. It starts at 0. */
} candidate;

/* The chosen boxes, as an array for each corner's coordinate in the order of a `box`, whose first
 * corner is the lower. The arrays lie `pitch` apart, and have slack. */
typedef struct box_columns {
    float *first;
    size_t pitch;
} box_columns;

/* The first of the boxes [first, end) that may overlap `b` by `least`, which is above 0; or `end`.
 */
typedef size_t overlap_search(box_columns chosen, size_t first, size_t end, box b, float least);

typedef struct suppression {
    size_t limit;
    float floor;       /* A candidate needs a score above this, */
    bool floor_passes; /* or, if so, equal to it. */
    float
        overlap; /* One whose intersection over union with a chosen box reaches this is dropped. */
    float sigma; /* If positive, lesser overlaps lower the score, along a Gaussian. */
    /* If not NULL, it gives the boxes, and only those that are needed. */
    box (*find_box)(const void *context, size_t index);
    const void *context;
    overlap_search *search; /* Optional: it saves comparing boxes one by one. */
    box_columns columns;    /* From suppression_columns. */
} suppression;

struct scratch;
box_columns suppression_columns(struct scratch *block, size_t most_chosen);

/* Moves the chosen candidates to the front, best first, and returns how many there are. They come
 * in the order of their boxes, and of equal scores the earlier wins. */
size_t suppress(candidate *candidates, size_t count, box *boxes, const suppression *rule);

/* NON_MAX_SUPPRESSION_V4 and V5, on operands in host memory. `search` may be NULL. It returns what
 * is wrong with the inputs' values, or NULL. */
size_t suppression_scratch_bytes(const plait_node *node);
const char *suppression_run(const plait_node *node, void *const *in, void *const *out,
                            overlap_search *search, void *scratch_memory);

#endif
