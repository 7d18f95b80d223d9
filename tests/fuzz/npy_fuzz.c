/* A .npy file, with every element read. What parses must also survive being written and read. */
#include "data/compare.h"
#include "data/npy.h"
#include "fuzz.h"

#include <stdlib.h>

static void round_trip(arena *pool, const array *values)
{
    plait_error err;
    span written;
    array again;
    if (npy_write(pool, "again.npy", values, &err) != PLAIT_OK ||
        file_read(pool, "again.npy", &written, &err) != PLAIT_OK ||
        npy_parse(pool, written, &again, &err) != PLAIT_OK ||
        describe_difference(pool, &again, values, (tolerance){ 0 }))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    arena pool = { 0 };
    plait_error err;
    array values;
    if (npy_parse(&pool, (span){ data, bytes }, &values, &err) == PLAIT_OK) {
        for (size_t i = 0; i < plait_element_count(&values.tensor); i++)
            (void)array_element_text(&pool, &values, i);
        round_trip(&pool, &values);
    }
    arena_release(&pool);
    return 0;
}
