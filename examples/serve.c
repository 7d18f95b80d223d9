/* Serves requests from several threads:  serve MODEL FILE...
 *
 * A request is a file with the raw bytes of the model's input, and its answer goes to FILE.out.
 * The threads share one model, and so its weights. Each has a session of its own. */
#include <plait/error.h>
#include <plait/plait.h>

#include <pthread.h>
#include <stdatomic.h>

enum { WORKERS = 4, DEADLINE_MS = 10000 };

typedef struct server {
    plait_model *model;
    char **requests;
    int request_count;
    atomic_int next, answered;
} server;

static void log_warning(void *context, plait_log_level level, const char *message)
{
    if (level == PLAIT_LOG_WARNING)
        fprintf(context, "warning: %s\n", message);
}

/* Requests already keep the cores busy, so each run takes one thread. */
static plait_status open_model(const char *path, plait_model **model, plait_error *err)
{
    plait_settings *settings;
    PLAIT_TRY(plait_settings_new(&settings, err));
    plait_settings_log(settings, log_warning, stderr);
    plait_status status = plait_settings_set(settings, "threads", "1", err);
    if (status == PLAIT_OK)
        status = plait_model_open(path, settings, model, err);
    plait_settings_free(settings);
    return status;
}

static plait_status read_request(plait_session *session, const char *path, plait_error *err)
{
    void *input;
    PLAIT_TRY(plait_session_input_buffer(session, 0, &input, err));
    const size_t bytes = plait_tensor_bytes(plait_session_input(session, 0));
    FILE *file = fopen(path, "rb");
    if (!file)
        return plait_fail(err, PLAIT_IO_ERROR, "it cannot be opened");
    const bool fits = fread(input, 1, bytes, file) == bytes && getc(file) == EOF;
    fclose(file);
    return fits ? PLAIT_OK : plait_fail(err, PLAIT_BAD_INPUT, "it must have %zu bytes", bytes);
}

static plait_status write_answer(const plait_session *session, const char *request,
                                 plait_error *err)
{
    char path[FILENAME_MAX + sizeof ".out"];
    snprintf(path, sizeof path, "%s.out", request);
    const size_t bytes = plait_tensor_bytes(plait_session_output(session, 0));
    FILE *file = fopen(path, "wb");
    const bool whole =
        file && fwrite(plait_session_output_data(session, 0), 1, bytes, file) == bytes;
    if (!file || fclose(file) != 0 || !whole)
        return plait_fail(err, PLAIT_IO_ERROR, "its answer cannot be written");
    return PLAIT_OK;
}

/* A request that fails leaves the session fit for the next. */
static void *work(void *context)
{
    server *self = context;
    plait_error err;
    plait_session *session;
    if (plait_session_new(self->model, &session, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return NULL;
    }
    plait_session_deadline(session, DEADLINE_MS);
    for (int i; (i = self->next++) < self->request_count;) {
        const char *request = self->requests[i];
        if (read_request(session, request, &err) || plait_session_run(session, &err) ||
            write_answer(session, request, &err))
            fprintf(stderr, "%s: %s\n", request, err.message);
        else
            self->answered++;
    }
    plait_session_free(session);
    return NULL;
}

int main(int argc, char **argv)
{
    plait_error err = { .message = "usage: serve MODEL FILE..." };
    plait_model *model;
    if (argc < 3 || open_model(argv[1], &model, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    server self = { .model = model, .requests = argv + 2, .request_count = argc - 2 };
    pthread_t workers[WORKERS];
    int started = 0;
    while (started < WORKERS && pthread_create(&workers[started], NULL, work, &self) == 0)
        started++;
    while (started > 0)
        pthread_join(workers[--started], NULL);
    plait_model_free(model);
    printf("answered %d of %d\n", self.answered, self.request_count);
    return self.answered != self.request_count;
}
