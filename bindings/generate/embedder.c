#include "embedder.h"

static void close_session(void *session)
{
    plait_session_free(session);
}

plait_status generate_new_session(arena *pool, plait_model *model, plait_session **session,
                                  plait_error *err)
{
    PLAIT_TRY(plait_session_new(model, session, err));
    return arena_adopt(pool, *session, close_session, err);
}

static bool embeds_one_token(const plait_session *session)
{
    if (plait_session_input_count(session) != 1 || plait_session_output_count(session) != 1)
        return false;
    const plait_tensor *token = plait_session_input(session, 0);
    return token->dtype == PLAIT_I32 && plait_element_count(token) == 1 &&
           plait_session_output(session, 0)->dtype == PLAIT_F32;
}

plait_status embedder_open(embedder *self, arena *pool, plait_model *model, plait_error *err)
{
    if (!model)
        return PLAIT_OK;
    PLAIT_TRY(generate_new_session(pool, model, &self->session, err));
    for (size_t i = 0; !embeds_one_token(self->session); i++) {
        if (i == plait_model_signature_count(model))
            return plait_fail(err, PLAIT_UNSUPPORTED,
                              "the embedder has no signature from one int32 token to floats");
        PLAIT_TRY(plait_session_select(self->session, plait_model_signature_key(model, i), err));
    }
    PLAIT_TRY(plait_session_prepare(self->session, err));
    if (!plait_session_shapes_known(self->session))
        return plait_fail(err, PLAIT_UNSUPPORTED, "the embedder's result has no fixed shape");
    self->length = plait_element_count(plait_session_output(self->session, 0));
    return plait_session_input_buffer(self->session, 0, (void **)&self->token, err);
}

plait_status embedder_run(const embedder *self, const int32_t *tokens, size_t count, float *to,
                          plait_error *err)
{
    for (size_t i = 0; i < count; i++, to += self->length) {
        *self->token = tokens[i];
        PLAIT_TRY(plait_session_run(self->session, err));
        memcpy(to, plait_session_output_data(self->session, 0), self->length * sizeof *to);
    }
    return PLAIT_OK;
}
