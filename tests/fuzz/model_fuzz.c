/* A tflite or circle file, from import to a run. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    plait_model *model;
    if (plait_model_from_memory(data, bytes, fuzz_settings(), &model, NULL) == PLAIT_OK)
        fuzz_run(model);
    return 0;
}
