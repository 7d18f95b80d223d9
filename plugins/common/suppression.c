#include "common/suppression.h"

#include "base/number.h"

#include <math.h>

static float shared_length(float a0, float a1, float b0, float b1)
{
    const float length = MIN(MAX(a0, a1), MAX(b0, b1)) - MAX(MIN(a0, a1), MIN(b0, b1));
    return length > 0 ? length : 0;
}

static float area(const box *b)
{
    return fabsf((b->y1 - b->y0) * (b->x1 - b->x0));
}

static float intersection_over_union(const box *a, const box *b)
{
    const float shared =
        shared_length(a->y0, a->y1, b->y0, b->y1) * shared_length(a->x0, a->x1, b->x0, b->x1);
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

/* Keeps the order of the rest, and returns their count. With no `chosen`, only scores matter. */
static size_t drop_suppressed(candidate *rest, size_t count, const box *boxes, const box *chosen,
                              const suppression *rule)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        candidate next = rest[i];
        const float overlap = chosen ? intersection_over_union(chosen, &boxes[next.box]) : 0;
        if (rule->sigma > 0 && overlap > 0)
            next.score *= expf(-0.5F / rule->sigma * overlap * overlap);
        const bool scores =
            rule->floor_passes ? next.score >= rule->floor : next.score > rule->floor;
        if (scores && !(chosen && overlap >= rule->overlap))
            rest[kept++] = next;
    }
    return kept;
}

static void move_best_to_front(candidate *rest, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = rest[i].score > rest[best].score ? i : best;
    const candidate winner = rest[best];
    memmove(rest + 1, rest, best * sizeof *rest);
    rest[0] = winner;
}

/* A heap with its root at the end of the array, so that it gives up room at the front. */
typedef struct heap {
    candidate *root;
    ptrdiff_t count;
} heap;

static bool outranks(candidate a, candidate b)
{
    return a.score > b.score || (a.score == b.score && a.box < b.box);
}

static void sift_down(heap h, ptrdiff_t slot, candidate sinking)
{
    for (ptrdiff_t child = 2 * slot + 1; child < h.count; slot = child, child = 2 * slot + 1) {
        child += child + 1 < h.count && outranks(h.root[-child - 1], h.root[-child]);
        if (outranks(sinking, h.root[-child]))
            break;
        h.root[-slot] = h.root[-child];
    }
    h.root[-slot] = sinking;
}

/* With scores that never change, a candidate need only be looked at once it is the best left. */
static size_t choose_in_order(candidate *candidates, size_t count, box *boxes,
                              const suppression *rule)
{
    heap h = { candidates + count - 1, (ptrdiff_t)count };
    for (ptrdiff_t slot = h.count / 2; slot-- > 0;)
        sift_down(h, slot, h.root[-slot]);
    size_t chosen = 0;
    while (chosen < rule->limit && h.count--) {
        const candidate best = *h.root;
        sift_down(h, 0, h.root[-h.count]);
        if (rule->find_box)
            boxes[best.box] = rule->find_box(rule->context, (size_t)best.box);
        size_t i = 0;
        while (i < chosen && !(intersection_over_union(&boxes[candidates[i].box],
                                                       &boxes[best.box]) >= rule->overlap))
            i++;
        if (i == chosen)
            candidates[chosen++] = best;
    }
    return chosen;
}

size_t suppress(candidate *candidates, size_t count, box *boxes, const suppression *rule)
{
    size_t chosen = 0, left = drop_suppressed(candidates, count, boxes, NULL, rule);
    if (left && !(rule->sigma > 0))
        return choose_in_order(candidates, left, boxes, rule);
    for (; chosen < rule->limit && left; chosen++) {
        candidate *rest = candidates + chosen;
        move_best_to_front(rest, left);
        left = drop_suppressed(rest + 1, left - 1, boxes, &boxes[rest->box], rule);
    }
    return chosen;
}
