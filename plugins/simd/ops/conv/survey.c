/* What a dense layer's constant weights are like. The answer is shared among a model's programs, so
 * that a new shape does not fetch again what has been packed and evicted. */
#include "simd/ops/conv/weights.h"

#include <stdlib.h>

static size_t count_kept(const plait_host *host, const conv *c, size_t filter, size_t count)
{
    float values[256];
    size_t kept = 0;
    for (size_t done = 0; done < count; done += COUNT_OF(values)) {
        const size_t piece = MIN(count - done, COUNT_OF(values));
        host->decode(c->w, filter * c->filter_stride + done, piece, values);
        for (size_t i = 0; i < piece; i++)
            kept += values[i] != 0;
    }
    return kept;
}

/* The weights that are not zero, if a sample says that they are few. */
static gemm_kept kept_of(const plait_host *host, const conv *c)
{
    enum { SAMPLED_FILTERS = 4, SAMPLED_DEPTH = 32 };
    gemm_kept kept = { 0, 0 };
    const size_t depth = MIN(c->in_channels, SAMPLED_DEPTH);
    size_t sampled = 0;
    for (size_t i = 0; i < SAMPLED_FILTERS; i++)
        sampled += count_kept(host, c, i * c->filters / SAMPLED_FILTERS, depth);
    if (3 * sampled > 2 * SAMPLED_FILTERS * depth)
        return kept;
    for (size_t filter = 0; filter < c->filters; filter++) {
        const size_t count = count_kept(host, c, filter, c->in_channels);
        kept = (gemm_kept){ kept.total + count, MAX(kept.most, count) };
    }
    return kept;
}

/* A block has no early exit, so that the compiler can vectorise it. */
static bool are_i7(const int8_t *weights, size_t count)
{
    enum { BLOCK = 256 };
    uint8_t most = 0;
    for (; count >= BLOCK && most <= 2 * GEMM_I7_MOST; count -= BLOCK, weights += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            most = MAX(most, (uint8_t)(weights[i] + GEMM_I7_MOST));
    for (size_t i = 0; i < count % BLOCK; i++)
        most = MAX(most, (uint8_t)(weights[i] + GEMM_I7_MOST));
    return most <= 2 * GEMM_I7_MOST;
}

typedef struct question {
    const plait_host *host;
    const conv *conv;
} question;

static plait_status answer(void *context, void **object, plait_error *err)
{
    const question *asked = context;
    const conv *c = asked->conv;
    conv_survey *found = *object = calloc(1, sizeof *found);
    if (!found)
        return out_of_memory(err);
    if (c->operands.math == MATMUL_F32)
        found->kept = kept_of(asked->host, c);
    else
        found->is_i7 = are_i7(c->w->constant->data, plait_element_count(c->w));
    return PLAIT_OK;
}

static bool is_worth_asking(const cpu_builder *builder, const conv *c)
{
    if (!conv_has_constant_weights(c))
        return false;
    if (c->operands.math == MATMUL_F32)
        return conv_is_pointwise(c) && c->groups == 1 && !c->phases_down;
    return builder->isa->gemm_i7 && c->w->dtype == PLAIT_I8 && c->w->constant->dtype == PLAIT_I8 &&
           !c->operands.b_has_zero;
}

plait_status weights_survey(cpu_builder *builder, conv *c)
{
    if (!is_worth_asking(builder, c))
        return PLAIT_OK;
    const plait_host *host = builder->device->host;
    const struct {
        char tag[8];
        uint64_t id, filters, math;
    } key = { "survey", c->w->constant->id, c->filters, c->operands.math };
    const plait_recipe recipe = { .size = sizeof recipe,
                                  .key = &key,
                                  .key_bytes = sizeof key,
                                  .context = &(question){ host, c },
                                  .make = answer,
                                  .release = free };
    void *found = NULL;
    PLAIT_TRY(host->share(builder->partition->weights, &recipe, &found, builder->err));
    c->survey = *(const conv_survey *)found;
    return PLAIT_OK;
}
