/* Recognising a decoder's signatures and inputs by the names that litert-torch gives them. */
#include "decoder.h"

static const char *const EMBEDDING_NAMES[EMBEDDER_COUNT] = { "embeddings", "per_layer_embeddings" };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Of the chosen signature, or NULL. */
static const plait_tensor *input_named(const plait_session *session, const char *name)
{
    size_t index;
    if (plait_session_find_input(session, name, &index, NULL))
        return NULL;
    return plait_session_input(session, index);
}

/* The mask's last axis. With no mask, a cache is [batch][position][head][value]. 0 if it has
 * neither. */
static size_t capacity_of(const plait_session *session)
{
    const plait_tensor *mask = input_named(session, "mask");
    if (mask)
        return mask->rank ? (size_t)mask->dim[mask->rank - 1] : 0;
    const plait_tensor *keys = input_named(session, "kv_cache_k_0");
    return keys && keys->rank > 1 ? (size_t)keys->dim[1] : 0;
}

/* A file may have signatures for several lengths of cache. This selects the longest. */
static plait_status select_decode(decoder *self, const plait_model *model, plait_error *err)
{
    for (size_t i = 0; i < plait_model_signature_count(model); i++) {
        const char *key = plait_model_signature_key(model, i);
        if (!starts_with(key, "decode"))
            continue;
        PLAIT_TRY(plait_session_select(self->session, key, err));
        if (capacity_of(self->session) > self->capacity) {
            self->capacity = capacity_of(self->session);
            self->decode.key = key;
        }
    }
    if (!self->decode.key)
        return plait_fail(err, PLAIT_UNSUPPORTED,
                          "this is no language model: it has no signature 'decode' with a "
                          "key-value cache");
    return plait_session_select(self->session, self->decode.key, err);
}

static bool has_place_for_each_position(const char *name, const plait_tensor *cache,
                                        size_t capacity)
{
    if (!starts_with(name, "kv_cache_k") && !starts_with(name, "kv_cache_v"))
        return false;
    for (int32_t axis = 0; axis < cache->rank; axis++)
        if ((size_t)cache->dim[axis] == capacity)
            return true;
    return false;
}

static plait_status find_caches(decoder *self, arena *pool, plait_error *err)
{
    const size_t count = plait_session_input_count(self->session);
    ARENA_NEW(pool, self->caches, count, err);
    for (size_t i = 0; i < count; i++) {
        const char *name = plait_session_input_name(self->session, i);
        const plait_tensor *tensor = plait_session_input(self->session, i);
        size_t output;
        if (plait_session_find_output(self->session, name, &output, NULL))
            continue;
        if (tensor->open_dims)
            return plait_fail(err, PLAIT_UNSUPPORTED,
                              "the cache '%s' has no fixed length; export the model without "
                              "dynamic shapes",
                              name);
        self->rewinds &= has_place_for_each_position(name, tensor, self->capacity);
        self->caches[self->cache_count++] = (decoder_cache){ name, plait_tensor_bytes(tensor) };
    }
    return PLAIT_OK;
}

static void close_buffer(void *buffer)
{
    plait_buffer_free(buffer);
}

/* Preparing chooses the device. */
static plait_status allocate_caches(decoder *self, arena *pool, plait_error *err)
{
    PLAIT_TRY(plait_session_prepare(self->session, err));
    for (size_t i = 0; i < self->cache_count; i++) {
        decoder_cache *cache = &self->caches[i];
        PLAIT_TRY(plait_buffer_new(self->session, cache->bytes, &cache->buffer, err));
        PLAIT_TRY(arena_adopt(pool, cache->buffer, close_buffer, err));
    }
    return PLAIT_OK;
}

static plait_status bind_logits(decoder *self, arena *pool, plait_error *err)
{
    size_t index;
    PLAIT_TRY(plait_session_find_output(self->session, "logits", &index, err));
    const plait_tensor *logits = plait_session_output(self->session, index);
    self->vocabulary = plait_element_count(logits);
    if (logits->dtype != PLAIT_F32 || !self->vocabulary || self->vocabulary > INT32_MAX)
        return plait_fail(err, PLAIT_UNSUPPORTED, "'logits' must be a float32 for each token");
    ARENA_NEW(pool, self->logits, self->vocabulary, err);
    return plait_session_bind_output(self->session, index, self->logits, plait_tensor_bytes(logits),
                                     err);
}

static plait_status attach_cache(const decoder *self, const decoder_cache *cache, size_t input,
                                 plait_error *err)
{
    size_t output;
    PLAIT_TRY(plait_session_attach_input(self->session, input, cache->buffer, err));
    PLAIT_TRY(plait_session_find_output(self->session, cache->name, &output, err));
    return plait_session_attach_output(self->session, output, cache->buffer, err);
}

/* `buffer` points to a pointer, which receives the input's. */
static plait_status take_buffer(const decoder *self, size_t input, plait_dtype dtype, size_t count,
                                void *buffer, plait_error *err)
{
    const plait_tensor *tensor = plait_session_input(self->session, input);
    if (tensor->dtype != dtype || plait_element_count(tensor) != count)
        return plait_fail(err, PLAIT_UNSUPPORTED, "'%s' has %zu of %s, where %zu of %s are needed",
                          plait_session_input_name(self->session, input),
                          plait_element_count(tensor), plait_dtype_name(tensor->dtype), count,
                          plait_dtype_name(dtype));
    return plait_session_input_buffer(self->session, input, buffer, err);
}

static plait_status connect_input(const decoder *self, decoder_step *step, size_t input,
                                  plait_error *err)
{
    const char *name = plait_session_input_name(self->session, input);
    const size_t width = step->width, mask_count = width * self->capacity;
    if (strcmp(name, "tokens") == 0)
        return take_buffer(self, input, PLAIT_I32, width, &step->tokens, err);
    if (strcmp(name, "input_pos") == 0)
        return take_buffer(self, input, PLAIT_I32, width, &step->positions, err);
    if (strcmp(name, "mask") == 0 && plait_session_input(self->session, input)->dtype == PLAIT_BOOL)
        return take_buffer(self, input, PLAIT_BOOL, mask_count, &step->bool_mask, err);
    if (strcmp(name, "mask") == 0)
        return take_buffer(self, input, PLAIT_F32, mask_count, &step->added_mask, err);
    for (size_t i = 0; i < EMBEDDER_COUNT; i++) {
        if (strcmp(name, EMBEDDING_NAMES[i]) != 0)
            continue;
        if (!self->embedders[i].session)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "'%s' needs an embedder", name);
        return take_buffer(self, input, PLAIT_F32, width * self->embedders[i].length,
                           &step->embeddings[i], err);
    }
    for (size_t i = 0; i < self->cache_count; i++)
        if (strcmp(name, self->caches[i].name) == 0)
            return attach_cache(self, &self->caches[i], input, err);
    return plait_fail(err, PLAIT_UNSUPPORTED,
                      "the input '%s' is not known; export the model for the CPU, without GPU "
                      "composites, ring buffers or a split cache",
                      name);
}

/* The step's signature is the chosen one. */
static plait_status connect_step(const decoder *self, decoder_step *step, plait_error *err)
{
    const plait_tensor *positions = input_named(self->session, "input_pos");
    step->width = positions ? plait_element_count(positions) : 0;
    for (size_t i = 0; step->width && i < plait_session_input_count(self->session); i++)
        if (connect_input(self, step, i, err))
            return plait_context(err, "signature '%s'", step->key);
    if (!step->positions || (!step->tokens && !step->embeddings[0]))
        return plait_fail(err, PLAIT_UNSUPPORTED,
                          "signature '%s' needs the inputs 'input_pos', and 'tokens' or "
                          "'embeddings'",
                          step->key);
    return PLAIT_OK;
}

static plait_status connect_prefills(decoder *self, arena *pool, const plait_model *model,
                                     plait_error *err)
{
    ARENA_NEW(pool, self->prefills, plait_model_signature_count(model), err);
    for (size_t i = 0; i < plait_model_signature_count(model); i++) {
        const char *key = plait_model_signature_key(model, i);
        if (!starts_with(key, "prefill"))
            continue;
        PLAIT_TRY(plait_session_select(self->session, key, err));
        if (capacity_of(self->session) != self->capacity)
            continue;
        decoder_step *step = &self->prefills[self->prefill_count++];
        step->key = key;
        PLAIT_TRY(connect_step(self, step, err));
    }
    return PLAIT_OK;
}

plait_status decoder_open(decoder *self, arena *pool, const plait_language_model *model,
                          plait_error *err)
{
    self->rewinds = !plait_model_has_state(model->decoder);
    PLAIT_TRY(generate_new_session(pool, model->decoder, &self->session, err));
    PLAIT_TRY(select_decode(self, model->decoder, err));
    PLAIT_TRY(find_caches(self, pool, err));
    PLAIT_TRY(embedder_open(&self->embedders[0], pool, model->embedder, err));
    PLAIT_TRY(embedder_open(&self->embedders[1], pool, model->per_layer_embedder, err));
    PLAIT_TRY(allocate_caches(self, pool, err));
    PLAIT_TRY(bind_logits(self, pool, err));
    PLAIT_TRY(connect_step(self, &self->decode, err));
    if (self->decode.width != 1)
        return plait_fail(err, PLAIT_UNSUPPORTED, "signature '%s' must read one token, not %zu",
                          self->decode.key, self->decode.width);
    return connect_prefills(self, pool, model->decoder, err);
}
