#include "input/ahead.h"

#include "base/async_worker.h"
#include "base/number.h"
#include "input/reader.h"
#include "show/progress.h"

#include <unistd.h>

enum { MAX_DECODERS = 4 };

typedef struct decoder {
    async_worker thread;
    bool busy;
    const input_reader *reader;
    const char *path;
    arena pool;
    input loaded;
    plait_status status;
    plait_error err;
} decoder;

static void decode(void *context)
{
    decoder *self = context;
    span content;
    self->status = file_read(&self->pool, self->path, &content, &self->err);
    if (self->status == PLAIT_OK)
        self->status = reader_decode(self->reader, &self->pool, self->path, content, &self->loaded,
                                     &self->err);
}

static void start(decoder *self, const char *path)
{
    self->path = path;
    self->busy = async_worker_start(&self->thread, decode, self);
    if (!self->busy)
        decode(self);
}

static void finish(decoder *self)
{
    if (self->busy)
        async_worker_wait(&self->thread);
    self->busy = false;
}

static bool is_the_files_fault(plait_status status)
{
    return status == PLAIT_BAD_INPUT || status == PLAIT_OVER_LIMIT || status == PLAIT_NO_MEMORY ||
           status == PLAIT_CANCELLED;
}

static plait_status visit(job *work, const file_list *files, size_t position, decoder *done,
                          file_visitor visitor, size_t *failures, plait_error *err)
{
    const size_t count = plait_session_input_count(work->session);
    job one = *work;
    one.pool = &done->pool;
    one.inputs = must(arena_copy(one.pool, work->inputs, count, sizeof *one.inputs));
    one.inputs[files->input] = done->loaded;
    if (done->status == PLAIT_OK) {
        if (plait_model_has_state(work->model))
            PLAIT_TRY(plait_session_reset(work->session, err));
        const plait_status status = visitor.visit(visitor.context, &one, position, err);
        if (!is_the_files_fault(status))
            return status;
        done->err = *err;
        (void)plait_context(&done->err, "'%s'", done->path);
    }
    ++*failures;
    progress_clear();
    print_message(stderr, "plait: ", done->err.message);
    if (visitor.failed)
        visitor.failed(visitor.context, &one, position, done->err.message);
    return PLAIT_OK;
}

plait_status files_visit(job *work, const file_list *files, file_visitor visitor, size_t *failures,
                         plait_error *err)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const size_t count = MIN((size_t)CLAMP(cores, 2, MAX_DECODERS), files->count);
    const input_reader *reader = reader_new(work, files->input, NULL);
    decoder *decoders = NEW(work->pool, decoder, count);
    for (size_t i = 0; i < count; i++) {
        decoders[i].reader = reader;
        start(&decoders[i], files->items[i].path);
    }
    plait_status status = PLAIT_OK;
    *failures = 0;
    for (size_t i = 0; i < files->count && status == PLAIT_OK && !ferror(stdout); i++) {
        decoder *next = &decoders[i % count];
        progress_draw((double)i / (double)files->count, files->items[i].path);
        finish(next);
        status = visit(work, files, i, next, visitor, failures, err);
        arena_release(&next->pool);
        if (i + count < files->count)
            start(next, files->items[i + count].path);
    }
    progress_clear();
    for (size_t i = 0; i < count; i++) {
        finish(&decoders[i]);
        async_worker_close(&decoders[i].thread);
        arena_release(&decoders[i].pool);
    }
    return status;
}
