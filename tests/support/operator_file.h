/* Writing a tflite file that holds one Flex, custom or StableHLO operator, from a table's row. */
#ifndef SUPPORT_OPERATOR_FILE_H
#define SUPPORT_OPERATOR_FILE_H

#include "flat.h"

#include <plait/base.h>

enum { TFLITE_C64 = 8, TFLITE_VARIANT = 14 };

typedef struct file_operand {
    int type;
    size_t count; /* Of values; a complex element has two. It is 0 if there is no operand. */
    const double *values;
    int32_t rank, dim[PLAIT_MAX_RANK];
} file_operand;

#define VALUES(...)                                   \
    FLAT_COUNT(double, __VA_ARGS__), (const double[]) \
    {                                                 \
        __VA_ARGS__                                   \
    }

/* A field of an options table: an integer or, with a count, a list of them. */
typedef struct option_field {
    bool present;
    int id;
    size_t count;
    int64_t values[4];
} option_field;

// clang-format off
#define LONG_AT(id, value) { true, id, 0, { value } }
#define LONGS_AT(id, ...) { true, id, FLAT_COUNT(int64_t, __VA_ARGS__), { __VA_ARGS__ } }
#define REGION_OF(op) { true, op }
// clang-format on

typedef struct operator_file {
    const char *name; /* Of a custom operator. */
    /* Such as "padding=SAME ksize=1,2,2,1 alpha=0.5 keep_dims=true". */
    const char *attributes;
    int code; /* Of a builtin. */
    struct {
        int tag; /* In the second union. */
        option_field fields[6];
    } options;
    /* Subgraph 1 applies this operator to two floats, or else gives the second. */
    struct {
        bool computes;
        int op;
    } region;
    file_operand in[5]; /* All but the first are constants. */
    file_operand out[1];
} operator_file;

flat_file operator_file_write(const operator_file *file);
/* A Flex operator's custom options. */
flat_ref flex_options(const char *attributes);

typedef struct stored_operand {
    size_t bytes;
    uint8_t data[256];
} stored_operand;

stored_operand operand_stored(const file_operand *operand);

#endif
