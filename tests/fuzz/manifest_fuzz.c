/* An nnpackage's manifest, over the models in seeds/package/. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    fuzz_write("seeds/package/metadata/MANIFEST", data, bytes);
    plait_model *model;
    if (plait_model_open("seeds/package", fuzz_settings(CPU_PLUGIN, "1M"), &model, NULL) ==
        PLAIT_OK)
        (void)fuzz_run(model);
    return 0;
}
