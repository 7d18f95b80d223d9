/* An ONNX file, from import to a run. tests/onnx/cases.py can add a seed for each operator. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    fuzz_model(data, bytes);
    return 0;
}
