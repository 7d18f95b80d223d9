/* What every part of plait's interface shares: errors, element types and tensors.
 *
 * A struct that begins with `size` holds its own sizeof there, and grows only at its end, by
 * members marked PLAIT_APPENDED. The few that do not (plait_error, plait_key, plait_quant,
 * plait_resident, plait_string) never change. */
#ifndef PLAIT_BASE_H
#define PLAIT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLAIT_VERSION "0.1.0"

#ifdef __cplusplus
#define PLAIT_API extern "C" __attribute__((visibility("default")))
#else
#define PLAIT_API extern __attribute__((visibility("default")))
#endif

/* Marks a member that was added to a released struct. It then begins past the struct's earlier
 * size, and never in the padding at its end, so `size` tells whether it is there. */
#define PLAIT_APPENDED __attribute__((aligned(8)))
/* Whether a struct that the other side filled has the member. */
#define PLAIT_HAS(pointer, member) \
    ((pointer)->size >= offsetof(__typeof__(*(pointer)), member) + sizeof((pointer)->member))

typedef enum plait_status {
    PLAIT_OK,
    PLAIT_BAD_ARGUMENT, /* The caller broke a function's contract. */
    PLAIT_BAD_MODEL,
    PLAIT_BAD_INPUT, /* A shape or a value that this model cannot run on. */
    PLAIT_BAD_SETTING,
    PLAIT_BAD_PLUGIN,
    PLAIT_UNSUPPORTED, /* Valid, but no permitted backend implements it. */
    PLAIT_UNAVAILABLE, /* A backend has no device or driver here. */
    PLAIT_NO_MEMORY,
    PLAIT_OVER_LIMIT,
    PLAIT_IO_ERROR,
    PLAIT_DEVICE_ERROR,
    PLAIT_CANCELLED,
} plait_status;

/* The caller owns it, so failing never allocates. It is written only on failure. */
typedef struct plait_error {
    plait_status status;
    char message[2044];
} plait_error;

#define PLAIT_TRY(call)                           \
    do {                                          \
        const plait_status plait_tried_ = (call); \
        if (plait_tried_ != PLAIT_OK)             \
            return plait_tried_;                  \
    } while (0)

typedef enum plait_log_level {
    PLAIT_LOG_WARNING,
    PLAIT_LOG_INFO,
    PLAIT_LOG_DEBUG,
} plait_log_level;

typedef enum plait_dtype_class {
    PLAIT_CLASS_UNKNOWN, /* Of a type from a later release. */
    PLAIT_CLASS_FLOAT,
    PLAIT_CLASS_SIGNED,
    PLAIT_CLASS_UNSIGNED,
    PLAIT_CLASS_BOOL,
    PLAIT_CLASS_COMPLEX,
    PLAIT_CLASS_STRING,
    PLAIT_CLASS_RESOURCE,
    PLAIT_CLASS_SCALED_BLOCK, /* GGML's blocks, each with its own scale. */
} plait_dtype_class;

/* The traits of each type. New ones are appended, so their order means nothing. Types under a byte
 * wide are packed, first element in the lowest bits.
 *
 * X(enumerator, name, elements in a block, bytes in a block, alignment, class,
 *   the PLAIT_NODE_VERSION that introduced it) */
#define PLAIT_DTYPES(X)                                                                       \
    X(PLAIT_F32, "float32", 1, 4, 4, PLAIT_CLASS_FLOAT, 1)                                    \
    X(PLAIT_F16, "float16", 1, 2, 2, PLAIT_CLASS_FLOAT, 1)                                    \
    X(PLAIT_BF16, "bfloat16", 1, 2, 2, PLAIT_CLASS_FLOAT, 1)                                  \
    X(PLAIT_F64, "float64", 1, 8, 8, PLAIT_CLASS_FLOAT, 1)                                    \
    X(PLAIT_I8, "int8", 1, 1, 1, PLAIT_CLASS_SIGNED, 1)                                       \
    X(PLAIT_I16, "int16", 1, 2, 2, PLAIT_CLASS_SIGNED, 1)                                     \
    X(PLAIT_I32, "int32", 1, 4, 4, PLAIT_CLASS_SIGNED, 1)                                     \
    X(PLAIT_I64, "int64", 1, 8, 8, PLAIT_CLASS_SIGNED, 1)                                     \
    X(PLAIT_U8, "uint8", 1, 1, 1, PLAIT_CLASS_UNSIGNED, 1)                                    \
    X(PLAIT_U16, "uint16", 1, 2, 2, PLAIT_CLASS_UNSIGNED, 1)                                  \
    X(PLAIT_U32, "uint32", 1, 4, 4, PLAIT_CLASS_UNSIGNED, 1)                                  \
    X(PLAIT_U64, "uint64", 1, 8, 8, PLAIT_CLASS_UNSIGNED, 1)                                  \
    X(PLAIT_BOOL, "bool", 1, 1, 1, PLAIT_CLASS_BOOL, 1)                                       \
    X(PLAIT_C64, "complex64", 1, 8, 4, PLAIT_CLASS_COMPLEX, 1)                                \
    X(PLAIT_C128, "complex128", 1, 16, 8, PLAIT_CLASS_COMPLEX, 1)                             \
    X(PLAIT_STRING, "string", 1, sizeof(plait_string), sizeof(size_t), PLAIT_CLASS_STRING, 1) \
    X(PLAIT_RESOURCE, "resource", 1, 4, 4, PLAIT_CLASS_RESOURCE, 1)                           \
    X(PLAIT_I4, "int4", 2, 1, 1, PLAIT_CLASS_SIGNED, 1)                                       \
    X(PLAIT_U4, "uint4", 2, 1, 1, PLAIT_CLASS_UNSIGNED, 1)                                    \
    X(PLAIT_I2, "int2", 4, 1, 1, PLAIT_CLASS_SIGNED, 1)                                       \
    X(PLAIT_Q4_0, "q4_0", 32, 18, 2, PLAIT_CLASS_SCALED_BLOCK, 1)                             \
    X(PLAIT_Q8_0, "q8_0", 32, 34, 2, PLAIT_CLASS_SCALED_BLOCK, 1)

#define PLAIT_ENUMERATOR_(enumerator, ...) enumerator,
typedef enum plait_dtype { PLAIT_DTYPES(PLAIT_ENUMERATOR_) PLAIT_DTYPE_COUNT } plait_dtype;

/* An element of a string tensor. The text is borrowed: from the model, from the caller's input or
 * from the session, which keeps it until its next run. */
typedef struct plait_string {
    const char *text;
    size_t length;
} plait_string;

/* real = scale * (stored - zero_point). Both arrays have `count` entries. */
typedef struct plait_quant {
    size_t count; /* 0: not quantised. 1: one scale for the tensor. More: see `axis` and `block`. */
    const float *scale;
    const int32_t *zero_point;
    int32_t axis;  /* With no blocks, the axis that has a scale for each index. */
    int32_t block; /* If not 0, element i in row-major order uses entry i / block. */
} plait_quant;

/* A constant as it is stored. Where `dtype` is not its tensor's, the tensor is float32 and these
 * are the float16 or quantised values that it decodes from. With the type uint32 they are floats
 * at any alignment and in any order, which only plait_host.decode can read. */
typedef struct plait_constant {
    size_t size;
    const void *data; /* Dense, row-major and aligned for one element. */
    size_t bytes;
    plait_dtype dtype;
    plait_quant quant;
    uint64_t id; /* Within a model, equal ids mean equal values. Never 0. */
    PLAIT_APPENDED const struct plait_view *view; /* The core's own record of that order. */
} plait_constant;

typedef enum plait_memory_kind { PLAIT_MEMORY_OPENCL, PLAIT_MEMORY_DMA_BUF } plait_memory_kind;

/* Memory that the application owns, and that a device can use where it lies. */
typedef struct plait_memory {
    size_t size;
    plait_memory_kind kind;
    int32_t descriptor; /* A dma-buf's. */
    void *handle;       /* A cl_mem. */
    size_t bytes;       /* How much to use, from its start. */
} plait_memory;

enum { PLAIT_MAX_RANK = 8 };

/* Elements lie densely in row-major order. A tensor has fewer than 2^31 of them. */
typedef struct plait_tensor {
    size_t size;
    const char *name; /* Never NULL in a tensor that plait hands out. */
    plait_dtype dtype;
    int32_t rank;
    int32_t dim[PLAIT_MAX_RANK];
    plait_quant quant;
    const plait_constant *constant; /* NULL unless the value is known before the run. */
    bool variable;                  /* State: it keeps its value between runs. */
    uint8_t open_dims;              /* Bit i: dim[i] is declared open. All bits: so is the rank. */
    int32_t index;                  /* Tells tensors apart within one graph or partition. */
} plait_tensor;

static inline size_t plait_element_count(const plait_tensor *tensor)
{
    size_t count = 1;
    for (int32_t i = 0; i < tensor->rank; i++)
        count *= (size_t)tensor->dim[i];
    return count;
}

/* The bytes that `count` elements fill, or 0 for an unknown type. */
static inline size_t plait_dtype_bytes(plait_dtype dtype, size_t count)
{
#define PLAIT_BLOCK_(enumerator, name, elements, bytes, ...) { elements, bytes },
    static const uint8_t block[][2] = { PLAIT_DTYPES(PLAIT_BLOCK_) };
    if ((unsigned)dtype >= PLAIT_DTYPE_COUNT)
        return 0;
    const size_t elements = block[dtype][0];
    return (elements == 1 ? count : (count + elements - 1) / elements) * block[dtype][1];
}

static inline size_t plait_tensor_bytes(const plait_tensor *tensor)
{
    return plait_dtype_bytes(tensor->dtype, plait_element_count(tensor));
}

static inline plait_dtype_class plait_dtype_class_of(plait_dtype dtype)
{
#define PLAIT_CLASS_(enumerator, name, elements, bytes, alignment, type_class, ...) type_class,
    static const uint8_t classes[] = { PLAIT_DTYPES(PLAIT_CLASS_) };
    return (unsigned)dtype < PLAIT_DTYPE_COUNT ? (plait_dtype_class)classes[dtype]
                                               : PLAIT_CLASS_UNKNOWN;
}

static inline const char *plait_dtype_name(plait_dtype dtype)
{
#define PLAIT_NAME_(enumerator, name, ...) name,
    static const char *const names[] = { PLAIT_DTYPES(PLAIT_NAME_) };
    return (unsigned)dtype < PLAIT_DTYPE_COUNT ? names[dtype] : "unknown";
}

#endif
