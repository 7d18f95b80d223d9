/* A graph of its own that turns a token into the values that a decoder reads. */
#ifndef GENERATE_EMBEDDER_H
#define GENERATE_EMBEDDER_H

#include "base/arena.h"

#include <plait/plait.h>

typedef struct embedder {
    plait_session *session; /* NULL if there is no such graph. */
    int32_t *token;
    size_t length; /* Of one token's values. */
} embedder;

/* A session that lasts as long as the arena. */
plait_status generate_new_session(arena *pool, plait_model *model, plait_session **session,
                                  plait_error *err);

/* `model` may be NULL. */
plait_status embedder_open(embedder *self, arena *pool, plait_model *model, plait_error *err);
plait_status embedder_run(const embedder *self, const int32_t *tokens, size_t count, float *to,
                          plait_error *err);

#endif
