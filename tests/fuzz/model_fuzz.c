/* A tflite or circle file, from import to a run on the reference and on the CPU's plugin. */
#include "fuzz.h"

/* Runs it too, if it does. */
static bool opens(const uint8_t *data, size_t bytes, const char *backend)
{
    plait_model *model;
    if (plait_model_from_memory(data, bytes, fuzz_settings(backend, "1M"), &model, NULL))
        return false;
    (void)fuzz_run(model);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (opens(data, bytes, "reference"))
        (void)opens(data, bytes, CPU_PLUGIN);
    return 0;
}
