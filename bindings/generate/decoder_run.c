#include "decoder.h"

#include "base/number.h"

#include <stdlib.h>

/* Any run reads all the weights. That takes about as long as the arithmetic for this many tokens.
 */
enum { RUN_OVERHEAD_TOKENS = 6 };

/* Models add a mask for their sliding window to this one, and the sum must stay finite. */
static const float HIDDEN = -1e38F;

static double tokens_per_time(const decoder_step *step, size_t count)
{
    return (double)MIN(count, step->width) / (double)(step->width + RUN_OVERHEAD_TOKENS);
}

const decoder_step *decoder_choose_step(const decoder *self, size_t count, size_t position)
{
    const size_t widest = self->rewinds ? self->capacity - position : count;
    const decoder_step *best = &self->decode;
    for (size_t i = 0; i < self->prefill_count; i++) {
        const decoder_step *step = &self->prefills[i];
        if (step->width <= widest && tokens_per_time(step, count) > tokens_per_time(best, count))
            best = step;
    }
    return best;
}

static void fill_mask_row(const decoder_step *step, size_t row, size_t visible, size_t capacity)
{
    if (step->added_mask) {
        float *mask = step->added_mask + row * capacity;
        memset(mask, 0, visible * sizeof *mask);
        for (size_t i = visible; i < capacity; i++)
            mask[i] = HIDDEN;
    }
    if (step->bool_mask) {
        bool *mask = step->bool_mask + row * capacity;
        memset(mask, true, visible);
        memset(mask + visible, false, capacity - visible);
    }
}

plait_status decoder_run(decoder *self, const decoder_step *step, const int32_t *tokens,
                         size_t count, size_t position, plait_error *err)
{
    for (size_t i = 0; i < step->width; i++) {
        if (step->tokens)
            step->tokens[i] = i < count ? tokens[i] : 0;
        step->positions[i] = (int32_t)(position + i);
        fill_mask_row(step, i, position + i + 1, self->capacity);
    }
    for (size_t i = 0; i < EMBEDDER_COUNT; i++)
        if (step->embeddings[i])
            PLAIT_TRY(embedder_run(&self->embedders[i], tokens, count, step->embeddings[i], err));
    PLAIT_TRY(plait_session_select(self->session, step->key, err));
    return plait_session_run(self->session, err);
}

plait_status decoder_clear(decoder *self, plait_error *err)
{
    for (size_t i = 0; i < self->cache_count; i++) {
        const decoder_cache *cache = &self->caches[i];
        void *zeros = calloc(cache->bytes, 1);
        if (!zeros)
            return out_of_memory(err);
        const plait_status status = plait_buffer_write(cache->buffer, zeros, cache->bytes, err);
        free(zeros);
        PLAIT_TRY(status);
    }
    return plait_session_reset(self->session, err);
}
