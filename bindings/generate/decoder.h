/* A decoder's signatures, and the caches that they share. */
#ifndef GENERATE_DECODER_H
#define GENERATE_DECODER_H

#include "embedder.h"

#include <plait/generate.h>

enum { EMBEDDER_COUNT = 2 };

/* A signature, with the session's buffers for its inputs. Those that it lacks are NULL. */
typedef struct decoder_step {
    const char *key;
    size_t width; /* How many tokens it reads. */
    int32_t *tokens, *positions;
    float *embeddings[EMBEDDER_COUNT];
    float *added_mask; /* Either mask is [width][capacity]. */
    bool *bool_mask;
} decoder_step;

/* An input of "decode" that is also an output. One buffer serves as both, in every signature. */
typedef struct decoder_cache {
    const char *name;
    size_t bytes;
    plait_buffer *buffer;
} decoder_cache;

typedef struct decoder {
    plait_session *session;
    embedder embedders[EMBEDDER_COUNT];
    decoder_step decode, *prefills;
    decoder_cache *caches;
    size_t prefill_count, cache_count, capacity, vocabulary;
    float *logits;
    /* Whether every cache has a place for each position, so that later ones can be written again.
     * A recurrent layer's state has none: padding spoils it, and it cannot go back. */
    bool rewinds;
} decoder;

/* `self` starts zeroed. The arena owns all that it holds. */
plait_status decoder_open(decoder *self, arena *pool, const plait_language_model *model,
                          plait_error *err);
/* The quickest step for some or all of `count` tokens that go at `position`. */
const decoder_step *decoder_choose_step(const decoder *self, size_t count, size_t position);
/* `count` is at most the step's width. The rest is padding, which later runs overwrite. */
plait_status decoder_run(decoder *self, const decoder_step *step, const int32_t *tokens,
                         size_t count, size_t position, plait_error *err);
/* Puts the caches back as they were at first. */
plait_status decoder_clear(decoder *self, plait_error *err);

#endif
