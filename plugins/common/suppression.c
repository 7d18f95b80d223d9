#include "common/suppression.h"

#include "base/number.h"
#include "common/scratch.h"

#include <float.h>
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

static bool passes(float score, const suppression *rule)
{
    return rule->floor_passes ? score >= rule->floor : score > rule->floor;
}

static box lower_corner_first(const box *b)
{
    return (box){ MIN(b->y0, b->y1), MIN(b->x0, b->x1), MAX(b->y0, b->y1), MAX(b->x0, b->x1) };
}

box_columns suppression_columns(scratch *block, size_t most_chosen)
{
    enum { SLACK = 16 };
    const size_t pitch = most_chosen + SLACK;
    return (box_columns){ (float *)SCRATCH_TAKE(block, box, pitch), pitch };
}

static void add_to_columns(box_columns columns, size_t slot, box b)
{
    const float corners[] = { b.y0, b.x0, b.y1, b.x1 };
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        columns.first[i * columns.pitch + slot] = corners[i];
}

/* Lowers a candidate's score for the chosen boxes that it has yet to meet, or returns false if they
 * rule it out. */
static bool survives(candidate *next, const candidate *chosen, size_t count, const box *boxes,
                     const suppression *rule)
{
    const float least = rule->sigma > 0 ? MIN(rule->overlap, FLT_MIN) : rule->overlap;
    const box *own = &boxes[next->box];
    for (size_t i = (size_t)next->compared; i < count; i++) {
        if (rule->search && least > 0)
            i = rule->search(rule->columns, i, count, lower_corner_first(own), least);
        if (i == count)
            break;
        const float overlap = intersection_over_union(&boxes[chosen[i].box], own);
        if (rule->sigma > 0 && overlap > 0)
            next->score *= expf(-0.5F / rule->sigma * overlap * overlap);
        if (overlap >= rule->overlap || !passes(next->score, rule))
            return false;
    }
    next->compared = (int32_t)count;
    return true;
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

/* A candidate is looked at only once it is the best left. If its score then falls, it waits again.
 */
size_t suppress(candidate *candidates, size_t count, box *boxes, const suppression *rule)
{
    size_t passing = 0, chosen = 0;
    for (size_t i = 0; i < count; i++)
        if (passes(candidates[i].score, rule))
            candidates[passing++] = candidates[i];
    if (!passing)
        return 0;
    heap h = { candidates + passing - 1, (ptrdiff_t)passing };
    for (ptrdiff_t slot = h.count / 2; slot-- > 0;)
        sift_down(h, slot, h.root[-slot]);
    while (chosen < rule->limit && h.count) {
        candidate best = *h.root;
        if (rule->find_box)
            boxes[best.box] = rule->find_box(rule->context, (size_t)best.box);
        const bool survived = survives(&best, candidates, chosen, boxes, rule);
        if (survived && best.score < h.root->score) {
            sift_down(h, 0, best);
            continue;
        }
        h.count--;
        sift_down(h, 0, h.root[-h.count]);
        if (survived) {
            add_to_columns(rule->columns, chosen, lower_corner_first(&boxes[best.box]));
            candidates[chosen++] = best;
        }
    }
    return chosen;
}

enum { BOXES, SCORES, LIMIT, OVERLAP, FLOOR, SIGMA };

static candidate *carve(const plait_node *node, scratch *block, box_columns *columns)
{
    const size_t count = plait_element_count(node->in[SCORES]);
    *columns = suppression_columns(block, MIN(count, plait_element_count(node->out[0])));
    return SCRATCH_TAKE(block, candidate, count);
}

size_t suppression_scratch_bytes(const plait_node *node)
{
    scratch block = { 0 };
    carve(node, &block, &(box_columns){ 0 });
    return block.used;
}

const char *suppression_run(const plait_node *node, void *const *in, void *const *out,
                            overlap_search *search, void *scratch_memory)
{
    suppression rule = { .limit = plait_element_count(node->out[0]),
                         .floor = *(const float *)in[FLOOR],
                         .overlap = *(const float *)in[OVERLAP],
                         .sigma = node->in_count > SIGMA ? *(const float *)in[SIGMA] : 0,
                         .search = search };
    if (rule.sigma < 0)
        return "sigma cannot be negative";
    candidate *candidates = carve(node, &(scratch){ scratch_memory, 0 }, &rule.columns);
    const int32_t count = node->in[SCORES]->dim[0];
    for (int32_t i = 0; i < count; i++)
        candidates[i] = (candidate){ i, 0, ((const float *)in[SCORES])[i] };
    const size_t chosen = suppress(candidates, (size_t)count, in[BOXES], &rule);
    for (size_t i = 0; i < rule.limit; i++) {
        const candidate result = i < chosen ? candidates[i] : (candidate){ 0 };
        ((int32_t *)out[0])[i] = result.box;
        if (node->op == PLAIT_OP_NON_MAX_SUPPRESSION_V5)
            ((float *)out[1])[i] = result.score;
    }
    *(int32_t *)out[node->out_count - 1] = (int32_t)chosen;
    return NULL;
}
