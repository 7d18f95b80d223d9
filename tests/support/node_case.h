/* A row of a table of tests: one node, its operands, and its results or why it is refused. */
#ifndef SUPPORT_NODE_CASE_H
#define SUPPORT_NODE_CASE_H

#include "support/graphs.h"
#include "support/suite.h"

#include <math.h>

typedef struct case_operand {
    const plait_tensor *tensor; /* NULL if absent. */
    const void *data;
    size_t bytes;
} case_operand;

/* Operands are written as { TENSOR(PLAIT_I8, SHAPE(2)), DATA(int8_t, 1, 2) } or, for float32, as
 * FLOATS(SHAPE(2), 1, 2). */
#define DATA(type, ...) (const type[]){ __VA_ARGS__ }, sizeof((const type[]){ __VA_ARGS__ })
#define FLOATS(shape, ...)                                 \
    {                                                      \
        TENSOR(PLAIT_F32, shape), DATA(float, __VA_ARGS__) \
    }
#define INTS(shape, ...)                                     \
    {                                                        \
        TENSOR(PLAIT_I32, shape), DATA(int32_t, __VA_ARGS__) \
    }
#define LONGS(shape, ...)                                    \
    {                                                        \
        TENSOR(PLAIT_I64, shape), DATA(int64_t, __VA_ARGS__) \
    }
#define BOOLS(shape, ...)                                     \
    {                                                         \
        TENSOR(PLAIT_BOOL, shape), DATA(uint8_t, __VA_ARGS__) \
    }
#define INT8S(shape, quant, ...)                                  \
    {                                                             \
        TENSOR(PLAIT_I8, shape, quant), DATA(int8_t, __VA_ARGS__) \
    }
#define UINT8S(shape, quant, ...)                                  \
    {                                                              \
        TENSOR(PLAIT_U8, shape, quant), DATA(uint8_t, __VA_ARGS__) \
    }
#define INT16S(shape, quant, ...)                                   \
    {                                                               \
        TENSOR(PLAIT_I16, shape, quant), DATA(int16_t, __VA_ARGS__) \
    }
#define UNSCALED .quant = { 0 }
#define SCALAR .rank = 0
/* An input of zeros, or an output whose values are not checked. */
#define BLANK(...)                    \
    {                                 \
        .tensor = TENSOR(__VA_ARGS__) \
    }

typedef struct node_case {
    const char *why;
    plait_op op;
    plait_attrs attrs;
    /* The first input, and any without data, is fed to the session. The rest are constants, or a
     * variable's first value. */
    case_operand in[24];
    case_operand out[4];
    const char *refusal; /* If not NULL, preparing or running must fail with these words. */
    int earlier_runs;    /* Runs on the same inputs before the one that is checked. */
} node_case;

/* Prepares and runs the node. The session is the caller's to free, whatever the status. */
plait_status run_node_case(const node_case *row, const char *assignments, plait_session **session,
                           plait_error *err);

/* Floats must agree to five digits, and everything else exactly. */
void assert_node_case(const node_case *row, const char *assignments);

/* Defines test_suite, which runs each row of `table` on the reference backend alone. */
#define REFERENCE_SUITE(name, table)                                      \
    START_TEST(rows_hold)                                                 \
    {                                                                     \
        assert_node_case(&(table)[_i], "backends=reference strict=true"); \
    }                                                                     \
    END_TEST                                                              \
    Suite *test_suite(void)                                               \
    {                                                                     \
        Suite *suite = suite_create(name);                                \
        ADD_TABLE_TEST(suite, rows_hold, table);                          \
        return suite;                                                     \
    }

#endif
