/* What the reader of any format works with: bounded memory, and the limits of one import. */
#ifndef IMPORT_COMMON_IMPORTER_H
#define IMPORT_COMMON_IMPORTER_H

#include "import/common/limits.h"
#include "ir/module.h"

/* One import, of one model file or of a package's several. */
typedef struct importer {
    arena *pool;
    const import_limits *limits;
    plait_error *err;
    const char *path; /* Of the model, if it is one file and not in memory. */
    held_file *held;
    uint64_t memory_used, node_count, constant_count;
    /* A FlatBuffer can name one table any number of times, so a small file could describe a vast
     * model. Each file adds to this in step with its size; allocations and loops spend it. */
    uint64_t allowance;
    int32_t *zeros; /* The zero points of every tensor whose zero points are all 0. */
    size_t zero_count;
} importer;

/* Those that return a pointer fill `err` when it is NULL. */

void import_allow(importer *self, size_t file_bytes);
plait_status import_spend(importer *self, uint64_t bytes);
void *import_alloc(importer *self, size_t count, size_t item_bytes);
/* As import_alloc, for memory whose size is rightly out of step with the file's. */
void *import_alloc_expanded(importer *self, size_t count, size_t item_bytes);
/* `data` itself if it is aligned, and otherwise a copy. */
const void *import_aligned(importer *self, const void *data, size_t bytes, size_t alignment);

/* Points `target` at `count` zeroed items, or returns from the calling function. */
#define IMPORT_NEW(self, target, count)                                           \
    do {                                                                          \
        if (!((target) = import_alloc(self, (size_t)(count), sizeof(*(target))))) \
            return (self)->err->status;                                           \
    } while (0)

#define BAD_MODEL(err, ...) plait_fail(err, PLAIT_BAD_MODEL, __VA_ARGS__)

bool import_same_quant(const plait_quant *a, const plait_quant *b);

#endif
