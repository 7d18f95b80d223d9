/* The text so far, how much of it the caches hold, and when it ends. */
#include "decoder.h"
#include "sampler.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

struct plait_generator {
    arena pool;
    decoder decoder;
    sampler sampler;
    int32_t *text; /* The last token need not fit the caches. */
    size_t length, cached;
    bool must_clear; /* The caches cannot rewind, and hold something other than the text's start. */
    size_t tokens_left;
    int32_t ending; /* A PLAIT_END_, or 0. */
    bool *stops;    /* For each token. */
    int32_t *banned;
    size_t banned_count;
};

static plait_status open_generator(plait_generator *self, const plait_language_model *model,
                                   plait_error *err)
{
    PLAIT_TRY(decoder_open(&self->decoder, &self->pool, model, err));
    const size_t vocabulary = self->decoder.vocabulary;
    ARENA_NEW(&self->pool, self->text, self->decoder.capacity + 1, err);
    ARENA_NEW(&self->pool, self->sampler.candidates, vocabulary, err);
    ARENA_NEW(&self->pool, self->stops, vocabulary, err);
    ARENA_NEW(&self->pool, self->banned, vocabulary, err);
    return PLAIT_OK;
}

plait_status plait_generator_new(const plait_language_model *model, plait_generator **generator,
                                 plait_error *err)
{
    *generator = NULL;
    if (!model || !PLAIT_HAS(model, per_layer_embedder) || !model->decoder)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "a plait_language_model must have its `size` and `decoder` set");
    plait_generator *self = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(err);
    plait_error unread;
    const plait_status status = open_generator(self, model, err ? err : &unread);
    if (status)
        plait_generator_free(self);
    else
        *generator = self;
    return status;
}

void plait_generator_free(plait_generator *self)
{
    if (!self)
        return;
    arena_release(&self->pool);
    free(self);
}

size_t plait_generator_capacity(const plait_generator *self)
{
    return self->decoder.capacity;
}

size_t plait_generator_vocabulary(const plait_generator *self)
{
    return self->decoder.vocabulary;
}

const float *plait_generator_logits(const plait_generator *self)
{
    return self->decoder.logits;
}

plait_session *plait_generator_session(plait_generator *self)
{
    return self->decoder.session;
}

static plait_status check_tokens(const plait_generator *self, const char *kind,
                                 const int32_t *tokens, size_t count, plait_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (tokens[i] < 0 || (size_t)tokens[i] >= self->decoder.vocabulary)
            return plait_fail(err, PLAIT_BAD_ARGUMENT,
                              "the %s token %d is not among the model's %zu", kind, tokens[i],
                              self->decoder.vocabulary);
    return PLAIT_OK;
}

static plait_status check_start(const plait_generator *self, const int32_t *prompt, size_t count,
                                const plait_generation *how, plait_error *err)
{
    if (!PLAIT_HAS(how, banned_count))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "a plait_generation must have its `size` set");
    if (!count)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the prompt has no tokens");
    if (count > self->decoder.capacity)
        return plait_fail(err, PLAIT_OVER_LIMIT,
                          "the prompt has %zu tokens, and the model's cache holds %zu", count,
                          self->decoder.capacity);
    if (how->banned_count > self->decoder.vocabulary)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "more tokens are banned than the model has");
    PLAIT_TRY(check_tokens(self, "prompt's", prompt, count, err));
    PLAIT_TRY(check_tokens(self, "stop", how->stop_tokens, how->stop_count, err));
    return check_tokens(self, "banned", how->banned_tokens, how->banned_count, err);
}

static void forget_from(plait_generator *self, size_t position)
{
    self->must_clear |= !self->decoder.rewinds;
    self->cached = self->decoder.rewinds ? position : 0;
}

plait_status plait_generator_start(plait_generator *self, const int32_t *prompt, size_t count,
                                   const plait_generation *how, plait_error *err)
{
    static const plait_generation greedy = { .size = sizeof greedy };
    how = how ? how : &greedy;
    PLAIT_TRY(check_start(self, prompt, count, how, err));
    PLAIT_TRY(sampler_configure(&self->sampler, how, err));

    /* The last token always runs, for its logits. */
    size_t same = 0;
    while (same < MIN(self->cached, count - 1) && self->text[same] == prompt[same])
        same++;
    if (same < self->cached)
        forget_from(self, same);
    memcpy(self->text, prompt, count * sizeof *prompt);
    self->length = count;

    self->ending = 0;
    self->tokens_left = how->max_tokens ? how->max_tokens : SIZE_MAX;
    memset(self->stops, false, self->decoder.vocabulary);
    for (size_t i = 0; i < how->stop_count; i++)
        self->stops[how->stop_tokens[i]] = true;
    self->banned_count = how->banned_count;
    for (size_t i = 0; i < how->banned_count; i++)
        self->banned[i] = how->banned_tokens[i];
    return PLAIT_OK;
}

/* Runs what the caches lack. Only "decode" gives logits, so the last token is left to it. */
static plait_status catch_up(plait_generator *self, plait_error *err)
{
    decoder *model = &self->decoder;
    if (self->must_clear)
        PLAIT_TRY(decoder_clear(model, err));
    self->must_clear = false;
    while (self->cached < self->length) {
        const size_t position = self->cached, before_last = self->length - 1 - position;
        const decoder_step *step = decoder_choose_step(model, before_last, position);
        const size_t count = CLAMP(before_last, 1, step->width);
        const plait_status status =
            decoder_run(model, step, self->text + position, count, position, err);
        if (status) {
            forget_from(self, position);
            return status;
        }
        self->cached += count;
    }
    return PLAIT_OK;
}

static plait_status extend(plait_generator *self, plait_error *err)
{
    PLAIT_TRY(catch_up(self, err));
    float *logits = self->decoder.logits;
    for (size_t i = 0; i < self->banned_count; i++)
        logits[self->banned[i]] = -INFINITY;
    const int32_t token = sampler_choose(&self->sampler, logits, self->decoder.vocabulary);
    if (token < 0) {
        /* NaN in the caches would reach later texts, even from behind a mask. */
        self->must_clear = true;
        self->cached = 0;
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "no token can be chosen: every logit is NaN, minus infinity or banned");
    }
    if (self->stops[token]) {
        self->ending = PLAIT_END_STOP_TOKEN;
        return PLAIT_OK;
    }
    self->text[self->length++] = token;
    self->tokens_left--;
    return PLAIT_OK;
}

plait_status plait_generator_next(plait_generator *self, int32_t *token, plait_error *err)
{
    if (!self->length)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the generator has not been given a prompt");
    if (!self->tokens_left)
        self->ending = PLAIT_END_MAX_TOKENS;
    else if (self->length > self->decoder.capacity)
        self->ending = PLAIT_END_CACHE_FULL;
    if (!self->ending)
        PLAIT_TRY(extend(self, err));
    *token = self->ending ? self->ending : self->text[self->length - 1];
    return PLAIT_OK;
}
