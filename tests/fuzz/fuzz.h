/* What the fuzz targets share. A finding is a crash, a hang, a leak or a sanitizer's report. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <plait/plait.h>

/* Each NAME_fuzz.c defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* Limits that keep one input quick, unless the environment has others. They last until the next
 * call. */
const plait_settings *fuzz_settings(const char *backend, const char *max_memory);

/* Prepares and runs each signature on inputs of zeros, and frees the model. Returns whether the
 * main subgraph ran. */
bool fuzz_run(plait_model *model);
/* Opens and runs a file's bytes, on the reference and on the CPU's plugin. */
void fuzz_model(const uint8_t *data, size_t bytes);

/* Replaces a file in the working folder, and aborts if it cannot. */
void fuzz_write(const char *path, const void *data, size_t bytes);

#endif
