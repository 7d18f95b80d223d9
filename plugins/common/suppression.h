/* Non-maximum suppression: choosing the best boxes that do not overlap much. */
#ifndef COMMON_SUPPRESSION_H
#define COMMON_SUPPRESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Two opposite corners, in either order. */
typedef struct box {
    float y0, x0, y1, x1;
} box;

typedef struct candidate {
    int32_t box, label;
    float score;
} candidate;

typedef struct suppression {
    size_t limit;
    float floor;       /* A candidate needs a score above this, */
    bool floor_passes; /* or, if so, equal to it. */
    float
        overlap; /* One whose intersection over union with a chosen box reaches this is dropped. */
    float sigma; /* If positive, lesser overlaps lower the score, along a Gaussian. */
    /* If not NULL, it gives the boxes, and only those that are needed. Sigma must then be 0. */
    box (*find_box)(const void *context, size_t index);
    const void *context;
} suppression;

/* Moves the chosen candidates to the front, best first, and returns how many there are. They come
 * in the order of their boxes, and of equal scores the earlier wins. */
size_t suppress(candidate *candidates, size_t count, box *boxes, const suppression *rule);

#endif
