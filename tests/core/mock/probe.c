#include "tests/core/mock/probe.h"

#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>

static char logged[1 << 14];
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

int32_t number(plait_graph *graph, float value)
{
    return plait_graph_constant(graph, F32, &value);
}

int32_t integer(plait_graph *graph, int32_t value)
{
    return plait_graph_constant(graph, TENSOR(PLAIT_I32), &value);
}

int32_t integer_list(plait_graph *graph, const int32_t *values, size_t count)
{
    return plait_graph_constant(graph, TENSOR(PLAIT_I32, SHAPE((int32_t)count)), values);
}

static void fill(float *values, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rand_r(&seed) % 2048) / 1024 - 1;
}

int32_t noise(plait_graph *graph, const plait_tensor *tensor)
{
    static unsigned seed = 100;
    float *values = malloc(plait_tensor_bytes(tensor));
    ck_assert_ptr_nonnull(values);
    fill(values, plait_element_count(tensor), seed++);
    const int32_t index = plait_graph_constant(graph, tensor, values);
    free(values);
    return index;
}

static void record(void *context, plait_log_level level, const char *message)
{
    (void)context;
    (void)level;
    (void)pthread_mutex_lock(&log_lock);
    text_append(logged, sizeof logged, "%s\n", message);
    (void)pthread_mutex_unlock(&log_lock);
}

const char *events(void)
{
    return logged;
}

size_t event_count(const char *line)
{
    size_t count = 0;
    for (const char *rest = logged; (rest = strstr(rest, line)); rest++)
        count++;
    return count;
}

void forget_events(void)
{
    logged[0] = '\0';
}

plait_settings *mock_settings(const char *assignments)
{
    plait_settings *settings = settings_from(assignments);
    char *folder = realpath(BUILD_DIR "/tests/mocks", NULL);
    ASSERT_OK(plait_settings_set(settings, "plugin_path", folder, &err));
    free(folder);
    plait_settings_log(settings, record, NULL);
    return settings;
}

plait_status try_model(const plait_graph *graph, const char *assignments, plait_model **model,
                       plait_error *err)
{
    plait_settings *settings = mock_settings(assignments);
    const plait_status status = plait_model_from_graph(graph, settings, model, err);
    plait_settings_free(settings);
    return status;
}

plait_session *session_of(plait_model *model)
{
    plait_session *session;
    ASSERT_OK(plait_session_new(model, &session, &err));
    return session;
}

plait_session *mock_session(plait_graph *graph, const char *assignments)
{
    plait_model *model;
    ASSERT_OK(try_model(graph, assignments, &model, &err));
    plait_session *session = session_of(model);
    plait_model_free(model);
    plait_graph_free(graph);
    return session;
}

plait_status try_prepare(plait_graph *graph, const char *assignments, plait_error *err)
{
    plait_model *model = NULL;
    plait_session *session = NULL;
    plait_status status = try_model(graph, assignments, &model, err);
    if (!status)
        status = plait_session_prepare(session = session_of(model), err);
    plait_session_free(session);
    plait_model_free(model);
    plait_graph_free(graph);
    return status;
}

void run_on_noise(plait_session *session)
{
    for (size_t i = 0; i < plait_session_input_count(session); i++) {
        void *buffer;
        ASSERT_OK(plait_session_input_buffer(session, i, &buffer, &err));
        if (plait_session_input(session, i)->dtype == PLAIT_F32)
            fill(buffer, plait_element_count(plait_session_input(session, i)), (unsigned)i);
    }
    ASSERT_OK(plait_session_run(session, &err));
}

void assert_same_outputs(const plait_session *got, const plait_session *wanted, float tolerance)
{
    for (size_t i = 0; i < plait_session_output_count(wanted); i++) {
        const plait_tensor *tensor = plait_session_output(wanted, i);
        ck_assert_int_eq(plait_session_output(got, i)->rank, tensor->rank);
        ck_assert_mem_eq(plait_session_output(got, i)->dim, tensor->dim,
                         (size_t)tensor->rank * sizeof(int32_t));
        assert_output_near(got, i, tolerance, plait_session_output_data(wanted, i),
                           plait_element_count(tensor));
    }
}

static const cJSON *parse(char *text)
{
    static cJSON *document;
    cJSON_Delete(document);
    document = cJSON_Parse(text);
    free(text);
    ck_assert_ptr_nonnull(document);
    return document;
}

const cJSON *plan_of(plait_session *session)
{
    char *text;
    ASSERT_OK(plait_report_plan(session, &text, &err));
    return parse(text);
}

const cJSON *check_of(plait_session *session)
{
    char *text;
    ASSERT_OK(plait_report_check(session, &text, &err));
    return parse(text);
}

const cJSON *at(const cJSON *document, const char *path)
{
    char copy[128], *rest = copy;
    (void)snprintf(copy, sizeof copy, "%s", path);
    for (const char *part; (part = strsep(&rest, "/"));) {
        document = cJSON_IsArray(document)
                       ? cJSON_GetArrayItem(document, (int)strtol(part, NULL, 10))
                       : cJSON_GetObjectItemCaseSensitive(document, part);
        ck_assert_msg(document, "the report has no %s", path);
    }
    return document;
}

const char *column(const cJSON *document, const char *path, const char *member)
{
    static char text[4096];
    const cJSON *item;
    text[0] = '\0';
    cJSON_ArrayForEach(item, at(document, path))
    {
        cJSON *value = (cJSON *)at(item, member);
        char printed[512] = "-";
        if (!cJSON_IsNull(value))
            (void)cJSON_PrintPreallocated(value, printed, sizeof printed, false);
        text_append(text, sizeof text, "%s%s", text[0] ? " " : "",
                    cJSON_IsString(value) ? value->valuestring : printed);
    }
    return text;
}
