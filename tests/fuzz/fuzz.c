#include "fuzz.h"

#include "base/number.h"

#include <plait/inspect.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SIGNATURES = 4 };

const plait_settings *fuzz_settings(const char *backend, const char *max_memory)
{
    const char *const values[][2] = { { "backends", backend },
                                      { "threads", "1" },
                                      { "cache_dir", "none" } };
    static plait_settings *settings;
    plait_settings_free(settings);
    if (setenv("PLAIT_MAX_MEMORY", max_memory, 0) != 0 ||
        setenv("PLAIT_DEADLINE_MS", "100", 0) != 0 ||
        plait_settings_new(&settings, NULL) != PLAIT_OK)
        abort();
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (plait_settings_set(settings, values[i][0], values[i][1], NULL) != PLAIT_OK)
            abort();
    return settings;
}

static plait_status run_signature(plait_session *session, const char *key)
{
    PLAIT_TRY(plait_session_select(session, key, NULL));
    PLAIT_TRY(plait_session_prepare(session, NULL));
    for (size_t i = 0; i < plait_session_input_count(session); i++)
        PLAIT_TRY(plait_session_input_buffer(session, i, &(void *){ NULL }, NULL));
    return plait_session_run(session, NULL);
}

bool fuzz_run(plait_model *model)
{
    bool ran = false;
    char *report = NULL;
    if (plait_report_model(model, &report, NULL) == PLAIT_OK)
        free(report);
    plait_session *session;
    if (plait_session_new(model, &session, NULL) == PLAIT_OK) {
        ran = run_signature(session, NULL) == PLAIT_OK;
        for (size_t i = 0; i < plait_model_signature_count(model) && i < MAX_SIGNATURES; i++)
            (void)run_signature(session, plait_model_signature_key(model, i));
        plait_session_free(session);
    }
    plait_model_free(model);
    return ran;
}

/* Runs it too, if it does. */
static bool opens(const uint8_t *data, size_t bytes, const char *backend)
{
    plait_model *model;
    if (plait_model_from_memory(data, bytes, fuzz_settings(backend, "1M"), &model, NULL))
        return false;
    (void)fuzz_run(model);
    return true;
}

void fuzz_model(const uint8_t *data, size_t bytes)
{
    if (opens(data, bytes, "reference"))
        (void)opens(data, bytes, CPU_PLUGIN);
}

void fuzz_write(const char *path, const void *data, size_t bytes)
{
    (void)remove(path); /* Truncating a file instead makes ext4 flush it on close. */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0)
        abort();
}
