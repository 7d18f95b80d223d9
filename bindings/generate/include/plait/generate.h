/* Generating tokens with a language model: prefill, decode and sampling. Link plait-generate.
 *
 * The model has the signatures that litert-torch gives a decoder. "decode" reads one token and
 * gives "logits", and each "prefill..." reads many. Text, tokenizers and templates are the
 * caller's. A generator is for one thread at a time. Every `err` may be NULL. */
#ifndef PLAIT_GENERATE_H
#define PLAIT_GENERATE_H

#include <plait/plait.h>

typedef struct plait_generator plait_generator;

/* Only a decoder that takes "embeddings" or "per_layer_embeddings" needs the other two graphs. */
typedef struct plait_language_model {
    size_t size;
    plait_model *decoder, *embedder, *per_layer_embedder;
} plait_language_model;

/* How to continue a prompt. With only `size` set, the likeliest token is taken each time, until the
 * cache is full. */
typedef struct plait_generation {
    size_t size;
    size_t max_tokens; /* 0 is no limit. */
    float temperature; /* It divides the logits. At 0 the likeliest token is taken. */
    int32_t top_k;     /* Only this many of the likeliest may be drawn. 0 is all. */
    float top_p;       /* Of those, the fewest that make up this probability. 0 and 1 are all. */
    uint64_t seed;
    const int32_t *stop_tokens, *banned_tokens; /* A banned token is never chosen. */
    size_t stop_count, banned_count;
} plait_generation;

/* What plait_generator_next gives in place of a token, and then gives again until the next start.
 */
enum { PLAIT_END_STOP_TOKEN = -1, PLAIT_END_MAX_TOKENS = -2, PLAIT_END_CACHE_FULL = -3 };

/* The generator keeps the models alive. Its caches lie on the decoder's device. */
PLAIT_API plait_status plait_generator_new(const plait_language_model *model,
                                           plait_generator **generator, plait_error *err);
PLAIT_API void plait_generator_free(plait_generator *generator);

/* The most tokens that the caches hold. */
PLAIT_API size_t plait_generator_capacity(const plait_generator *generator);
/* How many logits there are. Every token is below that. */
PLAIT_API size_t plait_generator_vocabulary(const plait_generator *generator);

/* Begins to continue `prompt`, which is the whole text so far. Nothing runs yet. As much of its
 * start as the caches already hold is not run again, so each turn of a conversation costs only its
 * new tokens. A prompt that is longer than the caches is PLAIT_OVER_LIMIT. `how` may be NULL. */
PLAIT_API plait_status plait_generator_start(plait_generator *generator, const int32_t *prompt,
                                             size_t count, const plait_generation *how,
                                             plait_error *err);
/* Runs the model, and chooses the next token or a negative PLAIT_END_. After a failure, such as a
 * cancelled run, it may be called again. */
PLAIT_API plait_status plait_generator_next(plait_generator *generator, int32_t *token,
                                            plait_error *err);
/* The logits from which the last token was chosen. They last until the next is. */
PLAIT_API const float *plait_generator_logits(const plait_generator *generator);
/* The decoder's session, to cancel, interrupt or profile. Its bindings must stay as they are. */
PLAIT_API plait_session *plait_generator_session(plait_generator *generator);

#endif
