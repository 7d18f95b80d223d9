/* The random operators. They draw from Philox-4x32-10 (Salmon and others, 2011) in the same way as
 * LiteRT, so a seeded model gives the same numbers in both. */
#include "reference/math/kernels.h"

#include "base/system/system.h"

#include <float.h>

/* A node's state between runs. */
typedef struct generator {
    bool seeded;
    uint64_t seeds[2]; /* The key, and the upper half of the counter. */
    uint64_t next_block;
} generator;

/* One run's words. It starts on a fresh block. */
typedef struct stream {
    generator *source;
    uint32_t block[PHILOX_WORDS];
    int used;
} stream;

static uint32_t next_word(stream *words)
{
    if (words->used == PHILOX_WORDS) {
        generator *source = words->source;
        ref_philox(source->seeds[0], source->next_block++, source->seeds[1], words->block);
        words->used = 0;
    }
    return words->block[words->used++];
}

/* Both are uniform on [0, 1). */
static float next_float(stream *words)
{
    return (float)(next_word(words) & 0x7fffff) * 0x1p-23F;
}

static double next_double(stream *words)
{
    const uint64_t high = next_word(words) & 0xfffff;
    return (double)(high << 32 | next_word(words)) * 0x1p-52;
}

/* Two seeds of 0 ask for other numbers in each session. LiteRT reads 32 bits of each. */
static plait_status open_stream(const ref_call *call, stream *words, plait_error *err)
{
    generator *source = call->state;
    *words = (stream){ .source = source, .used = PHILOX_WORDS };
    if (source->seeded)
        return PLAIT_OK;
    source->seeds[0] = (uint64_t)(int32_t)call->attrs->seed;
    source->seeds[1] = (uint64_t)(int32_t)call->attrs->seed2;
    if (!source->seeds[0] && !source->seeds[1] &&
        !system_random(source->seeds, sizeof source->seeds))
        return plait_fail(err, PLAIT_IO_ERROR, "the system gave no random seed");
    source->seeded = true;
    return PLAIT_OK;
}

static plait_status run_uniform(const ref_call *call, plait_error *err)
{
    stream words;
    PLAIT_TRY(open_stream(call, &words, err));
    float *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(call->node->out[0]); i < count; i++)
        y[i] = next_float(&words);
    return PLAIT_OK;
}

/* The Box-Muller transform, kept away from the logarithm of 0. */
static plait_status run_normal(const ref_call *call, plait_error *err)
{
    stream words;
    PLAIT_TRY(open_stream(call, &words, err));
    float *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(call->node->out[0]); i < count; i += 2) {
        const double radius = sqrt(-2 * log(fmax(next_float(&words), 1e-7)));
        const double angle = 2 * M_PI * next_float(&words);
        y[i] = (float)(radius * sin(angle));
        if (i + 1 < count)
            y[i + 1] = (float)(radius * cos(angle));
    }
    return PLAIT_OK;
}

/* The running sums of the classes' weights. A logit that is not finite weighs nothing. */
static void accumulate_weights(const float *logits, size_t classes, double *sums)
{
    double largest = -FLT_MAX, total = 0;
    for (size_t i = 0; i < classes; i++)
        largest = isfinite(logits[i]) ? fmax(largest, logits[i]) : largest;
    for (size_t i = 0; i < classes; i++) {
        total += isfinite(logits[i]) ? exp(logits[i] - largest) : 0;
        sums[i] = total;
    }
}

static size_t multinomial_scratch(const plait_node *node)
{
    return (size_t)node->in[0]->dim[1] * sizeof(double);
}

static plait_status run_multinomial(const ref_call *call, plait_error *err)
{
    const plait_tensor *y = call->node->out[0];
    const size_t rows = y->dim[0], draws = y->dim[1], classes = call->node->in[0]->dim[1];
    const uint64_t blocks_per_draw = 512; /* What TensorFlow sets aside, though it uses fewer. */
    double *sums = call->scratch;
    stream words;
    PLAIT_TRY(open_stream(call, &words, err));
    const uint64_t first_block = words.source->next_block;
    for (size_t row = 0; row < rows; row++) {
        accumulate_weights((const float *)call->in[0] + row * classes, classes, sums);
        if (sums[classes - 1] == 0)
            return plait_fail(err, PLAIT_BAD_INPUT, "row %zu has no finite logit", row);
        for (size_t at = row * draws; at < (row + 1) * draws; at++) {
            const double point = next_double(&words) * sums[classes - 1];
            ref_store_integer(y->dtype, call->out[0], at,
                              (int64_t)ref_upper_bound(PLAIT_F64, sums, classes - 1, point));
        }
    }
    words.source->next_block = first_block + rows * round_up(draws, PHILOX_WORDS) * blocks_per_draw;
    return PLAIT_OK;
}

const ref_kernel ref_random_uniform = { .state_bytes = sizeof(generator), .run = run_uniform };
const ref_kernel ref_random_normal = { .state_bytes = sizeof(generator), .run = run_normal };
const ref_kernel ref_multinomial = { .scratch = multinomial_scratch,
                                     .state_bytes = sizeof(generator),
                                     .run = run_multinomial };
