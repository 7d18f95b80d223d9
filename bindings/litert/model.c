#include "model.h"

#include "base/arena.h"
#include "plugin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <tensorflow/lite/version.h>

typedef struct opening {
    struct opening *next;
    choice choice;
    plait_model *model;
} opening;

struct TfLiteModel {
    atomic_size_t references;
    pthread_mutex_t lock; /* For all below. */
    arena arena;
    /* The source: a file, with its status when it first opened, or else memory. */
    const char *path;
    struct stat status;
    const void *data;
    size_t bytes;
    opening first; /* With no choice made. */
};

const char *TfLiteVersion(void)
{
    return TFLITE_VERSION_STRING;
}

const char *TfLiteExtensionApisVersion(void)
{
    return TFLITE_VERSION_STRING;
}

int TfLiteSchemaVersion(void)
{
    return TFLITE_SCHEMA_VERSION;
}

/* A program that names no number of threads expects one, and may run an interpreter on each core.
 */
static plait_status set_threads(plait_settings *settings, int wanted, plait_error *err)
{
    uint64_t threads = (uint64_t)wanted;
    if (!threads)
        PLAIT_TRY(plait_settings_number(settings, "threads", &threads, err));
    char text[sizeof "-2147483648"];
    (void)snprintf(text, sizeof text, "%d", threads ? (int)threads : 1);
    return plait_settings_set(settings, "threads", text, err);
}

static plait_status fill_settings(plait_settings *settings, choice wanted,
                                  const TfLiteInterpreterOptions *kernels, plait_error *err)
{
    plait_settings_log(settings, print_warning, (void *)wanted.backends);
    PLAIT_TRY(set_threads(settings, wanted.threads, err));
    if (wanted.backends)
        PLAIT_TRY(plait_settings_set(settings, "backends", wanted.backends, err));
    if (wanted.fp16)
        PLAIT_TRY(plait_settings_set(settings, "precision", "fp16", err));
    return kernels ? plugin_offer(settings, kernels, err) : PLAIT_OK;
}

static bool file_is_as_it_was(const TfLiteModel *self)
{
    struct stat now;
    return stat(self->path, &now) == 0 && now.st_dev == self->status.st_dev &&
           now.st_ino == self->status.st_ino && now.st_size == self->status.st_size &&
           now.st_mtim.tv_sec == self->status.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == self->status.st_mtim.tv_nsec;
}

/* A program may delete or replace the file once it has a model. The first opening still has it. */
static plait_status outlive_file(TfLiteModel *self, plait_error *err)
{
    if (!self->path || !self->first.model || !S_ISREG(self->status.st_mode) ||
        file_is_as_it_was(self))
        return PLAIT_OK;
    const char *name;
    const void *held = plait_model_file(self->first.model, 0, &name, &self->bytes);
    char *copy;
    ARENA_NEW(&self->arena, copy, self->bytes, err);
    PLAIT_TRY(plait_model_copy(self->first.model, held, self->bytes, copy, err));
    self->data = copy;
    self->path = NULL;
    return PLAIT_OK;
}

static plait_status open_source(TfLiteModel *self, choice wanted,
                                const TfLiteInterpreterOptions *kernels, plait_model **model,
                                plait_error *err)
{
    plait_settings *settings;
    PLAIT_TRY(outlive_file(self, err));
    PLAIT_TRY(plait_settings_new(&settings, err));
    plait_status status = fill_settings(settings, wanted, kernels, err);
    if (!status)
        status = self->path
                     ? plait_model_open(self->path, settings, model, err)
                     : plait_model_from_memory(self->data, self->bytes, settings, model, err);
    plait_settings_free(settings);
    return status;
}

static void free_model(void *model)
{
    plait_model_free(model);
}

static plait_status open_shared(TfLiteModel *self, choice wanted, opening *opened, plait_error *err)
{
    opened->choice = wanted;
    PLAIT_TRY(open_source(self, wanted, NULL, &opened->model, err));
    return arena_adopt(&self->arena, opened->model, free_model, err);
}

static plait_status find_or_open(TfLiteModel *self, choice wanted, plait_model **model,
                                 plait_error *err)
{
    opening *found = &self->first;
    while (found && !same_choice(found->choice, wanted))
        found = found->next;
    if (!found) {
        ARENA_NEW(&self->arena, found, 1, err);
        PLAIT_TRY(open_shared(self, wanted, found, err));
        found->next = self->first.next;
        self->first.next = found;
    }
    *model = found->model;
    return PLAIT_OK;
}

plait_status model_new_session(TfLiteModel *self, choice wanted,
                               const TfLiteInterpreterOptions *kernels, plait_session **session,
                               plait_error *err)
{
    plait_model *model;
    (void)pthread_mutex_lock(&self->lock);
    plait_status status = kernels ? open_source(self, wanted, kernels, &model, err)
                                  : find_or_open(self, wanted, &model, err);
    (void)pthread_mutex_unlock(&self->lock);
    if (status)
        return status;
    status = plait_session_new(model, session, err);
    if (kernels)
        plait_model_free(model);
    return status;
}

/* If the path leads nowhere, opening it says why. */
static plait_status open_first(TfLiteModel *self, const char *path, plait_error *err)
{
    if (path) {
        if (!(self->path = arena_format(&self->arena, "%s", path)))
            return out_of_memory(err);
        (void)stat(path, &self->status);
    }
    return open_shared(self, (choice){ 0 }, &self->first, err);
}

static TfLiteModel *create(const char *path, const void *data, size_t bytes, reporter to)
{
    plait_error err;
    TfLiteModel *made = malloc(sizeof *made);
    if (made)
        *made = (TfLiteModel){ 1, PTHREAD_MUTEX_INITIALIZER, .data = data, .bytes = bytes };
    if (translate(&to, made ? open_first(made, path, &err) : out_of_memory(&err), &err)) {
        TfLiteModelDelete(made);
        return NULL;
    }
    return made;
}

TfLiteModel *TfLiteModelCreate(const void *data, size_t bytes)
{
    return create(NULL, data, bytes, (reporter){ 0 });
}

TfLiteModel *TfLiteModelCreateWithErrorReporter(const void *data, size_t bytes,
                                                TfLiteReporterFunction *function, void *user_data)
{
    return create(NULL, data, bytes, (reporter){ function, user_data });
}

TfLiteModel *TfLiteModelCreateFromFile(const char *path)
{
    return create(path, NULL, 0, (reporter){ 0 });
}

TfLiteModel *TfLiteModelCreateFromFileWithErrorReporter(const char *path,
                                                        TfLiteReporterFunction *function,
                                                        void *user_data)
{
    return create(path, NULL, 0, (reporter){ function, user_data });
}

TfLiteModel *model_hold(const TfLiteModel *model)
{
    TfLiteModel *held = (TfLiteModel *)model;
    held->references++;
    return held;
}

void TfLiteModelDelete(TfLiteModel *model)
{
    if (!model || --model->references)
        return;
    arena_release(&model->arena);
    (void)pthread_mutex_destroy(&model->lock);
    free(model);
}

const plait_model *plait_litert_model(const TfLiteModel *model)
{
    return model->first.model;
}
