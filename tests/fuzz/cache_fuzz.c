/* Damages a cache entry. Reading it must give a miss, or else the very value that was written.
 * The input's first byte gives the file's length, and the rest are flipped into its contents. */
#include "base/cache.h"
#include "fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cache store = { "cache-under-test", "fuzz", 1 << 20 };
static const char KEY[] = "a key", VALUE[] = "a value that fills several words";

static uint8_t original[UINT8_MAX];
static glob_t entry;

static void write_original(void)
{
    cache_write(&store, KEY, sizeof KEY, VALUE, sizeof VALUE);
    FILE *file =
        glob("cache-under-test/*", 0, NULL, &entry) ? NULL : fopen(entry.gl_pathv[0], "rb");
    if (!file || !fread(original, 1, sizeof original, file) || fclose(file))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (!entry.gl_pathc)
        write_original();
    uint8_t damaged[sizeof original];
    for (size_t i = 0; i < sizeof damaged; i++)
        damaged[i] = original[i] ^ (i + 1 < bytes ? data[i + 1] : 0);
    fuzz_write(entry.gl_pathv[0], damaged, bytes ? data[0] : 0);
    size_t length;
    char *value = cache_read(&store, KEY, sizeof KEY, &length);
    if (value && (length != sizeof VALUE || memcmp(value, VALUE, length) != 0))
        abort();
    free(value);
    return 0;
}
