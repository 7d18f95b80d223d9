#include "support/graphs.h"

#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

int32_t graph_apply(plait_graph *graph, plait_op op, const plait_attrs *attrs,
                    const plait_tensor *result, const int32_t *in, size_t in_count)
{
    const int32_t out = plait_graph_tensor(graph, result);
    plait_graph_node(graph, op, attrs, in, in_count, &out, 1);
    return out;
}

plait_settings *settings_from(const char *assignments)
{
    plait_settings *settings;
    ASSERT_OK(plait_settings_new(&settings, &err));
    char *text = strdup(assignments), *rest = text;
    ck_assert_ptr_nonnull(text);
    for (char *value; (value = strtok_r(rest, " ", &rest));) {
        const char *key = strsep(&value, "=");
        ASSERT_OK(plait_settings_set(settings, key, value, &err));
    }
    free(text);
    return settings;
}

plait_status try_session(plait_graph *graph, const char *assignments, plait_session **session,
                         plait_error *err)
{
    plait_settings *settings = settings_from(assignments);
    plait_model *model = NULL;
    *session = NULL;
    plait_status status = plait_model_from_graph(graph, settings, &model, err);
    if (status == PLAIT_OK)
        status = plait_session_new(model, session, err);
    if (status == PLAIT_OK)
        status = plait_session_prepare(*session, err);
    if (status != PLAIT_OK) {
        plait_session_free(*session);
        *session = NULL;
    }
    plait_model_free(model);
    plait_settings_free(settings);
    plait_graph_free(graph);
    return status;
}

plait_session *session_from(plait_graph *graph, const char *assignments)
{
    plait_session *session;
    ASSERT_OK(try_session(graph, assignments, &session, &err));
    return session;
}

const void *run_with(plait_session *session, const void *const *inputs, size_t input_count)
{
    ck_assert_uint_eq(plait_session_input_count(session), input_count);
    for (size_t i = 0; i < input_count; i++) {
        void *buffer;
        ASSERT_OK(plait_session_input_buffer(session, i, &buffer, &err));
        const size_t bytes = plait_tensor_bytes(plait_session_input(session, i));
        if (bytes)
            memcpy(buffer, inputs[i], bytes);
    }
    ASSERT_OK(plait_session_run(session, &err));
    return plait_session_output_data(session, 0);
}

void assert_output_near(const plait_session *session, size_t index, float tolerance,
                        const float *wanted, size_t count)
{
    const plait_tensor *output = plait_session_output(session, index);
    ck_assert_int_eq(output->dtype, PLAIT_F32);
    ck_assert_uint_eq(plait_element_count(output), count);
    const float *got = plait_session_output_data(session, index);
    for (size_t i = 0; i < count; i++)
        if (got[i] != wanted[i] && !(fabsf(got[i] - wanted[i]) <= tolerance))
            ck_abort_msg("output %zu[%zu] is %g, expected %g", index, i, got[i], wanted[i]);
}
