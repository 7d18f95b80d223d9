/* Flex operators that move elements, or work along axes. */
#include "import/decompose/site.h"

enum { X };

static int32_t conjugate_transpose(emitter *e, site *at)
{
    enum { ORDER = 1 };
    (void)at;
    return complex_conjugate(e, EMIT(e, TRANSPOSE, X, ORDER));
}

static int32_t element_count(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, REDUCE_PROD, emit_shape(e, X), VECTOR(e, 0));
}

static plait_combine combine_by(plait_op op)
{
    switch (op) {
    case PLAIT_OP_ADD:
    case PLAIT_OP_SUB:
        return PLAIT_COMBINE_ADD;
    case PLAIT_OP_MINIMUM:
        return PLAIT_COMBINE_MIN;
    case PLAIT_OP_MAXIMUM:
        return PLAIT_COMBINE_MAX;
    default:
        return PLAIT_COMBINE_REPLACE;
    }
}

static int32_t scatter(emitter *e, site *at)
{
    enum { COORDINATES = 1, UPDATES };
    return EMIT_WITH(e, SCATTER_INTO, WITH(.mode = combine_by(at->op)), X, COORDINATES,
                     at->op == PLAIT_OP_SUB ? EMIT(e, NEG, UPDATES) : UPDATES);
}

/* The magnitudes' logarithms are summed, and the negative factors counted. */
static int32_t cumulative_product(emitter *e, site *at)
{
    enum { AXIS = 1 };
    const plait_dtype dtype = emit_dtype(e, X);
    if (!dtype_is_float(dtype))
        return UNSUPPORTED(e, "plait runs it only on floats; cast its input to float32");
    const plait_attrs attrs = { .exclusive = attribute_number(at, "exclusive", 0) != 0,
                                .reverse = attribute_number(at, "reverse", 0) != 0 };
    const int32_t x = dtype == PLAIT_F64 ? X : emit_cast(e, X, PLAIT_F32);
    const int32_t logarithms = EMIT(e, LOG, EMIT(e, ABS, x));
    const int32_t size = EMIT(e, EXP, EMIT_WITH(e, CUMSUM, &attrs, logarithms, AXIS));
    const int32_t negatives =
        EMIT_WITH(e, CUMSUM, &attrs, emit_cast(e, EMIT_BY(e, LESS, X, 0), PLAIT_I32), AXIS);
    return EMIT(e, SELECT_V2, EMIT_BY(e, EQUAL, EMIT_BY(e, FLOOR_MOD, negatives, 2), 0), size,
                EMIT(e, NEG, size));
}

/* Each axis is gathered by the sum of its shifts. Converters undo the rolls of fixed shapes. */
static int32_t roll(emitter *e, site *at)
{
    enum { SHIFTS = 1, AXES };
    (void)at;
    const int32_t rank = emit_declared(e, X)->rank;
    if (!rank)
        return UNSUPPORTED(e, "its input declares no rank; give it one with tf.ensure_shape");
    const int32_t axes = EMIT_BY(e, FLOOR_MOD, emit_cast(e, AXES, PLAIT_I32), rank);
    const int32_t shifts =
        EMIT(e, UNSORTED_SEGMENT_SUM, RESHAPE_TO(e, emit_cast(e, SHIFTS, PLAIT_I32), VECTOR(e, -1)),
             RESHAPE_TO(e, axes, VECTOR(e, -1)), VECTOR(e, rank));
    int32_t result = X;
    for (int32_t axis = 0; axis < rank; axis++) {
        const int32_t size = emit_size(e, X, axis);
        const int32_t moved =
            EMIT(e, SUB, emit_count_to(e, size), EMIT(e, GATHER, shifts, VECTOR(e, axis)));
        result = EMIT_WITH(e, GATHER, WITH(.axis = axis), result, EMIT(e, FLOOR_MOD, moved, size));
    }
    return result;
}

/* A negative limit keeps the whole triangle. */
static int32_t within_limit(emitter *e, int32_t distances, int32_t limit)
{
    return EMIT(e, LOGICAL_OR, EMIT_BY(e, LESS, limit, 0),
                EMIT(e, LESS_EQUAL, emit_cast(e, distances, emit_dtype(e, limit)), limit));
}

static int32_t band_part(emitter *e, site *at)
{
    enum { LOWER = 1, UPPER };
    (void)at;
    const int32_t rows = RESHAPE_TO(e, emit_count_to(e, emit_size(e, X, -2)), VECTOR(e, -1, 1));
    const int32_t below = EMIT(e, SUB, rows, emit_count_to(e, emit_size(e, X, -1)));
    const int32_t kept = EMIT(e, LOGICAL_AND, within_limit(e, below, LOWER),
                              within_limit(e, EMIT(e, NEG, below), UPPER));
    return EMIT(e, SELECT_V2, kept, X, emit_scalar(e, emit_dtype(e, X), 0));
}

const rule flex_array_rules[] = {
    { "ConjugateTranspose", conjugate_transpose, 2 },
    { "Size", element_count, 1 },
    RULE("TensorScatterUpdate", scatter, 3, SCATTER_INTO),
    RULE("TensorScatterAdd", scatter, 3, ADD),
    RULE("TensorScatterSub", scatter, 3, SUB),
    RULE("TensorScatterMin", scatter, 3, MINIMUM),
    RULE("TensorScatterMax", scatter, 3, MAXIMUM),
    { "Cumprod", cumulative_product, 2 },
    { "Roll", roll, 3 },
    { "MatrixBandPart", band_part, 3 },
    { "Einsum", einsum, ANY_COUNT },
    { NULL },
};
