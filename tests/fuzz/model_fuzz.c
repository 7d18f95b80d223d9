/* A tflite or circle file, from import to a run. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    fuzz_model(data, bytes);
    return 0;
}
