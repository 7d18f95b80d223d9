/* CUMSUM. Floats are summed as doubles, and integers wrap around. */
#include "base/operand.h"
#include "reference/combine.h"
#include "reference/math/kernels.h"

/* Lines that lie side by side are summed this many at a time. */
enum { ABREAST = 8 };

typedef struct lines {
    size_t first, length;
    ptrdiff_t step;
    bool exclusive;
} lines;

static void sum_any_line(plait_dtype dtype, void *to, const void *from, lines l)
{
    const combiner *sum = combiner_of(PLAIT_OP_CUMSUM);
    number total = combine_identity(sum, dtype);
    for (size_t i = 0, at = l.first; i < l.length; i++, at += (size_t)l.step) {
        const number before = total;
        total = combine(sum, total, dtype, from, at);
        number_store(dtype, to, at, l.exclusive ? before : total);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot have them.
#define SUM_LINES(name, type, total_type)                                                        \
    static inline void name(type *restrict to, const type *restrict from, lines l, size_t width) \
    {                                                                                            \
        total_type totals[ABREAST] = { 0 };                                                      \
        for (size_t i = 0, at = l.first; i < l.length; i++, at += (size_t)l.step)                \
            for (size_t j = 0; j < width; j++) {                                                 \
                const total_type before = totals[j];                                             \
                totals[j] += from[at + j];                                                       \
                to[at + j] = (type)(l.exclusive ? before : totals[j]);                           \
            }                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

SUM_LINES(sum_floats, float, double)
SUM_LINES(sum_words, uint32_t, uint32_t)

/* Sums some of the lines, and says how many. */
static size_t sum_lines(plait_dtype dtype, void *to, const void *from, lines l, size_t left)
{
    const bool abreast = left >= ABREAST && (dtype == PLAIT_F32 || dtype == PLAIT_I32);
    if (abreast && dtype == PLAIT_F32)
        sum_floats(to, from, l, ABREAST);
    else if (abreast)
        sum_words(to, from, l, ABREAST);
    else if (dtype == PLAIT_F32)
        sum_floats(to, from, l, 1);
    else if (dtype == PLAIT_I32)
        sum_words(to, from, l, 1);
    else
        sum_any_line(dtype, to, from, l);
    return abreast ? ABREAST : 1;
}

static plait_status run(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0];
    const axis_split around = axis_split_of(x, index_at(call->node->in[1], call->in[1], 0));
    const bool reverse = call->attrs->reverse;
    lines l = { .length = around.length,
                .step = (reverse ? -1 : 1) * (ptrdiff_t)around.inner,
                .exclusive = call->attrs->exclusive };
    for (size_t outer = 0; outer < around.outer; outer++)
        for (size_t inner = 0; inner < around.inner;) {
            l.first = (outer * l.length + (reverse ? l.length - 1 : 0)) * around.inner + inner;
            inner += sum_lines(x->dtype, call->out[0], call->in[0], l, around.inner - inner);
        }
    return PLAIT_OK;
}

const ref_kernel ref_cumsum = { .run = run };
